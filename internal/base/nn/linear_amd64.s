//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Each kernel holds a tile of c in registers, two for each row.
//
//	SI  a at this step         BX  the same, six rows down   CX  steps left
//	R8  bytes per row of a     R9  3 times that              R10 5 times that
//	DI  b at this step         DX  next row of c             R12 bytes per row of c
//	R11 next to fetch ahead    R13 bytes between fetches     R14 the bias

// A shape applies OP to each row's element of a and its two accumulators.
#define YROWS1(OP) OP((SI), Y0, Y1)
#define YROWS2(OP) YROWS1(OP); OP((SI)(R8*1), Y2, Y3)
#define YROWS3(OP) YROWS2(OP); OP((SI)(R8*2), Y4, Y5)
#define YROWS4(OP) YROWS3(OP); OP((SI)(R9*1), Y6, Y7)
#define YROWS5(OP) YROWS4(OP); OP((SI)(R8*4), Y8, Y9)
#define YROWS6(OP) YROWS5(OP); OP((SI)(R10*1), Y10, Y11)

#define ZROWS1(OP) OP((SI), Z0, Z1)
#define ZROWS2(OP) ZROWS1(OP); OP((SI)(R8*1), Z2, Z3)
#define ZROWS3(OP) ZROWS2(OP); OP((SI)(R8*2), Z4, Z5)
#define ZROWS4(OP) ZROWS3(OP); OP((SI)(R9*1), Z6, Z7)
#define ZROWS5(OP) ZROWS4(OP); OP((SI)(R8*4), Z8, Z9)
#define ZROWS6(OP) ZROWS5(OP); OP((SI)(R10*1), Z10, Z11)
#define ZROWS7(OP) ZROWS6(OP); OP((BX), Z12, Z13)
#define ZROWS8(OP) ZROWS7(OP); OP((BX)(R8*1), Z14, Z15)
#define ZROWS9(OP) ZROWS8(OP); OP((BX)(R8*2), Z16, Z17)
#define ZROWS10(OP) ZROWS9(OP); OP((BX)(R9*1), Z18, Z19)
#define ZROWS11(OP) ZROWS10(OP); OP((BX)(R8*4), Z20, Z21)
#define ZROWS12(OP) ZROWS11(OP); OP((BX)(R10*1), Z22, Z23)

#define ARGUMENTS \
	MOVQ tile_a(AX), SI;          \
	MOVQ tile_b(AX), DI;          \
	MOVQ tile_c(AX), DX;          \
	MOVQ tile_bias(AX), R14;      \
	MOVQ tile_k(AX), CX;          \
	MOVQ tile_aStride(AX), R8;    \
	MOVQ tile_cStride(AX), R12;   \
	MOVQ tile_ahead(AX), R11;     \
	MOVQ tile_aheadStep(AX), R13; \
	ADDQ DI, R11;                 \
	SHLQ $2, R8;                  \
	SHLQ $2, R12;                 \
	LEAQ (R8)(R8*2), R9;          \
	LEAQ (R8)(R8*4), R10

// TILE computes the tile and returns, if it has this many rows.
#define TILE(height, ROWS, START, ADD, STORE, step, other) \
	CMPQ    tile_rows(AX), $height; \
	JNE     other;                  \
	ROWS(START);                    \
	PCALIGN $32;                    \
step:                               \
	LOAD;                           \
	ROWS(ADD);                      \
	LEAQ    (R11)(R13*2), R11;      \
	ADDQ    $4, SI;                 \
	ADDQ    $(2*VECTOR), DI;        \
	DECQ    CX;                     \
	JNZ     step;                   \
	LEAQ    (SI)(R9*2), BX;         \
	ROWS(STORE);                    \
	VZEROUPPER;                     \
	RET;                            \
other:

#define YTILES(START, ADD, STORE) \
	TILE(6, YROWS6, START, ADD, STORE, step6, not6); \
	TILE(5, YROWS5, START, ADD, STORE, step5, not5); \
	TILE(4, YROWS4, START, ADD, STORE, step4, not4); \
	TILE(3, YROWS3, START, ADD, STORE, step3, not3); \
	TILE(2, YROWS2, START, ADD, STORE, step2, not2); \
	TILE(1, YROWS1, START, ADD, STORE, step1, not1); \
	RET

#define ZTILES(START, ADD, STORE) \
	TILE(12, ZROWS12, START, ADD, STORE, step12, not12); \
	TILE(11, ZROWS11, START, ADD, STORE, step11, not11); \
	TILE(10, ZROWS10, START, ADD, STORE, step10, not10); \
	TILE(9, ZROWS9, START, ADD, STORE, step9, not9);     \
	TILE(8, ZROWS8, START, ADD, STORE, step8, not8);     \
	TILE(7, ZROWS7, START, ADD, STORE, step7, not7);     \
	TILE(6, ZROWS6, START, ADD, STORE, step6, not6);     \
	TILE(5, ZROWS5, START, ADD, STORE, step5, not5);     \
	TILE(4, ZROWS4, START, ADD, STORE, step4, not4);     \
	TILE(3, ZROWS3, START, ADD, STORE, step3, not3);     \
	TILE(2, ZROWS2, START, ADD, STORE, step2, not2);     \
	TILE(1, ZROWS1, START, ADD, STORE, step1, not1);     \
	RET

#define BIAS(a, lo, hi) \
	VMOVUPS (R14), lo; \
	VMOVUPS VECTOR(R14), hi

#define ADD_FLOATS(a, lo, hi) \
	VBROADCASTSS a, A;      \
	VFMADD231PS  B0, A, lo; \
	VFMADD231PS  B1, A, hi

