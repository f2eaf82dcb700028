//go:build !(amd64 || arm64) || purego

package nn

func linearKernels() []kernel { return []kernel{portable} }
