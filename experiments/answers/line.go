package answers

import (
	"bufio"
	"encoding/json"
	"fmt"
	"iter"
	"os"
)

// A contextLine is one line of contexts.jsonl.
type contextLine struct {
	Policy   string         `json:"policy"`
	Seed     uint64         `json:"seed"`
	Episode  string         `json:"episode"`
	Question string         `json:"question"`
	Sources  []string       `json:"sources"`
	Entries  []contextEntry `json:"entries"`
}

// A contextEntry has no text if it is a whole turn.
type contextEntry struct {
	Sources []string `json:"sources"`
	Text    string   `json:"text"`
}

func readLines(path string) iter.Seq2[contextLine, error] {
	return func(yield func(contextLine, error) bool) {
		f, err := os.Open(path)
		if err != nil {
			yield(contextLine{}, err)
			return
		}
		defer f.Close()
		for decoder := json.NewDecoder(bufio.NewReader(f)); decoder.More(); {
			var line contextLine
			if err = decoder.Decode(&line); err != nil {
				err = fmt.Errorf("%s: not valid JSON in UTF-8 (%w); %s", path, err, rerun)
			}
			if !yield(line, err) || err != nil {
				return
			}
		}
	}
}
