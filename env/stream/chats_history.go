package stream

import (
	"slices"
	"time"
)

// A chatHistory recognises what a request resends. A log of requests holds each
// conversation many times over: growing, retried, branching where a reply was
// regenerated, cut to its latest messages, and interleaved with the user's others.
type chatHistory map[turnKey][]*turnNode

// A turnKey is equal for a turn and its copies.
type turnKey struct {
	owner, named string // the conversation's user and session
	user         string
	role, text   string
	time         int64
}

// A turnNode is a turn at its place in a conversation.
type turnNode struct {
	next    map[turnKey]*turnNode
	session string
	opens   bool      // the conversation starts here
	ended   bool      // a request or its reply ended here
	sent    time.Time // when that was
}

func keyOf(whole chatOrigin, t chatTurn) turnKey {
	return turnKey{whole.user, whole.session, t.user, t.role, t.text, t.time.Unix()}
}

// unseen returns the turns of a record that no earlier one had, each with its session.
func (h chatHistory) unseen(whole chatOrigin, session string, request, reply []chatTurn, tally *noteTally) (fresh []chatTurn) {
	// A system prompt may change from one request to the next, so it takes no part in the matching.
	dialogue := slices.DeleteFunc(slices.Clone(request), func(t chatTurn) bool { return t.role == "system" })
	at, known := h.longestResent(whole, dialogue)
	if at != nil {
		tally.add("conversations that resend an earlier one, whose messages are read once")
		if at.ended {
			session = at.session
		}
	}
	resent := at != nil
	for i, turn := range slices.Concat(request, reply) {
		switch key := keyOf(whole, turn); {
		case turn.role == "system":
			if resent && (known > 0 || len(h[key]) > 0) {
				continue
			}
			h[key] = []*turnNode{nil}
		case known > 0:
			known--
			continue
		case at != nil && at.next[key] != nil:
			at = at.next[key]
			continue
		default:
			at = h.grow(at, key, session)
		}
		if turn.session == "" {
			turn.session = session
		}
		fresh = append(fresh, turn)
		if at != nil && i >= len(request)-1 {
			at.ended, at.sent = true, whole.time
		}
	}
	if at != nil {
		at.ended, at.sent = true, whole.time
	}
	return fresh
}

func (h chatHistory) grow(parent *turnNode, key turnKey, session string) *turnNode {
	node := &turnNode{session: session, opens: parent == nil}
	if parent != nil {
		if parent.next == nil {
			parent.next = map[turnKey]*turnNode{}
		}
		parent.next[key] = node
	}
	h[key] = append(h[key], node)
	return node
}

// longestResent returns how many of the first turns are copies, and the node of the last of them.
func (h chatHistory) longestResent(whole chatOrigin, turns []chatTurn) (end *turnNode, known int) {
	if len(turns) == 0 {
		return nil, 0
	}
	const mostTried = 64 // a user may have said "Hi" thousands of times
	starts := h[keyOf(whole, turns[0])]
	for _, start := range starts[max(0, len(starts)-mostTried):] {
		at, n := start, 1
		for ; n < len(turns) && at.next[keyOf(whole, turns[n])] != nil; n++ {
			at = at.next[keyOf(whole, turns[n])]
		}
		if n >= known && isResent(start, at, turns, n, whole.time) {
			end, known = at, n
		}
	}
	return end, known
}

// isResent tells a copy of the first n turns from a new conversation that opens with the same words.
func isResent(start, end *turnNode, turns []chatTurn, n int, sent time.Time) bool {
	const longestRetry = time.Hour
	switch replied := slices.ContainsFunc(turns[:n], func(t chatTurn) bool { return t.role == "assistant" }); {
	case n == len(turns) && n <= 2 && sent.Sub(end.sent).Abs() > longestRetry:
		return false
	case replied && n > 1:
		return start.opens || end.ended
	default:
		return start.opens && end.ended
	}
}
