//go:build unix

package encoder

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mempolicy/mempolicy/internal/base/parallel"
	"github.com/mempolicy/mempolicy/internal/encoder/bert"
)

func cpuSeconds(b *testing.B) float64 {
	var usage syscall.Rusage
	ok(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// BenchmarkBesideONNXRuntime has the two take turns at the same texts, from
// strings to pooled vectors, and compares their CPU time. The texts of a batch
// are equally long, so that ONNX Runtime spends nothing on padding.
func BenchmarkBesideONNXRuntime(b *testing.B) {
	peer := exec.CommandContext(b.Context(), python(b), "testdata/onnx_rate.py")
	_, dir, err := locate(b.Context(), Default)
	ok(b, err)
	peer.Args, peer.Stderr = append(peer.Args, filepath.Join(dir, bert.TokenizerFile)), os.Stderr
	requests, err := peer.StdinPipe()
	ok(b, err)
	replies, err := peer.StdoutPipe()
	ok(b, err)
	ok(b, peer.Start())
	defer func() { requests.Close(); ok(b, peer.Wait()) }()

	e, oneCore := open(b, Local+Default, Options{}), parallel.With(b.Context(), 1)
	words := strings.Fields(strings.Repeat("my sister moved to a small town near the coast and now works at the school ", 20))
	for _, shape := range []struct{ tokens, batch, texts int }{{12, 1, 32}, {40, 1, 16}, {40, 16, 16}, {256, 1, 2}, {256, 4, 4}} {
		var texts []string
		for i := range shape.texts {
			texts = append(texts, fmt.Sprint(i, " ", strings.Join(words[:shape.tokens-3], " ")))
		}
		if n := len(e.(*local).model.Tokens(texts[0])); n != shape.tokens {
			b.Fatalf("the text has %d tokens, want %d", n, shape.tokens)
		}
		batches := slices.Collect(slices.Chunk(texts, shape.batch))
		round := func(b *testing.B) (ours, theirs float64) {
			start := cpuSeconds(b)
			for _, batch := range batches {
				_, err := e.Encode(oneCore, batch)
				ok(b, err)
			}
			ours = cpuSeconds(b) - start
			ok(b, json.NewEncoder(requests).Encode(batches))
			_, err := fmt.Fscan(replies, &theirs)
			ok(b, err)
			return ours, theirs
		}
		b.Run(fmt.Sprintf("%dtokens/batch%d", shape.tokens, shape.batch), func(b *testing.B) {
			round(b) // warms both
			var ours, theirs float64
			for b.Loop() {
				o, t := round(b)
				ours, theirs = ours+o, theirs+t
			}
			tokens := float64(b.N * shape.texts * shape.tokens)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(tokens/ours, "tokens/s")
			b.ReportMetric(tokens/theirs, "onnx-tokens/s")
			b.ReportMetric(theirs/ours, "ratio")
		})
	}
}
