package database

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/mempolicy/mempolicy/internal/base/atomicfile"
)

// Backup writes the database, as it is at one moment, to a new file that only its owner can read.
func (r *Reader) Backup(ctx context.Context, path string) error {
	// A log left by another database would be played into the copy.
	for _, taken := range []string{path, path + "-wal"} {
		if _, err := os.Lstat(taken); err == nil {
			return fmt.Errorf("%s exists; remove it, or name a new file", taken)
		}
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	partial, err := os.CreateTemp(folder, atomicfile.Pattern)
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	_, err = r.pool.ExecContext(ctx, "VACUUM INTO ?", partial.Name())
	if err = errors.Join(blameDisk(err), partial.Sync(), partial.Close()); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return os.Rename(partial.Name(), path)
}
