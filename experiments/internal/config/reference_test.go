package config

import (
	"encoding"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/env/stream"
	_ "github.com/mempolicy/mempolicy/env/stream/served"
	"github.com/mempolicy/mempolicy/experiments/internal/contestant"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
	"github.com/mempolicy/mempolicy/train"
)

const (
	moduleRoot    = "../../.."
	referencePage = "docs/reference/config.md"
)

var (
	update    = flag.Bool("update", false, "rewrite the tables in "+referencePage)
	generated = regexp.MustCompile(`(?s)<!-- generated: (\S+) -->\n.*?<!-- end -->`)
	// zeroMeans finds a default that is applied after decoding, and so is only in the comment.
	zeroMeans = regexp.MustCompile(` (?:Zero|Nil|Empty) means ([\d,]+|"[^"]*"|true)\.`)
	// noSuchKey has a kind reveal its options, in the error that it returns.
	noSuchKey = Table{"?": 0}
)

func TestTheReferenceOfKeysIsUpToDate(t *testing.T) {
	page, err := os.ReadFile(moduleRoot + "/" + referencePage)
	if err != nil {
		t.Fatal(err)
	}
	r := reference{t, readComments(t)}
	sections, have := r.sections(), strings.ReplaceAll(string(page), "\r\n", "\n")
	want := generated.ReplaceAllStringFunc(have, func(block string) string {
		name := generated.FindStringSubmatch(block)[1]
		if sections[name] == "" {
			t.Errorf("%s has a place for %q, which is unknown or repeated", referencePage, name)
		}
		defer delete(sections, name)
		return fmt.Sprintf("<!-- generated: %s -->\n\n%s\n<!-- end -->", name, sections[name])
	})
	switch {
	case len(sections) > 0:
		t.Errorf("%s has no place for %v", referencePage, slices.Sorted(maps.Keys(sections)))
	case *update && !t.Failed():
		if err := os.WriteFile(moduleRoot+"/"+referencePage, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	case have != want:
		t.Errorf("%s is out of date; run go test ./experiments/internal/config -run Reference -update", referencePage)
	}
}

type reference struct {
	t *testing.T
	*comments
}

// sections returns the Markdown for each marked place in the page.
func (r reference) sections() map[string]string {
	var top topLevel
	var agent Agent
	c, err := parse(r.t, base).At()
	if err := firstError(err, options.Decode(withDefaults(Table{}), &top), options.Decode(top.Agent, &agent)); err != nil {
		r.t.Fatal(err)
	}
	all := map[string]string{"stream-options": r.streamOptions(), "learners": r.learners(), "rule-parameters": r.ruleParameters()}
	fifo, err := train.Find("fifo")
	if err != nil {
		r.t.Fatal(err)
	}
	tuning, _ := fifo.New(nil)
	for name, defaults := range map[string]any{
		"top": top, "stream": stream.Spec{}, "streams": streamExtras{}, "split": Split{}, "budget": c.Streams[0].Budget,
		"reward": c.Reward, "agent": agent, "policy": policyKeys{}, "contestant": contestant.Spec{Timeout: contestant.DefaultTimeout},
		"sampling": sampling{}, "span": span{}, "slurm": c.Slurm, "llm": c.LLM, "tuning": tuning,
	} {
		all[name] = r.table(defaults)
	}
	return all
}

func (r reference) streamOptions() string {
	var kinds []kindError
	for _, k := range stream.Kinds() {
		_, err := k.Load(stream.Spec{Kind: k.Name, Options: noSuchKey})
		kinds = append(kinds, kindError{k.Name, err})
	}
	return r.kindTables(kinds)
}

func (r reference) learners() string {
	var kinds []kindError
	for _, m := range train.Methods() {
		if m.New != nil && !isRule(m) {
			_, err := m.New(noSuchKey)
			kinds = append(kinds, kindError{m.Name, err})
		}
	}
	return r.kindTables(kinds)
}

// isRule is false for a learner that has taken the name of the rule that it fits.
func isRule(m train.Method) bool {
	_, err := policy.FindRule(m.Name)
	return err == nil && m.Role != policy.LearnedRole
}

// A kindError is what a kind said to noSuchKey.
type kindError struct {
	name string
	err  error
}

// kindTables has a heading and a table for each kind with options. Kinds with equal tables share one.
func (r reference) kindTables(kinds []kindError) string {
	var tables groups
	for _, k := range kinds {
		unknown, ok := errors.AsType[options.UnknownKeyError](k.err)
		if !ok {
			r.t.Errorf("%s does not begin by reading its options with options.Decode: %v", k.name, k.err)
		} else if len(options.Keys(unknown.Struct)) > 0 {
			tables.add(r.table(unknown.Struct), k.name)
		}
	}
	var parts []string
	for _, table := range tables.order {
		parts = append(parts, "### "+tables.names(table)+"\n\n"+table)
	}
	return strings.Join(parts, "\n")
}

func (r reference) ruleParameters() string {
	var rows groups
	for _, rule := range policy.Rules() {
		if m, _ := train.Find(rule.Name); !isRule(m) {
			continue
		}
		for _, p := range rule.Params {
			values, byDefault := fmt.Sprintf("%v to %v", p.Min, p.Max), fmt.Sprint(p.Default)
			if p.Scale == policy.Switch {
				values, byDefault = "true or false", fmt.Sprint(p.Default >= 0.5)
			}
			comment := r.ofParam(p)
			if comment == "" {
				r.t.Errorf("the parameter %s of %s needs a comment at the end of its line", p.Name, rule.Name)
			}
			rows.add(fmt.Sprintf("| `%s` | %s | `%s` | %s |", p.Name, values, byDefault, sentence(comment)), rule.Name)
		}
	}
	table := "| key | value | default | meaning | rules |\n|---|---|---|---|---|\n"
	for _, row := range slices.Sorted(slices.Values(rows.order)) {
		table += row + " " + rows.names(row) + " |\n"
	}
	return table
}

// groups gathers the names that have the same text.
type groups struct {
	order  []string
	byText map[string][]string
}

func (g *groups) add(text, name string) {
	if g.byText == nil {
		g.byText = map[string][]string{}
	}
	if g.byText[text] == nil {
		g.order = append(g.order, text)
	}
	g.byText[text] = append(g.byText[text], "`"+name+"`")
}

func (g *groups) names(text string) string { return strings.Join(g.byText[text], ", ") }

// table lists the keys of a struct that holds their defaults.
func (r reference) table(defaults any) string {
	return "| key | value | default | meaning |\n|---|---|---|---|\n" + r.rows("", reflect.Indirect(reflect.ValueOf(defaults)))
}

func (r reference) rows(prefix string, v reflect.Value) (rows string) {
	for field, value := range v.Fields() {
		if field.Anonymous {
			rows += r.rows(prefix, value)
		}
		if keyOf(field) == "" {
			continue
		}
		key, meaning, byDefault := prefix+keyOf(field), r.meaning(v.Type(), field), ""
		switch m := zeroMeans.FindStringSubmatch(meaning); {
		case m != nil && value.IsZero():
			meaning, byDefault = strings.Replace(meaning, m[0], "", 1), "`"+strings.ReplaceAll(m[1], ",", "")+"`"
		case value.Kind() == reflect.Map || value.Kind() == reflect.Struct:
		case !value.IsZero() || value.Kind() == reflect.Bool || value.CanInt() || value.CanUint() || value.CanFloat():
			text, _ := json.Marshal(value.Interface())
			byDefault = "`" + strings.ReplaceAll(string(text), ",", ", ") + "`"
		}
		rows += fmt.Sprintf("| `%s` | %s | %s | %s |\n", key, typeName(field.Type), byDefault, meaning)
		if value.Kind() == reflect.Struct {
			rows += r.rows(key+".", value)
		}
	}
	return rows
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return strings.TrimPrefix(key, "-")
}

// meaning turns "Hits is the most, beside Nearest." into "The most, beside `nearest`."
func (r reference) meaning(of reflect.Type, field reflect.StructField) string {
	text := r.ofField(of, field.Name)
	if text == "" {
		r.t.Errorf("the field %s of %v needs a comment", field.Name, of)
	}
	text = regexp.MustCompile(`^`+field.Name+` (is |are )?`).ReplaceAllString(text, "")
	for other := range of.Fields() {
		if key := keyOf(other); key != "" {
			text = regexp.MustCompile(`(^| )`+other.Name+`\b`).ReplaceAllString(text, "$1`"+key+"`")
		}
	}
	return sentence(text)
}

func sentence(text string) string {
	first := min(1, len(text))
	return strings.ToUpper(text[:first]) + strings.TrimSuffix(text[first:], ".") + "."
}

func typeName(t reflect.Type) string {
	switch {
	case t.Kind() == reflect.Pointer:
		return typeName(t.Elem())
	case t.Kind() == reflect.Slice:
		return "list of " + typeName(t.Elem()) + "s"
	case t.Kind() == reflect.Interface:
		return "any"
	case t.Kind() == reflect.String || t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return "string"
	}
	return strings.TrimSuffix(strings.TrimPrefix(options.Describe(t), "a "), " from 0")
}
