package serve

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/internal/encoder"
	"github.com/mempolicy/mempolicy/internal/policyfile"
	"github.com/mempolicy/mempolicy/policy"
)

// Builtin returns the policy that a new database gets by default.
func Builtin() *policy.File { return builtin(policyfile.Default) }

// BuiltinSemantic returns the built-in policy that also matches by meaning. Its
// encoder is downloaded when a memory first uses it.
func BuiltinSemantic() *policy.File { return builtin(policyfile.Semantic) }

func builtin(name string) *policy.File {
	text, _ := policyfile.Read(name) // an embedded file always reads
	f, err := policy.Decode(text)
	if err != nil {
		panic("serve: the built-in policy: " + err.Error())
	}
	return f
}

// PolicyInfo describes the policy in use.
type PolicyInfo struct {
	Name    string `json:"name"`
	Hash    string `json:"hash" jsonschema:"the start of the SHA-256 of the policy as mempolicy writes it"`
	Memory  int    `json:"memory" jsonschema:"each scope's budget, in tokens"`
	Context int    `json:"context" jsonschema:"a recall's default budget, in tokens of entry text"`
}

type activePolicy struct {
	PolicyInfo
	scorer   policy.Policy
	settings policy.Settings
	writer   policy.WriterSpec
	client   *llm.Client
	encoded  []byte
	encoder  encoder.Encoder // or nil
}

// activate checks f by way of its encoding, and so shares nothing with it.
func activate(f *policy.File, o *Options) (*activePolicy, error) {
	encoded, err := f.Encode()
	if err != nil {
		return nil, err
	}
	if f, err = policy.DecodeWithWriter(encoded); err != nil {
		return nil, err
	}
	scorer, err := f.Policy.Compile()
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(encoded)
	info := PolicyInfo{f.Name, hex.EncodeToString(sum[:6]), f.Settings.Memory, f.Settings.Context}
	p := &activePolicy{info, scorer, f.Settings, f.Writer, o.LLM, encoded, nil}
	return p, p.checkWriter(o)
}

var encodedBuiltin = sync.OnceValue(func() []byte {
	encoded, _ := Builtin().Encode() // it has just been decoded
	return encoded
})

func (m *Memory) startPolicy(f *policy.File) error {
	if f != nil {
		return m.SetPolicy(f)
	}
	stored, err := m.db.Setting(database.PolicySetting)
	if err != nil {
		return err
	}
	if stored == nil {
		return m.SetPolicy(Builtin())
	}
	if f, err = policy.DecodeWithWriter(stored); err != nil {
		return fmt.Errorf("the policy that it last had cannot be used, so name another: %w", err)
	}
	return m.SetPolicy(f)
}

// Policy describes the policy in use.
func (m *Memory) Policy() PolicyInfo {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.policy.PolicyInfo
}

// SetPolicy swaps the policy of every scope. A scope over the new budget evicts
// when it is next used. After an error, the old policy stays.
func (m *Memory) SetPolicy(f *policy.File) error {
	if f == nil {
		return refuse(ErrInvalid, "there is no policy; give a file from policy.Decode, or Builtin()")
	}
	sized := *f
	sized.Settings.Memory, sized.Settings.Context = cmp.Or(m.options.Memory, f.Settings.Memory), cmp.Or(m.options.Context, f.Settings.Context)
	next, err := activate(&sized, &m.options)
	if err == nil {
		err = m.openEncoder(next)
	}
	if err != nil {
		return refuse(ErrInvalid, "%w", err)
	}
	stored := next.encoded
	if bytes.Equal(stored, encodedBuiltin()) {
		stored = nil // follow the built-in policy of later versions
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return ErrClosed
	}
	fullest, err := m.db.MostPinned()
	if err != nil {
		return err
	}
	if fullest != nil && fullest.Pinned > next.Memory {
		return refuse(ErrConflict, "the policy's memory budget is %d tokens, but scope %q has %d pinned; unpin some, or use a larger budget",
			next.Memory, fullest.Name, fullest.Pinned)
	}
	if err := m.db.Set(database.PolicySetting, stored); err != nil {
		return err
	}
	m.policy = next
	return nil
}
