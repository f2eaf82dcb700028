//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The kernel walks down a strip, holding one tile of c in Y0 to Y11, or with AVX-512 in Z0 to Z11.
//
//	AX  the strip              R14 tiles left        CX  steps of k left
//	BX  a at this tile         SI  a at this step    R11 bytes per step of a
//	R8  bytes per row of a     R9  3 times that      R10 5 times that
//	DI  b at this step         DX  next row of c     R12 bytes per row of both
//	R13 next row of start      R15 bytes per row of start

// A shape applies OP to each row's element of a and its two accumulators.
#define ROWS1(OP) OP((SI), Y0, Y1)
#define ROWS2(OP) ROWS1(OP); OP((SI)(R8*1), Y2, Y3)
#define ROWS3(OP) ROWS2(OP); OP((SI)(R8*2), Y4, Y5)
#define ROWS4(OP) ROWS3(OP); OP((SI)(R9*1), Y6, Y7)
#define ROWS5(OP) ROWS4(OP); OP((SI)(R8*4), Y8, Y9)
#define ROWS6(OP) ROWS5(OP); OP((SI)(R10*1), Y10, Y11)

#define ZROWS2(OP) OP((SI), Z0, Z1); OP((SI)(R8*1), Z2, Z3)
#define ZROWS3(OP) ZROWS2(OP); OP((SI)(R8*2), Z4, Z5)
#define ZROWS4(OP) ZROWS3(OP); OP((SI)(R9*1), Z6, Z7)
#define ZROWS5(OP) ZROWS4(OP); OP((SI)(R8*4), Z8, Z9)
#define ZROWS6(OP) ZROWS5(OP); OP((SI)(R10*1), Z10, Z11)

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

// Several rows of width 32 need AVX-512.
#define ZSTART(a, lo, hi) \
	VMOVUPS (R13), lo;   \
	VMOVUPS 64(R13), hi; \
	ADDQ    R15, R13

#define ZLOAD \
	VMOVUPS (DI), Z12; \
	VMOVUPS 64(DI), Z13

#define ZADD(a, lo, hi) \
	VBROADCASTSS a, Z14;       \
	VFMADD231PS  Z12, Z14, lo; \
	VFMADD231PS  Z13, Z14, hi

#define ZSTORE(a, lo, hi) \
	VMAXPS  lo, Z15, lo; \
	VMAXPS  hi, Z15, hi; \
	VMOVUPS lo, (DX);    \
	VMOVUPS hi, 64(DX);  \
	ADDQ    R12, DX

// Single rows of widths 32 and 64 apply OP to the accumulators of the rows below.
#define REST32(OP) OP(64, Y2); OP(96, Y3)
#define REST64(OP) REST32(OP); OP(128, Y4); OP(160, Y5); OP(192, Y6); OP(224, Y7)

#define START_AT(at, sum) VMOVUPS at(R13), sum
#define ADD_AT(at, sum) VFMADD231PS at(DI), Y14, sum
#define STORE_AT(at, sum) VMAXPS sum, Y15, sum; VMOVUPS sum, at(DX)

#define START32(a, lo, hi) REST32(START_AT); START16(a, lo, hi)
#define START64(a, lo, hi) REST64(START_AT); START16(a, lo, hi)
#define ADD32(a, lo, hi) ADD16(a, lo, hi); REST32(ADD_AT)
#define ADD64(a, lo, hi) ADD16(a, lo, hi); REST64(ADD_AT)
#define STORE32(a, lo, hi) REST32(STORE_AT); STORE16(a, lo, hi)
#define STORE64(a, lo, hi) REST64(STORE_AT); STORE16(a, lo, hi)

// Width 8 touches only the lanes of the mask in Y13.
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

// TILES computes a strip and returns, if the strip has this shape.
#define TILES(height, width, ROWS, START, LOAD, ADD, STORE, tile, step, other) \
	CMPQ    strip_shape(AX), $(height*256+width); \
	JNE     other;                                \
