// Package bert runs a sentence encoder of the BERT family from its files.
package bert

import (
	"fmt"
	"slices"
	"sync"

	"github.com/mempolicy/mempolicy/internal/base/nn"
	"github.com/mempolicy/mempolicy/internal/encoder/tokenizer"
)

// A Model is safe for concurrent use.
type Model struct {
	*config
	tokenizer                  *tokenizer.Tokenizer
	words, positions, segments table
	norm                       *nn.LayerNorm
	layers                     []*layer
}

type layer struct {
	query                     nn.Linear // divided by the root of a head's width
	key, value, mix           nn.Linear
	expand, contract          nn.Linear
	attentionNorm, outputNorm *nn.LayerNorm
}

// Load reads the model in a folder.
func Load(dir string) (m *Model, err error) {
	m = new(Model)
	if m.config, err = readConfig(dir); err != nil {
		return nil, err
	}
	file, err := readFile(dir, TokenizerFile)
	if err != nil {
		return nil, err
	}
	if m.tokenizer, err = tokenizer.Parse(file, m.lower); err != nil {
		return nil, inFile(TokenizerFile, err)
	}
	if m.tokenizer.Size() > m.Words {
		return nil, fmt.Errorf("%s has %d tokens, and %s only %d; they belong to different models", TokenizerFile, m.tokenizer.Size(), ConfigFile, m.Words)
	}
	if file, err = readFile(dir, WeightsFile); err != nil {
		return nil, err
	}
	return m, inFile(WeightsFile, m.readWeights(file))
}

// Tokens returns the ids of as much of a text as the model reads.
func (m *Model) Tokens(text string) []int { return m.tokenizer.Encode(text, m.limit) }

// passTokens is about how many tokens go through the layers together.
// Fewer would wait for the weights to come from memory, and more would not fit the cache.
const passTokens = 128

// Encode returns a vector for each text, of no particular length. Texts are laid end to
// end, with no padding, and no bit of a vector depends on the other texts.
func (m *Model) Encode(texts []string) (vectors [][]float32) {
	p := passes.Get().(*pass)
	defer passes.Put(p)
	var batch [][]int
	rows := 0
	for i, text := range texts {
		ids := m.Tokens(text)
		if batch, rows = append(batch, ids), rows+len(ids); rows >= passTokens || i == len(texts)-1 {
			vectors = append(vectors, p.run(m, batch, rows)...)
			batch, rows = batch[:0], 0
		}
	}
	return vectors
}

// A pass is the room for one batch. Its matrices have a row for each token.
type pass struct {
	state, change, inner  nn.Matrix
	queries, keys, values nn.Matrix
	head                  nn.Linear // one head's keys or values, for one text
	shares, mixed         nn.Matrix
}

var passes = sync.Pool{New: func() any { return new(pass) }}

func (p *pass) run(m *Model, batch [][]int, rows int) (vectors [][]float32) {
	p.embed(m, batch, rows)
	for _, l := range m.layers {
		l.query.Apply(&p.state, &p.queries)
		l.key.Apply(&p.state, &p.keys)
		l.value.Apply(&p.state, &p.values)
		first := 0
		for _, ids := range batch {
			for column := 0; column < m.Width; column += m.Width / m.Heads {
				p.attend(first, len(ids), column, m.Width/m.Heads)
			}
			first += len(ids)
		}
		l.mix.Apply(&p.queries, &p.change)
		l.attentionNorm.Add(&p.state, &p.change)

		l.expand.Apply(&p.state, &p.inner)
		p.inner.GELU()
		l.contract.Apply(&p.inner, &p.change)
		l.outputNorm.Add(&p.state, &p.change)
	}
	first := 0
	for _, ids := range batch {
		vectors, first = append(vectors, m.pool(p.state.Block(first, len(ids), 0, m.Width))), first+len(ids)
	}
	return vectors
}

func (p *pass) embed(m *Model, batch [][]int, rows int) {
	p.state.Resize(rows, m.Width)
	p.change.Resize(rows, m.Width)
	segment := make([]float32, m.Width)
	m.segments.row(0, segment)
	row := 0
	for _, ids := range batch {
		for position, id := range ids {
			m.words.row(id, p.state.Row(row))
			m.positions.row(m.firstPosition+position, p.change.Row(row))
			nn.Axpy(1, segment, p.state.Row(row))
			row++
		}
	}
	m.norm.Add(&p.state, &p.change)
}

// attend replaces one head's queries Q, for one text, with softmax(QKᵀ)·V.
func (p *pass) attend(first, tokens, column, width int) {
	queries := p.queries.Block(first, tokens, column, width)
	p.head.Set(p.keys.Block(first, tokens, column, width), nil)
	p.head.Apply(queries, &p.shares)
	for i := range tokens {
		nn.Softmax(p.shares.Row(i), p.shares.Row(i))
	}
	p.head.SetByInput(p.values.Block(first, tokens, column, width))
	p.head.Apply(&p.shares, &p.mixed)
	for i := range tokens {
		copy(queries.Row(i), p.mixed.Row(i))
	}
}

// pool makes one vector of a text's rows. Their sum has the direction of their mean.
func (m *Model) pool(rows *nn.Matrix) []float32 {
	v := slices.Clone(rows.Row(0))
	for i := 1; i < rows.Rows; i++ {
		switch m.pooling {
		case "mean":
			nn.Axpy(1, rows.Row(i), v)
		case "max":
			for j, x := range rows.Row(i) {
				v[j] = max(v[j], x)
			}
		}
	}
	return v
}
