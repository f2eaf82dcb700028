package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/cases"
	"github.com/mempolicy/mempolicy/experiments/internal/folder"
	"github.com/mempolicy/mempolicy/experiments/results"
)

// A run is the content of a run's folder. Only its Results must be there.
type run struct {
	*results.Results
	prices      env.Reward
	configText  []byte
	config      quotedConfig
	manifest    folder.Manifest
	fits        []folder.SavedPolicy
	curves      *curves
	timelines   []results.Timeline
	samples     []cases.Sample
	contestants []folder.Contestant
	spending    map[string]llm.Spending
	recomputed  bool
}

// quotedConfig is what a report quotes from config.toml. It is not checked, since the
// files and the registered kinds that it names may be on another machine.
type quotedConfig struct {
	Seeds   []any
	Stream  *streamConfig
	Streams []streamConfig
	Budget  budget
	Policy  []map[string]any
}

type streamConfig struct {
	Name, Kind, Path string
	Budget           budget
}

// A budget is of floats, since a config may write 1e3.
type budget struct{ Memory, Context float64 }

func readRun(dir string, o Options) (r *run, err error) {
	r = new(run)
	if r.Results, err = results.Read(dir); err != nil {
		return nil, err
	}
	var failures [9]error
	failures[0] = r.readRecords(dir, o.Baseline)
	r.curves, failures[1] = readCurves(filepath.Join(dir, results.CurvesFile))
	r.timelines, failures[2] = readTimelines(filepath.Join(dir, results.TimelinesFile))
	r.spending, failures[3] = results.ReadSpending(dir)
	_, failures[4] = readOptional(dir, folder.ContestantsFile, json.Unmarshal, &r.contestants)
	_, failures[5] = readOptional(dir, cases.File, json.Unmarshal, &r.samples)
	r.configText, failures[6] = readOptional(dir, folder.ConfigFile, func(text []byte, into any) error { return toml.Unmarshal(masked(text), into) }, &r.config)
	r.configText = masked(r.configText)
	_, failures[7] = readOptional(dir, folder.ManifestFile, json.Unmarshal, &r.manifest)
	_, failures[8] = readOptional(dir, folder.IndexFile, json.Unmarshal, &r.fits)
	if r.NoText = r.NoText || o.NoText; r.NoText {
		r.dropText()
	}
	return r, cmp.Or(failures[:]...)
}

// credential is a line of a saved config that gives a contestant's class a key or a password.
var credential = regexp.MustCompile(`(?im)^([ \t]*"?(?:[\w-]*(?:(?:api|access|secret)[_-]?key|secret|password|(?:api|access|auth)[_-]?token)|token)"? = )".*"`)

// masked returns a config that is fit for a page that is sent on.
func masked(config []byte) []byte {
	if config == nil {
		return nil
	}
	return credential.ReplaceAll(config, []byte(`${1}"(left out)"`))
}

// readRecords checks episodes.jsonl against the results, and takes from it what they lack.
func (r *run) readRecords(dir, baseline string) (err error) {
	if r.recomputed, err = r.Verify(dir); errors.Is(err, fs.ErrNotExist) && baseline == "" {
		return nil
	} else if err != nil {
		return err
	}
	for record := range results.ReadLines[results.Record](filepath.Join(dir, results.RecordsFile)) {
		r.prices = record.Prices
		break
	}
	if baseline == "" {
		return nil
	}
	return r.SetBaseline(dir, baseline)
}

func readOptional(dir, name string, decode func([]byte, any) error, into any) ([]byte, error) {
	path := filepath.Join(dir, name)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if err := decode(text, into); err != nil {
		return nil, fmt.Errorf("%s is damaged (%w); delete it to build the report without it", path, err)
	}
	return text, nil
}

// dropText removes what the data said, and numbers the episodes, whose ids may be users'.
func (r *run) dropText() {
	numbers := map[string]string{}
	number := func(id *string) {
		numbers[*id] = cmp.Or(numbers[*id], fmt.Sprint(len(numbers)+1))
		*id = numbers[*id]
	}
	for i, t := range r.timelines {
		number(&r.timelines[i].Episode)
		for j := range t.Entries {
			t.Entries[j].Text = ""
		}
	}
	for _, s := range r.samples {
		for i := range s.Questions {
			number(&s.Questions[i].Episode)
			s.Questions[i].DropText()
		}
	}
	for i := range r.manifest.Data {
		r.manifest.Data[i].Notes = nil
	}
}

func (s *streamConfig) name() string {
	if s.Name == "" && s.Path != "" && slices.Contains([]string{"jsonl", "chats", "served", "tasks"}, s.Kind) {
		return filepath.Base(s.Path) // the kind is only a format
	}
	return cmp.Or(s.Name, s.Kind)
}

// streamName names the stream of a group. The results leave out that of a run's
// main stream, and that of a fit which serves several.
func (r *run) streamName(g results.Group) string {
	for _, key := range []string{"stream.kind", "stream.path"} {
		if value, _ := setting(g.Point, key); g.Stream == "" && value != "" {
			return filepath.Base(value)
		}
	}
	switch {
	case g.Stream != "" || g.Stage > 0:
		return g.Stream
	case r.config.Stream != nil:
		return r.config.Stream.name()
	}
	return strings.Join(distinct(r.config.Streams, func(s streamConfig) []string { return []string{s.name()} }), ", ")
}

func (r *run) title(g results.Group) string {
	g.Stream = r.streamName(g)
	return g.Title()
}

// kindOf returns the kind of a group's stream, or nothing.
func (r *run) kindOf(g results.Group) string {
	if kind, _ := setting(g.Point, "stream.kind"); g.Stream == "" && r.config.Stream != nil {
		return cmp.Or(kind, r.config.Stream.Kind)
	}
	for _, s := range r.config.Streams {
		if g.Stream == "" || g.Stream == cmp.Or(s.Name, s.Kind) {
			return s.Kind
		}
	}
	return ""
}
