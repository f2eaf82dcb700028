package skills

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mempolicy/mempolicy/internal/task"
	"github.com/mempolicy/mempolicy/memory"
)

func TestAwkwardTextStaysTextInValidSkills(t *testing.T) {
	awkward := "../É: \"a\"\n---\nname: other\r# Title <b>Claude</b> " + strings.Repeat("long ", 300)
	about := []*task.Subtask{task.New(awkward, []task.Example{{Input: []string{awkward}, Output: awkward}})}
	entry := func(id uint64, kind memory.Kind, asset task.Asset, links ...uint64) *memory.Entry {
		asset.For = about
		payload, _ := json.Marshal(asset)
		return &memory.Entry{ID: id, Kind: kind, Doc: memory.Analyse(awkward), Payload: payload, Links: links}
	}
	entries := []*memory.Entry{
		{ID: 1, Kind: memory.Fact},
		entry(2, memory.Experience, task.Asset{}),
		entry(3, memory.Tool, task.Asset{Tool: &task.Tool{Description: awkward, Source: awkward, Code: []byte("module")}}, 2),
	}
	dir := filepath.Join(t.TempDir(), "skills")
	names, err := Write(dir, entries)
	if err != nil || len(names) != 2 {
		t.Fatalf("wrote %v, with error %v", names, err)
	}
	var text []byte
	for _, name := range names {
		text, _ = os.ReadFile(filepath.Join(dir, name, "SKILL.md"))
		found := regexp.MustCompile(`^---\nname: ([a-z0-9]+(?:-[a-z0-9]+)*)\ndescription: (".*")\n`).FindSubmatch(text)
		if found == nil || string(found[1]) != name || len(name) > 64 || strings.Contains(name, "claude") {
			t.Fatalf("%s has a bad name:\n%s", name, text)
		}
		description, err := strconv.Unquote(string(found[2]))
		if err != nil || utf8.RuneCountInString(description) > 1024 || strings.ContainsAny(description, "<>") || !strings.HasPrefix(description, awkward[:strings.Index(awkward, "<")]+"‹b›Claude") {
			t.Errorf("%s has the description %q: %v", name, description, err)
		}
		if marks := regexp.MustCompile(`[\r\n](---|# Title)`).FindAll(text, -1); len(marks) != 1 {
			t.Errorf("%s has the marks %q; want only the end of the front matter", name, marks)
		}
	}
	if code, _ := os.ReadFile(filepath.Join(dir, names[1], "scripts", "tool.wasm")); string(code) != "module" || !strings.Contains(string(text), "../"+names[0]+"/SKILL.md") {
		t.Errorf("the tool lacks its script or the link to its lesson:\n%s", text)
	}
	if _, err := Write(dir, entries); err == nil || !strings.Contains(err.Error(), "not empty") {
		t.Errorf("writing over skills gave error %v", err)
	}
}
