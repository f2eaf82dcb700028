package remote

import (
	"slices"
	"sync"
)

// chatTools are what a model in a conversation needs. Each calls an operation.
var chatTools = sync.OnceValue(func() []tool {
	return slices.DeleteFunc(slices.Clone(allTools()), func(t tool) bool {
		return !slices.Contains([]string{"observe", "recall", "list_entries", "forget"}, t.name)
	})
})
