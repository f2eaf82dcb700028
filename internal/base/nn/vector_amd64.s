//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Predicates of VCMPPS. Both hold for NaN, so that it is never masked away.
#define NOT_LESS $5
#define NOT_LESS_OR_EQUAL $6

// SPLIT rounds the length in CX down to whole vectors, and leaves the number
// of lanes left over in BX and their mask in Y15.
#define SPLIT \
	MOVQ    CX, BX;               \
	ANDQ    $7, BX;               \
	SUBQ    BX, CX;               \
	LEAQ    ·laneMasks+32(SB), AX; \
	IMUL3Q  $-4, BX, R8;          \
	VMOVUPS (AX)(R8*1), Y15

// EACH runs BODY at each index AX of a split slice. BODY moves memory with the
// macro that it is given, which is masked for the lanes left over.
#define WHOLE(from, to) VMOVUPS from, to
#define MASKED(from, to) VMASKMOVPS from, Y15, to
#define EACH(BODY, loop, check, done) \
	XORQ  AX, AX; \
	JMP   check;  \
loop:             \
	BODY(WHOLE);  \
	ADDQ  $8, AX; \
check:            \
	CMPQ  AX, CX; \
	JLT   loop;   \
	TESTQ BX, BX; \
	JZ    done;   \
	BODY(MASKED); \
done:

// REDUCE combines the lanes of Y0 with OP, into every lane of X0.
#define REDUCE(OP) \
	VEXTRACTF128 $1, Y0, X1;    \
	OP           X1, X0, X0;    \
	VPERMILPS    $0x4e, X0, X1; \
	OP           X1, X0, X0;    \
	VPERMILPS    $0xb1, X0, X1; \
	OP           X1, X0, X0

// func prefetch(from unsafe.Pointer, bytes uintptr)
TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVQ from+0(FP), SI
	MOVQ bytes+8(FP), CX
	ADDQ SI, CX
	ANDQ $-64, SI

loop:
	PREFETCHT0 (SI)
	ADDQ       $64, SI
	CMPQ       SI, CX
	JCS        loop
	RET

#define DOT(offset, sum) \
	VMOVUPS     offset(SI)(AX*4), Y4; \
	VFMADD231PS offset(DI)(AX*4), Y4, sum

// func dotRowsAVX2(x, weights, out []float32, bias float32)
TEXT ·dotRowsAVX2(SB), NOSPLIT, $0-76
	MOVQ   x_base+0(FP), SI
	MOVQ   weights_base+24(FP), DI
	MOVQ   weights_len+32(FP), R9
	MOVQ   out_base+48(FP), DX
	MOVQ   out_len+56(FP), R10
	VMOVSS bias+72(FP), X14
	MOVQ   R9, CX
	SPLIT
	MOVQ   CX, R11
	ANDQ   $-32, R11
	JMP    checkRow

row:
	VXORPS Y0, Y0, Y0
	VXORPS Y1, Y1, Y1
	VXORPS Y2, Y2, Y2
	VXORPS Y3, Y3, Y3
	XORQ   AX, AX
	JMP    check32

loop32:
	DOT(0, Y0)
	DOT(32, Y1)
	DOT(64, Y2)
	DOT(96, Y3)
	ADDQ $32, AX

check32:
	CMPQ AX, R11
	JLT  loop32
	JMP  check8

loop8:
	DOT(0, Y0)
	ADDQ $8, AX

check8:
	CMPQ        AX, CX
	JLT         loop8
	TESTQ       BX, BX
	JZ          sum
	MASKED((SI)(AX*4), Y4)
	MASKED((DI)(AX*4), Y5)
	VFMADD231PS Y4, Y5, Y1

sum:
	VADDPS Y1, Y0, Y0
	VADDPS Y3, Y2, Y2
	VADDPS Y2, Y0, Y0
	REDUCE(VADDPS)
	VADDSS X14, X0, X0
	VMOVSS X0, (DX)
	ADDQ   $4, DX
	LEAQ   (SI)(R9*4), SI

checkRow:
	DECQ R10
	JGE  row
	VZEROUPPER
	RET

// func normsAVX2(y, norms []float32)
TEXT ·normsAVX2(SB), NOSPLIT, $0-48
	MOVQ y_base+0(FP), SI
	MOVQ y_len+8(FP), CX
	MOVQ norms_base+24(FP), DI
	MOVQ norms_len+32(FP), DX
	XORQ BX, BX

