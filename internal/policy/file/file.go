// Package file describes policies as data: it reads and writes policy files,
// and compiles the rules and learned models in them.
package file

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/internal/policy/contract"
)

// Format is the first version of policy files. Format 2 adds parts of messages,
// and a scorer's least, most and per_token.
const Format, newestFormat = 1, 2

// A File holds everything needed to act, and where it came from.
type File struct {
	Format   int                 `json:"format"`
	Name     string              `json:"name"`
	Role     Role                `json:"role"`
	Origin   Origin              `json:"origin"`
	Settings contract.Settings   `json:"settings"`
	Writer   contract.WriterSpec `json:"writer,omitzero"`
	Policy   Spec                `json:"policy"`
}

// A Role says what a policy was allowed to know.
type Role string

// The roles.
const (
	RuleRole       Role = "rule"
	LearnedRole    Role = "learned"    // from reward alone
	SupervisedRole Role = "supervised" // trained on labels
	ReferenceRole  Role = "reference"  // sees labels as it plays, or has no budget
)

// Origin records how a policy was made. Nothing in it changes a decision.
type Origin struct {
	Version          string         `json:"version,omitempty"` // of the program
	Kind             string         `json:"kind,omitempty"`
	Options          map[string]any `json:"options,omitempty"`
	Config           string         `json:"config,omitempty"`
	Stream           string         `json:"stream,omitempty"`
	DataHash         string         `json:"data_hash,omitempty"`
	Seed             uint64         `json:"seed"`
	Fold             int            `json:"fold"`
	TokenCost        float64        `json:"token_cost"`
	StalePenalty     float64        `json:"stale_penalty"`
	ValidationReturn float64        `json:"validation_return"`
}

// Encode returns the file as JSON, in the earliest format that can hold it.
func (f *File) Encode() ([]byte, error) {
	stored := *f
	if f.Format == Format && (f.Settings.Parts || f.Settings.Verbatim || f.Settings.LinkChanges || f.Settings.CompareMeaning || f.Policy.isNewerThanFormat1()) {
		stored.Format = newestFormat
	}
	b, err := json.Marshal(&stored)
	return append(b, '\n'), err
}

func (s *Spec) isNewerThanFormat1() bool {
	if s == nil {
		return false
	}
	for _, scorer := range s.Model {
		if scorer != nil && (scorer.Least != nil || scorer.PerToken || slices.Contains(scorer.Features, "part.parts")) {
			return true
		}
	}
	return slices.ContainsFunc([]*Spec{s.Write, s.Forget, s.Retrieve}, (*Spec).isNewerThanFormat1)
}

// Decode reads a policy file, and checks that an agent that drafts turns verbatim can play it.
func Decode(b []byte) (*File, error) {
	f, err := DecodeWithWriter(b)
	if err == nil && f.Writer.Kind != "" {
		return nil, fmt.Errorf("the policy needs the writer %s, which a bare agent does not run; use a policy without one, or read it with DecodeWithWriter and provide that", f.Writer.Kind)
	}
	return f, err
}

// DecodeWithWriter is Decode for a caller that provides the file's writer.
func DecodeWithWriter(b []byte) (*File, error) {
	b = bytes.TrimPrefix(b, []byte("\ufeff"))
	var header struct {
		Format int
		Policy json.RawMessage
	}
	if err := json.Unmarshal(b, &header); err != nil {
		return nil, damaged(b, err)
	}
	if header.Format > newestFormat {
		return nil, fmt.Errorf("the policy has format %d, and this program reads up to %d; upgrade mempolicy", header.Format, newestFormat)
	}
	if header.Format < 1 || header.Policy == nil {
		return nil, errors.New(`not a policy file, since it lacks "format" or "policy"; make one with mempolicy export`)
	}
	f := new(File)
	decoder := json.NewDecoder(bytes.NewReader(b))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(f); err != nil {
		return nil, damaged(b, err)
	}
	if roles := []Role{RuleRole, LearnedRole, SupervisedRole, ReferenceRole}; f.Role != "" && !slices.Contains(roles, f.Role) {
		return nil, fmt.Errorf("role is %q; use one of %v", f.Role, roles)
	}
	if f.Policy.Model != nil && len(f.Policy.Model) == 0 {
		return nil, errors.New("the model is empty; export the policy again")
	}
	if err := cmp.Or(f.Settings.Check(), f.Writer.Check(&f.Settings)); err != nil {
		return nil, fmt.Errorf("settings: %w", err)
	}
	if _, err := f.Policy.Compile(); err != nil {
		return nil, fmt.Errorf("%w; export the policy again", err)
	}
	return f, nil
}

func damaged(b []byte, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := b[:syntax.Offset]
		line, column := 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n')-1
		err = fmt.Errorf("line %d, column %d: %w", line, column, err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		err = fmt.Errorf("%s has a %s, and needs %s", mismatch.Field, mismatch.Value, options.Describe(mismatch.Type))
	}
	return fmt.Errorf("not a valid policy file (JSON in UTF-8): %w; export the policy again", err)
}
