//go:build !purego

package nn

import "golang.org/x/sys/cpu"

// linearKernels lists those that this processor can run, the fastest first.
func linearKernels() []kernel {
	all := []kernel{{"avx512", 12, 32, tileAVX512, nil}, {"avx2", 6, 16, tileAVX2, &roundedKernel{tileRoundedAVX2, roundAVX2}}, portable}
	if cpu.X86.HasAVX512VNNI { // without it, integers are no faster than floats
		all[0].rounded = &roundedKernel{tileRoundedAVX512, roundAVX2}
	}
	switch {
	case !useAVX2:
		return all[2:]
	case !cpu.X86.HasAVX512F:
		return all[1:]
	}
	return all
}

//go:noescape
func tileAVX512(t *tile)

//go:noescape
func tileAVX2(t *tile)

//go:noescape
func tileRoundedAVX512(t *tile)

//go:noescape
func tileRoundedAVX2(t *tile)

// roundAVX2 takes whole steps, at least one.
//
//go:noescape
func roundAVX2(x, to []float32, factor float32)

// geluAVX2 takes whole vectors, at least one.
//
//go:noescape
func geluAVX2(x []float32, c *geluConstants)