norm:
	VXORPS Y0, Y0, Y0
	LEAQ   (BX*8), AX

loop:
	VMOVUPS     (SI)(AX*4), Y1
	VFMADD231PS Y1, Y1, Y0
	LEAQ        (AX)(DX*8), AX
	CMPQ        AX, CX
	JLT         loop
	REDUCE(VADDPS)
	VSQRTSS     X0, X0, X0
	VMOVSS      X0, (DI)(BX*4)
	INCQ        BX
	CMPQ        BX, DX
	JLT         norm
	VZEROUPPER
	RET

#define GATE(MOVE) \
	MOVE((SI)(AX*4), Y0);                 \
	MOVE((DI)(AX*4), Y1);                 \
	VCMPPS NOT_LESS_OR_EQUAL, Y2, Y0, Y0; \
	VANDPS Y0, Y1, Y1;                    \
	MOVE(Y1, (DI)(AX*4))

// func gateAVX2(x, dx []float32)
TEXT ·gateAVX2(SB), NOSPLIT, $0-48
	MOVQ   x_base+0(FP), SI
	MOVQ   dx_base+24(FP), DI
	MOVQ   dx_len+32(FP), CX
	VXORPS Y2, Y2, Y2
	SPLIT
	EACH(GATE, loop, check, done)
	VZEROUPPER
	RET

#define AXPY(MOVE) \
	MOVE((SI)(AX*4), Y0);   \
	MOVE((DI)(AX*4), Y1);   \
	VFMADD231PS Y0, Y2, Y1; \
	MOVE(Y1, (DI)(AX*4))

// func axpyAVX2(alpha float32, x, y []float32)
TEXT ·axpyAVX2(SB), NOSPLIT, $0-56
	VBROADCASTSS alpha+0(FP), Y2
	MOVQ         x_base+8(FP), SI
	MOVQ         x_len+16(FP), CX
	MOVQ         y_base+32(FP), DI
	SPLIT
	EACH(AXPY, loop, check, done)
	VZEROUPPER
	RET

#define STANDARDISE(at, result) \
	VMOVUPS (DI)(at*4), result;         \
	VSUBPS  (SI)(at*4), result, result; \
	VMULPS  (DX)(at*4), result, result

// func standardiseAVX2(x, mean, scale []float32)
// A row has at least 8 values. Its last vector overlaps the one before, so it is read first and written last.
TEXT ·standardiseAVX2(SB), NOSPLIT, $0-72
	MOVQ x_base+0(FP), DI
	MOVQ mean_base+24(FP), SI
	MOVQ mean_len+32(FP), CX
	MOVQ scale_base+48(FP), DX
	SUBQ $8, CX
	STANDARDISE(CX, Y1)
	XORQ AX, AX

loop:
	STANDARDISE(AX, Y0)
	VMOVUPS Y0, (DI)(AX*4)
	ADDQ    $8, AX
	CMPQ    AX, CX
	JLT     loop
	VMOVUPS Y1, (DI)(CX*4)
	VZEROUPPER
	RET

#define CLAMP(at) \
	VMOVUPS (SI)(at*4), Y1;     \
	VMOVUPS (DX)(at*4), Y2;     \
	VMAXPS  (R9)(at*4), Y1, Y0; \
	VMINPS  Y0, Y2, Y0;         \
	VMOVUPS Y0, (DI)(at*4)

// func clampAVX2(x, out, least, most []float32)
// A row has at least 8 values. Its last vector overlaps the one before, since a masked store is slow.
TEXT ·clampAVX2(SB), NOSPLIT, $0-96
	MOVQ x_base+0(FP), R9
	MOVQ x_len+8(FP), R10
	MOVQ out_base+24(FP), DI
	MOVQ least_base+48(FP), SI
	MOVQ least_len+56(FP), R11
	MOVQ most_base+72(FP), DX
	LEAQ -8(R11), CX
	JMP  next

row:
	XORQ AX, AX

loop:
	CLAMP(AX)
	ADDQ $8, AX
	CMPQ AX, CX
	JLT  loop
	CLAMP(CX)
	LEAQ (R9)(R11*4), R9
	LEAQ (DI)(R11*4), DI

next:
	SUBQ R11, R10
	JGE  row
	VZEROUPPER
	RET

