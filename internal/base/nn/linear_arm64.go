//go:build !purego

package nn

func linearKernels() []kernel { return []kernel{{"neon", 6, 16, tileNEON, nil}, portable} }

//go:noescape
func tileNEON(t *tile)
