package main

import (
	"os"
	"strconv"
)

func K(name string, d float32) float32 {
	if v, err := strconv.ParseFloat(os.Getenv("K"+name), 32); err == nil {
		return float32(v)
	}
	return d
}
