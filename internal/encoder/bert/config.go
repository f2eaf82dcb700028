package bert

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The files of a model, as sentence-transformers saves them.
const (
	ConfigFile    = "config.json"
	ModulesFile   = "modules.json"
	SentenceFile  = "sentence_bert_config.json"
	PoolingFile   = "1_Pooling/config.json"
	LimitsFile    = "tokenizer_config.json"
	TokenizerFile = "tokenizer.json"
	WeightsFile   = "model.safetensors"
)

// Files lists all that decides a model's vectors, the small files first.
var Files = []string{ConfigFile, ModulesFile, SentenceFile, PoolingFile, LimitsFile, TokenizerFile, WeightsFile}

// config gathers the keys of several files.
type config struct {
	Type         string  `json:"model_type"`
	Activation   string  `json:"hidden_act"`
	PositionKind string  `json:"position_embedding_type"`
	Width        int     `json:"hidden_size"`
	Inner        int     `json:"intermediate_size"`
	Layers       int     `json:"num_hidden_layers"`
	Heads        int     `json:"num_attention_heads"`
	Positions    int     `json:"max_position_embeddings"`
	Words        int     `json:"vocab_size"`
	Segments     int     `json:"type_vocab_size"`
	Pad          int     `json:"pad_token_id"`
	Epsilon      float32 `json:"layer_norm_eps"`

	firstPosition int
	limit         int // in tokens
	lower         bool
	pooling       string
}

// Check says why the model in dir cannot be run, as far as its small files tell.
// It reads them in the order of [Files], and a missing one is an [fs.ErrNotExist].
func Check(dir string) error {
	_, err := readConfig(dir)
	return err
}

func readConfig(dir string) (*config, error) {
	c := &config{Activation: "gelu", PositionKind: "absolute", Epsilon: 1e-12, Segments: 2, Pad: 1}
	for _, read := range []func(string) error{c.readNetwork, checkModules, c.readSentence, c.readPooling, c.readLimit} {
		if err := read(dir); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func readFile(dir, name string) ([]byte, error) {
	text, err := os.ReadFile(filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w; save the model with sentence-transformers, which writes it", name, fs.ErrNotExist)
	}
	return text, err
}

func readJSON(dir, name string, into any) error {
	text, err := readFile(dir, name)
	if err != nil {
		return err
	}
	return inFile(name, json.Unmarshal(text, into))
}

func inFile(name string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func oneOf(what, value string, supported ...string) error {
	if slices.Contains(supported, value) {
		return nil
	}
	return fmt.Errorf("its %s is %q, and only %s can run in process; put it behind an OpenAI-compatible server", what, value, strings.Join(supported, " or "))
}

func (c *config) readNetwork(dir string) error {
	if err := readJSON(dir, ConfigFile, c); err != nil {
		return err
	}
	if c.Type == "xlm-roberta" { // the one way in which it differs from BERT
		c.firstPosition = c.Pad + 1
	}
	err := cmp.Or(oneOf("model_type", c.Type, "bert", "xlm-roberta"), oneOf("hidden_act", c.Activation, "gelu"),
		oneOf("position_embedding_type", c.PositionKind, "absolute"))
	if err == nil && (min(c.Width, c.Inner, c.Layers, c.Heads, c.Words, c.Segments, c.Pad+1, c.Positions-c.firstPosition) < 1 || c.Width%c.Heads != 0) {
		return inFile(ConfigFile, errors.New("its sizes are missing or do not fit together"))
	}
	return err
}

func checkModules(dir string) error {
	var modules []struct{ Type string }
	if err := readJSON(dir, ModulesFile, &modules); err != nil {
		return err
	}
	var names []string
	for _, m := range modules {
		names = append(names, m.Type[strings.LastIndex(m.Type, ".")+1:])
	}
	return oneOf("chain of modules", strings.Join(names, "+"), "Transformer+Pooling", "Transformer+Pooling+Normalize")
}

func (c *config) readSentence(dir string) error {
	var f struct {
		Limit int  `json:"max_seq_length"`
		Lower bool `json:"do_lower_case"`
	}
	err := readJSON(dir, SentenceFile, &f)
	c.limit, c.lower = f.Limit, f.Lower
	return err
}

// readPooling takes both the name that newer files have and the switches of older ones.
func (c *config) readPooling(dir string) error {
	var f map[string]any
	if err := readJSON(dir, PoolingFile, &f); err != nil {
		return err
	}
	var modes []string
	for key, value := range f {
		if mode, isSwitch := strings.CutPrefix(key, "pooling_mode_"); isSwitch && value == true {
			modes = append(modes, strings.TrimSuffix(strings.TrimSuffix(mode, "_tokens"), "_token"))
		}
	}
	slices.Sort(modes)
	if c.pooling = strings.Join(modes, "+"); f["pooling_mode"] != nil {
		c.pooling = fmt.Sprint(f["pooling_mode"])
	}
	return oneOf("pooling", c.pooling, "mean", "cls", "max")
}

func (c *config) readLimit(dir string) error {
	var f struct {
		Limit float64 `json:"model_max_length"` // 1e30 stands for none
	}
	err := readJSON(dir, LimitsFile, &f)
	most := c.Positions - c.firstPosition
	c.limit = min(most, cmp.Or(c.limit, int(min(f.Limit, float64(most))), most))
	if err == nil && c.limit < 3 {
		return fmt.Errorf("its limit of %d tokens leaves no room for text", c.limit)
	}
	return err
}
