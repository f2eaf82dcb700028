package stream

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A choice is one option of a multiple-choice task. Its label is the data set's own, and by default its letter.
type choice struct{ label, text string }

const choiceLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

func letterAt(position int) string { return choiceLetters[position : position+1] }

// choicesIn reads a list of texts, an object of texts by letter, or objects with a
// label and a text, or any of those in one cell of a table. It returns nil for any other value.
func choicesIn(value any) (choices []choice) {
	if cell, ok := value.(string); ok {
		value = valueInCell(cell)
	}
	if object, ok := value.(map[string]any); ok {
		if rows := rowsOf(object); rows != nil {
			return choicesIn(rows)
		}
		for _, label := range slices.Sorted(maps.Keys(object)) {
			if len(label) != 1 {
				return nil
			}
			choices = append(choices, choice{label, plainText(object[label])})
		}
	}
	list, _ := value.([]any)
	for _, element := range list {
		c := choice{text: plainText(element)}
		if fields, ok := element.(map[string]any); ok {
			c = choice{plainText(record(fields).get("label")), plainText(record(fields).get("text"))}
		}
		choices = append(choices, c)
	}
	// MMLU-Pro's first releases pad each list to ten. An "N/A" before the end holds a letter, so it stays.
	for len(choices) > 0 && slices.Contains([]string{"", "N/A"}, choices[len(choices)-1].text) {
		choices = choices[:len(choices)-1]
	}
	return choices
}

const quotedText = `'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`

var (
	// pandas writes a list as Python prints it, and an array as NumPy does, without commas.
	printedList  = regexp.MustCompile(`^\[(?:\s*(?:` + quotedText + `),?)+\s*\]$`)
	printedText  = regexp.MustCompile(quotedText)
	pythonEscape = regexp.MustCompile(`\\(?:x[0-9a-f]{2}|u[0-9a-f]{4}|.)`)
)

// valueInCell reads JSON or a printed list of texts, and returns nil for anything else.
func valueInCell(cell string) (value any) {
	if cell = strings.TrimSpace(cell); json.Valid([]byte(cell)) {
		decoder := json.NewDecoder(strings.NewReader(cell))
		decoder.UseNumber()
		_ = decoder.Decode(&value) // it is valid
		return value
	}
	if !printedList.MatchString(cell) {
		return nil
	}
	var list []any
	for _, quoted := range printedText.FindAllString(cell, -1) {
		list = append(list, pythonEscape.ReplaceAllStringFunc(quoted[1:len(quoted)-1], func(escape string) string {
			if r, _, _, err := strconv.UnquoteChar(escape, escape[1]); err == nil {
				return string(r)
			}
			return escape
		}))
	}
	return list
}

// choiceColumns reads choices from keys A, B and so on, for a task whose answer is one of those letters.
func choiceColumns(r record, answer string) (choices []choice) {
	for i := 0; i < len(choiceLetters) && plainText(r.get(letterAt(i))) != ""; i++ {
		choices = append(choices, choice{letterAt(i), plainText(r.get(letterAt(i)))})
	}
	if len(choices) < 2 || !onlyLetter.MatchString(strings.ToUpper(answer)) {
		return nil
	}
	return choices
}

// withoutLetters returns the choices less their letters, if each begins with its own.
func withoutLetters(choices []choice) []choice {
	bare := slices.Clone(choices)
	for i := range bare {
		first, rest, _ := strings.Cut(bare[i].text, " ")
		if bare[i].text = rest; first == letterAt(i) || strings.Trim(first, "().:") != letterAt(i) {
			return choices
		}
	}
	return bare
}

func withChoices(prompt string, choices []choice) string {
	lines := []string{prompt, ""}
	for i, c := range withoutLetters(choices) {
		lines = append(lines, letterAt(i)+". "+c.text)
	}
	return strings.Join(append(lines, "", "Answer with the letter."), "\n")
}

// answerReadings are the ways in which data sets name the right choice. Each says whether an answer names this one.
var answerReadings = map[string]func(answer string, position int, c choice) bool{
	"letter": func(answer string, position int, c choice) bool {
		return strings.EqualFold(strings.Trim(answer, "()."), cmp.Or(c.label, letterAt(position)))
	},
	"text":   func(answer string, _ int, c choice) bool { return answer == c.text },
	"from-0": func(answer string, position int, _ choice) bool { return answer == strconv.Itoa(position) },
	"from-1": func(answer string, position int, _ choice) bool { return answer == strconv.Itoa(position+1) },
}

// A choiceTask is a task whose answers are still as the file has them.
type choiceTask struct {
	*Task
	number  int // in the file, from 1
	choices []choice
}

// rightChoices returns the positions that each task's answers name in a reading, up to the first task that it does not fit.
func rightChoices(tasks []choiceTask, reading string) (right [][]int) {
	for _, t := range tasks {
		var positions []int
		for _, answer := range append([]string{t.Output}, t.Also...) {
			known := len(positions)
			for i, c := range t.choices {
				if answerReadings[reading](answer, i, c) {
					positions = append(positions, i)
				}
			}
			if len(positions) == known {
				return right
			}
		}
		right = append(right, positions)
	}
	return right
}

// answerByLetter rewrites the answers as letters. One reading must fit the whole
// file, since "2" alone could be a choice's text, or its place from 0 or from 1.
func answerByLetter(tasks []choiceTask, chosen string) error {
	readings := slices.Sorted(maps.Keys(answerReadings))
	if chosen != "" {
		readings = []string{chosen}
	}
	var best [][]int
	var bestReading string
	for _, reading := range readings {
		right := rightChoices(tasks, reading)
		if len(right) == len(tasks) && len(best) == len(tasks) && !slices.EqualFunc(right, best, slices.Equal) {
			return fmt.Errorf("the answers can be read as %q or as %q; set stream.options.answer_is to one of them", bestReading, reading)
		}
		if len(right) > len(best) {
			best, bestReading = right, reading
		}
	}
	if len(best) < len(tasks) {
		t := tasks[len(best)]
		return fmt.Errorf("the answer of task %d, %.60q, names none of its %d choices in the way that the others do; "+
			"correct it, or stream.options.answer", t.number, t.Output, len(t.choices))
	}
	for i, t := range tasks {
		var answers []string
		t.choices = withoutLetters(t.choices)
		for _, position := range best[i] {
			// A reply that only quotes the choice is right too, unless it reads as a letter.
			if answers = append(answers, letterAt(position)); chosenLetter(t.choices[position].text) == "" {
				answers = append(answers, t.choices[position].text)
			}
		}
		t.Output, t.Also, t.Match = answers[0], answers[1:], Choice
	}
	return nil
}
