//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Each kernel walks down a strip, holding one tile of c in Y0 to Y11.
//
//	AX  the strip              R14 tiles left        CX  steps of k left
//	BX  a at this tile         SI  a at this step    R11 bytes per step of a
//	R8  bytes per row of a     R9  3 times that      R10 5 times that
//	DI  b at this step         DX  next row of c     R12 bytes per row of both
//	R13 next row of start      R15 bytes per row of start

// A shape applies OP to each row's element of a and its two accumulators.
#define ROWS1(OP) \
	OP((SI), Y0, Y1)

#define ROWS4(OP) \
	ROWS1(OP);              \
	OP((SI)(R8*1), Y2, Y3); \
	OP((SI)(R8*2), Y4, Y5); \
	OP((SI)(R9*1), Y6, Y7)

#define ROWS6(OP) \
	ROWS4(OP);              \
	OP((SI)(R8*4), Y8, Y9); \
	OP((SI)(R10*1), Y10, Y11)

// A width has four parts: START a row, LOAD a row of b, multiply and ADD it
// to a row, and STORE a row, with the floor in Y15.
#define START16(a, lo, hi) \
	VMOVUPS (R13), lo;   \
	VMOVUPS 32(R13), hi; \
	ADDQ    R15, R13

#define LOAD16 \
	VMOVUPS (DI), Y12; \
	VMOVUPS 32(DI), Y13

#define ADD16(a, lo, hi) \
	VBROADCASTSS a, Y14;       \
	VFMADD231PS  Y12, Y14, lo; \
	VFMADD231PS  Y13, Y14, hi

// VMAXPS returns its first operand if either is NaN, so NaN survives ReLU.
#define STORE16(a, lo, hi) \
	VMAXPS  lo, Y15, lo; \
	VMAXPS  hi, Y15, hi; \
	VMOVUPS lo, (DX);    \
	VMOVUPS hi, 32(DX);  \
	ADDQ    R12, DX

// Width 32 is for single rows, and borrows Y2 and Y3.
#define START32(a, lo, hi) \
	VMOVUPS 64(R13), Y2; \
	VMOVUPS 96(R13), Y3; \
	START16(a, lo, hi)

#define ADD32(a, lo, hi) \
	ADD16(a, lo, hi);            \
	VFMADD231PS 64(DI), Y14, Y2; \
	VFMADD231PS 96(DI), Y14, Y3

#define STORE32(a, lo, hi) \
	VMAXPS  Y2, Y15, Y2; \
	VMAXPS  Y3, Y15, Y3; \
	VMOVUPS Y2, 64(DX);  \
	VMOVUPS Y3, 96(DX);  \
	STORE16(a, lo, hi)

// Width 8 touches only the lanes of the mask in Y13.
#define MASK \
	MOVQ    strip_mask(AX), CX; \
	VMOVUPS (CX), Y13

#define START8(a, lo, hi) \
	VMASKMOVPS (R13), Y13, lo; \
	ADDQ       R15, R13

#define LOAD8 \
	VMASKMOVPS (DI), Y13, Y12

#define ADD8(a, lo, hi) \
	VBROADCASTSS a, Y14; \
	VFMADD231PS  Y12, Y14, lo

#define STORE8(a, lo, hi) \
	VMAXPS     lo, Y15, lo;   \
	VMASKMOVPS lo, Y13, (DX); \
	ADDQ       R12, DX

#define BYTES(field, register) \
	MOVQ field(AX), register; \
	SHLQ $2, register

#define TILES(height, ROWS, START, LOAD, ADD, STORE) \
	MOVQ         strip_a(AX), BX;      \
	MOVQ         strip_c(AX), DX;      \
	MOVQ         strip_start(AX), R13; \
	MOVQ         strip_tiles(AX), R14; \
	VBROADCASTSS strip_floor(AX), Y15; \
	BYTES(strip_aRow, R8);             \
	BYTES(strip_aStep, R11);           \
	BYTES(strip_n, R12);               \
	BYTES(strip_startStride, R15);     \
	LEAQ         (R8)(R8*2), R9;       \
	LEAQ         (R8)(R8*4), R10;      \
tile:                                  \
	ROWS(START);                       \
	MOVQ         BX, SI;               \
	MOVQ         strip_b(AX), DI;      \
	MOVQ         strip_k(AX), CX;      \
	PCALIGN      $32;                  \
step:                                  \
	LOAD;                              \
	ROWS(ADD);                         \
	ADDQ         R11, SI;              \
	ADDQ         R12, DI;              \
	DECQ         CX;                   \
	JNZ          step;                 \
	ROWS(STORE);                       \
	IMUL3Q       $height, R8, CX;      \
	ADDQ         CX, BX;               \
	DECQ         R14;                  \
	JNZ          tile;                 \
	VZEROUPPER

// func tiles6x16(s *strip)
TEXT ·tiles6x16(SB), NOSPLIT, $0-8
	MOVQ s+0(FP), AX
	TILES(6, ROWS6, START16, LOAD16, ADD16, STORE16)
	RET

// func tiles4x16(s *strip)
TEXT ·tiles4x16(SB), NOSPLIT, $0-8
	MOVQ s+0(FP), AX
	TILES(4, ROWS4, START16, LOAD16, ADD16, STORE16)
	RET

// func tiles1x16(s *strip)
TEXT ·tiles1x16(SB), NOSPLIT, $0-8
	MOVQ s+0(FP), AX
	TILES(1, ROWS1, START16, LOAD16, ADD16, STORE16)
	RET

// func tiles1x32(s *strip)
TEXT ·tiles1x32(SB), NOSPLIT, $0-8
	MOVQ s+0(FP), AX
	TILES(1, ROWS1, START32, LOAD16, ADD32, STORE32)
	RET

// func tiles6x8(s *strip)
TEXT ·tiles6x8(SB), NOSPLIT, $0-8
	MOVQ s+0(FP), AX
	MASK
	TILES(6, ROWS6, START8, LOAD8, ADD8, STORE8)
	RET

// func tiles4x8(s *strip)
TEXT ·tiles4x8(SB), NOSPLIT, $0-8
	MOVQ s+0(FP), AX
	MASK
	TILES(4, ROWS4, START8, LOAD8, ADD8, STORE8)
	RET

// func tiles1x8(s *strip)
TEXT ·tiles1x8(SB), NOSPLIT, $0-8
	MOVQ s+0(FP), AX
	MASK
	TILES(1, ROWS1, START8, LOAD8, ADD8, STORE8)
	RET
