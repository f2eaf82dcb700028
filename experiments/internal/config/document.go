// Package config reads an experiment's TOML, applies overrides and sweeps to
// it, and checks the result.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/mempolicy/mempolicy/configs"
	"github.com/mempolicy/mempolicy/internal/base/options"
)

// A Table is a TOML table.
type Table = map[string]any

// A Document is a config as written, before its sweeps are expanded.
type Document struct {
	Source string // what errors call it
	tree   Table
	dir    string // where relative paths are tried first; empty for an embedded config
	// written has each encoder's name as it was before it was taken for a folder.
	written map[string]string
}

const mostBytes = 1 << 20

// Open reads the config in a file, or else the embedded one of that name.
func Open(name string) (*Document, error) {
	text, embedded := configs.Text(strings.TrimSuffix(name, ".toml"))
	info, err := os.Stat(name)
	switch {
	case embedded && (err != nil || info.IsDir()):
		return Parse(name, text, "")
	case errors.Is(err, fs.ErrNotExist) && filepath.Base(name) == name && filepath.Ext(name) == "":
		return nil, options.Unknown("config", name, configs.Names())
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s does not exist; write a config with `mempolicy init`, or name one from `mempolicy list configs`", name)
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; name a TOML file, such as a run's config.toml", name)
	case info.Size() > mostBytes:
		return nil, fmt.Errorf("%s is over 1 MB, too large for a config; name a TOML file, and put data under stream.path", name)
	}
	if text, err = os.ReadFile(name); err != nil {
		return nil, err
	}
	return Parse(name, text, filepath.Dir(name))
}

// Parse reads a config whose relative paths are tried under dir first, unless
// that is empty.
func Parse(source string, text []byte, dir string) (*Document, error) {
	tree := Table{}
	if tooDeep(string(text)) {
		return nil, fmt.Errorf("%s: %w", source, errTooDeep)
	}
	if err := toml.Unmarshal(text, &tree); err != nil {
		if syntax, ok := errors.AsType[toml.ParseError](err); ok {
			return nil, fmt.Errorf("%s: line %d is not valid TOML in UTF-8: %s", source, syntax.Position.Line, syntax.Message)
		}
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return New(source, tree, dir), nil
}

// New is Parse for a config that is already a table.
func New(source string, tree Table, dir string) *Document {
	d := &Document{Source: source, tree: clone(tree).(Table), dir: dir, written: map[string]string{}}
	for _, key := range []string{sweepKey, searchKey} {
		if table, ok := d.tree[key].(Table); ok {
			d.tree[key] = flatten(table)
		}
	}
	if _, named := d.tree["name"]; !named {
		d.tree["name"] = strings.TrimSuffix(filepath.Base(source), ".toml")
	}
	d.resolvePaths("", d.tree, dir)
	return d
}

// Description returns the config's description without checking the rest.
func (d *Document) Description() string {
	description, _ := d.tree["description"].(string)
	return description
}

// Has reports whether a table of the config, as written, sets a key.
func (d *Document) Has(table, key string) bool {
	keys, _ := d.tree[table].(Table)
	return keys[key] != nil
}

// KeepMainStream removes any [[streams]] that stand beside a [stream].
func (d *Document) KeepMainStream() {
	if d.tree["stream"] != nil {
		delete(d.tree, "streams")
	}
}

// Set applies KEY=VALUE. The value is TOML, or else taken as a string, and an
// empty one removes the key. A key that is set is no longer swept.
func (d *Document) Set(assignment string) error {
	key, text, ok := strings.Cut(assignment, "=")
	key, text = strings.TrimSpace(key), strings.TrimSpace(text)
	if !ok || key == "" {
		return fmt.Errorf("--set %s: write KEY=VALUE, such as budget.memory=2048", assignment)
	}
	if tooDeep(assignment) {
		return fmt.Errorf("--set: %w", errTooDeep)
	}
	var parsed struct{ Value any }
	if _, err := toml.Decode("Value = "+text, &parsed); err != nil && text != "" {
		parsed.Value = text
	}
	if err := d.Put(key, parsed.Value); err != nil {
		return fmt.Errorf("%s: --set %s: %w", d.Source, assignment, err)
	}
	return nil
}

// Put is Set for a value that is already parsed.
func (d *Document) Put(key string, value any) error {
	for _, section := range []string{sweepKey, searchKey} {
		if table, ok := d.tree[section].(Table); ok {
			delete(table, key)
			if len(axisKeys(table)) == 0 && !strings.HasPrefix(key, section+".") {
				delete(d.tree, section)
			}
		}
	}
	err := put(d.tree, key, d.resolvePaths(key, clone(value), ".", d.dir))
	if strings.HasPrefix(key, "llm") { // a server may now claim a name that was taken for a folder
		d.resolvePaths("", d.tree, d.dir)
	}
	return err
}

// Resolved returns the config as TOML that means the same from any folder, with
// its defaults written out.
func (d *Document) Resolved() ([]byte, error) {
	var out bytes.Buffer
	encoder := toml.NewEncoder(&out)
	encoder.Indent = ""
	err := encoder.Encode(withDefaults(d.tree))
	return out.Bytes(), err
}