tile:                                             \
	ROWS(START);                                  \
	MOVQ    BX, SI;                               \
	MOVQ    strip_b(AX), DI;                      \
	MOVQ    strip_k(AX), CX;                      \
	PCALIGN $32;                                  \
step:                                             \
	LOAD;                                         \
	ROWS(ADD);                                    \
	ADDQ    R11, SI;                              \
	ADDQ    R12, DI;                              \
	DECQ    CX;                                   \
	JNZ     step;                                 \
	ROWS(STORE);                                  \
	IMUL3Q  $height, R8, CX;                      \
	ADDQ    CX, BX;                               \
	DECQ    R14;                                  \
	JNZ     tile;                                 \
	VZEROUPPER;                                   \
	RET;                                          \
other:

// func stripAVX2(s *strip)
TEXT ·stripAVX2(SB), NOSPLIT, $0-8
	MOVQ         s+0(FP), AX
	MOVQ         strip_a(AX), BX
	MOVQ         strip_c(AX), DX
	MOVQ         strip_start(AX), R13
	MOVQ         strip_tiles(AX), R14
	MOVQ         strip_mask(AX), CX
	VMOVUPS      (CX), Y13
	VBROADCASTSS strip_floor(AX), Y15
	BYTES(strip_aRow, R8)
	BYTES(strip_aStep, R11)
	BYTES(strip_n, R12)
	BYTES(strip_startStride, R15)
	LEAQ         (R8)(R8*2), R9
	LEAQ         (R8)(R8*4), R10
	TILES(1, 64, ROWS1, START64, LOAD16, ADD64, STORE64, tile1x64, step1x64, not1x64)
	TILES(1, 32, ROWS1, START32, LOAD16, ADD32, STORE32, tile1x32, step1x32, not1x32)
	TILES(1, 16, ROWS1, START16, LOAD16, ADD16, STORE16, tile1x16, step1x16, not1x16)
	TILES(1, 8, ROWS1, START8, LOAD8, ADD8, STORE8, tile1x8, step1x8, not1x8)
	TILES(2, 16, ROWS2, START16, LOAD16, ADD16, STORE16, tile2x16, step2x16, not2x16)
	TILES(2, 8, ROWS2, START8, LOAD8, ADD8, STORE8, tile2x8, step2x8, not2x8)
	TILES(3, 16, ROWS3, START16, LOAD16, ADD16, STORE16, tile3x16, step3x16, not3x16)
	TILES(3, 8, ROWS3, START8, LOAD8, ADD8, STORE8, tile3x8, step3x8, not3x8)
	TILES(4, 16, ROWS4, START16, LOAD16, ADD16, STORE16, tile4x16, step4x16, not4x16)
	TILES(4, 8, ROWS4, START8, LOAD8, ADD8, STORE8, tile4x8, step4x8, not4x8)
	TILES(5, 16, ROWS5, START16, LOAD16, ADD16, STORE16, tile5x16, step5x16, not5x16)
	TILES(5, 8, ROWS5, START8, LOAD8, ADD8, STORE8, tile5x8, step5x8, not5x8)
	TILES(6, 16, ROWS6, START16, LOAD16, ADD16, STORE16, tile6x16, step6x16, not6x16)
	TILES(6, 8, ROWS6, START8, LOAD8, ADD8, STORE8, tile6x8, step6x8, not6x8)
	VBROADCASTSS strip_floor(AX), Z15
	TILES(6, 32, ZROWS6, ZSTART, ZLOAD, ZADD, ZSTORE, tile6x32, step6x32, not6x32)
	TILES(5, 32, ZROWS5, ZSTART, ZLOAD, ZADD, ZSTORE, tile5x32, step5x32, not5x32)
	TILES(4, 32, ZROWS4, ZSTART, ZLOAD, ZADD, ZSTORE, tile4x32, step4x32, not4x32)
	TILES(3, 32, ZROWS3, ZSTART, ZLOAD, ZADD, ZSTORE, tile3x32, step3x32, not3x32)
	TILES(2, 32, ZROWS2, ZSTART, ZLOAD, ZADD, ZSTORE, tile2x32, step2x32, not2x32)
	UNDEF
