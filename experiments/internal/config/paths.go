package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/experiments/internal/contestant"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/internal/encoder"
	"github.com/mempolicy/mempolicy/internal/encoder/bert"
	"github.com/mempolicy/mempolicy/internal/policyfile"
)

// DataDir returns the folder of the data sets: MEMPOLICY_DATA, or else one in
// the user's cache.
func DataDir() string {
	if dir := os.Getenv("MEMPOLICY_DATA"); dir != "" {
		return dir
	}
	cache, _ := os.UserCacheDir() // with no home, the folder is under the current one
	return filepath.Join(cache, "mempolicy", "data")
}

// resolvePaths makes absolute every path in the value of key.
func (d *Document) resolvePaths(key string, value any, dirs ...string) any {
	switch v := value.(type) {
	case Table:
		for inner, element := range v {
			v[inner] = d.resolvePaths(inner, element, dirs...)
		}
	case []any:
		for i, element := range v {
			v[i] = d.resolvePaths(key, element, dirs...)
		}
	case string:
		switch key = key[strings.LastIndex(key, ".")+1:]; {
		case v == "", key == "file" && policyfile.IsBuiltin(v):
		case key == "python":
			if file, class, _ := contestant.SplitClass(v); strings.HasSuffix(file, ".py") {
				return locate(file, dirs) + ":" + class
			}
		case key == "path":
			return locate(v, append(slices.Clip(dirs), DataDir()))
		case key == "file", key == "prompts", key == "cache" && v != "off", key == "start" && d.namesFile(v):
			return locate(v, dirs)
		case key == "embedding":
			return d.locateEncoder(v, dirs)
		}
	}
	return value
}

// locateEncoder makes absolute the name of an encoder's folder. A server may call
// its model by a path too, and that stays as it is.
func (d *Document) locateEncoder(name string, dirs []string) string {
	source := encoder.Source(name)
	folder := locate(source, dirs)
	if _, err := os.Stat(filepath.Join(folder, bert.ConfigFile)); err != nil && !encoder.IsPath(source) {
		return name
	}
	var servers llm.Config
	if table, ok := d.tree["llm"].(Table); ok {
		_ = options.Decode(table, &servers) // its errors are reported when the config is read
	}
	if located := encoder.Moved(name, folder); encoder.InProcess(located, servers) {
		d.written[located] = cmp.Or(d.written[located], name)
		return located
	}
	return cmp.Or(d.written[name], name)
}

// namesFile tells a policy file from the name of a policy.
func (d *Document) namesFile(start string) bool {
	policies, _ := d.tree["policy"].([]any)
	return !slices.Contains(namesIn(policies), start) && strings.ContainsAny(start, `./\`)
}

// locate returns path under the first of dirs that has it, or else under the
// first of them, so that the error names the likeliest place.
func locate(path string, dirs []string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	var tried []string
	for _, dir := range dirs {
		if dir != "" && !filepath.IsAbs(path) {
			tried = append(tried, filepath.Join(dir, path))
		}
	}
	tried = append(tried, path)
	found := slices.IndexFunc(tried[:len(tried)-1], func(p string) bool {
		_, err := os.Stat(p)
		return err == nil
	})
	path = tried[max(found, 0)]
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}
