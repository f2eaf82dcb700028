//go:build !amd64 || purego

package nn

import "unsafe"

var useAVX2, useAVX512 = false, false

func prefetch(unsafe.Pointer, uintptr) {}

const noKernels = "nn: this build has no AVX2 kernels"

func (dense) forwardAVX2(_, _, _, _ []float32, _ bool) { panic(noKernels) }
func (dense) addGradientAVX2(_, _, _, _ []float32)     { panic(noKernels) }
func (dense) propagateAVX2(_, _, _, _ []float32)       { panic(noKernels) }
func dotRowsAVX2(_, _, _ []float32, _ float32)         { panic(noKernels) }
func normsAVX2(_, _ []float32)                         { panic(noKernels) }
func axpyAVX2(_ float32, _, _ []float32)               { panic(noKernels) }
func standardiseAVX2(_, _, _ []float32)                { panic(noKernels) }
func clampAVX2(_, _, _, _ []float32)                   { panic(noKernels) }
func tallyAVX2(_, _, _ []float32, _, _ []float64)      { panic(noKernels) }
func softmaxAVX2(_, _ []float32, _ float32)            { panic(noKernels) }
func adamAVX2(_ *adamStep, _, _, _, _ []float32)       { panic(noKernels) }
func geluAVX2(_ []float32, _ *geluConstants)           { panic(noKernels) }
