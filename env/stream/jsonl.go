package stream

import (
	"cmp"
	"encoding/json"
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
	r := jsonlReader{byID: map[string]*jsonlEpisode{}, unread: map[jsonfile.Scalar]bool{}}
	if err := readOptions(spec, &r.options); err != nil {
		return nil, err
	}
	paths, err := jsonlFiles(spec.Path)
	if err != nil {
		return nil, err
	}
	for _, r.path = range paths {
		if err := jsonfile.Lines(r.path, jsonlLineMiB, r.tryLine); err != nil {
			r.faults.add(err)
			return nil, r.faults.err() // the rest is unread, so no citation can be judged
		}
	}
	data := &Data{}
	for _, episode := range r.episodes {
		r.resolveCitations(episode)
		data.Episodes = append(data.Episodes, episode.Episode)
	}
	if err := r.faults.err(); err != nil && r.badIDs {
		return nil, fmt.Errorf("%w\nTo drop and count bad ids instead, set stream.options.drop_bad_ids = true", err)
	} else if err != nil {
		return nil, err
	}
	data.Notes = r.tally.notes("jsonl")
	return data, nil
}

// A faultList gathers what is wrong with a file, so that it can be mended in one pass.
type faultList struct {
	shown []error
	count int
}

func (f *faultList) add(err error) {
	const mostShown = 100
	if f.count++; f.count <= mostShown {
		f.shown = append(f.shown, err)
	}
}

func (f *faultList) err() error {
	switch all := errors.Join(f.shown...); {
	case f.count <= 1:
		return all
	case f.count > len(f.shown):
		return fmt.Errorf("there are %d errors, and these are the first %d:\n%w", f.count, len(f.shown), all)
	default:
		return fmt.Errorf("there are %d errors:\n%w", f.count, all)
	}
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
	faults   faultList
	unread   map[jsonfile.Scalar]bool // the ids on faulty lines, which it is no second fault to cite
	badIDs   bool
	lines    int
	options  struct {
		// DropBadIDs drops and counts a bad id in evidence or stale, which is otherwise an error.
		DropBadIDs bool `json:"drop_bad_ids"`
		// AllowNewKeys passes over an unknown key after the first line, unless chat logs use it for a user, role, time or session.
		AllowNewKeys bool `json:"allow_new_keys"`
	}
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

// tryLine records a line's fault, and lets the reading go on.
func (r *jsonlReader) tryLine(number int, text []byte) error {
	r.lines++
	if err := r.addLine(number, text); err != nil && r.lines == 1 && r.options.AllowNewKeys {
		return err // the first line says what the file is, and it is no stream
	} else if err != nil {
		r.faults.add(fmt.Errorf("%s:%d: %w", r.path, number, err))
		var line struct{ ID jsonfile.Scalar }
		if json.Unmarshal(text, &line) == nil {
			r.unread[line.ID] = true
		}
	}
	return nil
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
	if err := fields.decode(&line, r.unknownKey); err != nil {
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
func (r *jsonlReader) resolveCitations(e *jsonlEpisode) {
	for at, event := range e.Events {
		q := event.Question
		if q == nil {
			continue
		}
		q.Evidence = r.resolve(e, at, "evidence", e.lines[at].evidence)
		q.Stale = r.resolve(e, at, "stale", e.lines[at].stale)
		if q.Unanswerable {
			r.tally.add(noteUnanswerable)
		} else if len(q.Evidence) == 0 {
			r.tally.add(noteNoEvidence)
		}
	}
	if e.questions == 0 && !e.hasTasks() {
		r.tally.add("episodes with no question to score")
	}
}

func (r *jsonlReader) resolve(e *jsonlEpisode, at int, key string, ids jsonlList) (positions []int) {
	for _, id := range ids {
		position, err := e.cited(string(id), at)
		switch {
		case err == nil:
			if !slices.Contains(positions, position) {
				positions = append(positions, position)
			}
		case r.options.DropBadIDs:
			r.tally.add("bad " + key + " ids dropped")
		case !r.unread[id]:
			r.faults.add(fmt.Errorf("%s:%d: %s cites %q, %w", e.path, e.lines[at].line, key, id, err))
			r.badIDs = true
		}
	}
	return positions
}

// cited finds the message that the question at a position means by an id.
func (e *jsonlEpisode) cited(id string, at int) (int, error) {
	switch position, ok := e.positions[id]; {
	case !ok:
		return 0, fmt.Errorf("but no message of episode %q has that id; correct the id or the episode", e.ID)
	case e.Events[position].Task != nil:
		return 0, fmt.Errorf("which is the task on line %d; cite a message", e.lines[position].line)
	case !e.Events[position].isMessage():
		return 0, fmt.Errorf("which is the question on line %d; cite a message", e.lines[position].line)
	case position > at:
		return 0, fmt.Errorf("which comes later, on line %d; move the question below it", e.lines[position].line)
	case slices.Contains(e.Events[at].Question.Evidence, position):
		return 0, errors.New("which is both evidence and stale; keep it in one list")
	default:
		return position, nil
	}
}
