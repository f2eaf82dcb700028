package cache

import (
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
)

func TestWritersOfOneFileAgree(t *testing.T) {
	path := filepath.Join(t.TempDir(), "c")
	var kept [4][50]string
	var wg sync.WaitGroup
	for w := range kept {
		wg.Go(func() {
			c := New(path, "") // shares only the file, as a process would
			for i := range kept[w] {
				values, err := c.Put(Record{KeyOf(strconv.Itoa(i)), []byte(strconv.Itoa(w))})
				if err != nil {
					t.Error(err)
					return
				}
				kept[w][i] = string(values[0])
			}
		})
	}
	wg.Wait()
	for _, other := range kept {
		if other != kept[0] {
			t.Errorf("one writer kept %v, another %v", kept[0], other)
		}
	}
}

func TestTornWriteLosesOnlyItself(t *testing.T) {
	a, torn, b := Record{KeyOf("a"), []byte("1")}, Record{KeyOf("torn"), []byte("22222")}, Record{KeyOf("b"), []byte("3")}
	whole := appendRecord(appendRecord(nil, a), torn)
	for end := headerSize + 1; end < len(whole); end++ {
		path := filepath.Join(t.TempDir(), "c")
		if err := os.WriteFile(path, whole[:end], 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := New(path, "").Put(b); err != nil {
			t.Fatal(err)
		}
		for key, want := range map[Key]string{a.Key: "1", torn.Key: "", b.Key: "3"} {
			if got, _, err := New(path, "").Get(key); string(got) != want || err != nil {
				t.Fatalf("cut at %d: got %q, %v; want %q", end, got, err, want)
			}
		}
	}
}
