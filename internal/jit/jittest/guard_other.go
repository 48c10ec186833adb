//go:build !unix

package jittest

import "testing"

func betweenGuards(_ testing.TB, size int) []byte { return make([]byte, size+64)[: size+32 : size+64] }
