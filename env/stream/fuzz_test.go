package stream

import "testing"

// Whatever a file holds, it is refused or it loads the same every time.
func FuzzLoad(f *testing.F) {
	kinds := []string{"jsonl", "locomo", "longmemeval", "dyknow", "chats"}
	for kind, text := range []string{jsonlFixture, locomoFixture, longMemFixture, dyknowFixture, chatGPTFixture} {
		f.Add(uint8(kind), text)
	}
	f.Add(uint8(0), `{"messages": [{"role": "user", "content": [{"type": "text", "text": "Hi"}], "time": "15 March 2024"}]}`)
	f.Fuzz(func(t *testing.T, kind uint8, text string) {
		spec := Spec{Kind: kinds[int(kind)%len(kinds)], Path: writeFixture(t, "data.json", text)}
		if data, err := Load(spec); err == nil && loadFixture(t, spec).Hash != data.Hash {
			t.Error("two loads differ")
		}
	})
}
