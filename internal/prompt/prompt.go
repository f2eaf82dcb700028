// Package prompt turns template files into the messages of a request. Each
// package embeds its own files, and a user's folder can replace any of them.
//
// A prompt called NAME is the text/template file NAME.tmpl. Its body is the
// user's message, and {{define "system"}} gives an optional system message.
// Text from outside goes in as {{data "label" .Text}}, between markers that it
// cannot close. Text that the model should act on, such as the question, goes
// in as {{escape .Text}}, which has no markers and cannot forge any.
package prompt

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/internal/base/options"
)

const extension = ".tmpl"

// A Set is the prompts of one package. It is safe for concurrent use.
type Set struct {
	templates map[string]*template.Template
	changed   map[string]bool // by the user's folder
}

// Load parses the .tmpl files anywhere in builtin. One of the same name in the
// folder overrides, unless that is "", is used in its place.
func Load(builtin fs.FS, overrides string) (*Set, error) {
	sources, err := Sources(builtin)
	if err != nil {
		return nil, err
	}
	replaced, err := overrideFiles(overrides)
	if err != nil {
		return nil, err
	}
	set := &Set{templates: map[string]*template.Template{}, changed: map[string]bool{}}
	for _, file := range slices.Sorted(maps.Keys(sources)) {
		source, origin := sources[file], file
		if replaced[file] != "" {
			origin = replaced[file]
			if source, err = readOverride(origin); err != nil {
				return nil, err
			}
		}
		source = strings.ReplaceAll(source, "\r\n", "\n")
		t, err := template.New(origin).Option("missingkey=error").Funcs(template.FuncMap{"data": Data, "escape": escape}).Parse(source)
		if err != nil {
			return nil, err
		}
		// Another program's prompt, pasted with its own placeholders, would show the model nothing.
		if strings.Contains(sources[file], "{{") && !strings.Contains(source, "{{") && foreignPlaceholder.MatchString(source) {
			return nil, fmt.Errorf("%s holds %s, which is never filled in; write a value such as {{.Question}} in its place",
				origin, foreignPlaceholder.FindString(source))
		}
		name := strings.TrimSuffix(file, extension)
		set.templates[name], set.changed[name] = t, source != sources[file]
	}
	return set, nil
}

var foreignPlaceholder = regexp.MustCompile(`\{\w*\}|<\w+>`)

// Replaces reports whether the user's folder changes the prompt called name.
func (s *Set) Replaces(name string) bool { return s.changed[name] }

// Sources returns the built-in prompts by file name, for a user to start from.
func Sources(builtin ...fs.FS) (map[string]string, error) {
	sources := map[string]string{}
	for _, files := range builtin {
		err := fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
			if err != nil || path.Ext(name) != extension {
				return err
			}
			if _, taken := sources[path.Base(name)]; taken {
				return fmt.Errorf("two built-in prompts are called %s", path.Base(name))
			}
			source, err := fs.ReadFile(files, name)
			sources[path.Base(name)] = string(source)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// Check refuses a .tmpl file in overrides that replaces no built-in prompt, as
// a misspelt one would be ignored. Give it the files of every package.
func Check(overrides string, builtin ...fs.FS) error {
	sources, err := Sources(builtin...)
	if err != nil {
		return err
	}
	replaced, err := overrideFiles(overrides)
	for _, file := range slices.Sorted(maps.Keys(replaced)) {
		if _, known := sources[file]; !known {
			return fmt.Errorf("%s: %w", overrides, options.Unknown("prompt", file, slices.Sorted(maps.Keys(sources))))
		}
	}
	return err
}

// overrideFiles maps the lower-case names of a folder's prompts to their paths.
func overrideFiles(dir string) (map[string]string, error) {
	if dir == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("llm.prompts: %w; name a folder of %s files", err, extension)
	}
	files := map[string]string{}
	for _, entry := range entries {
		if name := strings.ToLower(entry.Name()); strings.HasSuffix(name, extension) && name[0] != '.' {
			files[name] = filepath.Join(dir, entry.Name())
		}
	}
	return files, nil
}

func readOverride(file string) (string, error) {
	raw, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	source, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(raw))
	if err != nil || !utf8.ValidString(source) {
		return "", fmt.Errorf("%s is not Unicode text; save it as UTF-8", file)
	}
	return source, nil
}

// Render fills in the prompt called name.
func (s *Set) Render(name string, values any) ([]llm.Message, error) {
	t := s.templates[name]
	if t == nil {
		return nil, options.Unknown("prompt", name, slices.Sorted(maps.Keys(s.templates)))
	}
	var system, user strings.Builder
	err := t.Execute(&user, values)
	if part := t.Lookup("system"); part != nil {
		err = errors.Join(err, part.Execute(&system, values))
	}
	if err != nil {
		return nil, err
	}
	messages := []llm.Message{
		{Role: "system", Content: strings.TrimSpace(system.String())},
		{Role: "user", Content: strings.TrimSpace(user.String())},
	}
	if messages[1].Content == "" {
		return nil, fmt.Errorf("%s gives an empty prompt; write the user's message outside any define", t.Name())
	}
	if messages[0].Content == "" {
		return messages[1:], nil
	}
	return messages, nil
}

// control matches the start of a data marker, and of the tokens by which chat
// templates end a turn, which servers also recognise inside a message.
var control = regexp.MustCompile(`(?i)<[\s\p{Cf}/]*data\b|<[|｜]|</?(s|think|start_of_turn|end_of_turn)>|\[/?INST\]`)

var (
	openers  = strings.NewReplacer("<", "&lt;", "[", "&#91;")
	notLabel = regexp.MustCompile(`[^\pL\pN _.:,-]`)
)

// Data marks text as data. Only what could end the marker or the turn is
// escaped, so code and markup reach the model as they are.
func Data(label, text string) string {
	return fmt.Sprintf("<data name=\"%s\">\n%s\n</data>",
		notLabel.ReplaceAllString(label, "_"), escape(text))
}

func escape(text string) string { return control.ReplaceAllStringFunc(text, openers.Replace) }
