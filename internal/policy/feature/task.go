package feature

import (
	"slices"
	"unsafe"

	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/internal/task"
	"github.com/mempolicy/mempolicy/memory"
)

// AssetTraits are the fixed features of a tool, lesson or expert. All are 0 for a fact.
type AssetTraits struct{ Tool, Expert, Lesson, Failed, Effort float32 }

var noAsset AssetTraits

// DescribeAsset is Describe for a tool, lesson or expert.
func DescribeAsset(e *memory.Entry, a *task.Asset) {
	Describe(e)
	e.Traits = contract.Resize(e.Traits, len(e.Traits)+int(unsafe.Sizeof(AssetTraits{})/4))
	*AssetTraitsOf(e) = AssetTraits{
		Tool: Flag(e.Kind == memory.Tool), Expert: Flag(e.Kind == memory.Expert), Lesson: Flag(e.Kind == memory.Experience),
		Failed: Flag(a.Failed), Effort: LogOf(a.Effort),
	}
}

// AssetTraitsOf returns what DescribeAsset stored in e.
func AssetTraitsOf(e *memory.Entry) *AssetTraits {
	if tail := e.Traits[unsafe.Sizeof(Traits{})/4:]; len(tail) > 0 {
		return As[AssetTraits](tail)
	}
	return &noAsset
}

// subtaskFeatures describe what is to be done.
type subtaskFeatures struct {
	task.Form
	Examples, Columns, Chained, Last float32
}

func (f *subtaskFeatures) fill(s *Situation) {
	subtask := s.Steps[s.At]
	*f = subtaskFeatures{
		Form: subtask.Form, Examples: LogOf(len(subtask.Examples)),
		Chained: Flag(len(s.Steps) > 1), Last: Flag(s.At == len(s.Steps)-1),
	}
	if !subtask.Stated() {
		f.Columns = LogOf(len(subtask.Examples[0].Input))
	}
}

// assetFeatures describe a tool, lesson or expert.
type assetFeatures struct {
	AssetTraits
	Tokens, Reflection, ToolLesson, Unaided, Tries, Avoids, GivesUp, Version, Misses float32
}

func (f *assetFeatures) fill(o *Offer) {
	e, a := o.Entry, o.Asset
	*f = assetFeatures{
		AssetTraits: *AssetTraitsOf(e), Tokens: LogOf(e.Size),
		Reflection: Flag(e.Role == task.Reflection), ToolLesson: Flag(e.Role == task.ToolLesson),
		Unaided: Flag(a.Unaided), Version: LogOf(a.Version), Misses: float32(len(a.Misses)),
	}
	for _, hint := range a.Hints {
		switch {
		case hint == task.GiveUp:
			f.GivesUp = 1
		case task.Avoids(hint):
			f.Avoids++
		default:
			f.Tries++
		}
	}
}

// MatchFeatures compare an asset with a subtask, and with its rivals of the same kind.
type MatchFeatures struct {
	task.Likeness
	// Lead is over the best rival, and Newer counts the later ones. Missed is the
	// likeness of the nearest subtask that it got wrong, and Warned says that this is the closer.
	Lead, Rank, Newer, Missed, Warned, TrialPassed, TrialFailed float32
}

func (m *MatchFeatures) fill(o *Offer, offers []Offer) {
	*m = MatchFeatures{
		Likeness: o.Like, Missed: o.Missed, Warned: Flag(o.Missed > o.Like.Overall),
		TrialPassed: Flag(o.Tried && o.Passed), TrialFailed: Flag(o.Tried && !o.Passed),
	}
	var rival float32
	better, newer := 0, 0
	for i := range offers {
		if other := &offers[i]; other.Entry != o.Entry && other.Entry.Kind == o.Entry.Kind {
			rival = max(rival, other.Like.Overall)
			better += int(Flag(other.Like.Overall > o.Like.Overall))
			newer += int(Flag(other.Entry.ID > o.Entry.ID))
		}
	}
	m.Lead, m.Rank, m.Newer = o.Like.Overall-rival, LogOf(better), LogOf(newer)
}

// heldFeatures give the likeness of the nearest asset of each sort.
type heldFeatures struct {
	Tool, ToolPassed, Success, Unaided, Failure, Hopeless, Effort, Room float32
}

func (h *heldFeatures) fill(s *State, situation *Situation) {
	*h = heldFeatures{Room: 1 - Ratio(s.Store.Used(), s.Settings.Memory)}
	for i := range situation.Tools {
		o := &situation.Tools[i]
		h.Tool, h.ToolPassed = max(h.Tool, o.Like.Overall), max(h.ToolPassed, Flag(o.Passed))
	}
	for i := range situation.Lessons {
		a, like := situation.Lessons[i].Asset, situation.Lessons[i].Like.Overall
		switch {
		case slices.Contains(a.Hints, task.GiveUp):
			h.Hopeless = max(h.Hopeless, like)
		case a.Failed:
			h.Failure = max(h.Failure, like)
		case like > h.Success:
			h.Success, h.Effort = like, LogOf(a.Effort)
		}
		h.Unaided = max(h.Unaided, like*Flag(a.Unaided && !a.Failed))
	}
}

// An OfferRow describes an asset beside a subtask or, with only Task and Held filled, the subtask alone.
type OfferRow struct {
	Task  subtaskFeatures
	Held  heldFeatures
	Asset assetFeatures
	Usage usage
	Match MatchFeatures
}

// An AdviceRow describes a lesson beside those already read.
type AdviceRow struct {
	OfferRow
	// Adds is the share of the lesson's hints that the context does not have yet.
	Context struct{ Building, Lessons, Adds, BestTaken float32 }
}

// A KeepRow describes a draft beside the entry that it may replace or, for write and skip, the nearest.
type KeepRow struct {
	OfferRow
	Draft  assetFeatures
	Repeat struct{ Same, SameOutcome float32 }
}

type reviewRow struct {
	OfferRow
	// Wrong is the share of the subtask's examples that the tool gets wrong, and Silent says that it gave no output.
	Outcome struct{ Wrong, Silent float32 }
}
