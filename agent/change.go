package agent

import "github.com/mempolicy/mempolicy/internal/agent/core"

type (
	// A Change is one edit of a memory: it has the entries Removed, and the one Added
	// or nil. If that has the ID of one removed, it is that entry's next version.
	Change = core.Change
	// A Removal is an Entry that an edit takes out, and the Cause.
	Removal = core.Removal
	// A Cause is why an entry is removed.
	Cause = core.Cause
)

// The causes.
const (
	Replaced  = core.Replaced  // by the policy's update
	Forgotten = core.Forgotten // by the policy, for room or after feedback
	Shortened = core.Shortened // the entry added is its terse form
	Merged    = core.Merged    // the entry added says the same, and takes over its sources
	Revised   = core.Revised   // the entry added is the same but for its pin or its sources
	Rewritten = core.Rewritten // by a writer, which drafts its successor next
	Withdrawn = core.Withdrawn // by a writer or by feedback, as no longer true
	Erased    = core.Erased
)

// Watch has the agent tell watch of each edit just before it is made. The change
// and its entries are valid only during the call. A watcher outlasts Reset.
func (a *Agent) Watch(watch func(Change)) { a.core.Watch = watch }