// func tallyAVX2(x, least, most []float32, sum, squares []float64)
// The length of x is a multiple of 4, and not 0.
TEXT ·tallyAVX2(SB), NOSPLIT, $0-120
	MOVQ x_base+0(FP), R9
	MOVQ x_len+8(FP), CX
	MOVQ least_base+24(FP), SI
	MOVQ most_base+48(FP), DX
	MOVQ sum_base+72(FP), DI
	MOVQ squares_base+96(FP), BX
	XORQ AX, AX

loop:
	VMOVUPS     (R9)(AX*4), X0
	VMINPS      (SI)(AX*4), X0, X1
	VMAXPS      (DX)(AX*4), X0, X2
	VMOVUPS     X1, (SI)(AX*4)
	VMOVUPS     X2, (DX)(AX*4)
	VCVTPS2PD   X0, Y0
	VADDPD      (DI)(AX*8), Y0, Y1
	VMOVUPD     Y1, (DI)(AX*8)
	VFMADD213PD (BX)(AX*8), Y0, Y0
	VMOVUPD     Y0, (BX)(AX*8)
	ADDQ        $4, AX
	CMPQ        AX, CX
	JLT         loop
	VZEROUPPER
	RET

// The Taylor coefficients of exp, from 1/7! to 1/2!.
DATA taylor<>+0(SB)/4, $0.000198412698
DATA taylor<>+4(SB)/4, $0.00138888889
DATA taylor<>+8(SB)/4, $0.00833333333
DATA taylor<>+12(SB)/4, $0.0416666667
DATA taylor<>+16(SB)/4, $0.166666667
DATA taylor<>+20(SB)/4, $0.5
GLOBL taylor<>(SB), RODATA|NOPTR, $24

// ln 2 comes in two parts, the first short enough for exact multiples.
DATA log2e<>(SB)/4, $1.44269504
DATA ln2High<>(SB)/4, $0.693359375
DATA ln2Low<>(SB)/4, $-0.000212194440
DATA one<>(SB)/4, $1.0
DATA lowest<>(SB)/4, $0xff7fffff
DATA minusInf<>(SB)/4, $0xff800000
GLOBL log2e<>(SB), RODATA|NOPTR, $4
GLOBL ln2High<>(SB), RODATA|NOPTR, $4
GLOBL ln2Low<>(SB), RODATA|NOPTR, $4
GLOBL one<>(SB), RODATA|NOPTR, $4
GLOBL lowest<>(SB), RODATA|NOPTR, $4
GLOBL minusInf<>(SB), RODATA|NOPTR, $4

// LOGITS loads Y1; lanes that a mask skips get the −Inf of Y14.
#define LOGITS(MOVE) \
	MOVE((SI)(AX*4), Y1); \
	CMPQ      AX, CX;     \
	JLT       2(PC);      \
	VBLENDVPS Y15, Y1, Y14, Y1

#define LARGEST(MOVE) \
	LOGITS(MOVE); \
	VMAXPS Y0, Y1, Y0

#define HORNER(offset) \
	VBROADCASTSS taylor<>+offset(SB), Y5; \
	VFMADD213PS  Y5, Y1, Y4

// EXP sets Y4 to exp(x) = 2ⁿ·exp(x − n ln 2), for x = logit − largest and the
// nearest n, and adds it to Y0. The lanes left over stay in Y4, since a masked store is slow to read back.
#define EXP(MOVE) \
	LOGITS(MOVE);                       \
	VSUBPS       Y13, Y1, Y1;           \
	VCMPPS       NOT_LESS, Y12, Y1, Y3; \
	VMAXPS       Y1, Y12, Y1;           \
	VMULPS       Y11, Y1, Y2;           \
	VROUNDPS     $0, Y2, Y2;            \
	VFNMADD231PS Y10, Y2, Y1;           \
	VFNMADD231PS Y9, Y2, Y1;            \
	VBROADCASTSS taylor<>(SB), Y4;      \
	HORNER(4);                          \
	HORNER(8);                          \
	HORNER(12);                         \
	HORNER(16);                         \
	HORNER(20);                         \
	VFMADD213PS  Y8, Y1, Y4;            \
	VFMADD213PS  Y8, Y1, Y4;            \
	VCVTPS2DQ    Y2, Y2;                \
	VPSLLD       $23, Y2, Y2;           \
	VPADDD       Y2, Y4, Y4;            \
	VANDPS       Y3, Y4, Y4;            \
	VADDPS       Y4, Y0, Y0;            \
	CMPQ         AX, CX;                \
	JGE          2(PC);                 \
	VMOVUPS      Y4, (DI)(AX*4)