#define STORE_FLOATS(a, lo, hi) \
	VMOVUPS lo, (DX);       \
	VMOVUPS hi, VECTOR(DX); \
	ADDQ    R12, DX

#define ZERO(a, lo, hi) \
	VXORPS lo, lo, lo; \
	VXORPS hi, hi, hi

// In packed rows a step is two integers, and the last step holds their units.
#define ADD_PAIRS(a, lo, hi) \
	VPBROADCASTD a, A;        \
	VPMADDWD     B0, A, Y15;  \
	VPMADDWD     B1, A, A;    \
	VPADDD       Y15, lo, lo; \
	VPADDD       A, hi, hi

#define ADD_PAIRS_VNNI(a, lo, hi) \
	VPBROADCASTD a, A;      \
	VPDPWSSD     B0, A, lo; \
	VPDPWSSD     B1, A, hi

#define STORE_SCALED(a, lo, hi) \
	VBROADCASTSS a, A;               \
	VCVTDQ2PS    lo, lo;             \
	VCVTDQ2PS    hi, hi;             \
	VMULPS       (DI), lo, lo;       \
	VMULPS       VECTOR(DI), hi, hi; \
	VFMADD213PS  (R14), A, lo;       \
	VFMADD213PS  VECTOR(R14), A, hi; \
	STORE_FLOATS(a, lo, hi)

#define VECTOR 64
#define A Z26
#define B0 Z24
#define B1 Z25
#define LOAD \
	VMOVUPS    (DI), B0;       \
	VMOVUPS    VECTOR(DI), B1; \
	PREFETCHT1 (R11);          \
	PREFETCHT1 (R11)(R13*1);   \
	LEAQ       (SI)(R9*2), BX

// func tileAVX512(t *tile)
TEXT ·tileAVX512(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), AX
	ARGUMENTS
	ZTILES(BIAS, ADD_FLOATS, STORE_FLOATS)

// func tileRoundedAVX512(t *tile)
TEXT ·tileRoundedAVX512(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), AX
	ARGUMENTS
	DECQ CX
	ZTILES(ZERO, ADD_PAIRS_VNNI, STORE_SCALED)

#undef VECTOR
#undef A
#undef B0
#undef B1
#undef LOAD

#define VECTOR 32
#define A Y14
#define B0 Y12
#define B1 Y13
#define LOAD \
	VMOVUPS    (DI), B0;       \
	VMOVUPS    VECTOR(DI), B1; \
	PREFETCHT1 (R11)

// func tileAVX2(t *tile)
TEXT ·tileAVX2(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), AX
	ARGUMENTS
	YTILES(BIAS, ADD_FLOATS, STORE_FLOATS)

// func tileRoundedAVX2(t *tile)
TEXT ·tileRoundedAVX2(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), AX
	ARGUMENTS
	DECQ CX
	YTILES(ZERO, ADD_PAIRS, STORE_SCALED)

// func roundAVX2(x, to []float32, factor float32)
TEXT ·roundAVX2(SB), NOSPLIT, $0-52
	MOVQ         x_base+0(FP), SI
	MOVQ         x_len+8(FP), CX
	MOVQ         to_base+24(FP), DI
	VBROADCASTSS factor+48(FP), Y2

next:
	VMULPS    (SI), Y2, Y0
	VMULPS    32(SI), Y2, Y1
	VCVTPS2DQ Y0, Y0
	VCVTPS2DQ Y1, Y1
	VPACKSSDW Y1, Y0, Y0
	VMOVDQU   Y0, (DI)
	ADDQ      $64, SI
	ADDQ      $32, DI
	SUBQ      $16, CX
	JGT       next
	VZEROUPPER
	RET

// func geluAVX2(x []float32, c *geluConstants)
TEXT ·geluAVX2(SB), NOSPLIT, $0-32
	MOVQ         x_base+0(FP), DI
	MOVQ         x_len+8(FP), CX
	MOVQ         c+24(FP), AX
	VBROADCASTSS geluConstants_p+0(AX), Y6
	VBROADCASTSS geluConstants_p+4(AX), Y7
	VBROADCASTSS geluConstants_p+8(AX), Y8
	VBROADCASTSS geluConstants_p+12(AX), Y9
	VBROADCASTSS geluConstants_p+16(AX), Y10
	VBROADCASTSS geluConstants_p+20(AX), Y11
	VBROADCASTSS geluConstants_p+24(AX), Y12
	VBROADCASTSS geluConstants_limit(AX), Y13
	VBROADCASTSS geluConstants_half(AX), Y14
	VXORPS       Y15, Y15, Y15

next:
	VMOVUPS      (DI), Y0
	VSUBPS       Y0, Y15, Y1
	VMAXPS       Y0, Y1, Y1
	VMINPS       Y1, Y13, Y1 // z
	VMOVAPS      Y6, Y2
	VFMADD213PS  Y7, Y1, Y2
	VFMADD213PS  Y8, Y1, Y2
	VFMADD213PS  Y9, Y1, Y2
	VFMADD213PS  Y10, Y1, Y2
	VFMADD213PS  Y11, Y1, Y2
	VFMADD213PS  Y12, Y1, Y2
	VMULPS       Y2, Y2, Y2
	VMULPS       Y2, Y2, Y2
	VMULPS       Y2, Y2, Y2
	VMULPS       Y2, Y2, Y2  // p¹⁶
	VDIVPS       Y2, Y1, Y1
	VMAXPS       Y0, Y15, Y0
	VFNMADD231PS Y14, Y1, Y0
	VMOVUPS      Y0, (DI)
	ADDQ         $32, DI
	SUBQ         $8, CX
	JGT          next
	VZEROUPPER
	RET
