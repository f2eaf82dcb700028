package memo

import (
	"errors"
	"testing"
)

func TestTableKeepsWhatIsUsedWithinItsSize(t *testing.T) {
	table, computed := New[int, int](8), map[int]int{}
	for i := 1; i <= 100; i++ {
		for _, key := range []int{0, i} {
			if got, _ := table.Get(key, func() (int, error) { computed[key]++; return key * key, nil }); got != key*key {
				t.Fatalf("Get(%d) = %d", key, got)
			}
		}
	}
	if held := len(table.recent) + len(table.older); held > 8 || computed[0] != 1 {
		t.Errorf("it holds %d results, and computed the busy key %d times", held, computed[0])
	}
}

func TestErrorsAreNotRemembered(t *testing.T) {
	table := New[int, int](8)
	_, _ = table.Get(1, func() (int, error) { return 5, errors.New("interrupted") })
	if got, err := table.Get(1, func() (int, error) { return 7, nil }); got != 7 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
}
