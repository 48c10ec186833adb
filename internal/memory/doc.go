// Package memory knows how much memory the process may use, and allocates large buffers outside the Go heap.
//
// Go cannot recover from running out of memory, so sizes that come from users are checked here first. Its collector lets
// the heap grow to twice what is live, so weights kept there would double a process's memory.
package memory
