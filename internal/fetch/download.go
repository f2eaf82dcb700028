package fetch

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// download writes f under dir.
func (f File) download(ctx context.Context, dir string, o Options, progress Progress) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	patience := cmp.Or(o.Patience, time.Minute)
	stall := time.AfterFunc(patience, func() { cancel(fmt.Errorf("the server sent nothing for %v", patience)) })
	defer stall.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.URL, nil)
	if err != nil {
		return err
	}
	response, err := cmp.Or(o.Client, http.DefaultClient).Do(request)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	progress.Total = response.ContentLength
	body := io.TeeReader(response.Body, counter(func(n int) {
		stall.Reset(patience)
		if progress.Done += int64(n); o.Progress != nil {
			o.Progress(progress)
		}
	}))
	if err := f.unpack(body, dir); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

// A counter is told the length of each write.
type counter func(n int)

func (c counter) Write(p []byte) (int, error) {
	c(len(p))
	return len(p), nil
}

func (f File) unpack(body io.Reader, dir string) error {
	if f.Format == Plain {
		return save(filepath.Join(dir, f.Path), body, true)
	}
	unzipped, err := gzip.NewReader(body)
	if err != nil {
		return err
	}
	if f.Format == Gzip {
		return save(filepath.Join(dir, f.Path), unzipped, true)
	}
	if err := extract(tar.NewReader(unzipped), f.Path, dir); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, unzipped) // gzip checks its sum at the end
	return err
}

// extract saves the JSON files of one folder of a repository under dir.
func extract(archive *tar.Reader, folder, dir string) error {
	found := false
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		_, name, _ := strings.Cut(header.Name, "/") // below the folder named for the commit
		name, inside := strings.CutPrefix(name, folder+"/")
		if !inside || header.Typeflag != tar.TypeReg || !slices.Contains([]string{".json", ".jsonl"}, filepath.Ext(name)) {
			continue
		}
		if !filepath.IsLocal(name) {
			return fmt.Errorf("the archive's file %q lies outside its folder", header.Name)
		}
		if err := save(filepath.Join(dir, folder, name), archive, false); err != nil {
			return err
		}
		found = true
	}
	if !found {
		return fmt.Errorf("the archive has no JSON files in %s", folder)
	}
	return nil
}

// save waits for the disk only if sync is set: that would take minutes for an archive's thousands of files.
func save(path string, content io.Reader, sync bool) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if _, err = io.Copy(file, content); err == nil && sync {
		err = file.Sync()
	}
	return cmp.Or(err, file.Close())
}
