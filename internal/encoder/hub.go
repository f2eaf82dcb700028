package encoder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/mempolicy/mempolicy/internal/base/progress"
	"github.com/mempolicy/mempolicy/internal/encoder/bert"
	"github.com/mempolicy/mempolicy/internal/fetch"
)

// The models whose files are pinned.
const (
	Default      = "sentence-transformers/all-MiniLM-L6-v2"
	Multilingual = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
)

// A pin is one version of a model on Hugging Face.
type pin struct {
	name, commit string
	sums         []string // the SHA-256 of each of bert.Files, where known
}

var pins = []pin{{Default, "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", []string{
	"953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
	"84e40c8e006c9b1d6c122e02cba9b02458120b5fb0c87b746c41e0207cf642cf",
	"fc1993fde0a95c24ec6c022539d41cf6e2f7c9721e5415d6fb6897472a9cd4b7",
	"4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23",
	"acb92769e8195aabd29b7b2137a9e6d6e25c476a4f15aa4355c233426c61576b",
	"be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
	"53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
}}, {Multilingual, "e8f8c211226b894fcb81acc59f3b34ba3efd5f42", []string{
	"6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
	"8f4b264b80206c830bebbdcae377e137925650a433b689343a63bdc9b3145460",
	"70f4448f31320443fe3557cacea5abf2dcc4915dda8c80646bec9f3bb0aa5a1f",
	"4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23",
	"5036ea374ffedd706e3bef33e2e0d6953cb868ef8a490e76e32ba0faa37a6b9b",
	"2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
	"eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
}}}

func findPin(name string) *pin {
	if i := slices.IndexFunc(pins, func(p pin) bool { return strings.EqualFold(p.name, name) }); i >= 0 {
		return &pins[i]
	}
	return nil
}

const moveHome = "set MEMPOLICY_ENCODERS to a folder that you can write to"

// home returns the folder of the downloaded models and the cached vectors.
func home() (string, error) {
	if dir := getenv("MEMPOLICY_ENCODERS"); dir != "" {
		return dir, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w; %s", err, moveHome)
	}
	return filepath.Join(cache, "mempolicy", "encoders"), nil
}

// download returns a model's folder, having fetched the files that it lacked and
// checked those whose hashes are known.
func download(ctx context.Context, p pin) (dir string, err error) {
	root, err := home()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(root, p.name)
	endpoint := strings.TrimRight(cmp.Or(getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	// The weights come last, so a folder that has them needs no lock, and may be read-only.
	if _, err := os.Stat(filepath.Join(dir, bert.WeightsFile)); err != nil {
		fmt.Fprintf(progress.Writer(ctx), "downloading the encoder %s to %s\n", p.name, dir)
		unlock, err := lock(root)
		if err != nil {
			return "", fmt.Errorf("%w; %s", err, moveHome)
		}
		defer unlock()
	}
	bar := progress.NewBar(progress.Writer(ctx))
	defer bar.Clear()
	options := fetch.Options{Progress: func(p fetch.Progress) {
		bar.Set(p.Path+", "+humanize.Bytes(uint64(p.Done)), float64(p.Done)/float64(max(p.Total, p.Done, 1)))
	}}
	for i, path := range bert.Files {
		file := fetch.File{URL: strings.Join([]string{endpoint, p.name, "resolve", p.commit, path}, "/"), Path: path}
		if p.sums != nil {
			file.SHA256 = p.sums[i]
		}
		if _, err := (fetch.Benchmark{Name: p.name, Files: []fetch.File{file}}).Fetch(ctx, root, options); err != nil {
			if p.sums == nil && ctx.Err() == nil {
				err = fmt.Errorf("%w\nThe name must be that of a public sentence-transformers model with a %s", err, path)
			}
			return "", err
		}
		// A model that cannot run is refused before its large files come.
		if err := bert.Check(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	return dir, nil
}

// lock makes processes that start together download once.
func lock(root string) (unlock func(), err error) {
	if err := os.MkdirAll(root, 0o755); err != nil {
		return nil, err
	}
	return lockedfile.MutexAt(filepath.Join(root, ".lock")).Lock()
}
