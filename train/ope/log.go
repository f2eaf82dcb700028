package ope

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/internal/trace"
	"github.com/mempolicy/mempolicy/policy"
)

// A recall is a rated line of the log, beside what the policy would have done.
type recall struct {
	scope    string
	hits     []hit
	lottery  trace.Lottery
	feedback database.Feedback
	spent    int   // tokens, on searching the transcript
	picks    []int // the policy's hits
	// lookupWeight is the importance weight of the choice to search the
	// transcript. Where it is 0, the policy would have seen other hits.
	lookupWeight float64
}

type hit struct {
	entry  uint64
	tokens int
	inputs inputs
}

func newRecall(line *database.Recall, t *trace.Trace, p policy.Policy) recall {
	r := recall{lottery: t.Lottery, feedback: line.Feedback, spent: line.Spent, lookupWeight: 1}
	var looksUp bool
	looksUp, r.picks = t.Replay(line.Query, p)
	switch coin := t.LookupCoin; {
	case looksUp != coin.Taken:
		r.lookupWeight = 0
	case coin.Taken:
		r.lookupWeight = 1 / coin.Probability
	default:
		r.lookupWeight = 1 / (1 - coin.Probability)
	}
	if t.Recall != nil {
		for i, h := range t.Recall.Hits {
			r.hits = append(r.hits, hit{h.Entry.ID, h.Entry.Size, inputsOf(t.Recall, i, slices.Contains(r.picks, i))})
		}
	}
	return r
}

// A log is the recalls that can be used, and counts of the rest.
type log struct {
	file                                 *policy.File
	scorer                               policy.Policy
	recalls                              []recall
	all, erased, unexplored              int
	otherSearch, otherParts, otherBudget bool
}

func readLog(ctx context.Context, path string, f *policy.File) (*log, error) {
	scorer, err := f.Policy.Compile()
	if err != nil {
		return nil, err
	}
	db, err := database.Read(path)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	scopes, err := db.Scopes()
	l := &log{file: f, scorer: scorer}
	for _, scope := range scopes {
		lines, err := db.Recalls(scope)
		if err != nil {
			return nil, err
		}
		for i := range lines {
			if err := errors.Join(ctx.Err(), l.add(scope, &lines[i])); err != nil {
				return nil, fmt.Errorf("%s: scope %q, recall %s: %w", path, scope, lines[i].ID, err)
			}
		}
	}
	return l, err
}

func (l *log) add(scope string, line *database.Recall) error {
	switch l.all++; {
	case line.Erased:
		l.erased++
	case line.Trace == nil:
		l.unexplored++
	case line.Feedback.Success != nil:
		t, err := trace.Decode(line.Trace)
		if err != nil {
			return err
		}
		if err := l.compare(t); err != nil {
			return err
		}
		r := newRecall(line, t, l.scorer)
		r.scope = scope
		l.recalls = append(l.recalls, r)
	}
	return nil
}

// compare notes how a recall was served unlike the policy's training.
func (l *log) compare(t *trace.Trace) error {
	own := &l.file.Settings
	if own.Embedding != t.Settings.Embedding {
		return fmt.Errorf("%w: the policy and the log differ in their model of embeddings, %q and %q", ErrUnsupported, own.Embedding, t.Settings.Embedding)
	}
	l.otherSearch = l.otherSearch || own.Search != t.Settings.Search || own.Hits != t.Settings.Hits || own.Lookup != t.Settings.Lookup
	l.otherParts = l.otherParts || own.Parts != t.Settings.Parts
	l.otherBudget = l.otherBudget || own.Context != t.Lottery.Budget
	for kind, offer := range map[policy.Kind]*trace.Offer{policy.Lookup: t.Lookup, policy.Recall: t.Recall} {
		scorer := l.file.Policy.Part(kind).Model[kind.String()]
		if offer == nil || scorer == nil || slices.Equal(scorer.Features, offer.Features) {
			continue
		}
		for _, name := range scorer.Features {
			if !slices.Contains(offer.Features, name) {
				return fmt.Errorf("%w: the policy needs the feature %q, which was not logged; serve with this version first", ErrUnsupported, name)
			}
		}
	}
	return nil
}

func (l *log) check() error {
	switch explored := l.all - l.erased - l.unexplored; {
	case l.all == 0:
		return errors.New("it has no recalls; serve with --explore 0.2, and send feedback")
	case explored == 0:
		return fmt.Errorf("none of its %d recalls has the probabilities of its choices; serve with --explore 0.2", l.all)
	case len(l.recalls) < leastRecalls:
		return fmt.Errorf(`%d of the %d recalls made with exploration have feedback with "success", and %d are needed; send more`,
			len(l.recalls), explored, leastRecalls)
	}
	return nil
}

func (l *log) notes() (notes []string) {
	if left := l.all - len(l.recalls); left > 0 {
		notes = append(notes, fmt.Sprintf("%d of %d recalls are left out: %d with no known success, %d made without exploration, %d erased",
			left, l.all, left-l.unexplored-l.erased, l.unexplored, l.erased))
	}
	if l.file.Role == policy.RuleRole && l.file.Origin.Kind == "" { // a bare rule was fitted to no settings
		return notes
	}
	if l.otherSearch {
		notes = append(notes, "the policy chose among the logged hits, which were found with other search settings than its own")
	}
	if l.otherParts {
		notes = append(notes, "the policy chose among the logged entries, but only one of it and the log cuts messages into parts")
	}
	if l.otherBudget {
		notes = append(notes, fmt.Sprintf("the policy chose within the logged context budgets, not its own of %d tokens", l.file.Settings.Context))
	}
	return notes
}
