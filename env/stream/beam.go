package stream

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/env/stream/internal/jsonfile"
)

func init() {
	Register(Kind{Name: "beam", Summary: "BEAM: conversations with an assistant, of 100K to 10M tokens", Load: loadBeam})
}

// The first name is spelt as its authors spell it.
var beamChatFiles = []string{"chat_trunecated.json", "chat.json"}

const beamQuestionsFile = "probing_questions/probing_questions.json"

func loadBeam(spec Spec) (*Data, error) {
	if err := readOptions(spec, &struct{}{}); err != nil {
		return nil, err
	}
	dirs, err := beamConversations(spec)
	if err != nil {
		return nil, err
	}
	return readEpisodes(spec, dirs, readBeamConversation)
}

// beamConversations lists the conversations' folders in numeric order.
func beamConversations(spec Spec) ([]string, error) {
	info, err := statBenchmark(spec)
	if err != nil {
		return nil, err
	}
	root := spec.Path
	if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; give the folder of a BEAM conversation, or of several, such as beam/100K", root)
	}
	if isBeamConversation(root) {
		return []string{root}, nil
	}
	entries, err := os.ReadDir(root)
	if err != nil {
		return nil, err
	}
	var dirs []string
	for _, entry := range entries {
		if dir := filepath.Join(root, entry.Name()); isBeamConversation(dir) {
			dirs = append(dirs, dir)
		}
	}
	if len(dirs) == 0 {
		return nil, notDownloaded("beam", root+" holds no conversations, as a folder such as beam/100K does")
	}
	slices.SortStableFunc(dirs, func(a, b string) int { return len(a) - len(b) })
	return dirs, nil
}

// isBeamConversation also accepts half a conversation, so that it is reported:
// passing over it would shift the positions that a split names.
func isBeamConversation(dir string) bool {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return false
	}
	_, ok := firstPresent(dir, append([]string{beamQuestionsFile}, beamChatFiles...)...)
	return ok
}

func readBeamConversation(dir string, tally *noteTally) (*Episode, error) {
	chatPath, ok := firstPresent(dir, beamChatFiles...)
	if !ok {
		return nil, notDownloaded("beam", dir+" holds no chat.json")
	}
	questionsPath, ok := firstPresent(dir, beamQuestionsFile)
	if !ok {
		return nil, notDownloaded("beam", dir+" holds no "+beamQuestionsFile)
	}
	absolute, err := filepath.Abs(dir) // "." has a name too
	if err != nil {
		return nil, err
	}
	chat := beamChat{episode: &Episode{ID: filepath.Base(absolute)}, positions: map[string][]int{}, tally: tally}
	if err := jsonfile.Each(chatPath, chat.addElement); err != nil {
		return nil, err
	}
	var questions map[string][]beamQuestion
	if err := jsonfile.Read(questionsPath, &questions); err != nil {
		return nil, err
	}
	for _, category := range slices.Sorted(maps.Keys(questions)) {
		for i, q := range questions[category] {
			if err := chat.episode.appendQuestion(fmt.Sprintf("%s:%d", category, i), q.Text, chat.labels(category, q)); err != nil {
				return nil, fmt.Errorf("%s: %w", questionsPath, err)
			}
		}
	}
	return chat.episode, nil
}

// A beamChat is a conversation being read.
type beamChat struct {
	episode   *Episode
	positions map[string][]int // of the turns with each id
	session   int
	now       time.Time
	tally     *noteTally
}

type beamBatch struct {
	Anchor string `json:"time_anchor"`
	Turns  [][]struct {
		ID      jsonfile.Scalar `json:"id"`
		Role    string          `json:"role"`
		Content string          `json:"content"`
		Anchor  string          `json:"time_anchor"`
	} `json:"turns"`
}

// addElement adds a batch or, in the 10M set, a plan: {"plan-1": [batch, ...]}.
func (c *beamChat) addElement(element *map[string]json.RawMessage) error {
	fields := *element
	if turns, ok := fields["turns"]; ok {
		var batch beamBatch
		if err := json.Unmarshal(turns, &batch.Turns); err != nil {
			return fmt.Errorf("turns: %w", jsonfile.Explain(err))
		}
		if anchor, ok := fields["time_anchor"]; ok {
			if err := json.Unmarshal(anchor, &batch.Anchor); err != nil {
				return fmt.Errorf("time_anchor: %w", jsonfile.Explain(err))
			}
		}
		c.addBatch(batch)
		return nil
	}
	byNumber := func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
	for _, plan := range slices.SortedFunc(maps.Keys(fields), byNumber) {
		if !strings.HasPrefix(plan, "plan") {
			return errors.New("it is neither a batch of turns nor a plan of batches; check that this is a BEAM chat")
		}
		var batches []beamBatch
		if err := json.Unmarshal(fields[plan], &batches); err != nil {
			return fmt.Errorf("%s: %w", plan, jsonfile.Explain(err))
		}
		for _, batch := range batches {
			c.addBatch(batch)
		}
	}
	return nil
}

// The space before the marker goes with it, or it would still mark the turn.
var beamMarker = regexp.MustCompile(`[ \t]*->->.*`)

func (c *beamChat) addBatch(batch beamBatch) {
	c.setTime(batch.Anchor)
	for _, turn := range slices.Concat(batch.Turns...) {
		c.setTime(turn.Anchor)
		id, text := string(turn.ID), turn.Content
		if strings.Contains(text, "->->") {
			text = beamMarker.ReplaceAllString(text, "")
		}
		c.positions[id] = append(c.positions[id], len(c.episode.Events))
		if n := len(c.positions[id]); n > 1 {
			id = fmt.Sprintf("%s#%d", id, n)
			c.tally.add("turns renamed ID#N because their id repeats")
		}
		c.episode.Events = append(c.episode.Events, Event{ID: id, Text: text, Role: turn.Role, Time: c.now, Session: c.session})
	}
	c.session++
}

// setTime tolerates a bad anchor because a model wrote them.
func (c *beamChat) setTime(anchor string) {
	if anchor == "" {
		return
	}
	when, err := time.Parse("January-2-2006", strings.TrimSpace(anchor))
	if err != nil {
		c.tally.add("time anchors passed over because they are not written like March-04-2021")
		return
	}
	c.now = when
}
