//go:build !purego

#include "funcdata.h"
#include "textflag.h"

// The frames are smallScratch and MaxScratch, and a cache line to align them in. They start above the saved link register.

#define ENTER \
	NO_LOCAL_POINTERS;     \
	MOVD entry+0(FP), R3;  \
	MOVD args+8(FP), R0;   \
	MOVD table+16(FP), R1; \
	ADD  $(8+63), RSP, R2; \
	AND  $-64, R2;         \
	CALL (R3);             \
	RET

TEXT ·enterSmall(SB), 0, $2112-24
	ENTER

TEXT ·enterLarge(SB), 0, $65600-24
	ENTER

// The sequence is the one in Arm's manual. It takes lines to have 32 bytes, which is no more than they have on any
// processor, since macOS does not let a program ask.
TEXT ·syncInstructionCache(SB), NOSPLIT, $0-16
	MOVD pages+0(FP), R0
	MOVD size+8(FP), R1
	ADD  R0, R1
	MOVD R0, R2

clean:
	DC   CVAU, R2
	ADD  $32, R2
	CMP  R1, R2
	BLO  clean
	DSB  $11 // ISH

invalidate:
	WORD $0xd50b7520 // IC IVAU, R0
	ADD  $32, R0
	CMP  R1, R0
	BLO  invalidate
	DSB  $11
	ISB  $15
	RET
