package stream

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/env/stream/internal/jsonfile"
	"github.com/mempolicy/mempolicy/internal/base/options"
)

// statBenchmark describes the file or folder that spec names, or says how to get it.
func statBenchmark(spec Spec) (fs.FileInfo, error) {
	if spec.Path == "" {
		return nil, notDownloaded(spec.Kind, "stream.path is not set")
	}
	info, err := os.Stat(spec.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, notDownloaded(spec.Kind, spec.Path+" does not exist")
	}
	return info, err
}

// benchmarkFile returns spec's path if it is a file, and otherwise the first of
// names that is in that folder.
func benchmarkFile(spec Spec, names ...string) (string, error) {
	info, err := statBenchmark(spec)
	if err != nil || !info.IsDir() {
		return spec.Path, err
	}
	if path, ok := firstPresent(spec.Path, names...); ok {
		return path, nil
	}
	return "", notDownloaded(spec.Kind, spec.Path+" holds no "+strings.Join(names, " or "))
}

func firstPresent(dir string, names ...string) (string, bool) {
	for _, name := range names {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return path, true
		}
	}
	return "", false
}

// matchingFiles lists by name the files under dir that match a pattern, in which dir itself takes no part.
func matchingFiles(dir, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(dir), pattern) // only a bad pattern fails
	for i, name := range paths {
		paths[i] = filepath.Join(dir, name)
	}
	// A copy made on macOS has a hidden file beside each.
	return slices.DeleteFunc(paths, func(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") })
}

// loadList makes an episode of each element of a JSON list, in a benchmark that has no options.
func loadList[T any](spec Spec, read func(*T, *noteTally) (*Episode, error), names ...string) (*Data, error) {
	if err := readOptions(spec, &struct{}{}); err != nil {
		return nil, err
	}
	path, err := benchmarkFile(spec, names...)
	if err != nil {
		return nil, err
	}
	var episodes []*Episode
	var tally noteTally
	err = jsonfile.Each(path, func(element *T) error {
		episode, err := read(element, &tally)
		episodes = append(episodes, episode)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &Data{Episodes: episodes, Notes: tally.notes(spec.Kind)}, nil
}

// loadEach makes an episode of spec's file or, in its folder, of each file of the first pattern that matches any.
func loadEach(spec Spec, patterns []string, read func(path string, tally *noteTally) (*Episode, error)) (*Data, error) {
	info, err := statBenchmark(spec)
	if err != nil {
		return nil, err
	}
	var paths []string
	if !info.IsDir() {
		paths = []string{spec.Path}
	}
	for i := 0; i < len(patterns) && len(paths) == 0; i++ {
		paths = matchingFiles(spec.Path, patterns[i])
	}
	if len(paths) == 0 {
		return nil, notDownloaded(spec.Kind, spec.Path+" holds no "+patterns[0])
	}
	return readEpisodes(spec, paths, read)
}

func readEpisodes(spec Spec, paths []string, read func(path string, tally *noteTally) (*Episode, error)) (*Data, error) {
	data := &Data{}
	var tally noteTally
	for _, path := range paths {
		episode, err := read(path, &tally)
		if err != nil {
			return nil, err
		}
		data.Episodes = append(data.Episodes, episode)
	}
	data.Notes = tally.notes(spec.Kind)
	return data, nil
}

// readEach decodes the files in dir that match a pattern, of which there must be some.
func readEach[T any](kind, dir, pattern string) ([]*T, error) {
	var values []*T
	for _, path := range matchingFiles(dir, pattern) {
		value := new(T)
		if err := jsonfile.Read(path, value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	if values == nil {
		return nil, notDownloaded(kind, dir+" holds no "+pattern)
	}
	return values, nil
}

// benchmarkTime reads the value of a key in the layout that its data set uses.
func benchmarkTime(key, value, layout string) (time.Time, error) {
	when, err := time.Parse(layout, value)
	if err != nil {
		return when, fmt.Errorf("%s holds %q; write it like %q", key, value, time.Date(2021, 3, 4, 9, 30, 0, 0, time.UTC).Format(layout))
	}
	return when, nil
}

func notDownloaded(kind, cause string) error {
	return fmt.Errorf("%s; download the data with `mempolicy data fetch %s`, "+
		"or point MEMPOLICY_DATA or stream.path at your copy", cause, kind)
}

// readOptions sets the struct at dst from spec's options.
func readOptions(spec Spec, dst any) error {
	if err := options.Decode(spec.Options, dst); err != nil {
		return fmt.Errorf("stream.options of %s: %w", spec.Kind, err)
	}
	return nil
}

// appendQuestion asks q at the time of the episode's last event, in its session.
func (e *Episode) appendQuestion(id, text string, q *Question) error {
	if strings.TrimSpace(text) == "" {
		return fmt.Errorf("question %s of %s has no text; give it one", id, e.ID)
	}
	event := Event{ID: id, Text: text, Role: "user", Question: q}
	if n := len(e.Events); n > 0 {
		event.Time, event.Session = e.Events[n-1].Time, e.Events[n-1].Session
	}
	e.Events = append(e.Events, event)
	return nil
}

// appendDatedQuestion asks q last, but gives it its own date, if it has one, which is a reader's today.
func (e *Episode) appendDatedQuestion(id, text, date, layout string, q *Question) error {
	err := e.appendQuestion(id, text, q)
	if err != nil || date == "" {
		return err
	}
	if e.Events[len(e.Events)-1].Time, err = benchmarkTime("question_date", date, layout); err != nil {
		return fmt.Errorf("question %s of %s: %w", id, e.ID, err)
	}
	return nil
}

// positionSet sorts positions and drops the repeats.
func positionSet(positions []int) []int {
	slices.Sort(positions)
	return slices.Compact(positions)
}

// A noteTally counts what a loader leaves out or repairs, by description.
type noteTally struct {
	order  []string
	counts map[string]int
}

func (t *noteTally) add(what string) {
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	if t.counts[what] == 0 {
		t.order = append(t.order, what)
	}
	t.counts[what]++
}

func (t *noteTally) notes(kind string) []string {
	var notes []string
	for _, what := range t.order {
		notes = append(notes, fmt.Sprintf("%s: %s: %d", kind, what, t.counts[what]))
	}
	return notes
}

// The descriptions that several loaders tally.
const (
	noteUnanswerable = "questions not scored because they are unanswerable"
	noteNoEvidence   = "questions not scored because they have no evidence"
	noteDangling     = "evidence ids dropped because they name no turn"
)

// A stringPool makes equal strings share their bytes.
type stringPool map[string]string

func (p stringPool) share(s string) string {
	if first, ok := p[s]; ok {
		return first
	}
	p[s] = s
	return s
}
