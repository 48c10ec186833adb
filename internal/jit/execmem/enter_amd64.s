//go:build !purego

#include "funcdata.h"
#include "textflag.h"

// The frames are smallScratch and MaxScratch, and a cache line to align them in.

#define ENTER \
	NO_LOCAL_POINTERS;     \
	MOVQ entry+0(FP), AX;  \
	MOVQ args+8(FP), DI;   \
	MOVQ table+16(FP), SI; \
	LEAQ 63(SP), DX;       \
	ANDQ $-64, DX;         \
	CALL AX;               \
	RET

TEXT ·enterSmall(SB), 0, $2112-24
	ENTER

TEXT ·enterLarge(SB), 0, $65600-24
	ENTER

// x86 keeps its caches in step by itself.
TEXT ·syncInstructionCache(SB), NOSPLIT, $0-16
	RET
