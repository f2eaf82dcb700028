package llm

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// Tokens counts the two sides of a call.
type Tokens struct {
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
}

// Total is both sides together.
func (t Tokens) Total() int { return t.Input + t.Output }

func (t *Tokens) add(u Tokens) { t.Input, t.Output = t.Input+u.Input, t.Output+u.Output }

// Usage is what one purpose asked for, cached or not. It is the same on a
// rerun and with any number of workers, so it may go into results.
type Usage struct {
	// Requests counts replies, or for embeddings texts.
	Requests int `json:"requests"`
	Tokens
	// Cost is the price of Tokens, as if nothing were cached. It is nil without prices.
	Cost     *float64      `json:"cost,omitempty"`
	Failures map[Fault]int `json:"failures,omitempty"`
}

// Spending is what really went to the server for one purpose, which differs
// from run to run. In a dry run it is the estimate, with every reply at its limit.
type Spending struct {
	// Requests counts those that were answered.
	Requests int `json:"requests"`
	Retries  int `json:"retries"`
	Tokens
	// Cost is nil without prices.
	Cost *float64 `json:"cost,omitempty"`
	// Seconds is the total latency of those requests, and MaxSeconds the longest.
	Seconds    float64 `json:"seconds"`
	MaxSeconds float64 `json:"max_seconds"`
}

// Usage returns the reproducible counts so far, by purpose.
func (c *Client) Usage() map[string]Usage {
	m := c.tally()
	m.mu.Lock()
	defer m.mu.Unlock()
	usage := map[string]Usage{}
	for purpose, a := range m.accounts {
		u := a.usage
		u.Cost, u.Failures = a.price(u.Tokens), maps.Clone(u.Failures)
		usage[purpose] = u
	}
	return usage
}

// tally is where c's usage is booked.
func (c *Client) tally() *meter { return cmp.Or(c.own, c.meter) }

// Spending returns what has really been spent so far, by purpose.
func (c *Client) Spending() map[string]Spending {
	c.meter.mu.Lock()
	defer c.meter.mu.Unlock()
	spending := map[string]Spending{}
	for purpose, a := range c.meter.accounts {
		s := a.spending
		s.Cost = a.price(s.Tokens)
		spending[purpose] = s
	}
	return spending
}

// Notes tells the user how requests were changed to suit a server.
func (c *Client) Notes() []string {
	c.meter.mu.Lock()
	defer c.meter.mu.Unlock()
	return slices.Sorted(maps.Keys(c.meter.notes))
}

type account struct {
	endpoint Endpoint
	usage    Usage
	spending Spending
}

// price works from the totals, so that the order of calls cannot change its rounding.
func (a *account) price(t Tokens) *float64 {
	if !a.endpoint.priced() {
		return nil
	}
	return new(a.endpoint.cost(t))
}

// An allowance is one cap. Requests in flight hold the most that they can cost.
type allowance struct {
	setting            string
	limit, spent, held float64
}

// A meter keeps the accounts and enforces the caps.
type meter struct {
	mu           sync.Mutex
	accounts     map[string]*account
	notes        map[string]bool
	tokens, cost allowance
	inFlight     map[string]int // by role, for the roles that have any
	landed       chan struct{}  // closed and replaced when a request ends
}

func newMeter(c Config) *meter {
	return &meter{
		accounts: map[string]*account{}, notes: map[string]bool{}, inFlight: map[string]int{}, landed: make(chan struct{}),
		tokens: allowance{setting: "cap_tokens", limit: float64(c.CapTokens)},
		cost:   allowance{setting: "cap_cost", limit: c.CapCost},
	}
}

func (m *meter) book(purpose string, entry func(*account)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.accounts[purpose] == nil {
		m.accounts[purpose] = &account{}
	}
	entry(m.accounts[purpose])
}

func (m *meter) used(r *route, requests int, t Tokens) {
	m.book(r.role, func(a *account) {
		a.endpoint = r.Endpoint
		a.usage.Requests += requests
		a.usage.add(t)
	})
}

func (m *meter) spent(r *route, t Tokens, took time.Duration) {
	m.book(r.role, func(a *account) {
		a.endpoint = r.Endpoint
		a.spending.Requests++
		a.spending.add(t)
		a.spending.Seconds += took.Seconds()
		a.spending.MaxSeconds = max(a.spending.MaxSeconds, took.Seconds())
		m.tokens.spent += float64(t.Total())
		m.cost.spent += r.cost(t)
	})
}

func (m *meter) failed(purpose string, fault Fault) {
	m.book(purpose, func(a *account) {
		if a.usage.Failures == nil {
			a.usage.Failures = map[Fault]int{}
		}
		a.usage.Failures[fault]++
	})
}

func (m *meter) retried(purpose string) {
	m.book(purpose, func(a *account) { a.spending.Retries++ })
}

func (m *meter) note(s string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.notes[s] = true
}

// reserve holds the most that a request can cost. If that fits only should
// others cost less than they hold, it waits for them. Under a cap, a role's
// first request goes alone, to show how far its model reasons past the limit.
func (m *meter) reserve(ctx context.Context, r *route, asked Tokens) (release func(), err error) {
	for {
		m.mu.Lock()
		most := Tokens{Input: asked.Input, Output: max(asked.Output, r.reasoning.longestReply())}
		tokens, cost := float64(most.Total()), r.cost(most)
		full := cmp.Or(m.tokens.exceeded(tokens), m.cost.exceeded(cost))
		alone, landed, own := len(m.inFlight) == 0, m.landed, m.accounts[r.role]
		mayGo := full == nil && (m.inFlight[r.role] == 0 || m.tokens.limit+m.cost.limit == 0 || own != nil && own.spending.Requests > 0)
		if mayGo {
			m.hold(r.role, 1, tokens, cost)
		}
		m.mu.Unlock()
		if mayGo {
			return func() { m.release(r.role, tokens, cost) }, nil
		}
		if alone {
			return nil, full
		}
		select {
		case <-landed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (m *meter) hold(role string, requests int, tokens, cost float64) {
	if m.inFlight[role] += requests; m.inFlight[role] == 0 {
		delete(m.inFlight, role)
	}
	m.tokens.held += tokens
	m.cost.held += cost
}

func (m *meter) release(role string, tokens, cost float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.hold(role, -1, -tokens, -cost)
	close(m.landed)
	m.landed = make(chan struct{})
}

func (a *allowance) exceeded(more float64) error {
	if a.limit > 0 && more > 0 && a.spent+a.held+more > a.limit {
		return &CapError{Setting: a.setting, Limit: a.limit, Spent: a.spent}
	}
	return nil
}
