package folder

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
)

// Place sets File, from the name, fold and seed.
func (s *SavedPolicy) Place() {
	s.File = path.Join(Policies, fmt.Sprintf("%s.fold%d.seed%d.json", FileName(s.Name), s.Fold, s.Seed))
}

// ReadIndex returns the index of the run in dir.
func ReadIndex(dir string) (index []SavedPolicy, err error) {
	text, err := os.ReadFile(filepath.Join(dir, IndexFile))
	err = cmp.Or(err, json.Unmarshal(text, &index))
	for _, saved := range index {
		if !filepath.IsLocal(saved.File) {
			err = fmt.Errorf("%q is outside the run's folder", saved.File)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w; repeat the run's command to restore it", filepath.Join(dir, IndexFile), err)
	}
	return index, nil
}

// WriteIndex saves the index of the run in dir.
func WriteIndex(dir string, index []SavedPolicy) error {
	if err := Make(filepath.Join(dir, Policies)); err != nil {
		return err
	}
	return WriteJSON(filepath.Join(dir, IndexFile), append([]SavedPolicy{}, index...))
}
