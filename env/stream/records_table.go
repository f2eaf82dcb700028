package stream

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/env/stream/internal/jsonfile"
)

// readTable visits the rows of a CSV or TSV file. Its header is the first row with
// one of the wanted columns, which also settles the separator and passes over any title.
func readTable(path string, wanted []string, visit func(record) error) error {
	text, err := jsonfile.Text(path)
	if err != nil {
		return err
	}
	if strings.TrimSpace(text) == "" {
		return fmt.Errorf("%s: the file is empty; save it again", path)
	}
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	header, rows, above := findHeader(text, wanted)
	if header == nil {
		first, _, _ := strings.Cut(text, "\n")
		return fmt.Errorf("%s: no row names a column such as %q, and the first is %s; add a header row, or set the options to its columns", path, wanted[0], excerpt([]byte(first)))
	}
	for i, name := range header {
		if name != "" && slices.ContainsFunc(header[:i], func(other string) bool { return sameKey(name, other) }) {
			return fmt.Errorf("%s:%d: two columns are named %q; rename one", path, above+1, name)
		}
	}
	for {
		cells, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("%s:%d: %w; put the cell in quotes, and double each quote inside it", path, above+fault.StartLine, fault.Err)
		}
		r, err := rowRecord(header, cells)
		if err == nil && len(r) > 0 {
			err = visit(r)
		}
		if err != nil {
			line, _ := rows.FieldPos(0)
			return fmt.Errorf("%s:%d: %w", path, above+line, err)
		}
	}
}

// findHeader also returns a reader of the rows below, and the number of lines above.
func findHeader(text string, wanted []string) (header []string, rows *csv.Reader, above int) {
	const mostTitleLines = 20
	isWanted := func(cell string) bool {
		return slices.ContainsFunc(wanted, func(key string) bool { return sameKey(cell, key) })
	}
	for ; above <= mostTitleLines && text != ""; above++ {
		line, rest, _ := strings.Cut(text, "\n")
		for _, separator := range "\t;,|" {
			rows = csv.NewReader(strings.NewReader(text))
			// A TSV file often has no quoting, and then a quote is only text.
			rows.Comma, rows.FieldsPerRecord, rows.LazyQuotes, rows.TrimLeadingSpace = separator, -1, separator == '\t', separator != '\t'
			if !strings.ContainsRune(line, separator) {
				continue
			}
			if cells, err := rows.Read(); err == nil && slices.ContainsFunc(cells, isWanted) {
				return trimmed(cells), rows, above
			}
		}
		text = rest
	}
	return nil, nil, 0
}

func trimmed(cells []string) []string {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

// rowRecord leaves out empty cells. It is empty for a header that is repeated, as in files that were joined.
func rowRecord(header, cells []string) (record, error) {
	r := record{}
	if slices.Equal(trimmed(cells), header) {
		return r, nil
	}
	for i, cell := range cells {
		if cell != "" && i >= len(header) {
			return nil, fmt.Errorf("the row has %d cells for %d columns; put a cell that holds the separator in quotes", len(cells), len(header))
		} else if cell != "" {
			r[header[i]] = cell
		}
	}
	return r, nil
}
