// Package fileio is what the readers and writers of Plait's formats share: whole files that are replaced atomically and
// have their path in every error, digests, the types of files, npy headers, and the bytes of elements.
package fileio
