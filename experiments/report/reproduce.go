package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/experiments/internal/folder"
	"github.com/mempolicy/mempolicy/experiments/internal/label"
	"github.com/mempolicy/mempolicy/experiments/report/internal/sheet"
	"github.com/mempolicy/mempolicy/experiments/results"
)

// A recipe is what it takes to run the experiment again.
type recipe struct {
	Command string
	Facts   []term
	Config  string
	File    download
}

func (p *page) addReproduction() {
	s := p.section("reproduce", "Run it again", "")
	if p.configText == nil {
		return
	}
	r := recipe{
		Command: "mempolicy run " + folder.ConfigFile + " --out again",
		Config:  string(p.configText), File: newDownload(folder.ConfigFile, folder.ConfigFile, "application/toml", p.configText),
	}
	if p.Baseline != "" {
		r.Command += " --baseline " + shellWord(p.Baseline)
	}
	if p.NoText {
		r.Command += " --no-text"
	}
	fact := func(name, value string) {
		if value != "" {
			r.Facts = append(r.Facts, term{Word: name, Meaning: value})
		}
	}
	program := p.manifest.Program
	fact("seeds", strings.ReplaceAll(strings.Trim(fmt.Sprint(p.config.Seeds), "[]"), " ", ", "))
	for _, key := range sweptKeys(p.Policies) {
		fact("swept "+key, label.Shorten(strings.Join(newSweptAxis(p.Policies, key).values, ", "), 400))
	}
	fact("return", p.Formula())
	if program.Hash != "" {
		fact("version", "mempolicy "+program.Version+", built with "+program.Go+" for "+program.Platform)
		fact("commit", cmp.Or(program.Revision(), "not recorded, since the program was built without version control information"))
		fact("program hash", program.Hash)
	}
	for _, data := range p.manifest.Data {
		fact("notes on "+data.Kind, strings.Join(data.Notes, "; "))
	}
	unnamed := slices.ContainsFunc(p.config.Policy, func(table map[string]any) bool { return table["name"] == nil && table["kind"] == nil })
	fact("not in the config, so not run again", strings.Join(distinct(p.Policies, func(s results.Summary) []string {
		if p.tableOf(s.Policy) == nil && !unnamed {
			return []string{s.Policy}
		}
		return nil
	}), ", "))
	s.Content = r
	p.addTable(s, p.streamsTable())
}

func (p *page) streamsTable() sheet.Table {
	t := sheet.Table{Head: []string{"stream", "path", "memory", "context", "episodes", "data hash"}}
	streams := p.config.Streams
	if p.config.Stream != nil {
		streams = append([]streamConfig{*p.config.Stream}, streams...)
	}
	swept := sweptKeys(p.Policies)
	tokens := func(key string, own, shared float64) sheet.Cell {
		if own == 0 && slices.Contains(swept, "budget."+key) {
			return sheet.Cell{Text: "swept"}
		} else if own == 0 && shared == 0 {
			return sheet.Cell{}
		}
		return figure(cmp.Or(own, shared), 0)
	}
	// The manifest lists each data set once, in the order that they were loaded.
	loaded := p.manifest.Data
	for _, s := range streams {
		if p.manifest.Data == nil {
			loaded = append(loaded, folder.Data{Kind: s.Kind, Path: s.Path})
		}
	}
	for _, data := range loaded {
		like := slices.DeleteFunc(slices.Clone(streams), func(s streamConfig) bool { return s.Kind != data.Kind || s.Path != data.Path })
		if len(like) == 0 {
			like = []streamConfig{{Kind: data.Kind, Path: data.Path}}
		} else if at := slices.Index(streams, like[0]); len(like) > 1 {
			streams = slices.Delete(slices.Clone(streams), at, at+1)
		}
		s, episodes := like[0], sheet.Cell{}
		if data.Episodes > 0 {
			episodes = count(data.Episodes)
		}
		t.Rows = append(t.Rows, []sheet.Cell{
			{Text: s.name()}, {Text: s.Path}, tokens("memory", s.Budget.Memory, p.config.Budget.Memory), tokens("context", s.Budget.Context, p.config.Budget.Context),
			episodes, {Text: data.Hash, Class: "hash"},
		})
	}
	return t
}

var plainWord = regexp.MustCompile(`^[\w.=@-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
