package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/agent/serve"
	"github.com/mempolicy/mempolicy/internal/database"
)

// turns lets several processes share a database that only one can have open. One that needs it
// leaves a file beside it, and the holder closes it when its calls have ended. No process
// depends on another, so any may end at any time, and a restart changes no decision.
type turns struct {
	flags *memoryFlags
	mu    sync.Mutex
	m     *serve.Memory // nil while it is another's turn
	calls sync.WaitGroup
}

const (
	lookInterval = 50 * time.Millisecond
	// headStart is longer than a waiting process pauses between its tries.
	headStart = 150 * time.Millisecond
	// A command that does not take turns should be named soon, but a call may have to outwait a writer's model.
	startPatience, callPatience = 5 * time.Second, 30 * time.Second
)

// during opens the memory, so that bad flags fail at once, and lends it for the length of run.
func (t *turns) during(cmd *cobra.Command, f *memoryFlags, run func() error) error {
	t.flags = f
	return t.await(cmd.Context(), startPatience, func() error {
		return f.with(cmd, func(m *serve.Memory) error {
			t.begin(m)
			ctx, stop := context.WithCancel(cmd.Context())
			var watching sync.WaitGroup
			watching.Go(func() { t.watch(ctx) })
			err := run()
			stop()
			watching.Wait()
			return errors.Join(err, t.end(0))
		})
	})
}

func (t *turns) lend(ctx context.Context, use func(*serve.Memory) error) error {
	m, err := t.borrow(ctx)
	if err != nil {
		return err
	}
	defer t.calls.Done()
	return use(m)
}

func (t *turns) borrow(ctx context.Context) (*serve.Memory, error) {
	deadline := time.Now().Add(callPatience)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.m == nil {
		err := t.await(ctx, time.Until(deadline), func() error {
			m, err := serve.Open(t.flags.path, t.flags.options)
			if err == nil {
				t.begin(m)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	t.calls.Add(1)
	return t.m, nil
}

// await asks for a turn until open no longer finds the database in use.
func (t *turns) await(ctx context.Context, patience time.Duration, open func() error) error {
	for deadline := time.Now().Add(patience); ; {
		_ = os.WriteFile(t.request(), nil, 0o600) // if this cannot be written, open says why
		err := open()
		if !errors.Is(err, database.ErrInUse) {
			t.withdraw()
			return err
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			t.withdraw()
			return fmt.Errorf("%w. If that is `mempolicy serve`, give its address as --url in place of --db", err)
		}
		time.Sleep(rand.N(lookInterval)) // two that try in step would keep each other out
	}
}

// request is the file that asks for a turn. Like the lock, it is beside the real database, whatever link leads there.
func (t *turns) request() string {
	path, err := filepath.EvalSymlinks(t.flags.path)
	if err != nil {
		path = t.flags.path
	}
	return path + "-wanted"
}

// withdraw may take another's request too, which that one soon makes again.
func (t *turns) withdraw() { _ = os.Remove(t.request()) }

func (t *turns) begin(m *serve.Memory) {
	t.m = m
	t.withdraw()
}

func (t *turns) watch(ctx context.Context) {
	request, ticks := t.request(), time.Tick(lookInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if !t.mu.TryLock() { // a call is waiting for its turn, and the request is its own
			continue
		}
		_, err := os.Stat(request)
		wanted := err == nil && t.m != nil
		t.mu.Unlock()
		if wanted {
			if err := t.end(headStart); err != nil {
				t.flags.options.Log.Error("closing the database for another host failed", "error", err)
			}
		}
	}
}

// end closes the memory once its calls are done, and holds new ones back for a while.
func (t *turns) end(pause time.Duration) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.calls.Wait(); t.m != nil {
		err, t.m = t.m.Close(), nil
		time.Sleep(pause)
	}
	return err
}
