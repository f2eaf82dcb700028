package drift

import (
	"embed"
	"io/fs"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
)

//go:embed phrases
var phraseFiles embed.FS

// A Part is one of the three sets of names and phrasings.
type Part int

// The parts.
const (
	Train Part = iota
	Validation
	Test
)

// dealing gives the part of each position in a list, round after round. Add new
// phrasings at the end of a list, or the rest change parts.
var dealing = [...]Part{Train, Validation, Train, Test, Train}

// A list is written with "|" or a line end between its items.
type list []string

func (l *list) UnmarshalText(text []byte) error {
	for item := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == '|' || r == '\n' }) {
		*l = append(*l, strings.TrimSpace(item))
	}
	return nil
}

func (l list) dealtTo(part Part) list {
	var hand list
	for i, item := range l {
		if dealing[i%len(dealing)] == part {
			hand = append(hand, item)
		}
	}
	return hand
}

// An attribute is something that can be said of a person or a project.
type attribute struct {
	Name    string
	Project bool
	Own     bool // said only of the user
	Many    bool // several values hold at once
	Fixed   bool // its value never changes
	Weight  int  // how often it is drawn; 0 counts as 1
	// Values names a list of words. Topics are separate facts that share the
	// phrasings; "topic: list" gives one its own values.
	Values string
	Topics list
	// Cue phrasings signal a change or, if Many, an addition.
	Plain, Cue, Ask list
}

// A phrasebook is all that one part may say.
type phrasebook struct {
	lists            map[string]list
	people, projects []*attribute // each repeated by its weight
}

var (
	phrasebooks       = sync.OnceValue(func() []phrasebook { return readPhrasebooks("phrases") })
	variedPhrasebooks = sync.OnceValue(func() []phrasebook { return readPhrasebooks("phrases", "phrases/varied") })
)

func readPhrasebooks(folders ...string) []phrasebook {
	books := make([]phrasebook, Test+1)
	for part := range books {
		books[part].lists = map[string]list{}
	}
	for _, folder := range folders {
		paths, _ := fs.Glob(phraseFiles, folder+"/*.toml") // the pattern is well formed
		for _, path := range paths {
			var file phraseFile
			if _, err := toml.DecodeFS(phraseFiles, path, &file); err != nil {
				panic("drift: embedded " + path + ": " + err.Error())
			}
			for part := range books {
				books[part].take(file, Part(part))
			}
		}
	}
	return books
}

type phraseFile struct {
	Shared, Dealt map[string]list
	Common        bool // every part has all the phrasings of its attributes
	Attribute     []attribute
}

func (b *phrasebook) take(file phraseFile, part Part) {
	for name, items := range file.Shared {
		b.lists[name] = append(b.lists[name], items...)
	}
	for name, items := range file.Dealt {
		b.lists[name] = items.dealtTo(part)
	}
	for _, a := range file.Attribute {
		if !file.Common {
			a.Plain, a.Cue, a.Ask = a.Plain.dealtTo(part), a.Cue.dealtTo(part), a.Ask.dealtTo(part)
		}
		pool := &b.people
		if a.Project {
			pool = &b.projects
		}
		for range max(a.Weight, 1) {
			*pool = append(*pool, &a)
		}
	}
}
