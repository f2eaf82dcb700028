package llm

import (
	"context"
	"sync"

	"github.com/mempolicy/mempolicy/internal/base/cache"
)

// claims lets one goroutine at a time fetch a key, so that workers which need
// the same thing pay for it once.
type claims struct {
	mu   sync.Mutex
	held map[cache.Key]chan struct{}
}

// take waits until it holds all the keys. Taking all or none rules out deadlock.
func (c *claims) take(ctx context.Context, keys ...cache.Key) (release func(), err error) {
	done := make(chan struct{})
	for busy := c.try(keys, done); busy != nil; busy = c.try(keys, done) {
		select {
		case <-busy:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, key := range keys {
			delete(c.held, key)
		}
		close(done)
	}, nil
}

// try takes the keys, or returns a channel that closes when one's holder is done.
func (c *claims) try(keys []cache.Key, done chan struct{}) <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range keys {
		if busy := c.held[key]; busy != nil {
			return busy
		}
	}
	if c.held == nil {
		c.held = map[cache.Key]chan struct{}{}
	}
	for _, key := range keys {
		c.held[key] = done
	}
	return nil
}
