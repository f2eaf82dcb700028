package policy

import (
	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/internal/policy/feature"
	"github.com/mempolicy/mempolicy/internal/task"
	"github.com/mempolicy/mempolicy/memory"
)

// A Feature is a column of a row, with a Name, the Group by which it is switched
// off and, if it is a registered one, a pure function to Compute it.
type Feature = contract.Feature

// WordsGroup is the feature group of the hashed words.
const WordsGroup = contract.WordsGroup

// RegisterFeature adds a column to the rows of one kind of decision. Call it
// from an init function. A policy that uses it opens only where it is registered.
func RegisterFeature(k Kind, f Feature) { contract.RegisterFeature(k, f) }

// FeatureGroups lists the groups of features by name.
func FeatureGroups() []string { return contract.FeatureGroups() }

// A Builder turns an agent's situation into decisions, with a method for each
// Kind. It reuses one Decision, so each call ends the life of the last. The zero value is ready.
type Builder = feature.Builder

// A State is everything that a decision may depend on, beside the event itself.
type State = feature.State

// A Situation is a subtask and what the memory holds for it.
type Situation = feature.Situation

// An Offer is a tool, lesson or expert, compared with a subtask.
type Offer = feature.Offer

// Describe fills e.Traits. Call it again whenever e.Arrival changes.
func Describe(e *memory.Entry) { feature.Describe(e) }

// DescribeAsset is Describe for a tool, lesson or expert.
func DescribeAsset(e *memory.Entry, a *task.Asset) { feature.DescribeAsset(e, a) }
