package folder

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"sync"
)

// A Program describes the running executable.
type Program struct {
	Version string `json:"version"`
	// Commit ends in "+dirty" if files differed from it. It is empty where Go did not record it.
	Commit   string            `json:"commit,omitempty"`
	Hash     string            `json:"hash"` // SHA-256 of the executable
	Go       string            `json:"go"`
	Platform string            `json:"platform"`
	Modules  map[string]string `json:"modules"`
}

// Version returns the version that Go stamped on the program.
func Version() string {
	version := ""
	if info, ok := debug.ReadBuildInfo(); ok {
		version = info.Main.Version
	}
	return cmp.Or(version, "(devel)")
}

var pseudoVersion = regexp.MustCompile(`\d{14}-([0-9a-f]{12}(?:\+dirty)?)$`)

// Revision returns the commit, or as much of it as the version holds, or nothing.
func (p Program) Revision() string {
	if found := pseudoVersion.FindStringSubmatch(p.Version); p.Commit == "" && found != nil {
		return found[1]
	}
	return p.Commit
}

// ThisProgram describes the running executable.
var ThisProgram = sync.OnceValues(func() (Program, error) {
	p := Program{Version: Version(), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH, Modules: map[string]string{}}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings { // in this order
			if s.Key == "vcs.revision" {
				p.Commit = s.Value
			} else if s.Key == "vcs.modified" && s.Value == "true" {
				p.Commit += "+dirty"
			}
		}
		for _, module := range info.Deps {
			p.Modules[module.Path] = module.Version
		}
	}
	path, err := os.Executable()
	if err != nil {
		return p, err
	}
	f, err := os.Open(path)
	if err != nil {
		return p, fmt.Errorf("reading the program to record its hash: %w", err)
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	p.Hash = fmt.Sprintf("%x", sum.Sum(nil))
	return p, err
})
