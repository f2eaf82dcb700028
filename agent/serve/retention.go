package serve

import (
	"context"
	"strconv"
	"time"
)

const maxSizeSetting = "max_size"

// settleMaxSize stores the limit, so that opening a file without one never prunes it to the default.
func (m *Memory) settleMaxSize() error {
	if size := m.options.MaxSize; size != 0 {
		return m.db.Set(maxSizeSetting, strconv.AppendInt(nil, size, 10))
	}
	stored, err := m.db.Setting(maxSizeSetting)
	if m.options.MaxSize = DefaultMaxSize; stored != nil {
		m.options.MaxSize, err = strconv.ParseInt(string(stored), 10, 64)
	}
	return err
}

func (m *Memory) keepPruning(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		if err := m.prune(time.Now()); err != nil {
			m.options.Log.Error("retention failed", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (m *Memory) prune(now time.Time) error {
	var before time.Time
	if m.options.MaxAge > 0 {
		before = now.Add(-m.options.MaxAge)
	}
	shortened, err := m.db.Prune(before, m.options.MaxSize)
	for name := range shortened {
		slot := m.cache.acquire(name)
		if slot.scope != nil {
			slot.scope.transcriptShrank()
		}
		m.cache.release(slot)
	}
	return err
}
