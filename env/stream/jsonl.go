package stream

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mempolicy/mempolicy/env/stream/internal/jsonfile"
	"github.com/mempolicy/mempolicy/internal/base/options"
)

func init() {
	Register(Kind{Name: "jsonl", Summary: "your own messages and labelled questions, one to a line", Load: loadJSONL})
}

const jsonlLineMiB = 64

func loadJSONL(spec Spec) (*Data, error) {
	if err := readOptions(spec, &struct{}{}); err != nil {
		return nil, err
	}
	paths, err := jsonlFiles(spec.Path)
	if err != nil {
		return nil, err
	}
	r := jsonlReader{byID: map[string]*jsonlEpisode{}}
	for _, r.path = range paths {
		if err := jsonfile.Lines(r.path, jsonlLineMiB, r.addLine); err != nil {
			return nil, err
		}
	}
	data := &Data{}
	for _, episode := range r.episodes {
		if err := episode.resolveCitations(&r.tally); err != nil {
			return nil, err
		}
		data.Episodes = append(data.Episodes, episode.Episode)
	}
	data.Notes = r.tally.notes("jsonl")
	return data, nil
}

// jsonlFiles returns path if it is a file, and otherwise its JSON Lines files by name.
func jsonlFiles(path string, otherExtensions ...string) ([]string, error) {
	const fix = "set stream.path to a .jsonl file or a folder of them"
	if path == "" {
		return nil, errors.New("the jsonl stream has no path; " + fix)
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; %s", path, fix)
	}
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		extension := strings.ToLower(filepath.Ext(entry.Name()))
		if slices.Contains(append(otherExtensions, ".jsonl", ".ndjson"), extension) && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(path, entry.Name()))
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s holds no .jsonl files; %s", path, fix)
	}
	return paths, nil
}

type jsonlReader struct {
	path     string // of the file being read
	episodes []*jsonlEpisode
	byID     map[string]*jsonlEpisode
	tally    noteTally
}

// A jsonlEpisode is an episode whose questions still cite ids, not positions.
type jsonlEpisode struct {
	*Episode
	path      string
	lines     []jsonlOrigin // of each event
	positions map[string]int
	session   jsonfile.Scalar // the latest one named
	questions int
}

type jsonlOrigin struct {
	line            int
	evidence, stale jsonlList
}

func (r *jsonlReader) addLine(number int, text []byte) error {
	fields, err := parseFields(text)
	if err != nil {
		return err
	}
	if _, ok := fields["messages"]; ok {
		return r.addConversation(number, fields)
	}
	var line jsonlLine
	if err := fields.decode(&line, refuseKey); err != nil {
		return err
	}
	episode, err := r.episode(cmp.Or(string(line.Episode), r.fileName()), line.Part)
	if err != nil {
		return err
	}
	return episode.add(number, &line, &r.tally)
}

func (r *jsonlReader) fileName() string {
	return strings.TrimSuffix(filepath.Base(r.path), filepath.Ext(r.path))
}

// episode finds or starts the episode with this id.
func (r *jsonlReader) episode(id, part string) (*jsonlEpisode, error) {
	episode := r.byID[id]
	if episode == nil {
		episode = &jsonlEpisode{Episode: &Episode{ID: id}, path: r.path, positions: map[string]int{}}
		r.byID[id], r.episodes = episode, append(r.episodes, episode)
	}
	if episode.path != r.path {
		return nil, fmt.Errorf("episode %q is also in %s; rename one, or join them in one file", id, episode.path)
	}
	switch part := strings.ToLower(strings.TrimSpace(part)); {
	case part == "":
	case !slices.Contains(episodeParts, part):
		return nil, options.Unknown("part", part, episodeParts)
	case episode.Part != "" && episode.Part != Part(part):
		return nil, fmt.Errorf("part is %q, but episode %q is already in %q; keep an episode in one part", part, id, episode.Part)
	default:
		episode.Part = Part(part)
	}
	return episode, nil
}

func (e *jsonlEpisode) add(number int, line *jsonlLine, tally *noteTally) error {
	event, err := line.event(tally)
	if err != nil {
		return err
	}
	var previous Event
	if n := len(e.Events); n > 0 {
		previous = e.Events[n-1]
	}
	event.Session = e.sessionAfter(previous, line.Session)
	if event.Question != nil {
		event.ID = cmp.Or(event.ID, "q"+strconv.Itoa(e.questions))
		e.questions++
		if event.Time.IsZero() {
			event.Time = previous.Time
		}
	}
	event.ID = cmp.Or(event.ID, strconv.Itoa(len(e.Events)-e.questions))
	if first, taken := e.positions[event.ID]; taken {
		return fmt.Errorf("id %q is already that of line %d in episode %q; give each event of an episode its own id",
			event.ID, e.lines[first].line, e.ID)
	}
	e.positions[event.ID] = len(e.Events)
	e.Events = append(e.Events, event)
	e.lines = append(e.lines, jsonlOrigin{number, line.Evidence, line.Stale})
	return nil
}

// sessionAfter keeps a whole number as it is, and counts on when a name changes.
func (e *jsonlEpisode) sessionAfter(previous Event, name jsonfile.Scalar) int {
	if name == "" || name == e.session {
		return previous.Session
	}
	e.session = name
	if n, err := strconv.Atoi(string(name)); err == nil {
		return n
	}
	if len(e.Events) == 0 {
		return 0
	}
	return previous.Session + 1
}

// resolveCitations runs after the last line, to tell a later id from a missing one.
func (e *jsonlEpisode) resolveCitations(tally *noteTally) error {
	for i, event := range e.Events {
		if event.Question == nil {
			continue
		}
		if err := e.resolveQuestion(i); err != nil {
			return fmt.Errorf("%s:%d: %w", e.path, e.lines[i].line, err)
		}
		if event.Question.Unanswerable {
			tally.add(noteUnanswerable)
		} else if len(event.Question.Evidence) == 0 {
			tally.add(noteNoEvidence)
		}
	}
	if e.questions == 0 {
		tally.add("episodes with no question to score")
	}
	return nil
}

func (e *jsonlEpisode) resolveQuestion(at int) (err error) {
	q, origin := e.Events[at].Question, e.lines[at]
	if q.Evidence, err = e.resolve("evidence", origin.evidence, at); err != nil {
		return err
	}
	if q.Stale, err = e.resolve("stale", origin.stale, at); err != nil {
		return err
	}
	for _, position := range q.Stale {
		if slices.Contains(q.Evidence, position) {
			return fmt.Errorf("%q is both evidence and stale; keep it in one list", e.Events[position].ID)
		}
	}
	return nil
}

func (e *jsonlEpisode) resolve(key string, ids jsonlList, at int) ([]int, error) {
	var positions []int
	for _, id := range ids {
		position, ok := e.positions[string(id)]
		switch {
		case !ok:
			return nil, fmt.Errorf("%s cites %q, but no message of episode %q has that id; correct the id or the episode", key, id, e.ID)
		case !e.Events[position].isMessage():
			return nil, fmt.Errorf("%s cites %q, which is the question on line %d; cite a message", key, id, e.lines[position].line)
		case position > at:
			return nil, fmt.Errorf("%s cites %q, which comes later, on line %d; move the question below it", key, id, e.lines[position].line)
		case !slices.Contains(positions, position):
			positions = append(positions, position)
		}
	}
	return positions, nil
}
