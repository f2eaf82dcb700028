package encoder

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/agent/llm/llmtest"
	"github.com/mempolicy/mempolicy/internal/base/progress"
	"github.com/mempolicy/mempolicy/internal/base/vector"
	"github.com/mempolicy/mempolicy/internal/encoder/bert"
	"github.com/mempolicy/mempolicy/internal/encoder/encodertest"
)

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("the error is %v, want one with %q", err, part)
	}
}

func open(t testing.TB, name string, o Options) Encoder {
	t.Helper()
	e, err := Open(t.Context(), name, o)
	ok(t, err)
	return e
}

func encode(t *testing.T, e Encoder, texts ...string) [][]float32 {
	t.Helper()
	vectors, err := e.Encode(t.Context(), texts)
	ok(t, err)
	return vectors
}

// isolate sets no server and an empty home, which it returns.
func isolate(t *testing.T) string {
	for _, name := range []string{"OPENAI_BASE_URL", "OPENAI_API_KEY", "MEMPOLICY_EMBEDDING_URL", "MEMPOLICY_EMBEDDING_MODEL"} {
		t.Setenv(name, "")
	}
	home := t.TempDir()
	t.Setenv("MEMPOLICY_ENCODERS", home)
	t.Setenv("MEMPOLICY_LLM_CACHE", home)
	return home
}

func wantEmpty(t *testing.T, dir string) {
	t.Helper()
	if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
		t.Errorf("%v was kept (%v)", entries, err)
	}
}

// hub stands in for Hugging Face with one version of one model, and counts the requests.
func hub(t *testing.T, name, commit, dir string) *atomic.Int32 {
	var requests atomic.Int32
	files := http.StripPrefix("/"+name+"/resolve/"+commit, http.FileServer(http.Dir(dir)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		files.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL+"/")
	return &requests
}

func TestAVectorIsTheSameAloneInABatchFromTheCacheAndStored(t *testing.T) {
	home, dir := isolate(t), encodertest.Folder(t, 1)
	texts := slices.Concat(variedTexts, variedTexts[:3])
	plain := open(t, dir, Options{})
	var want [][]float32
	for _, text := range texts {
		v := encode(t, plain, text)[0]
		if stored := vector.Pack(v); len(stored) != 1+encodertest.Width || !slices.Equal(vector.Unpack(stored), v) {
			t.Errorf("%.40q is stored as %v", text, stored)
		}
		want = append(want, v)
	}
	wantEmpty(t, home)

	var writers sync.WaitGroup
	for range 3 { // they share only the file, as processes would
		e := open(t, dir, Options{Cache: true})
		writers.Go(func() {
			if got, err := e.Encode(t.Context(), texts); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("a batch gives other vectors, or %v", err)
			}
		})
	}
	writers.Wait()
	cached := open(t, dir, Options{Cache: true})
	cached.(*local).model = nil // so that it can compute nothing
	if !reflect.DeepEqual(encode(t, cached, texts...), want) {
		t.Error("the cache gives other vectors")
	}
	if other := open(t, encodertest.Folder(t, 2), Options{Cache: true}); slices.Equal(encode(t, other, texts[0])[0], want[0]) {
		t.Error("another model got this one's vector")
	}
}

func TestAVectorThatAByteWouldSpoilGetsTwo(t *testing.T) {
	v := append(slices.Repeat([]float32{1}, 1023), 300) // a byte would make each 1 a 0, at a cosine of 0.994
	if stored, err := round(v); err != nil || len(stored) != 1+2*len(v) {
		t.Errorf("it takes %d bytes (%v)", len(stored), err)
	}
}

