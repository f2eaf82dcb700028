// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Pattern matches the names of unfinished files, which only a killed process leaves.
const Pattern = ".partial-*"

// Write replaces the file at path with what fill writes, unless anything fails.
func Write(path string, fill func(io.Writer) error) error {
	name := filepath.Join(filepath.Dir(path), ".partial-"+rand.Text())
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return failed(path, err)
	}
	defer os.Remove(name)
	defer f.Close()
	w := bufio.NewWriterSize(namedWriter{f, path}, 1<<16)
	if err := fill(w); err != nil {
		return err
	}
	if err := w.Flush(); err != nil {
		return err
	}
	for _, finish := range []func() error{f.Sync, f.Close, func() error { return os.Rename(name, path) }} {
		if err := finish(); err != nil {
			return failed(path, err)
		}
	}
	return nil
}

// WriteBytes is Write for content that is at hand.
func WriteBytes(path string, content []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// An Error is a failure of the file system.
type Error struct {
	Path  string
	Cause error
}

func (e *Error) Error() string { return fmt.Sprintf("cannot write %s: %v", e.Path, e.Cause) }
func (e *Error) Unwrap() error { return e.Cause }

// failed names the file that was wanted, not the temporary one.
func failed(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	} else if inner, ok := errors.AsType[*os.LinkError](err); ok {
		err = inner.Err
	}
	return &Error{path, err}
}

type namedWriter struct {
	w    io.Writer
	path string
}

func (w namedWriter) Write(b []byte) (int, error) {
	n, err := w.w.Write(b)
	if err != nil {
		err = failed(w.path, err)
	}
	return n, err
}
