package file

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/mempolicy/mempolicy/internal/base/nn"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/internal/policy/feature"
)

// A Model is a learned policy: a scorer for each kind of decision, by the
// kind's name. A kind without one takes its first candidate.
type Model map[string]*Scorer

// A Scorer maps a row of features to one output per action:
//
//	score = layers((row − Mean) · Scale)[action] + Σ Words[w] / √(number of words)
//
// with ReLU between layers. The default action gets no word weights.
type Scorer struct {
	Features []string          `json:"features"`
	Mean     []float32         `json:"mean"`
	Scale    []float32         `json:"scale"`
	Actions  []contract.Action `json:"actions"`
	Layers   []Layer           `json:"layers"`
	Words    WordWeights       `json:"words,omitempty"`
	// Least and Most, if set, are the range of each feature in training. A row is
	// clipped to it, so that a value unlike any seen cannot swamp the rest.
	Least []float32 `json:"least,omitempty"`
	Most  []float32 `json:"most,omitempty"`
	// PerToken adds the log of the tokens that an eviction frees to its score. The
	// layers then need to say only what an entry is worth.
	PerToken bool `json:"per_token,omitempty"`
}

// A Layer is an affine map. Weights has len(Bias) values for each input in turn.
type Layer struct {
	Weights []float32 `json:"weights"`
	Bias    []float32 `json:"bias"`
}

// WordWeights has a weight for each of the 65,536 word hashes, or is nil.
type WordWeights []float32

// NewWordWeights returns a table of zeros.
func NewWordWeights() WordWeights { return make(WordWeights, 1<<16) }

// Sum returns the weights' contribution to a row with these words.
func (w WordWeights) Sum(words []uint16) float32 {
	if len(w) == 0 || len(words) == 0 {
		return 0
	}
	table, rest := (*[1 << 16]float32)(w), words
	var a, b, c, d float32 // so that no addition waits for the one before
	for ; len(rest) >= 4; rest = rest[4:] {
		a, b, c, d = a+table[rest[0]], b+table[rest[1]], c+table[rest[2]], d+table[rest[3]]
	}
	for _, word := range rest {
		a += table[word]
	}
	return (a + b + (c + d)) / float32(math.Sqrt(float64(len(words))))
}

// MarshalJSON writes only the weights that are not zero.
func (w WordWeights) MarshalJSON() ([]byte, error) {
	sparse := map[uint16]float32{}
	for word, weight := range w {
		if weight != 0 {
			sparse[uint16(word)] = weight
		}
	}
	return json.Marshal(sparse)
}

// UnmarshalJSON implements json.Unmarshaler.
func (w *WordWeights) UnmarshalJSON(b []byte) error {
	var sparse map[uint16]float32
	if err := json.Unmarshal(b, &sparse); err != nil {
		return err
	}
	*w = NewWordWeights()
	for word, weight := range sparse {
		(*w)[word] = weight
	}
	return nil
}

// Compile returns the model as a policy. It copies the layers and shares the
// word weights. Features are matched by name, so later versions may add more.
func (m Model) Compile() (contract.Policy, error) {
	compiled := &networks{make([]network, len(contract.Kinds()))}
	var names []string
	for _, k := range contract.Kinds() {
		names = append(names, k.String())
	}
	for _, name := range slices.Sorted(maps.Keys(m)) {
		kind := slices.Index(names, name)
		if kind < 0 {
			return nil, options.Unknown("kind of decision", name, names)
		}
		if err := m[name].check(contract.Kind(kind)); err != nil {
			return nil, fmt.Errorf("model.%s: %w", name, err)
		}
		compiled.byKind[kind] = m[name].compile(contract.Kind(kind))
	}
	return compiled, nil
}

