//go:build !purego

#include "textflag.h"

// YIELD takes no time on cores that run one thread, so this uses ISB, as Go's runtime does.

// func pause()
TEXT ·pause(SB), NOSPLIT, $0-0
	ISB $15
	RET
