//go:build !linux

package nn

func askForHugePages([]byte) {}
