package policy

import (
	"github.com/mempolicy/mempolicy/internal/policy/file"
)

// Format is the version to give a new File. Encode raises it to 2 where the file needs that.
const Format = file.Format

// A File holds everything needed to act, which is its Settings, Writer and
// Policy, and where it came from. Encode returns it as JSON.
type File = file.File

// Decode reads a policy file, and checks that an agent that drafts turns verbatim can play it.
func Decode(b []byte) (*File, error) { return file.Decode(b) }

// DecodeWithWriter is Decode for a caller that provides the file's writer.
func DecodeWithWriter(b []byte) (*File, error) { return file.DecodeWithWriter(b) }

// A Role says what a policy was allowed to know.
type Role = file.Role

// The roles.
const (
	RuleRole       = file.RuleRole
	LearnedRole    = file.LearnedRole    // from reward alone
	SupervisedRole = file.SupervisedRole // trained on labels
	ReferenceRole  = file.ReferenceRole  // sees labels as it plays, or has no budget
)

// Origin records how a policy was made. Nothing in it changes a decision.
type Origin = file.Origin

// A Spec describes a policy as data: a Rule with its Params, or a Model. Its
// parts Write, Forget and Retrieve take over some decisions where they are set.
// Compile returns the Policy.
type Spec = file.Spec

// A Model is a learned policy: a scorer for each kind of decision, by the
// kind's name. A kind without one takes its first candidate.
type Model = file.Model

// A Scorer maps a row of features to one output per action:
//
//	score = Layers((row − Mean) · Scale)[action] + Σ Words[w] / √(number of words)
//
// with ReLU between layers. The default action gets no word weights.
type Scorer = file.Scorer

// A Layer is an affine map. Its Weights have len(Bias) values for each input in turn.
type Layer = file.Layer

// WordWeights has a weight for each of the 65,536 word hashes, or is nil.
type WordWeights = file.WordWeights

// NewWordWeights returns a table of zeros.
func NewWordWeights() WordWeights { return file.NewWordWeights() }