#define SCALE(MOVE) \
	VMULPS Y4, Y0, Y1;         \
	CMPQ   AX, CX;             \
	JGE    2(PC);              \
	VMULPS (DI)(AX*4), Y0, Y1; \
	MOVE(Y1, (DI)(AX*4))

// func softmaxAVX2(logits, out []float32, cutoff float32)
TEXT ·softmaxAVX2(SB), NOSPLIT, $0-52
	MOVQ         logits_base+0(FP), SI
	MOVQ         logits_len+8(FP), CX
	MOVQ         out_base+24(FP), DI
	VBROADCASTSS minusInf<>(SB), Y14
	VBROADCASTSS cutoff+48(FP), Y12
	VBROADCASTSS log2e<>(SB), Y11
	VBROADCASTSS ln2High<>(SB), Y10
	VBROADCASTSS ln2Low<>(SB), Y9
	VBROADCASTSS one<>(SB), Y8
	VBROADCASTSS lowest<>(SB), Y0
	SPLIT
	EACH(LARGEST, loop1, check1, done1)
	REDUCE(VMAXPS)
	VBROADCASTSS X0, Y13
	VXORPS       Y0, Y0, Y0
	EACH(EXP, loop2, check2, done2)
	REDUCE(VADDPS)

	// The sum is at least exp(0), unless every term is zero.
	VMAXSS       X0, X8, X0
	VDIVSS       X0, X8, X0
	VBROADCASTSS X0, Y0
	EACH(SCALE, loop3, check3, done3)
	VZEROUPPER
	RET

// FLUSH zeroes the lanes whose magnitude is below limit.
#define FLUSH(v, limit) \
	VANDPS Y7, v, Y6;               \
	VCMPPS NOT_LESS, limit, Y6, Y6; \
	VANDPS Y6, v, v

// ADAM follows the loop of Adam.Step, with g in Y0, m in Y1 and v in Y2.
#define ADAM(MOVE) \
	MOVE((SI)(AX*4), Y0);     \
	MOVE((R9)(AX*4), Y1);     \
	MOVE((R10)(AX*4), Y2);    \
	MOVE((DI)(AX*4), Y3);     \
	FLUSH(Y0, Y9);            \
	VSUBPS       Y1, Y0, Y4;  \
	VFMADD231PS  Y4, Y11, Y1; \
	FLUSH(Y1, Y9);            \
	VFMSUB213PS  Y2, Y0, Y0;  \
	VFMADD231PS  Y0, Y10, Y2; \
	FLUSH(Y2, Y8);            \
	MOVE(Y1, (R9)(AX*4));     \
	MOVE(Y2, (R10)(AX*4));    \
	VSQRTPS      Y2, Y2;      \
	VADDPS       Y12, Y2, Y2; \
	VDIVPS       Y2, Y1, Y1;  \
	VMULPS       Y14, Y3, Y3; \
	VFNMADD231PS Y13, Y1, Y3; \
	FLUSH(Y3, Y9);            \
	MOVE(Y3, (DI)(AX*4))

// func adamAVX2(s *adamStep, params, grad, mean, square []float32)
TEXT ·adamAVX2(SB), NOSPLIT, $0-104
	MOVQ         s+0(FP), DX
	MOVQ         params_base+8(FP), DI
	MOVQ         params_len+16(FP), CX
	MOVQ         grad_base+32(FP), SI
	MOVQ         mean_base+56(FP), R9
	MOVQ         square_base+80(FP), R10
	VBROADCASTSS adamStep_keep(DX), Y14
	VBROADCASTSS adamStep_rate(DX), Y13
	VBROADCASTSS adamStep_epsilon(DX), Y12
	VBROADCASTSS adamStep_meanGain(DX), Y11
	VBROADCASTSS adamStep_squareGain(DX), Y10
	VBROADCASTSS adamStep_tiny(DX), Y9
	VBROADCASTSS adamStep_tinySquare(DX), Y8
	VPCMPEQD     Y7, Y7, Y7
	VPSRLD       $1, Y7, Y7                   // all bits but the sign
	SPLIT
	EACH(ADAM, loop, check, done)
	VZEROUPPER
	RET
