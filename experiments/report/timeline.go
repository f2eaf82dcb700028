package report

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/experiments/internal/cases"
	"github.com/mempolicy/mempolicy/experiments/report/internal/chart"
	"github.com/mempolicy/mempolicy/experiments/report/internal/sheet"
	"github.com/mempolicy/mempolicy/experiments/results"
)

const (
	mostTimelines = 4
	mostLives     = 150    // listed under a timeline
	mostDrawn     = 10_000 // entries of a timeline; more would be a blur, and make the page too large to open
)

var (
	fates    = []results.Fate{results.Kept, results.Replaced, results.Dropped, results.Skipped}
	fateKeys = []chart.Key{
		{Name: "kept", Style: chart.Style{Colour: writeColour}},
		{Name: "updated", Style: chart.Style{Colour: updateColour}},
		{Name: "forgotten", Style: chart.Style{Colour: forgetColour}},
		{Name: "skipped", Style: chart.Style{Colour: skipColour}},
	}
)

// fateKind takes an entry that was merged for one that was kept, since its text lives on.
func fateKind(life results.Life) int {
	if life.Merged {
		return 0
	}
	return slices.Index(fates, life.Fate)
}

func readTimelines(path string) (timelines []results.Timeline, _ error) {
	for t, err := range results.ReadLines[results.Timeline](path) {
		if errors.Is(err, fs.ErrNotExist) || len(timelines) == mostTimelines {
			break
		} else if err != nil {
			return nil, err
		}
		for _, life := range t.Entries {
			if fateKind(life) < 0 {
				return nil, fmt.Errorf("%s: an entry of %q has the unknown fate %q; delete the file to build the report without it", path, t.Name, life.Fate)
			}
		}
		timelines = append(timelines, t)
	}
	return timelines, nil
}

func (p *page) addTimelines() {
	s := p.section("timeline", "One episode's memory",
		"Each bar is an entry, from its writing to its end, coloured by its fate. The strip at the bottom holds what was skipped or forgotten at once.")
	for _, t := range p.timelines {
		title := t.Name
		if traced, known := p.byName[t.Name]; known {
			title = strings.TrimSuffix(traced.Policy+" on "+p.title(traced.Group), " on ")
		}
		questions, links := p.sampledIn(t)
		content := panel{Title: title + ", episode " + t.Episode, Links: links, Table: livesTable(t.Entries, questions, links), Folded: "Entries that were evidence, retrieved or updated"}
		if len(content.Table.Rows) == mostLives {
			content.Folded += fmt.Sprintf(" (%d of them)", mostLives)
		}
		from := 0
		if cut := len(t.Entries) - mostDrawn; cut > 0 { // the end is kept, since most questions come there
			from = t.Entries[cut].Start
			content.Title += fmt.Sprintf(", drawn from event %d of %d", from, t.Events)
		}
		spans := spansFrom(from, t.Entries)
		if extra := len(spans) - 2*mostDrawn; extra > 0 {
			spans = spans[extra:]
			content.Title += fmt.Sprintf(", without its %d oldest entries", extra)
		}
		p.add(s, content, func() chart.Figure {
			labels := chart.SpanLabels{X: "event", Y: "entries in memory", Mark: "retrieved", Stress: "evidence for a question", Kinds: fateKeys}
			return chart.Spans(labels, from, t.Events, spans)
		})
	}
}

// spansFrom gives the lives that reach an event, from there on.
func spansFrom(event int, lives []results.Life) (spans []chart.Span) {
	for _, life := range lives {
		if life.End > event || life.Start >= event {
			before, _ := slices.BinarySearch(life.Recalled, event)
			spans = append(spans, chart.Span{Kind: fateKind(life), Start: max(life.Start, event), End: life.End, Marks: life.Recalled[before:], Stressed: life.Evidence})
		}
	}
	return spans
}

// livesTable lists the most telling entries in the order of their writing.
func livesTable(lives []results.Life, questions []cases.Question, links []sheet.Cell) sheet.Table {
	t := sheet.Table{Head: []string{"text", "event", "fate", "until", "replaced by", "retrieved", "evidence"}}
	rows, interest := make([][]sheet.Cell, len(lives)), make([]int, len(lives))
	var order []int
	for i, life := range lives {
		var evidence, successor sheet.Cell
		if life.Recalled != nil {
			interest[i] = 1
		}
		if life.Fate == results.Replaced && !life.Merged {
			interest[i] = 2
		}
		if life.Evidence {
			evidence.Text, interest[i] = "yes", 3
		}
		if at := slices.IndexFunc(questions, func(q cases.Question) bool {
			return slices.ContainsFunc(life.Sources, func(at int) bool { return slices.Contains(q.Evidence, at) })
		}); at >= 0 {
			evidence, interest[i] = links[at], 4
			evidence.Text = "for " + evidence.Text
		}
		if by := life.By; by != nil && *by >= 0 && *by < len(lives) {
			successor = sheet.Cell{Text: cmp.Or(lives[*by].Text, fmt.Sprint("the entry of event ", lives[*by].Start)), Class: "prose"}
		}
		fate := sheet.Cell{Text: fateKeys[fateKind(life)].Name}
		if life.Merged {
			fate.Text = "merged"
		}
		if life.Shortened {
			fate.Text = "shortened, then " + fate.Text
		}
		if interest[i] > 0 {
			order, rows[i] = append(order, i), []sheet.Cell{
				{Text: life.Text, Class: "prose"}, count(life.Start), fate, count(life.End), successor, count(len(life.Recalled)), evidence,
			}
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return interest[b] - interest[a] })
	for _, i := range slices.Sorted(slices.Values(order[:min(len(order), mostLives)])) {
		t.Rows = append(t.Rows, rows[i])
	}
	return t
}
