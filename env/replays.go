package env

import (
	"sync"
	"sync/atomic"

	"github.com/mempolicy/mempolicy/internal/agent/core"
)

// replays holds what the plays of one episode share.
type replays struct {
	played   atomic.Bool
	once     sync.Once
	readings core.Readings
}

// readings is nil at the first play, so that an episode played once pays nothing for sharing.
// It is also nil where tasks come between the messages.
func (ep *Episode) readings() core.Readings {
	r := ep.replays
	if r == nil || ep.HasTasks() || !r.played.Swap(true) {
		return nil
	}
	r.once.Do(func() { r.readings = make(core.Readings, len(ep.Events)+1) })
	return r.readings
}
