// Train fits the pair models, and prints how each does on topics that it has not seen.
//
//	go run ./internal/pair/train -data DIR
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/encoder"
	"github.com/mempolicy/mempolicy/internal/pair"
)

func main() {
	data := flag.String("data", os.Getenv("MEMPOLICY_DATA"), "the folder that holds memora and longmemeval")
	models := flag.String("models", strings.Join([]string{pair.WordsAlone, encoder.Default, encoder.Multilingual}, ","), "the encoders to train for")
	out := flag.String("out", "internal/pair/weights", "the folder to write to")
	flag.Parse()
	for model := range strings.SplitSeq(*models, ",") {
		if err := run(context.Background(), *data, model, *out); err != nil {
			fmt.Fprintln(os.Stderr, "train:", err)
			os.Exit(1)
		}
	}
}

func run(ctx context.Context, data, model, out string) error {
	c := &corpus{rng: rand.New(rand.NewPCG(1, 0))}
	if err := errors.Join(c.addWritten(), c.addMemora(filepath.Join(data, "memora")), c.addLongMemEval(filepath.Join(data, "longmemeval"))); err != nil {
		return err
	}
	name, err := c.embed(ctx, model)
	if err != nil {
		return err
	}
	related, shuffled := relatedStems(c.sameFact), slices.Clone(c.statements[:c.written])
	c.rng.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	for _, t := range append(c.talks, talk{shuffled, unrelated, func(a, b *statement) bool { return a.topic != b.topic }}) {
		c.addNearest(t, related)
	}
	var f pair.Features
	for _, e := range c.examples {
		f.Describe(e.olderDoc(), e.newer.doc, name != pair.WordsAlone)
		e.features = pair.Features{Shape: slices.Clone(f.Shape), Words: slices.Clone(f.Words)}
	}
	known := vocabulary(c.examples)
	for _, e := range c.examples { // which saves looking the others up in every epoch
		e.features.Words = slices.DeleteFunc(e.features.Words, func(k uint32) bool { _, ok := known[k]; return !ok })
	}
	held := c.crossValidate()
	m := fit(c.examples, c.rng)
	if name == pair.WordsAlone {
		m.Related = related
	}
	// Removing a true fact costs far more than showing one entry too many.
	m.Sure = exceededBy(0.005, held[lookAlikes])
	m.Link = max(exceededBy(0.2, held[lookAlikes]), exceededBy(0.01, held[longMemTalk]))
	fmt.Printf("%s: %d written statements and %d others; links above %.2f, sure above %.2f\n", model, c.written, len(c.statements)-c.written, m.Link, m.Sure)
	for _, set := range []string{replaces, withdraws, repeats, lookAlikes, unrelated, memoraChanges, memoraTalk, longMemTalk} {
		fmt.Printf("  %-18s %5d pairs: %.3f linked, %.3f above 0.5, %.3f sure\n", set, len(held[set]), above(m.Link, held[set]), above(0.5, held[set]), above(m.Sure, held[set]))
	}
	b, err := m.Encode()
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out, name+".gob"), b, 0o644)
}

// embed gives the statements their vectors, and returns the name of the model's weights.
func (c *corpus) embed(ctx context.Context, model string) (name string, err error) {
	if model == pair.WordsAlone {
		return model, nil
	}
	e, err := encoder.Open(ctx, encoder.Local+model, encoder.Options{Cache: true})
	if err != nil {
		return "", err
	}
	texts := make([]string, len(c.statements))
	for i, s := range c.statements {
		texts[i] = s.doc.Text
	}
	vectors, err := e.Encode(ctx, texts)
	for i, v := range vectors {
		c.statements[i].doc = c.statements[i].doc.WithVector(v)
	}
	return encoder.ID(e.Name()), err
}

// crossValidate returns, by set, each pair's Outdates under a model that has not seen its newer text's topic.
// A real conversation is a topic of its own.
func (c *corpus) crossValidate() map[string][]float32 {
	const folds = 4
	foldOf, held := map[string]int{}, map[string][]float32{}
	for _, s := range c.statements {
		if _, known := foldOf[s.topic]; !known {
			foldOf[s.topic] = len(foldOf) % folds
		}
	}
	var f pair.Features
	for fold := range folds {
		m := fit(slices.DeleteFunc(slices.Clone(c.examples), func(e *example) bool {
			return foldOf[e.newer.topic] == fold || foldOf[e.older.topic] == fold
		}), c.rng)
		for _, e := range c.examples {
			if foldOf[e.newer.topic] == fold {
				held[e.set] = append(held[e.set], m.Weigh(e.withMeaning(&f)).Outdates())
			}
		}
	}
	return held
}

// exceededBy returns the value that a share of values are above.
func exceededBy(share float64, values []float32) float32 {
	return slices.Sorted(slices.Values(values))[len(values)-1-int(share*float64(len(values)))]
}

func above(threshold float32, values []float32) (share float64) {
	for _, v := range values {
		if v > threshold {
			share += 1 / float64(len(values))
		}
	}
	return share
}
