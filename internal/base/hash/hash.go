// Package hash holds the fixed hashes that policy files and sampling depend
// on. Changing one would silently change what a stored policy does.
package hash

import "hash/fnv"

// String hashes s with FNV-1a, then mixes it so that every bit is usable.
func String(s string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(s))
	return Mix(h.Sum64(), 0)
}

// Mix combines two values with the SplitMix64 finaliser.
func Mix(a, b uint64) uint64 {
	z := a + (b+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Unit maps a hash to [0, 1).
func Unit(h uint64) float32 { return float32(h>>40) / (1 << 24) }
