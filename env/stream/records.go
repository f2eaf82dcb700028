package stream

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mempolicy/mempolicy/env/stream/internal/jsonfile"
)

// A record is a JSON object in another program's format, of which only some keys are read.
type record map[string]any

// eachRecord visits the objects at spec's path: JSON Lines, a JSON list, one indented object,
// a Parquet file, a table that has one of the wanted columns, or a folder of such files.
func eachRecord(spec Spec, wanted []string, visit func(path string, r record) error) error {
	if _, err := os.Stat(spec.Path); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the %s stream finds nothing at %q; give it the path of a JSON Lines file, "+
			"or download a benchmark with `mempolicy data fetch`", spec.Kind, spec.Path)
	}
	paths, err := recordFiles(spec.Path)
	for i := 0; i < len(paths) && err == nil; i++ {
		err = readRecords(paths[i], wanted, func(r record) error { return visit(paths[i], r) })
	}
	return err
}

// recordFiles takes only the conversations from an account's export, and tables only from a folder without JSON.
func recordFiles(path string) ([]string, error) {
	if export := matchingFiles(path, "conversations*.json"); export != nil {
		if _, ok := firstPresent(path, "user.json", "users.json"); ok {
			return export, nil
		}
	}
	paths, err := jsonlFiles(path, ".json")
	if err != nil {
		if tables, noTables := jsonlFiles(path, ".csv", ".tsv", ".parquet"); noTables == nil {
			return tables, nil
		}
	}
	return paths, err
}

func readRecords(path string, wanted []string, visit func(record) error) error {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".csv", ".tsv":
		return readTable(path, wanted, visit)
	case ".parquet":
		return readParquet(path, visit)
	case ".zip", ".gz":
		return fmt.Errorf("%s is an archive; unpack it, and give what it holds", path)
	case ".xlsx", ".xls", ".ods":
		return fmt.Errorf("%s is a workbook; save its sheet as CSV in UTF-8", path)
	}
	switch first, more := firstLine(path); {
	case first == "{":
		var r record
		if err := jsonfile.Read(path, &r); err != nil {
			return err
		}
		return visit(r)
	case !more || !json.Valid([]byte(first)):
		if err := jsonfile.Each(path, func(r *record) error { return visit(*r) }); !errors.Is(err, jsonfile.ErrNotList) {
			return err
		}
	}
	return jsonfile.Lines(path, jsonlLineMiB, func(_ int, line []byte) error {
		var value any
		dec := json.NewDecoder(bytes.NewReader(line))
		dec.UseNumber()
		if err := dec.Decode(&value); err != nil {
			return fmt.Errorf("%s is not one JSON object (%w); put one whole object on each line", excerpt(line), err)
		}
		if messages, isList := value.([]any); isList {
			value = map[string]any{"messages": messages}
		}
		if r, isObject := value.(map[string]any); isObject && dec.InputOffset() == int64(len(line)) {
			return visit(r)
		}
		return fmt.Errorf("%s is not one JSON object; put one whole object on each line", excerpt(line))
	})
}

// firstLine leaves any fault of the file to whatever then reads it.
func firstLine(path string) (first string, more bool) {
	_ = jsonfile.Lines(path, jsonlLineMiB, func(_ int, line []byte) error {
		if more = first != ""; more {
			return io.EOF
		}
		first = string(line)
		return nil
	})
	return first, more
}

// first returns the value of the key that the user chose or, if that is "", of
// the first usual key that has one.
func (r record) first(chosen string, usual ...string) any {
	if key := r.firstKey(chosen, usual...); key != "" {
		return r.get(key)
	}
	return nil
}

func (r record) firstKey(chosen string, usual ...string) string {
	if at := slices.IndexFunc(usual, func(key string) bool { return r.get(key) != nil }); chosen == "" && at >= 0 {
		return usual[at]
	}
	return chosen
}

// get takes createdAt and "Created at" for created_at. A dot in key steps into an object.
func (r record) get(key string) any {
	if value, ok := r[key]; ok {
		return value
	}
	var match string // the least, so that the order of a map decides nothing
	for name := range r {
		if sameKey(name, key) && (match == "" || name < match) {
			match = name
		}
	}
	if match != "" {
		return r[match]
	}
	if outer, inner, nested := strings.Cut(key, "."); nested {
		object, _ := r.get(outer).(map[string]any)
		return record(object).get(inner)
	}
	return nil
}

// sameKey ignores letter case and whatever parts the words.
func sameKey(a, b string) bool {
	isGap := func(r rune) bool { return r == '_' || r == '-' || unicode.IsSpace(r) }
	for {
		if a, b = strings.TrimLeftFunc(a, isGap), strings.TrimLeftFunc(b, isGap); a == "" || b == "" {
			return a == b
		}
		x, n := utf8.DecodeRuneInString(a)
		y, m := utf8.DecodeRuneInString(b)
		if unicode.ToLower(x) != unicode.ToLower(y) {
			return false
		}
		a, b = a[n:], b[m:]
	}
}

func (r record) keys() string {
	return fmt.Sprintf("%.200q", strings.Join(slices.Sorted(maps.Keys(r)), ", "))
}

func (r record) lacks(key, option string) error {
	return fmt.Errorf("there is no %s under the key %q; fill it in, or set the option %s to the right one of %s", option, key, option, r.keys())
}

// plainText writes any JSON value out for a model to read. An object of equally
// long lists, as Hugging Face stores HotpotQA's passages, is read row by row.
func plainText(value any) string {
	var parts []string
	separator := "\n"
	switch value := value.(type) {
	case nil:
		return ""
	case json.Number:
		return strings.TrimSuffix(value.String(), ".0")
	case []any:
		for _, element := range value {
			parts = append(parts, plainText(element))
		}
		if slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(part, "\n") }) {
			separator = "\n\n"
		}
	case map[string]any:
		if rows := rowsOf(value); rows != nil {
			return plainText(rows)
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, key+": "+plainText(value[key]))
		}
	default:
		return strings.TrimSpace(strings.ReplaceAll(fmt.Sprint(value), "\r\n", "\n"))
	}
	return strings.Join(parts, separator)
}

func rowsOf(columns map[string]any) (rows []any) {
	for key, value := range columns {
		column, ok := value.([]any)
		if !ok || len(column) == 0 || rows != nil && len(rows) != len(column) {
			return nil
		}
		for i, cell := range column {
			if len(rows) == i {
				rows = append(rows, map[string]any{})
			}
			rows[i].(map[string]any)[key] = cell
		}
	}
	return rows
}
