// Package policyfile reads the bytes of a policy file, for package policy to decode.
package policyfile

import (
	"fmt"
	"io"
	"os"
)

const mostMegabytes = 64

// Read takes a path or the name of a built-in policy. It refuses a file that is too
// large for a policy, without reading all of it.
func Read(path string) ([]byte, error) {
	if IsBuiltin(path) {
		return builtins.ReadFile("builtin/" + path + ".json")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	b, err := io.ReadAll(io.LimitReader(f, mostMegabytes<<20+1))
	if len(b) > mostMegabytes<<20 {
		return nil, fmt.Errorf("%s is over %d MB, too large for a policy file", path, mostMegabytes)
	}
	return b, err
}
