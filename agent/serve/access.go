package serve

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/internal/database"
)

// Access limits a caller to some scopes. Each pattern is a scope's name or, if it ends in *,
// the start of names. The zero value allows nothing.
type Access struct {
	// Read allows recalls, which are logged, and all else that changes nothing.
	Read []string
	// Write allows every call.
	Write []string
}

type accessKey struct{}

// WithAccess returns a context under which calls beyond a fail with ErrForbidden.
// It replaces any earlier limit. Without one, every scope can be reached.
func WithAccess(ctx context.Context, a Access) context.Context {
	return context.WithValue(ctx, accessKey{}, a)
}

// A need is what a call must be allowed to do.
type need string

const (
	toRead  need = "read"
	toWrite need = "change"
)

func allows(ctx context.Context, n need, scope string) bool {
	a, limited := ctx.Value(accessKey{}).(Access)
	matches := func(pattern string) bool {
		start, open := strings.CutSuffix(pattern, "*")
		return pattern == scope || open && strings.HasPrefix(scope, start)
	}
	return !limited || slices.ContainsFunc(a.Write, matches) || n == toRead && slices.ContainsFunc(a.Read, matches)
}

// A ScopeInfo describes a scope.
type ScopeInfo struct {
	Name     string    `json:"name"`
	Messages int       `json:"messages" jsonschema:"how many it has received, including any since erased or pruned"`
	Latest   time.Time `json:"latest,omitzero" jsonschema:"the time of the last to arrive"`
}

// Scopes lists, in order, up to limit of the scopes that the caller may read, whose names start with
// prefix and come after a name. Both may be empty. A limit of 0 means 1,000.
func (m *Memory) Scopes(ctx context.Context, prefix, after string, limit int) ([]ScopeInfo, error) {
	limit, err := settleLimit(limit, mostListed)
	if err != nil {
		return nil, err
	}
	found := []ScopeInfo{}
	for ctx.Err() == nil {
		var page []database.Scope
		err := m.whileOpen(func() (err error) {
			page, err = m.db.ScopesFrom(max(prefix, after+"\x01"), mostListed) // no name has a control character
			return err
		})
		for _, s := range page {
			if len(found) == limit || !strings.HasPrefix(s.Name, prefix) {
				return found, nil
			}
			if after = s.Name; allows(ctx, toRead, s.Name) {
				found = append(found, ScopeInfo{s.Name, s.Events, s.LastTime})
			}
		}
		if len(page) < mostListed {
			return found, err
		}
	}
	return nil, ctx.Err()
}

const mostListed = 1000

func settleLimit(limit, usual int) (int, error) {
	if limit < 0 || limit > mostListed {
		return 0, refuse(ErrInvalid, "limit is %d; use a value from 1 to %d", limit, mostListed)
	} else if limit == 0 {
		return usual, nil
	}
	return limit, nil
}
