package fetch

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

func sumOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func zipped(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, content)
	w.Close()
	return out.String()
}

// repository packs files whose content is their name.
func repository(t *testing.T, names ...string) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, name := range names {
		if err := w.WriteHeader(&tar.Header{Name: "repo-abc/" + name, Size: int64(len(name))}); err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(w, name)
	}
	w.Close()
	return zipped(out.String())
}

func serve(t *testing.T) (url string) {
	pages := map[string]string{
		"/a": "alpha", "/b.gz": zipped("beta"),
		"/repo":     repository(t, "Tasks/1/spec.json", "Tasks/qa.jsonl", "Tasks/README.md", "Other/spec.json"),
		"/escaping": repository(t, "Tasks/../../../x.json"),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch page, ok := pages[r.URL.Path]; {
		case ok:
			_, _ = io.WriteString(w, page)
		case r.URL.Path == "/short" || r.URL.Path == "/stalls":
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, "alp")
			w.(http.Flusher).Flush()
			if r.URL.Path == "/stalls" {
				<-r.Context().Done()
			}
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func demo(url string) Benchmark {
	return Benchmark{Name: "demo", Files: []File{
		{URL: url + "/a", Path: "1/a.json", SHA256: sumOf("alpha")},
		{URL: url + "/b.gz", Path: "b.jsonl", SHA256: sumOf("beta"), Format: Gzip},
		{URL: url + "/repo", Path: "Tasks", Format: Repository},
	}}
}

func checkFiles(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && !strings.HasPrefix(path, ".fetch") {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, path))
		got[path] = string(content)
		return err
	})
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("the folder holds %v (error %v), want %v", got, err, want)
	}
}

func TestFetchDownloadsOnlyWhatIsMissing(t *testing.T) {
	b, dir := demo(serve(t)), filepath.Join(t.TempDir(), "new")
	want := map[string]string{"demo/1/a.json": "alpha", "demo/b.jsonl": "beta", "demo/Tasks/1/spec.json": "Tasks/1/spec.json", "demo/Tasks/qa.jsonl": "Tasks/qa.jsonl"}
	var reports []Progress
	fetch := func(downloaded int) {
		t.Helper()
		reports = nil
		got, err := b.Fetch(t.Context(), dir, Options{Progress: func(p Progress) { reports = append(reports, p) }})
		if want := (Result{filepath.Join(dir, "demo"), downloaded, 3 - downloaded}); err != nil || got != want {
			t.Fatalf("Fetch = %+v, %v; want %+v", got, err, want)
		}
		checkFiles(t, dir, want)
	}
	fetch(3)
	if fetch(0); len(reports) > 0 {
		t.Errorf("a second fetch downloaded %+v", reports)
	}
	if err := os.Remove(filepath.Join(dir, "demo/1/a.json")); err != nil {
		t.Fatal(err)
	}
	fetch(1)
	if got, want := reports[len(reports)-1], (Progress{"1/a.json", 1, 1, 5, 5}); got != want {
		t.Errorf("last progress = %+v, want %+v", got, want)
	}
}

func TestFailedFetchLeavesNothing(t *testing.T) {
	url := serve(t)
	for want, bad := range map[string]File{
		"404 Not Found":      {URL: url + "/gone", Path: "x"},
		"its SHA-256 is":     {URL: url + "/a", Path: "x", SHA256: sumOf("other")},
		"unexpected EOF":     {URL: url + "/short", Path: "x"},
		"no JSON files in x": {URL: url + "/repo", Path: "x", Format: Repository},
		"outside its folder": {URL: url + "/escaping", Path: "Tasks", Format: Repository},
	} {
		b, dir := demo(url), t.TempDir()
		b.Files[2] = bad
		_, err := b.Fetch(t.Context(), dir, Options{})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), bad.URL) {
			t.Errorf("error = %v, want one with %q and the address", err, want)
		}
		checkFiles(t, dir, nil)
	}
}

func TestFetchStopsWhenStalledOrCancelled(t *testing.T) {
	b, dir := Benchmark{Name: "demo", Files: []File{{URL: serve(t) + "/stalls", Path: "x"}}}, t.TempDir()
	if _, err := b.Fetch(t.Context(), dir, Options{Patience: 20 * time.Millisecond}); err == nil || !strings.Contains(err.Error(), "sent nothing") {
		t.Errorf("a stalled server gives error %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := b.Fetch(ctx, dir, Options{Progress: func(Progress) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gives error %v", err)
	}
	checkFiles(t, dir, nil)
}

func TestFetchKeepsAnEditedFile(t *testing.T) {
	dir := t.TempDir()
	if err := save(filepath.Join(dir, "demo/b.jsonl"), strings.NewReader("mine"), false); err != nil {
		t.Fatal(err)
	}
	if _, err := demo(serve(t)).Fetch(t.Context(), dir, Options{}); err == nil || !strings.Contains(err.Error(), "b.jsonl is already there") {
		t.Errorf("error = %v, want one that names the file", err)
	}
	checkFiles(t, dir, map[string]string{"demo/b.jsonl": "mine"})
}

func TestBenchmarksArePinnedAndCredited(t *testing.T) {
	pinned := regexp.MustCompile(`^https://.*/[0-9a-f]{40}(/|$)`)
	for _, b := range Benchmarks() {
		if found, err := Find(strings.ToUpper(b.Name)); err != nil || found.Credit == "" || found.Licence == "" || len(found.Files) == 0 {
			t.Errorf("Find(%q) = %+v, %v", b.Name, found, err)
		}
		for _, f := range b.Files {
			if !pinned.MatchString(f.URL) || !filepath.IsLocal(f.Path) || (len(f.SHA256) == 64) == (f.Format == Repository) {
				t.Errorf("%s has the file %+v", b.Name, f)
			}
		}
	}
	if _, err := Find("locmo"); err == nil || !strings.Contains(err.Error(), `did you mean "locomo"`) {
		t.Errorf("a misspelt name gives error %v", err)
	}
}

func TestHashesMatchTheLocalData(t *testing.T) {
	dir := os.Getenv("MEMPOLICY_DATA")
	if dir == "" {
		t.Skip("set MEMPOLICY_DATA to the folder of benchmarks to run this test")
	}
	present := 0
	for _, b := range Benchmarks() {
		missing, err := b.missing(filepath.Join(dir, b.Name))
		if err != nil {
			t.Fatal(err)
		}
		present += len(b.Files) - len(missing)
	}
	if present == 0 {
		t.Skipf("%s holds no benchmarks", dir)
	}
	t.Logf("%d files are present", present)
}
