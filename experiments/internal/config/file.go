package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/mempolicy/mempolicy/internal/policyfile"
	"github.com/mempolicy/mempolicy/policy"
)

// A File is a policy file and the hash of its bytes.
type File struct {
	*policy.File
	Hash string
}

// decoded holds files by hash, so that the points of a sweep share one copy.
var decoded sync.Map

// ReadFile reads and checks a policy file.
func ReadFile(path string) (*File, error) {
	text, err := policyfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; make a policy file with `mempolicy export`", path)
	}
	if err != nil {
		return nil, err
	}
	f := &File{Hash: fmt.Sprintf("%x", sha256.Sum256(text))}
	if known, ok := decoded.Load(f.Hash); ok {
		return known.(*File), nil
	}
	if f.File, err = policy.DecodeWithWriter(text); err != nil {
		return nil, within(path, err)
	}
	decoded.Store(f.Hash, f)
	return f, nil
}

// agent returns the settings that the file was trained under. Lookups cost what
// the experiment says, where it allows them.
func (f *File) agent(experiment Agent) Agent {
	s := f.Settings
	if experiment.Lookup {
		s.LookupPrice = experiment.LookupPrice
	}
	return Agent{
		Hits: s.Hits, Nearest: s.Nearest, EvictSample: s.EvictSample, Search: s.Search,
		Lookup: s.Lookup, LookupPrice: s.LookupPrice, Without: s.Without, Tasks: s.Tasks, Inherit: experiment.Inherit,
		Embedding: s.Embedding, Writer: f.Writer, Parts: s.Parts, Verbatim: s.Verbatim,
		CompareMeaning: s.CompareMeaning, LinkChanges: s.LinkChanges,
	}
}
