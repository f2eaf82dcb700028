package results

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/train"
)

// The files of a run's folder. A report needs only the first.
const (
	ResultsFile   = "results.json"
	RecordsFile   = "episodes.jsonl"  // of Record
	CurvesFile    = "curves.jsonl"    // of Curve
	TimelinesFile = "timelines.jsonl" // of Timeline
	SpendingFile  = "spending.jsonl"  // of what one command sent to models, by purpose
)

// A Curve is the learning curve of one fit.
type Curve struct {
	Trial
	Points []train.Point `json:"points"`
}

// A Line is what one line of a run's JSONL files holds.
type Line interface {
	Record | Curve | Timeline | Context | map[string]llm.Spending
}

// WriteLines appends lines to a JSONL file.
func WriteLines[T Line](w io.Writer, lines ...T) error {
	encoder := json.NewEncoder(w)
	for i := range lines {
		if err := encoder.Encode(&lines[i]); err != nil {
			return err
		}
	}
	return nil
}

var byteOrderMark = []byte("\ufeff")

const rerun = "run the experiment again to restore it"

// ReadLines yields the lines of a JSONL file, one at a time, and stops after an error.
func ReadLines[T Line](path string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		f, err := os.Open(path)
		if err != nil {
			yield(none, err)
			return
		}
		defer f.Close()
		lines := bufio.NewScanner(f)
		lines.Buffer(nil, 1<<30)
		for number := 1; lines.Scan(); number++ {
			b := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), byteOrderMark))
			if len(b) == 0 {
				continue
			}
			var line T
			if err := json.Unmarshal(b, &line); err != nil {
				yield(none, fmt.Errorf("%s:%d: not valid JSON in UTF-8 (%w); %s", path, number, err, rerun))
				return
			}
			if !yield(line, nil) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(none, fmt.Errorf("%s: %w", path, err))
		}
	}
}

// Read returns the results of the run in a folder.
func Read(dir string) (*Results, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; name the output folder of mempolicy run or eval", dir)
	}
	path := filepath.Join(dir, ResultsFile)
	b, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no %s, so it holds no finished run; repeat an unfinished run's command to finish it", dir, ResultsFile)
	} else if err != nil {
		return nil, err
	}
	r := new(Results)
	err = json.Unmarshal(bytes.TrimPrefix(b, byteOrderMark), r)
	switch {
	case r.Format > Format:
		return nil, fmt.Errorf("%s has format %d, and this program reads up to %d; upgrade mempolicy", path, r.Format, Format)
	case err != nil:
		return nil, fmt.Errorf("%s: not valid JSON in UTF-8 (%w); %s", path, err, rerun)
	case r.Format < 1 || len(r.Policies) == 0:
		return nil, fmt.Errorf(`%s lacks "format" or "policies"; %s`, path, rerun)
	}
	for i, s := range r.Policies {
		r.Policies[i].Policy = cmp.Or(s.Policy, s.Name)
	}
	checked, err := New(r.Title, r.Policies)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	r.Continual = checked.Continual
	return r, nil
}
