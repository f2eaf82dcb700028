package folder

import (
	"encoding/json"
	"io"

	"github.com/mempolicy/mempolicy/internal/base/atomicfile"
	"github.com/mempolicy/mempolicy/policy"
)

// WriteJSON saves a value, indented for a person to read.
func WriteJSON(path string, value any) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", " ")
		return encoder.Encode(value)
	})
}

// WritePolicy saves a policy file.
func WritePolicy(path string, f *policy.File) error {
	text, err := f.Encode()
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, text)
}

// LineEncoder writes lines of JSON, and leaves <, > and & as they are.
func LineEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}
