// Package parallel spreads nested loops over one shared set of workers.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// spare holds a token for each worker that is not at work.
type spare chan struct{}

type (
	spareKey  struct{}
	nestedKey struct{}
)

// With returns a context under which every Each shares this many workers, the
// caller being one of them. Zero means one for each core.
func With(ctx context.Context, workers int) context.Context {
	if workers <= 0 {
		workers = runtime.GOMAXPROCS(0)
	}
	s := make(spare, workers)
	for range workers - 1 {
		s <- struct{}{}
	}
	return context.WithValue(ctx, spareKey{}, s)
}

// Workers returns how many workers share the loops under ctx.
func Workers(ctx context.Context) int {
	if s, ok := ctx.Value(spareKey{}).(spare); ok {
		return cap(s)
	}
	return runtime.GOMAXPROCS(0)
}

// Each calls do for 0 to n−1, starting them in order, on the calling goroutine
// and on any workers that are free. After an error it starts no more, and
// returns the error of the lowest index. Without With, it uses every core.
func Each(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	s, ok := ctx.Value(spareKey{}).(spare)
	if !ok {
		return Each(With(ctx, 0), n, do)
	}
	l := &loop{ctx: context.WithValue(ctx, nestedKey{}, true), spare: s, n: n, do: do, failedAt: n}
	l.work()
	if ctx.Value(nestedKey{}) == nil {
		// Only the outermost loop lends its worker while it waits: an inner one
		// might not get it back before the outer loop had ended.
		s <- struct{}{}
		defer func() { <-s }()
	}
	l.helpers.Wait()
	return l.err
}

type loop struct {
	ctx     context.Context
	spare   spare
	n       int
	do      func(context.Context, int) error
	next    atomic.Int64
	helpers sync.WaitGroup

	mu       sync.Mutex
	failedAt int
	err      error
}

func (l *loop) work() {
	for i := int(l.next.Add(1)) - 1; i < l.n; i = int(l.next.Add(1)) - 1 {
		if i+1 < l.n {
			l.recruit()
		}
		err := l.ctx.Err()
		if err == nil {
			err = l.do(l.ctx, i)
		}
		if err != nil {
			l.fail(i, err)
		}
	}
}

func (l *loop) recruit() {
	select {
	case <-l.spare:
		l.helpers.Go(func() {
			l.work()
			l.spare <- struct{}{}
		})
	default:
	}
}

func (l *loop) fail(i int, err error) {
	l.next.Store(int64(l.n))
	l.mu.Lock()
	defer l.mu.Unlock()
	if i < l.failedAt {
		l.failedAt, l.err = i, err
	}
}
