//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The kernel holds a tile of c in V0 to V23, four for each row.
//
//	R1 to R6  each row of a at this step   R7  b at this step   R8  steps left
//	R9  next row of c    R10 bytes per row of c    R11 the bias    R12 bytes per step of b
//	R13 next to fetch ahead    R14 half the bytes between fetches

// A shape applies OP to each row's pointer into a and its accumulators.
#define ROWS1(OP) OP(R1, V0.S4, V1.S4, V2.S4, V3.S4)
#define ROWS2(OP) ROWS1(OP); OP(R2, V4.S4, V5.S4, V6.S4, V7.S4)
#define ROWS3(OP) ROWS2(OP); OP(R3, V8.S4, V9.S4, V10.S4, V11.S4)
#define ROWS4(OP) ROWS3(OP); OP(R4, V12.S4, V13.S4, V14.S4, V15.S4)
#define ROWS5(OP) ROWS4(OP); OP(R5, V16.S4, V17.S4, V18.S4, V19.S4)
#define ROWS6(OP) ROWS5(OP); OP(R6, V20.S4, V21.S4, V22.S4, V23.S4)

#define START(a, c0, c1, c2, c3) \
	VLD1 (R11), [c0, c1, c2, c3]

#define MULTIPLY(a, c0, c1, c2, c3) \
	VLD1R.P 4(a), [V28.S4];     \
	VFMLA   V24.S4, V28.S4, c0; \
	VFMLA   V25.S4, V28.S4, c1; \
	VFMLA   V26.S4, V28.S4, c2; \
	VFMLA   V27.S4, V28.S4, c3

#define STORE(a, c0, c1, c2, c3) \
	VST1.P [c0, c1, c2, c3], (R9)(R10)

// TILE computes the tile and returns, if it has this many rows.
#define TILE(height, ROWS, step, other) \
	CMP    $height, R15;                                \
	BNE    other;                                       \
	ROWS(START);                                        \
step:                                                   \
	VLD1.P (R7)(R12), [V24.S4, V25.S4, V26.S4, V27.S4]; \
	PRFM   (R13), PLDL2KEEP;                            \
	ROWS(MULTIPLY);                                     \
	ADD    R14<<1, R13;                                 \
	SUBS   $1, R8;                                      \
	BNE    step;                                        \
	ROWS(STORE);                                        \
	RET;                                                \
other:

// func tileNEON(t *tile)
TEXT ·tileNEON(SB), NOSPLIT, $0-8
	MOVD t+0(FP), R0
	MOVD tile_a(R0), R1
	MOVD tile_aStride(R0), R7
	ADD  R7<<2, R1, R2
	ADD  R7<<2, R2, R3
	ADD  R7<<2, R3, R4
	ADD  R7<<2, R4, R5
	ADD  R7<<2, R5, R6
	MOVD tile_b(R0), R7
	MOVD tile_k(R0), R8
	MOVD tile_c(R0), R9
	MOVD tile_cStride(R0), R10
	LSL  $2, R10
	MOVD tile_bias(R0), R11
	MOVD $64, R12
	MOVD tile_ahead(R0), R13
	ADD  R7, R13
	MOVD tile_aheadStep(R0), R14
	MOVD tile_rows(R0), R15
	TILE(6, ROWS6, step6, not6)
	TILE(5, ROWS5, step5, not5)
	TILE(4, ROWS4, step4, not4)
	TILE(3, ROWS3, step3, not3)
	TILE(2, ROWS2, step2, not2)
	TILE(1, ROWS1, step1, not1)
	RET
