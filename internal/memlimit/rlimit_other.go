//go:build !linux

package memlimit

import "math"

func mappable() int { return math.MaxInt }

func room() int { return math.MaxInt }
