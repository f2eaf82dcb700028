// Package skills writes tools, lessons and experts as Agent Skills folders.
package skills

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mempolicy/mempolicy/internal/task"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/sandbox"
)

// A skill is an entry with its payload and its folder's name.
type skill struct {
	*memory.Entry
	*task.Asset
	name string
}

// Write makes a folder under dir for each entry that is not a fact, and returns
// their names. dir must be new or empty.
func Write(dir string, entries []*memory.Entry) (names []string, err error) {
	if held, err := os.ReadDir(dir); len(held) > 0 {
		return nil, fmt.Errorf("%s is not empty; name a new folder", dir)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; name a new folder", err)
	}
	var all []skill
	for _, e := range entries {
		if e.Kind == memory.Fact {
			continue
		}
		asset, err := task.Parse(e.Payload)
		if err != nil {
			return nil, fmt.Errorf("entry %d: %w", e.ID, err)
		}
		all = append(all, skill{e, asset, nameOf(e, asset)})
	}
	for _, s := range all {
		if err := s.write(filepath.Join(dir, s.name), all); err != nil {
			return nil, err
		}
		names = append(names, s.name)
	}
	return names, nil
}

func (s skill) write(folder string, all []skill) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	if s.Tool != nil {
		script := filepath.Join(folder, s.script())
		if err := errors.Join(os.Mkdir(filepath.Dir(script), 0o777), os.WriteFile(script, s.Tool.Code, 0o666)); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(folder, "SKILL.md"), []byte(s.frontMatter()+s.body(all)), 0o666)
}

var (
	nouns    = map[memory.Kind]string{memory.Tool: "tool", memory.Experience: "lesson", memory.Expert: "expert"}
	notInKey = regexp.MustCompile(`[^a-z0-9]+`)
	// Claude refuses a skill with angle brackets in its description, or one of these words in its name.
	withoutTags = strings.NewReplacer("<", "‹", ">", "›")
	reserved    = strings.NewReplacer("anthropic", "-", "claude", "-")
)

// nameOf is at most 64 lower-case letters, digits and single inner hyphens. The ID makes it unique.
func nameOf(e *memory.Entry, a *task.Asset) string {
	about := a.For[len(a.For)-1].Request
	if about == "" && a.Tool != nil {
		about = a.Tool.Description
	}
	name := notInKey.ReplaceAllString(fmt.Sprintf("%s-%d-%s", nouns[e.Kind], e.ID, reserved.Replace(strings.ToLower(about))), "-")
	return strings.TrimRight(name[:min(len(name), 64)], "-")
}

func (s skill) script() string {
	if s.Tool.Language == string(sandbox.JavaScript) {
		return "scripts/tool.js"
	}
	return "scripts/tool.wasm"
}

func (s skill) frontMatter() string {
	what, origin := s.Doc.Text, s.For[0]
	if s.Tool != nil {
		what = s.Tool.Description
	}
	description := fmt.Sprintf("%.700s Use for tasks like: %.200s", what, origin.Request)
	if !origin.Stated() {
		description = fmt.Sprintf("%.700s Use for rows like %.120s.", what, strings.Join(origin.Examples[0].Input, ", "))
	}
	description = withoutTags.Replace(description)
	// Go's escapes are all YAML's too. Some readers end the front matter at any three hyphens.
	description = strings.ReplaceAll(strconv.Quote(strings.ToValidUTF8(description, "\uFFFD")), "--", `-\x2d`)
	text := fmt.Sprintf("---\nname: %s\ndescription: %s\n", s.name, description)
	if s.Tool != nil {
		text += "compatibility: Needs the mempolicy command to run its script.\n"
	}
	return text + fmt.Sprintf("metadata:\n  kind: %s\n  version: \"%d\"\n  successes: \"%g\"\n  failures: \"%g\"\n---\n",
		nouns[s.Kind], max(s.Version, 1), s.Usage.Successes, s.Usage.Failures)
}

func (s skill) body(all []skill) string {
	var b strings.Builder
	section := func(title, intro, literal string) {
		// An indented block cannot be closed by anything in it.
		literal = strings.NewReplacer("\r", " ", "\n", "\n    ").Replace(literal)
		fmt.Fprintf(&b, "\n## %s\n\n%s\n\n    %s\n", title, intro, literal)
	}
	if s.Tool != nil {
		section("Run", "It reads a JSON array with one string for each column, and writes its result as JSON.", "mempolicy tool run "+s.script()+" < row.json")
		section("Source", "This is what the script does.", s.Tool.Source)
		if len(s.Tool.Tests) > 0 {
			section("Tests", "Its maker wrote these, and it passed them.", rows(s.Tool.Tests))
		}
	} else if len(s.Hints) > 0 {
		section("Advice", "The approaches that it names are kinds of text operation.", s.Doc.Text)
	} else {
		section("Advice", "A language model's work on the task below left this.", s.Doc.Text)
	}
	for i, subtask := range s.For {
		if step := fmt.Sprintf("Step %d of %d:", i+1, len(s.For)); subtask.Stated() {
			section("Task", step, subtask.Request)
		} else {
			section("Examples", step, rows(subtask.Examples))
		}
	}
	heading := "\n## Related\n\n"
	for _, other := range all {
		if s.refersTo(other) {
			fmt.Fprintf(&b, "%s- [%s](../%[2]s/SKILL.md)\n", heading, other.name)
			heading = ""
		}
	}
	return b.String()
}

func rows(examples []task.Example) string {
	lines := make([]string, len(examples))
	for i, example := range examples {
		line, _ := json.Marshal(example) // it holds only text
		lines[i] = string(line)
	}
	return strings.Join(lines, "\n")
}

// refersTo reports whether other is a lesson behind s, or the present version of one of its tools.
func (s skill) refersTo(other skill) bool {
	return slices.Contains(s.Links, other.ID) ||
		other.Tool != nil && slices.ContainsFunc(s.Crew, func(m task.Member) bool { return m.Lineage == other.Lineage })
}
