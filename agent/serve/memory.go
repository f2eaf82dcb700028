// Package serve runs a live agent's memory on a policy file, and keeps it in
// SQLite. Each scope, such as a user, has its own entries and budget.
//
// Open a Memory, Observe each message, Recall before answering, and give
// Feedback when you know how it went. Package remote offers the same over HTTP
// and MCP.
package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/policy"
	"github.com/mempolicy/mempolicy/sandbox"
)

// Options configure a Memory. The zero value is ready to use.
type Options struct {
	// Policy is by default the one that the database last had, or else Builtin.
	Policy *policy.File
	// Memory and Context, unless 0, replace the budgets of every policy.
	Memory, Context int
	// Explore, from 0 to 1, reverses the policy's choice on a recall's nth best hit
	// with probability Explore/n, and at most a half. Above 0, each choice is
	// logged with its probability, for off-policy estimates.
	Explore float64
	// Seed drives exploration.
	Seed uint64
	// MaxAge and MaxSize bound the transcript and the log, whose oldest lines go
	// first. Entries stay. The defaults are no age limit, and the size that the
	// database was last given, or else DefaultMaxSize bytes.
	MaxAge  time.Duration
	MaxSize int64
	// CacheSize is roughly the bytes of RAM for idle scopes, by default DefaultCacheSize.
	CacheSize int64
	// LLM is the model of a policy's writer, which is sent every message. Turn its
	// cache off, since erasing does not reach that.
	LLM *llm.Client
	// Redact replaces keys and passwords in messages, metadata and queries before anything else sees them.
	Redact bool
	// Log gets the failures of background work, and is by default slog's.
	Log *slog.Logger
}

// The defaults of Options.
const (
	DefaultMaxSize   = 1 << 30
	DefaultCacheSize = 128 << 20
)

// The errors that calls wrap where the caller can put things right.
var (
	ErrInvalid   = errors.New("invalid request")
	ErrNotFound  = errors.New("not found")
	ErrConflict  = errors.New("conflict")
	ErrForbidden = errors.New("forbidden")
	ErrDisk      = database.ErrDisk
	ErrLingers   = database.ErrLingers // erasing again says when it is gone
	ErrWriter    = errors.New("the writer's model failed")
	ErrClosed    = errors.New("the memory is closed")
)

func refuse(kind error, format string, args ...any) error {
	return fmt.Errorf("%w: %w", kind, fmt.Errorf(format, args...))
}

// A Memory is safe for concurrent use. What a call has done survives the process.
type Memory struct {
	options Options
	db      *database.DB
	cache   cache
	metrics *metrics
	now     func() time.Time

	// mu is held for reading by each call, so that a swap or Close comes between calls.
	mu     sync.RWMutex
	policy *activePolicy
	closed bool

	sandbox     *sandbox.Sandbox
	toolSlots   *semaphore.Weighted
	stopPruning context.CancelFunc
	pruning     sync.WaitGroup
}

// Open opens the database at path, and creates it if there is none. It fails
// while another Memory, in any process, has the file open.
func Open(path string, o Options) (*Memory, error) {
	if err := options.InRange("explore", o.Explore, 0, 1); err != nil {
		return nil, err
	}
	if path == "" || o.MaxAge < 0 || o.MaxSize < 0 || o.CacheSize < 0 {
		return nil, errors.New("a memory needs a file name, and limits on age, size and cache that are not negative")
	}
	o.Log = cmp.Or(o.Log, slog.Default())
	db, err := database.Open(path)
	if err != nil {
		return nil, err
	}
	m := &Memory{options: o, db: db, now: time.Now, toolSlots: semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0)))}
	m.cache.limit, m.cache.slots = cmp.Or(o.CacheSize, DefaultCacheSize), map[string]*slot{}
	m.metrics = newMetrics(m)
	if err = cmp.Or(m.startPolicy(o.Policy), m.settleMaxSize()); err == nil {
		m.sandbox, err = sandbox.New(context.Background(), sandbox.Options{})
	}
	if err != nil {
		db.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	ctx, stop := context.WithCancel(context.Background())
	m.stopPruning = stop
	m.pruning.Go(func() { m.keepPruning(ctx) })
	return m, nil
}

// Close waits for the calls under way, and releases the file.
func (m *Memory) Close() error {
	m.stopPruning()
	m.pruning.Wait()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return nil
	}
	m.closed = true
	return errors.Join(m.db.Close(), m.sandbox.Close())
}

// Check returns an error if the database cannot be read, or if the disk has refused a write and still does.
func (m *Memory) Check() error { return m.whileOpen(m.db.Check) }

// whileOpen runs do with Close and any swap of the policy held off.
func (m *Memory) whileOpen(do func() error) error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if m.closed {
		return ErrClosed
	}
	return do()
}
