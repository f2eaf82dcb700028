package serve

import (
	"bytes"
	"context"
	"slices"

	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/sandbox"
)

// A Tool is untrusted code that maps JSON to JSON. Those given to AddTool are outside
// the token budget, and no policy forgets them. Those that tasks leave are the policy's.
type Tool struct {
	Name        string           `json:"name"`
	Language    sandbox.Language `json:"language"`
	Description string           `json:"description,omitempty"`
	Code        []byte           `json:"code,omitempty"`
}

const (
	mostTools          = 16
	longestDescription = 4096
)

// AddTool stores a tool in a scope, in place of any with its name. A scope has at most 16.
func (m *Memory) AddTool(ctx context.Context, scope string, t Tool) error {
	if err := t.check(); err != nil {
		return err
	}
	return m.withSlot(ctx, scope, func(*slot) error {
		held, err := m.db.Tools(scope)
		if err != nil {
			return err
		}
		if len(held) >= mostTools && !slices.ContainsFunc(held, func(h database.Tool) bool { return h.Name == t.Name }) {
			return refuse(ErrConflict, "this scope has %d tools, which is the limit; erase one", mostTools)
		}
		return m.db.PutTool(scope, t.row())
	})
}

func (t *Tool) row() database.Tool {
	return database.Tool{Name: t.Name, Language: string(t.Language), Description: t.Description, Code: t.Code}
}

func (t *Tool) check() error {
	switch most := sandbox.DefaultLimits().Code; {
	case t.Language != sandbox.JavaScript && t.Language != sandbox.WASI:
		return refuse(ErrInvalid, "%w", options.Unknown("language", string(t.Language), []string{string(sandbox.JavaScript), string(sandbox.WASI)}))
	case len(t.Code) == 0 || len(t.Code) > most:
		return refuse(ErrInvalid, "code has %d bytes; use 1 to %d", len(t.Code), most)
	case t.Language == sandbox.WASI && !bytes.HasPrefix(t.Code, []byte("\x00asm")):
		return refuse(ErrInvalid, "code is not a WebAssembly module; give the bytes of a .wasm file")
	case len(t.Description) > longestDescription:
		return refuse(ErrInvalid, "description has %d bytes; use at most %d", len(t.Description), longestDescription)
	}
	return checkName("the tool's name", t.Name)
}

// Tools lists a scope's tools by name and then the policy's, without their code.
func (m *Memory) Tools(ctx context.Context, name string) ([]Tool, error) {
	return readScope(ctx, m, name, func(s *scope) ([]Tool, error) {
		tools, err := m.listTools(name, false)
		for _, e := range s.agent.Store().Entries() {
			if t := heldTool(e); t != nil {
				tools = append(tools, Tool{t.Name, t.Language, t.Description, nil})
			}
		}
		return tools, err
	})
}

func (m *Memory) listTools(scope string, withCode bool) ([]Tool, error) {
	added, err := m.db.Tools(scope)
	tools := []Tool{}
	for _, t := range added {
		if withCode {
			whole, err := m.findTool(scope, t.Name)
			if err != nil {
				return nil, err
			}
			t = *whole
		}
		tools = append(tools, Tool{t.Name, sandbox.Language(t.Language), t.Description, t.Code})
	}
	return tools, err
}

func (m *Memory) findTool(scope, name string) (*database.Tool, error) {
	t, err := m.db.Tool(scope, name)
	if t == nil && err == nil {
		err = refuse(ErrNotFound, "this scope has no tool %.40q; list its tools, or add it first", name)
	}
	return t, err
}

// RunTool runs one of a scope's tools in the sandbox, under its default limits.
// Where the tool is at fault, the error wraps a sandbox.Failure.
func (m *Memory) RunTool(ctx context.Context, scope, name string, input []byte) ([]byte, error) {
	defer m.metrics.time("run_tool")()
	t, _, err := m.findHeldTool(ctx, scope, name)
	if t == nil && err == nil {
		err = m.withSlot(ctx, scope, func(*slot) error {
			added, err := m.findTool(scope, name)
			if err == nil {
				t = &Tool{Language: sandbox.Language(added.Language), Code: added.Code}
			}
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	// A slot bounds the sandboxes' memory. Whoever holds one never waits for a scope.
	if err := m.toolSlots.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer m.toolSlots.Release(1)
	return m.sandbox.Run(ctx, sandbox.Tool{Language: t.Language, Code: t.Code}, input)
}

// ForgetTool erases a tool, as Forget does a message. For one of the
// policy's it erases the task that left it, with that task's lessons.
func (m *Memory) ForgetTool(ctx context.Context, scope, name string) error {
	switch held, taskID, err := m.findHeldTool(ctx, scope, name); {
	case err != nil:
		return err
	case held != nil:
		return m.Forget(ctx, scope, taskID)
	}
	return m.withSlot(ctx, scope, func(*slot) error {
		if _, err := m.findTool(scope, name); err != nil {
			return err
		}
		return m.db.EraseTool(scope, name)
	})
}
