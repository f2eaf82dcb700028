// Package folder gives a run's output folder to one experiment, and names its files.
package folder

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/experiments/internal/cases"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/internal/base/atomicfile"
)

// The files of a run, beside those of package results.
const (
	ManifestFile    = "manifest.json"
	ConfigFile      = "config.toml"
	ContextsFile    = "contexts.jsonl"
	SearchFile      = "search.jsonl"
	ContestantsFile = "contestants.json" // of Contestant; apart from the results, since times differ from run to run
	Policies        = "policies"
	IndexFile       = Policies + "/index.json" // of SavedPolicy
	Trials          = "trials"
	Slurm           = "slurm"
)

var outputs = []string{
	ManifestFile, ConfigFile, ContextsFile, SearchFile, Policies, Trials, Slurm, "report.html",
	results.ResultsFile, results.RecordsFile, results.CurvesFile, results.TimelinesFile, results.SpendingFile,
	ContestantsFile, cases.File,
}

// A Manifest says what a run was made from.
type Manifest struct {
	Experiment string  `json:"experiment"`
	Name       string  `json:"name"`
	Trials     int     `json:"trials"`
	Program    Program `json:"program"`
	Data       []Data  `json:"data"`
}

// Data describes one data set.
type Data struct {
	Kind     string   `json:"kind"`
	Path     string   `json:"path,omitempty"`
	Hash     string   `json:"hash"`
	Episodes int      `json:"episodes"`
	Notes    []string `json:"notes,omitempty"`
}

// A SavedPolicy is one of a run's policy files.
type SavedPolicy struct {
	Name   string `json:"name"`
	Policy string `json:"policy"`
	// Results are the names in results.json of what it was tested as.
	Results    []string `json:"results"`
	Fold       int      `json:"fold"`
	Seed       uint64   `json:"seed"`
	Validation float64  `json:"validation_return"`
	// Stages has the validation return on each stage's own stream, in a continual run.
	Stages []float64 `json:"stage_returns,omitempty"`
	File   string    `json:"file"`
}

// Key is the same for runs that may share a folder. It covers the program, so
// that trials from before and after a change of code are never mixed.
func (m *Manifest) Key() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(m.Experiment+m.Program.Hash)))[:16]
}

const claimPrefix = ".run-"

// Check returns an error if dir holds anything that the run must not replace.
func (m *Manifest) Check(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("%w; give --out a folder", err)
	}
	var other Manifest
	text, _ := os.ReadFile(filepath.Join(dir, ManifestFile)) // if it is unreadable, the claim or its absence decides
	if json.Unmarshal(text, &other) == nil && other.Experiment != "" {
		return m.compare(dir, &other)
	}
	_, unclaimed := os.Stat(filepath.Join(dir, claimPrefix+m.Key()))
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, claimPrefix) && name != claimPrefix+m.Key() {
			return fmt.Errorf("%s is taken by a different experiment; choose another --out, or delete the folder", dir)
		} else if unclaimed != nil && slices.Contains(outputs, name) {
			return fmt.Errorf("%s already holds %s, which this run would replace; choose another --out", dir, name)
		}
	}
	return nil
}

func (m *Manifest) compare(dir string, other *Manifest) error {
	cause := "a different experiment (its config, data or seeds differ)"
	if other.Key() == m.Key() {
		return nil
	} else if other.Experiment == m.Experiment {
		cause = "this experiment as run by a different build of the program"
	}
	return fmt.Errorf("%s holds %s; choose another --out, or delete the folder", dir, cause)
}

// Claim takes dir for the run, and writes its manifest and config. Of two
// different runs that claim at once, at least one sees the other's mark and gives way.
func (m *Manifest) Claim(dir string, config []byte) error {
	if err := m.Check(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("%w; give --out a folder that you can write", err)
	}
	mark := filepath.Join(dir, claimPrefix+m.Key())
	if err := atomicfile.WriteBytes(mark, nil); err != nil {
		return err
	}
	if err := m.Check(dir); err != nil {
		_ = os.Remove(mark)
		return err
	}
	text, err := json.MarshalIndent(m, "", " ")
	if err != nil {
		return err
	}
	if err := writeOnce(filepath.Join(dir, ManifestFile), append(text, '\n')); err != nil {
		return err
	}
	if err := writeOnce(filepath.Join(dir, ConfigFile), config); err != nil {
		return err
	}
	return Make(filepath.Join(dir, Trials))
}

func writeOnce(path string, content []byte) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	return atomicfile.WriteBytes(path, content)
}

// Make makes a folder inside a run's.
func Make(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return &atomicfile.Error{Path: dir, Cause: errors.Unwrap(err)}
	}
	return nil
}

// Tidy deletes what killed runs left unfinished. A recent file may be a live run's.
func Tidy(dir string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if partial, _ := filepath.Match(atomicfile.Pattern, filepath.Base(path)); partial {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > time.Hour {
				_ = os.Remove(path)
			}
		}
		return nil
	})
}

var (
	unsafeRun = regexp.MustCompile(`[^a-z0-9_]+`)
	device    = regexp.MustCompile(`^(con|prn|aux|nul|com\d|lpt\d)$`)
)

// FileName returns a name that is safe on any file system, and differs for different names.
func FileName(name string) string {
	safe := strings.Trim(unsafeRun.ReplaceAllString(strings.ToLower(name), "-"), "-")
	if safe = safe[:min(len(safe), 60)]; safe == name && name != "" && !device.MatchString(name) {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return strings.TrimPrefix(fmt.Sprintf("%s-%x", safe, sum[:5]), "-")
}
