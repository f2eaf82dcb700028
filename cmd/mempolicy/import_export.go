package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mempolicy/mempolicy/agent/serve"
	"github.com/mempolicy/mempolicy/internal/base/dates"
)

// readExport returns nil unless the file is an exported scope, which is known by its keys.
func readExport(path string) (*serve.Export, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil //nolint:nilerr // the reader of logs says what is wrong
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return nil, nil //nolint:nilerr // as above
	}
	decoder := json.NewDecoder(transform.NewReader(file, unicode.BOMOverride(encoding.UTF8Validator)))
	if first, _ := decoder.Token(); first != json.Delim('{') {
		return nil, nil
	}
	x, fields, found := new(serve.Export), map[string]json.RawMessage{}, 0
	for err == nil && decoder.More() { // key by key, to know one that is cut short
		var key json.Token
		if key, err = decoder.Token(); err == nil {
			var value json.RawMessage
			err = decoder.Decode(&value)
			fields[fmt.Sprint(key)] = value
		}
		if key == "entries" || key == "transcript" || key == "scope" || key == "recalls" {
			found++
		}
	}
	if err == nil {
		_, err = decoder.Token()
	}
	if err == nil && found >= 2 {
		if err := dates.Respell(fields, "entries", "transcript", "tasks"); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		delete(fields, "recalls") // an import leaves these out, so they may have any shape
		delete(fields, "history")
		whole, _ := json.Marshal(fields) // each is valid
		err = json.Unmarshal(whole, x)
	}
	switch {
	case found < 2:
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("%s is a damaged export (%w); export the scope again", path, err)
	case decoder.More():
		return nil, fmt.Errorf("%s has more after its first export; put each scope in a file of its own", path)
	case x.Entries == nil || x.Transcript == nil:
		return nil, fmt.Errorf("%s is an export without its entries or its transcript; export the scope again", path)
	}
	return x, nil
}

func importExport(cmd *cobra.Command, f *memoryFlags, scope string, x *serve.Export, dryRun bool) error {
	counts := fmt.Sprintf("%d messages, %d entries, %d tools and %d tasks", len(x.Transcript), len(x.Entries), len(x.Tools), len(x.Tasks))
	if dryRun {
		fmt.Fprintf(cmd.OutOrStdout(), "scope %q: would add %s\n", scope, counts)
		return nil
	}
	return f.with(cmd, func(m *serve.Memory) error {
		removed, err := m.Import(cmd.Context(), scope, x)
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "scope %q: added %s\n", scope, counts)
		for _, r := range removed {
			fmt.Fprintf(cmd.OutOrStdout(), "%s at once: %.60q\n", r.Cause, r.Text)
		}
		return nil
	})
}
