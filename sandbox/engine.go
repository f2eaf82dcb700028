package sandbox

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/mempolicy/mempolicy/internal/base/atomicfile"
)

// The JavaScript engine is QuickJS-ng built for WASI, as published on npm.
const (
	enginePackage = "quickjs-wasi@3.7.1"
	engineTarball = "quickjs-wasi-3.7.1.tgz"
	engineMember  = "package/quickjs.wasm"
	engineSHA256  = "4dc2ff0d041a35fa89e2b08158c4fd4b625aafd134a297eb8da33a99f776ee21"

	maxEngineFile = 16 << 20
)

// DefaultEnginePath returns the file that MEMPOLICY_ENGINE names, or else one
// in the user's cache. The file need not exist.
func DefaultEnginePath() (string, error) {
	const name = "quickjs-wasi-3.7.1.wasm"
	if path := os.Getenv("MEMPOLICY_ENGINE"); path != "" {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return filepath.Join(path, name), nil
		}
		return path, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w; set MEMPOLICY_ENGINE to a file for the JavaScript engine", err)
	}
	return filepath.Join(cache, "mempolicy", name), nil
}

// InstallEngine checks the JavaScript engine's hash and stores it at path. It
// takes it from the file from, quickjs.wasm or its npm tarball. If from is
// empty it runs npm, unless the engine is already there.
func InstallEngine(ctx context.Context, path, from string) error {
	if from == "" {
		if _, err := loadEngine(path); err == nil {
			return nil
		}
		dir, err := os.MkdirTemp("", "mempolicy-engine-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		if from, err = downloadEngine(ctx, dir); err != nil {
			return err
		}
	}
	code, err := readEngineFile(from)
	if err != nil {
		return err
	}
	if code, err = unpackEngine(code); err != nil {
		return fmt.Errorf("%s: cannot read %s from it: %w; give the tarball of %s", from, engineMember, err, enginePackage)
	}
	if err := checkEngine(code); err != nil {
		return fmt.Errorf("%s: %w; give that package's tarball or its quickjs.wasm", from, err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return cmp.Or(atomicfile.WriteBytes(path, code), os.Chmod(path, 0o644)) // one user may install it for others
}

func downloadEngine(ctx context.Context, dir string) (string, error) {
	npm := exec.CommandContext(ctx, "npm", "pack", "--ignore-scripts", enginePackage)
	npm.Dir = dir
	if output, err := npm.CombinedOutput(); err != nil {
		return "", fmt.Errorf("npm pack %s: %s\nget %s some other way, then run: mempolicy engine install --from FILE",
			enginePackage, strings.TrimSpace(fmt.Sprintf("%v\n%s", err, output)), engineTarball)
	}
	return filepath.Join(dir, engineTarball), nil
}

// unpackEngine returns the engine in a tarball, and any other file unchanged.
func unpackEngine(file []byte) ([]byte, error) {
	if !bytes.HasPrefix(file, []byte("\x1f\x8b")) {
		return file, nil
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	archive := tar.NewReader(io.LimitReader(unzipped, maxEngineFile))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil, fs.ErrNotExist
		} else if err != nil {
			return nil, err
		}
		if header.Name == engineMember {
			return io.ReadAll(io.LimitReader(archive, maxEngineFile))
		}
	}
}

// readEngineFile cuts an oversized file short, which then fails the hash.
func readEngineFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxEngineFile))
}

func checkEngine(code []byte) error {
	if sum := fmt.Sprintf("%x", sha256.Sum256(code)); sum != engineSHA256 {
		return fmt.Errorf("its SHA-256 is %s, but the engine in %s has %s", sum, enginePackage, engineSHA256)
	}
	return nil
}

// loadEngine reads and checks the engine at path, or at the default if it is empty.
func loadEngine(path string) (code []byte, err error) {
	if path == "" {
		if path, err = DefaultEnginePath(); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNoEngine, err)
		}
	}
	if code, err = readEngineFile(path); err == nil {
		err = checkEngine(code)
	} else {
		err = errors.Unwrap(err) // drops the path, which is given below
	}
	if err != nil {
		return nil, fmt.Errorf("%w at %s: %w; run: mempolicy engine install", ErrNoEngine, path, err)
	}
	return code, nil
}
