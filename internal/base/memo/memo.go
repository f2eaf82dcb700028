// Package memo remembers the results of pure functions, in bounded room.
package memo

import "sync"

// A Table maps arguments to results. It is safe for concurrent use.
type Table[K comparable, V any] struct {
	mu   sync.RWMutex
	half int
	// When recent is full it becomes older, whose unused results are dropped.
	recent, older map[K]V
}

// New returns a table that holds at most size results.
func New[K comparable, V any](size int) *Table[K, V] {
	return &Table[K, V]{half: max(1, size/2), recent: map[K]V{}}
}

// Get returns the result for key, from compute if it must. An error is not remembered.
func (t *Table[K, V]) Get(key K, compute func() (V, error)) (value V, err error) {
	t.mu.RLock()
	value, recent := t.recent[key]
	older := false
	if !recent {
		value, older = t.older[key]
	}
	t.mu.RUnlock()
	if recent {
		return value, nil
	}
	if !older {
		if value, err = compute(); err != nil {
			return value, err
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.recent) >= t.half {
		t.recent, t.older = map[K]V{}, t.recent
	}
	t.recent[key] = value
	return value, nil
}