func TestBlankLongAndBrokenTexts(t *testing.T) {
	isolate(t)
	e, start := open(t, encodertest.Folder(t, 1), Options{}), strings.Repeat("a ", encodertest.Limit-3)
	v := encode(t, e, "", " \n", start+"b", start+"b"+strings.Repeat(" c", 1<<20), start+"c", "a\xff\xfeb", "ab")
	if v[0] != nil || v[1] != nil {
		t.Error("a blank text has a vector")
	}
	if !slices.Equal(v[2], v[3]) || slices.Equal(v[2], v[4]) {
		t.Error("a long text was not cut at the model's limit")
	}
	if !slices.Equal(v[5], v[6]) {
		t.Error("bytes that are no text changed a vector")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := e.Encode(ctx, []string{"a"}); !errors.Is(err, context.Canceled) {
		t.Errorf("once cancelled it gives %v", err)
	}
}

func TestAFullNameRefusesOtherFilesAndFindsMovedOnes(t *testing.T) {
	home, dir := isolate(t), encodertest.Folder(t, 1)
	name := open(t, dir, Options{}).Name()
	if full, err := FullName(t.Context(), dir); full != name || Source(name) != dir || ID(name) == "" {
		t.Fatalf("the names are %s and %s (%v)", name, full, err)
	}
	for _, other := range []*encodertest.Model{encodertest.New(2), encodertest.New(1).Set(bert.SentenceFile, "max_seq_length", 9)} {
		other.Write(t, dir)
		_, err := Open(t.Context(), name, Options{})
		wantError(t, err, "trained with the encoder "+ID(name))
	}
	ok(t, os.RemoveAll(dir))
	moved := filepath.Join(home, filepath.Base(dir))
	_, err := Open(t.Context(), name, Options{})
	wantError(t, err, moved)
	encodertest.New(1).Write(t, moved)
	if got := open(t, name, Options{}).Name(); got != name {
		t.Errorf("the copy is called %s, want %s", got, name)
	}
}

func TestAModelIsDownloadedOnce(t *testing.T) {
	isolate(t)
	dir := encodertest.Folder(t, 1)
	requests := hub(t, "lab/tiny", "main", dir)
	var together sync.WaitGroup
	for range 3 {
		together.Go(func() {
			if _, err := Open(t.Context(), "lab/tiny", Options{}); err != nil {
				t.Error(err)
			}
		})
	}
	together.Wait()
	if e := open(t, "lab/tiny", Options{}); ID(e.Name()) != ID(open(t, dir, Options{}).Name()) || int(requests.Load()) != len(bert.Files) {
		t.Errorf("%s took %d requests", e.Name(), requests.Load())
	}
	var notes bytes.Buffer
	_, err := Open(progress.To(t.Context(), &notes), "lab/tinny", Options{})
	if wantError(t, err, "404"); !strings.Contains(notes.String(), "downloading the encoder lab/tinny") {
		t.Errorf("the notes are %q", &notes)
	}
}

func TestAPinnedModelMustHaveItsHashes(t *testing.T) {
	home := isolate(t)
	requests := hub(t, Default, pins[0].commit, encodertest.Folder(t, 1))
	// Policy files hold this name, so it must never change.
	if name, err := FullName(t.Context(), strings.ToLower(Default)); name != Default+"@60296d5e4320bca2" || requests.Load() > 0 {
		t.Errorf("the name is %s (%v), after %d requests", name, err, requests.Load())
	}
	_, err := Open(t.Context(), Default, Options{})
	wantError(t, err, "SHA-256")
	if _, err := os.Stat(filepath.Join(home, Default)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a wrong file was kept (%v)", err)
	}
}

func TestAModelOfAnotherKindIsRefusedBeforeItsWeightsCome(t *testing.T) {
	isolate(t)
	requests := hub(t, "lab/other", "main", encodertest.New(1).Set(bert.ConfigFile, "model_type", "mpnet").Write(t, t.TempDir()))
	_, err := Open(t.Context(), "lab/other", Options{})
	if wantError(t, err, `model_type is "mpnet"`); requests.Load() != 1 {
		t.Errorf("it took %d requests", requests.Load())
	}
}

func TestBadModelsAreExplained(t *testing.T) {
	isolate(t)
	type object = encodertest.Object
	for want, spoil := range map[string]func(*encodertest.Model){
		`hidden_act is "relu"`:     func(m *encodertest.Model) { m.Set(bert.ConfigFile, "hidden_act", "relu") },
		"do not fit together":      func(m *encodertest.Model) { m.Set(bert.ConfigFile, "num_attention_heads", 0) },
		"has the shape":            func(m *encodertest.Model) { m.Set(bert.ConfigFile, "hidden_size", 3<<30) },
		"no tensor encoder.layer.": func(m *encodertest.Model) { m.Set(bert.ConfigFile, "num_hidden_layers", 1<<30) },
		"different models":         func(m *encodertest.Model) { m.Set(bert.ConfigFile, "vocab_size", 10) },
		"no room for text":         func(m *encodertest.Model) { m.Set(bert.SentenceFile, "max_seq_length", -1) },
		`pooling is "cls+mean"`:    func(m *encodertest.Model) { m.Set(bert.PoolingFile, "pooling_mode_cls_token", true) },
		`tokenizer "BPE"`:          func(m *encodertest.Model) { m.Set(bert.TokenizerFile, "model", object{"type": "BPE"}) },
		`normalizer "Nmt"`:         func(m *encodertest.Model) { m.Set(bert.TokenizerFile, "normalizer", object{"type": "Nmt"}) },
		"modules.json: file does":  func(m *encodertest.Model) { delete(m.Files, bert.ModulesFile) },
		"Pooling+Dense": func(m *encodertest.Model) {
			m.Files[bert.ModulesFile] = append(m.Files[bert.ModulesFile].([]object), object{"type": "models.Dense"})
		},
		"weights are damaged": func(m *encodertest.Model) { m.Tensors["embeddings.LayerNorm.bias"].Values[0] = float32(math.NaN()) },
	} {
		m := encodertest.New(1)
		spoil(m)
		e, err := Open(t.Context(), m.Write(t, t.TempDir()), Options{})
		if err == nil {
			_, err = e.Encode(t.Context(), []string{"a"})
		}
		wantError(t, err, want)
	}
	dir := encodertest.Folder(t, 1)
	ok(t, os.Truncate(filepath.Join(dir, bert.WeightsFile), 9000))
	for name, want := range map[string]string{dir: "incomplete", dir + "x": "no such folder", Local + "mini": "neither a folder nor"} {
		_, err := Open(t.Context(), name, Options{})
		wantError(t, err, want)
	}
}

func TestABareNameIsTheServersWhereOneIsSet(t *testing.T) {
	isolate(t)
	t.Setenv("OPENAI_API_KEY", "key") // OpenAI has no model of such a name
	server := llm.Config{Endpoint: llm.Endpoint{BaseURL: "http://localhost/v1"}}
	for name, want := range map[string]string{
		"mini": "false false", "nomic-embed-text:latest": "false false", "gecko@003": "false false", "hf.co/lab/tiny": "false false",
		"lab/tiny": "true false", "./tiny": "true false", Local + "lab/tiny": "true true", "lab/tiny@0123456789abcdef": "true true",
	} {
		if got := fmt.Sprint(InProcess(name, llm.Config{}), InProcess(name, server)); got != want {
			t.Errorf("%s is in process without a server and with one: %s, want %s", name, got, want)
		}
	}
}

func TestAServersVectorsAreStoredExactlyAndNotKept(t *testing.T) {
	home := isolate(t)
	_, err := Open(t.Context(), "mini", Options{})
	if !errors.Is(err, llm.ErrNotConfigured) {
		t.Errorf("with no server the error is %v", err)
	}
	server := llmtest.New(t, func(llmtest.Request) llmtest.Response { return llmtest.Response{} })
	t.Setenv("MEMPOLICY_EMBEDDING_URL", server.Config().BaseURL)
	e := open(t, "lab/tiny", Options{})
	for range 2 {
		if v := encode(t, e, "one two two")[0]; len(v) == 0 || !slices.Equal(vector.Unpack(vector.Pack(v)), v) {
			t.Errorf("%v changes when it is stored", v)
		}
	}
	if requests := server.Requests(); len(requests) != 2 || requests[0].Model != "lab/tiny" || e.Name() != "lab/tiny" {
		t.Errorf("%s made the requests %+v", e.Name(), requests)
	}
	wantEmpty(t, home)
}
