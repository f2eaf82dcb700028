package serve

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/internal/base/vector"
	"github.com/mempolicy/mempolicy/internal/encoder"
	"github.com/mempolicy/mempolicy/internal/encoder/encodertest"
	"github.com/mempolicy/mempolicy/policy"
)

func withEncoder(name string) *policy.File {
	f := rule("fifo", 400, 100)
	f.Settings.Parts, f.Settings.Embedding, f.Settings.CompareMeaning = true, name, true
	return f
}

// wantVectors checks that each entry has the vector that a model gives its own text.
func (f *fixture) wantVectors(model string) {
	f.t.Helper()
	must(withScope(f.t.Context(), f.Memory, "ana", func(s *scope) (any, error) {
		for _, e := range s.agent.Store().Entries() {
			var want []float32
			if model != "" {
				want = vectorOf(f.t, model, e.Doc.Text)
			}
			if !slices.Equal(e.Doc.Vector, want) {
				f.t.Errorf("%q has another vector than the model %q gives", e.Doc.Text, model)
			}
		}
		return nil, nil
	}))
}

func vectorOf(t testing.TB, model, text string) []float32 {
	return must(must(encoder.Open(t.Context(), model, encoder.Options{})).Encode(t.Context(), []string{text}))[0]
}

func TestVectorsFollowThePolicysEncoder(t *testing.T) {
	f := start(t, Options{Policy: withEncoder("")})
	f.say("The kettle is in the shed. Our ferry leaves at nine.")
	f.options.Policy = nil
	for i, model := range []string{encoder.Local + encodertest.Folder(t, 1), encoder.Local + encodertest.Folder(t, 2), ""} {
		check(t, f.SetPolicy(withEncoder(model)))
		f.wantVectors(model)
		f.restart()
		f.say(fmt.Sprintf("We hung %d maps in the hall. The cat has %d mats.", i+2, i+5))
		f.wantVectors(model)
	}
	if len(f.held()) != 8 {
		t.Errorf("it holds %q", textsOf(f.held()))
	}
}

func TestAMessageKeptWholeHasAVector(t *testing.T) {
	model := encoder.Local + encodertest.Folder(t, 1)
	f := start(t, Options{Policy: withEncoder(model)})
	f.observe(Message{Text: "The kettle is in the shed. Our ferry leaves at nine.", Always: true})
	f.wantVectors(model)
}

func TestAVectorIsErasedWithItsText(t *testing.T) {
	const secret, shared = "My locker code is 4471.", "The kettle is in the shed."
	model := encoder.Local + encodertest.Folder(t, 1)
	f := start(t, Options{Policy: withEncoder(model)})
	ids := f.say(shared+" We sail at nine.", secret+" "+shared)
	stored := base64.StdEncoding.EncodeToString(vector.Pack(vectorOf(t, model, secret)))
	if !strings.Contains(f.fileBytes(), stored) {
		t.Fatal("the vector is not stored in its packed form")
	}
	part := f.held()[1].Part
	must(f.Update(t.Context(), "ana", part, Update{Text: new("I have no locker.")}))
	f.wantVectors(model)
	wantTexts(t, must(f.Restore(t.Context(), "ana", part)).Entries, secret)
	f.wantVectors(model)
	check(t, f.Forget(t.Context(), "ana", ids[1]))
	if strings.Contains(f.fileBytes(), stored) {
		t.Error("the vector outlived its text")
	}
	f.wantVectors(model)
}