func (s *Scorer) check(k contract.Kind) error {
	if s == nil || len(s.Layers) == 0 {
		return errors.New("it has no layers")
	}
	inputs := len(s.Features)
	if len(s.Mean) != inputs || len(s.Scale) != inputs {
		return fmt.Errorf("it has %d features, %d means and %d scales", inputs, len(s.Mean), len(s.Scale))
	}
	for _, name := range s.Features {
		if k.Column(name) < 0 {
			return fmt.Errorf("it needs the feature %q, which this program does not have", name)
		}
	}
	for i, l := range s.Layers {
		if len(l.Bias) == 0 || len(l.Weights) != inputs*len(l.Bias) {
			return fmt.Errorf("layer %d has %d weights for %d inputs and %d outputs", i, len(l.Weights), inputs, len(l.Bias))
		}
		inputs = len(l.Bias)
	}
	if len(s.Least) != len(s.Most) || len(s.Least) != 0 && len(s.Least) != len(s.Features) {
		return fmt.Errorf("it has %d features, %d least values and %d most", len(s.Features), len(s.Least), len(s.Most))
	}
	if s.PerToken && k != contract.Evict {
		return errors.New("per_token is only for evictions")
	}
	// An eviction's scorer may lack the output for update, as in format 1.
	onlyForgets := k == contract.Evict && inputs == 2 && slices.Equal(s.Actions[:min(2, len(s.Actions))], k.Actions()[:2])
	if !onlyForgets && (!slices.Equal(s.Actions, k.Actions()) || inputs != len(s.Actions)) {
		return fmt.Errorf("it has %d outputs for the actions %v, but needs one for each of %v", inputs, s.Actions, k.Actions())
	}
	return nil
}

// compile folds the scaler into the first layer, laid out for this version's columns.
func (s *Scorer) compile(k contract.Kind) network {
	sizes := []int{len(k.Features())}
	for _, l := range s.Layers {
		sizes = append(sizes, len(l.Bias))
	}
	net := nn.New(sizes...)
	for i, l := range s.Layers {
		weights, bias := net.Layer(i)
		copy(bias, l.Bias)
		if i > 0 {
			copy(weights, l.Weights)
			continue
		}
		for f, name := range s.Features {
			from := l.Weights[f*len(bias):][:len(bias)]
			nn.Axpy(s.Scale[f], from, weights[k.Column(name)*len(bias):][:len(bias)])
			nn.Axpy(-s.Mean[f]*s.Scale[f], from, bias)
		}
	}
	n := network{net: net, words: s.Words, actions: sizes[len(sizes)-1], freed: -1}
	for output, a := range k.Actions() {
		n.outputs[a] = output
	}
	if s.PerToken {
		n.freed = k.Column(feature.Freed)
	}
	if len(s.Least) > 0 {
		n.least, n.most = slices.Repeat([]float32{-math.MaxFloat32}, sizes[0]), slices.Repeat([]float32{math.MaxFloat32}, sizes[0])
		for f, name := range s.Features {
			n.least[k.Column(name)], n.most[k.Column(name)] = s.Least[f], s.Most[f]
		}
	}
	return n
}

type networks struct{ byKind []network }

type network struct {
	net         *nn.MLP
	words       WordWeights
	actions     int
	outputs     [8]int    // by action
	freed       int       // the column that is added to every score, or −1
	least, most []float32 // of each column, or nil
}

func (p *networks) Score(d *contract.Decision, out []float32) {
	n := &p.byKind[d.Kind]
	if n.net == nil {
		clear(out)
		return
	}
	m := contract.MemoOf(d, p)
	if scored := len(m.Outputs) / n.actions; scored < len(d.Words) {
		n.scoreRows(d, m, scored)
	}
	for i := range d.Candidates {
		if c := &d.Candidates[i]; n.outputs[c.Action] < n.actions {
			out[i] = m.Outputs[c.Row*n.actions+n.outputs[c.Action]]
		} else {
			out[i] = math.MaxFloat32 // a model that knows only whole turns shortens first, as the rules do
		}
	}
}

// scoreRows adds to m the scores of the rows from first on.
func (n *network) scoreRows(d *contract.Decision, m *contract.Memo, first int) {
	rows := d.Features[first*len(d.Kind.Features()):]
	if n.least != nil {
		m.Rows = contract.Resize(m.Rows, len(rows))
		nn.Clamp(rows, m.Rows, n.least, n.most)
		rows = m.Rows
	}
	m.Outputs = append(m.Outputs, n.net.Forward(&m.Work, rows, len(d.Words)-first)...)
	for row := first; row < len(d.Words); row++ {
		extra := n.words.Sum(d.Words[row])
		if n.freed >= 0 {
			extra += d.Row(row)[n.freed]
		}
		for output := 1; output < n.actions; output++ {
			m.Outputs[row*n.actions+output] += extra
		}
	}
}
