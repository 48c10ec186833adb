//go:build !linux

package memory

import "math"

func mappable() int { return math.MaxInt }

func room() int { return math.MaxInt }
