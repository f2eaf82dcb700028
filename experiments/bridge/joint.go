package bridge

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/mempolicy/mempolicy/experiments/internal/cases"
	"github.com/mempolicy/mempolicy/experiments/internal/folder"
	"github.com/mempolicy/mempolicy/experiments/report"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/internal/base/atomicfile"
	"github.com/mempolicy/mempolicy/policy"
)

// A joint is what an entrant adds to a run's files.
type joint struct {
	summaries []results.Summary // of the rivals too
	records   []results.Record
	contexts  []results.Context
	curves    []results.Curve
	index     []folder.SavedPolicy
	files     []*policy.File // beside index
}

// write fills out with the files of the run in a folder, which may be out itself, and the entrant's.
func (j *joint) write(run *results.Results, from, out string) error {
	aside := slices.DeleteFunc(slices.Clone(run.Policies), func(s results.Summary) bool { return s.Stream == "" })
	all, err := results.New(run.Title, append(j.summaries, aside...))
	if err != nil {
		return err
	}
	all.Usage, all.Warnings, all.NoText = run.Usage, run.Warnings, run.NoText
	if err := errors.Join(
		j.writePolicies(from, out),
		extend(from, out, results.RecordsFile, j.records...), extend(from, out, folder.ContextsFile, j.contexts...),
		extend(from, out, results.CurvesFile, j.curves...), extend[any](from, out, results.TimelinesFile),
		extend[any](from, out, folder.ContestantsFile), extend[any](from, out, cases.File), extend[any](from, out, folder.ConfigFile),
	); err != nil {
		return err
	}
	if run.Baseline != "" {
		if err := all.SetBaseline(out, run.Baseline); err != nil {
			return err
		}
	}
	if err := folder.WriteJSON(filepath.Join(out, results.ResultsFile), all); err != nil {
		return err
	}
	return report.Build(out)
}

func (j *joint) writePolicies(from, out string) error {
	index, err := folder.ReadIndex(from)
	if errors.Is(err, fs.ErrNotExist) { // an earlier release scored without them
		err = nil
	}
	err = cmp.Or(err, folder.Make(filepath.Join(out, folder.Policies)))
	for i := 0; i < len(index) && err == nil; i++ {
		err = extend[any](from, out, index[i].File)
	}
	for i := 0; i < len(j.files) && err == nil; i++ {
		err = folder.WritePolicy(filepath.Join(out, j.index[i].File), j.files[i])
	}
	if err != nil {
		return err
	}
	return folder.WriteIndex(out, append(index, j.index...))
}

// extend copies one of the run's files and adds lines of JSON. If the run lacks it, so will out.
func extend[T any](from, out, name string, lines ...T) error {
	original, err := os.Open(filepath.Join(from, name))
	if errors.Is(err, fs.ErrNotExist) {
		if err := os.Remove(filepath.Join(out, name)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	} else if err != nil {
		return err
	}
	defer original.Close()
	return atomicfile.Write(filepath.Join(out, name), func(w io.Writer) error {
		_, err := io.Copy(w, original)
		encoder := folder.LineEncoder(w)
		for i := 0; i < len(lines) && err == nil; i++ {
			err = encoder.Encode(lines[i])
		}
		return err
	})
}
