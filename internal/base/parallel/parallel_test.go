package parallel

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestNestedLoopsShareTheWorkers(t *testing.T) {
	for _, workers := range []int{1, 2, 5} {
		synctest.Test(t, func(t *testing.T) {
			var calls [3][7]atomic.Int32
			var busy atomic.Int32
			var wasFull atomic.Bool
			err := Each(With(t.Context(), workers), len(calls), func(ctx context.Context, i int) error {
				return Each(ctx, len(calls[i]), func(_ context.Context, j int) error {
					defer busy.Add(-1)
					switch n := int(busy.Add(1)); {
					case n > workers:
						return fmt.Errorf("%d calls at once", n)
					case n == workers:
						wasFull.Store(true)
					}
					calls[i][j].Add(1)
					time.Sleep(time.Second)
					return nil
				})
			})
			if err != nil || !wasFull.Load() {
				t.Errorf("%d workers: error %v, all at work at once: %v", workers, err, wasFull.Load())
			}
			for i := range calls {
				for j := range calls[i] {
					if n := calls[i][j].Load(); n != 1 {
						t.Errorf("%d workers: item %d, %d ran %d times", workers, i, j, n)
					}
				}
			}
		})
	}
}

func TestTheLowestFailureIsReturnedAndStopsTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int32
		err := Each(With(t.Context(), 3), 100, func(_ context.Context, i int) error {
			calls.Add(1)
			time.Sleep(time.Duration(10-i) * time.Second) // the lowest fails last
			return fmt.Errorf("item %d", i)
		})
		if err == nil || err.Error() != "item 0" || calls.Load() != 3 {
			t.Errorf("got %v after %d calls, want item 0 after 3", err, calls.Load())
		}
	})
}

func TestCancellingStopsTheLoop(t *testing.T) {
	ctx, cancel := context.WithCancel(With(t.Context(), 1))
	defer cancel()
	calls := 0
	err := Each(ctx, 10, func(context.Context, int) error {
		calls++
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) || calls != 1 {
		t.Errorf("got %v after %d calls, want a cancellation after 1", err, calls)
	}
}
