package file

import (
	"bytes"
	"testing"
)

// A file that opens can be written, and then stays the same.
func FuzzDecode(f *testing.F) {
	_, text := smallFile(f)
	f.Add([]byte(text))
	f.Fuzz(func(t *testing.T, text []byte) {
		file, err := Decode(text)
		if err != nil {
			return
		}
		once, err := file.Encode()
		if err == nil {
			file, err = Decode(once)
		}
		if err != nil {
			t.Fatal(err)
		}
		if twice, _ := file.Encode(); !bytes.Equal(once, twice) {
			t.Errorf("%s became %s", once, twice)
		}
	})
}
