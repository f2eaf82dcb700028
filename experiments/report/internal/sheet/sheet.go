// Package sheet writes a table as CSV, Markdown or LaTeX. In each, text stays text.
package sheet

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mempolicy/mempolicy/experiments/internal/label"
)

// A Table is rows of cells under a head.
type Table struct {
	Head []string
	Rows [][]Cell
}

// A Cell is a text, a figure, or nothing.
type Cell struct {
	Text     string
	Value    *float64
	Interval *[2]float64
	Decimals int
	Signed   bool
	// Positive says that the figure is never 0, however small.
	Positive bool
	// Strong sets the cell in bold, on a page and in LaTeX.
	Strong bool
	// The rest are for a page: a Shade from 0 to 1, a Class for its style sheet, a
	// Hint, the Colour of a dot before the text, and a sampled Question to link to.
	Shade                         float64
	Class, Hint, Colour, Question string
}

// Main returns the cell's text or rounded figure.
func (c Cell) Main() string {
	switch {
	case c.Value == nil:
		return label.Line(c.Text)
	case c.Positive && *c.Value < math.Pow10(-c.Decimals):
		return "<" + label.Number(math.Pow10(-c.Decimals), c.Decimals)
	case c.Signed:
		return label.Signed(*c.Value, c.Decimals)
	}
	return label.Number(*c.Value, c.Decimals)
}

// Range returns the cell's rounded interval, or nothing.
func (c Cell) Range() string {
	if c.Interval == nil {
		return ""
	}
	return "[" + label.Number(c.Interval[0], c.Decimals) + ", " + label.Number(c.Interval[1], c.Decimals) + "]"
}

func (t Table) has(column int, test func(Cell) bool) bool {
	return slices.ContainsFunc(t.Rows, func(row []Cell) bool { return test(row[column]) })
}

// Numeric reports whether a column holds figures.
func (t Table) Numeric(column int) bool {
	return t.has(column, func(c Cell) bool { return c.Value != nil })
}

// Trimmed returns the table without its empty columns.
func (t Table) Trimmed() Table { return t.Without() }

// Without is Trimmed, and leaves out the columns with some names too.
func (t Table) Without(names ...string) Table {
	trimmed := Table{Rows: make([][]Cell, len(t.Rows))}
	for column, name := range t.Head {
		if !slices.Contains(names, name) && t.has(column, func(c Cell) bool { return c.Value != nil || c.Text != "" }) {
			trimmed.Head = append(trimmed.Head, name)
			for i, row := range t.Rows {
				trimmed.Rows[i] = append(trimmed.Rows[i], row[column])
			}
		}
	}
	return trimmed
}

// CSV returns the table with figures unrounded, and each end of an interval in a column of its own.
func (t Table) CSV() []byte {
	exact := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	lines := make([][]string, 1+len(t.Rows))
	for column, name := range t.Head {
		name = inert(name)
		ranged := t.has(column, func(c Cell) bool { return c.Interval != nil })
		if lines[0] = append(lines[0], name); ranged {
			lines[0] = append(lines[0], name+" low", name+" high")
		}
		for i, row := range t.Rows {
			c := row[column]
			fields := []string{inert(c.Text), "", ""}
			if c.Value != nil {
				fields[0] = exact(*c.Value)
			}
			if c.Interval != nil {
				fields[1], fields[2] = exact(c.Interval[0]), exact(c.Interval[1])
			} else if !ranged {
				fields = fields[:1]
			}
			lines[1+i] = append(lines[1+i], fields...)
		}
	}
	var b bytes.Buffer
	_ = csv.NewWriter(&b).WriteAll(lines) // a buffer cannot fail
	return b.Bytes()
}

// inert puts an apostrophe before what a spreadsheet would run as a formula.
func inert(text string) string {
	text = label.Line(text)
	start := strings.TrimSpace(text)
	if _, err := strconv.ParseFloat(start, 64); err != nil && strings.IndexAny(start, "=+-@") == 0 {
		return "'" + text
	}
	return text
}

// markup returns the head and then each row, with text escaped and figures passed to figure.
func (t Table) markup(escape func(string) string, figure func(Cell) string) [][]string {
	lines := make([][]string, 1+len(t.Rows))
	for column, name := range t.Head {
		lines[0] = append(lines[0], escape(label.Line(name)))
		for i, row := range t.Rows {
			if c := row[column]; c.Value != nil {
				lines[1+i] = append(lines[1+i], figure(c))
			} else {
				lines[1+i] = append(lines[1+i], escape(c.Main()))
			}
		}
	}
	return lines
}

