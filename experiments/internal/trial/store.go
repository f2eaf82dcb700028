// Package trial carries out fits and tests, and keeps each one's result in a file.
package trial

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/mempolicy/mempolicy/internal/base/atomicfile"
)

// A store keeps results by ID. Equal IDs have equal contents, so any number of
// processes may share one without locks.
type store struct{ dir string }

func (s store) path(id string) string { return filepath.Join(s.dir, id+".json.gz") }

// Done reports whether a trial's result is kept.
func (s store) Done(id string) bool {
	_, err := os.Stat(s.path(id))
	return err == nil
}

func (s store) save(id string, result any) error {
	return atomicfile.Write(s.path(id), func(w io.Writer) error {
		packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // fails only for an unknown level
		if err := json.NewEncoder(packed).Encode(result); err != nil {
			return err
		}
		return packed.Close()
	})
}

func (s store) load(id string, result any) error {
	f, err := os.Open(s.path(id))
	if err != nil {
		return err
	}
	defer f.Close()
	var text []byte
	packed, err := gzip.NewReader(f)
	if err == nil {
		text, err = io.ReadAll(packed)
	}
	if err == nil {
		err = json.Unmarshal(text, result)
	}
	if err != nil {
		return fmt.Errorf("%s is damaged (%w); delete it and repeat the command", s.path(id), err)
	}
	return nil
}
