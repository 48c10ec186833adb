//go:build purego || !(amd64 || arm64) || ios || !(linux || darwin || freebsd || netbsd || windows)

package execmem

import "errors"

func mapWritable(int) ([]byte, error) { return nil, errors.ErrUnsupported }
func makeExecutable([]byte) error     { return errors.ErrUnsupported }
func unmap([]byte) error              { return errors.ErrUnsupported }
