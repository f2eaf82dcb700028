package table

import (
	"maps"
	"testing"

	"pgregory.net/rapid"
)

func TestTableAgreesWithAMap(t *testing.T) {
	// Keys share a few low bits, so that runs form and wrap round the end.
	keys := rapid.Custom(func(t *rapid.T) uint32 {
		return rapid.Uint32Range(1, 9).Draw(t, "high")<<8 + rapid.Uint32Range(0, 5).Draw(t, "low") - 3
	})
	rapid.Check(t, func(t *rapid.T) {
		var table Table[int]
		want := map[uint32]int{}
		for range rapid.IntRange(1, 200).Draw(t, "steps") {
			key := keys.Draw(t, "key")
			switch op := rapid.IntRange(0, 50).Draw(t, "op"); {
			case op == 25:
				table.Clear()
				clear(want)
			case op%2 == 0 && want[key] > 0:
				table.Delete(key)
				delete(want, key)
			default:
				*table.At(key)++
				want[key]++
			}
			for k, v := range want {
				if got := table.Get(k); got != v {
					t.Fatalf("Get(%d) = %d, want %d", k, got, v)
				}
			}
			if table.Get(key) != want[key] || table.Len() != len(want) {
				t.Fatalf("Get(%d) = %d among %d keys, want %v", key, table.Get(key), table.Len(), want)
			}
		}
		if got := maps.Collect(table.All()); !maps.Equal(got, want) {
			t.Fatalf("All yields %v, want %v", got, want)
		}
	})
}