func (t Table) alignments(left, right string) (marks []string) {
	for column := range t.Head {
		if marks = append(marks, left); t.Numeric(column) {
			marks[column] = right
		}
	}
	return marks
}

func escapeMarkdown(text string) string {
	var b strings.Builder
	for _, r := range text {
		if strings.ContainsRune("\\`*_[]<>|&~$:@#", r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}

// Markdown returns the table in GitHub's Markdown.
func (t Table) Markdown() []byte {
	lines := t.markup(escapeMarkdown, func(c Cell) string { return strings.TrimSpace(c.Main() + " " + c.Range()) })
	var b bytes.Buffer
	for _, line := range slices.Insert(lines, 1, t.alignments("---", "--:")) {
		b.WriteString("| " + strings.Join(line, " | ") + " |\n")
	}
	return b.Bytes()
}

// A bracket or star is braced, or the end of the row before would take it as an argument.
var latex = strings.NewReplacer(
	`\`, `\textbackslash{}`, "{", `\{`, "}", `\}`, "$", `\$`, "&", `\&`, "#", `\#`, "%", `\%`, "_", `\_`,
	"^", `\textasciicircum{}`, "~", `\textasciitilde{}`, "<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`,
	"[", "{[}", "]", "{]}", "*", "{*}", "`", `\textasciigrave{}`, "--", "-{}-",
)

// EscapeLaTeX returns text on one line, as LaTeX prints it.
func EscapeLaTeX(text string) string { return latex.Replace(label.Line(text)) }

// LaTeX returns a tabular that needs the booktabs package.
func (t Table) LaTeX() []byte {
	lines := t.markup(latex.Replace, func(c Cell) string {
		main := "$" + c.Main() + "$"
		if c.Strong {
			main = `$\mathbf{` + c.Main() + "}$"
		}
		if c.Interval == nil {
			return main
		}
		return main + ` {\scriptsize $` + c.Range() + "$}"
	})
	for column, name := range t.Head {
		lines[0][column] = stacked(label.Line(name))
		for i, row := range t.Rows {
			if c := row[column]; c.Strong && c.Value == nil {
				lines[1+i][column] = `\textbf{` + lines[1+i][column] + "}"
			}
		}
	}
	var b bytes.Buffer
	b.WriteString("% Needs \\usepackage{booktabs}.\n\\begin{tabular}{" + strings.Join(t.alignments("l", "r"), "") + "}\n\\toprule\n")
	for i, line := range lines {
		if b.WriteString(strings.Join(line, " & ") + " \\\\\n"); i == 0 {
			b.WriteString("\\midrule\n")
		}
	}
	b.WriteString("\\bottomrule\n\\end{tabular}\n")
	return b.Bytes()
}

var headWord = regexp.MustCompile(`[^ -]*[ -]?`)

// stacked breaks a long heading into lines, to keep its column narrow.
func stacked(head string) string {
	const width = 13
	lines := []string{""}
	for _, word := range headWord.FindAllString(head, -1) {
		if last := len(lines) - 1; lines[last] == "" || len(lines[last])+len(word) <= width {
			lines[last] += word
		} else {
			lines = append(lines, word)
		}
	}
	for i := range lines {
		lines[i] = latex.Replace(strings.TrimSpace(lines[i]))
	}
	if len(lines) == 1 {
		return lines[0]
	}
	return `\shortstack{` + strings.Join(lines, `\\`) + "}"
}

// MarkBest makes Strong the highest figures of a column, as rounded, or the lowest
// if sign is -1. Only the rows that compete count, and there must be one that is worse.
func (t Table) MarkBest(column int, sign float64, competes func(row int) bool) {
	var rivals []*Cell
	for i, row := range t.Rows {
		if row[column].Value != nil && competes(i) {
			rivals = append(rivals, &row[column])
		}
	}
	slices.SortStableFunc(rivals, func(a, b *Cell) int { return cmp.Compare(sign**b.Value, sign**a.Value) })
	for _, c := range rivals {
		c.Strong = c.Main() == rivals[0].Main() && c.Main() != rivals[len(rivals)-1].Main()
	}
}
