//go:build !purego

package nn

func linearKernels() []kernel { return []kernel{{"neon", 6, 16, tileNEON}, portable} }

//go:noescape
func tileNEON(t *tile)
