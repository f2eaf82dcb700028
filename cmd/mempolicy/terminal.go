package main

import (
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
)

// An inert writer spells out the characters that a terminal would obey, as \u001b, so that no
// text from a file or a model can move the cursor or reorder a line. JSON keeps its meaning.
type inert struct{ io.Writer }

func (w inert) Write(text []byte) (int, error) {
	shown := make([]byte, 0, len(text))
	for rest := text; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		endsLine := r == '\n' || r == '\r' && len(rest) > 1 && rest[1] == '\n'
		if !endsLine && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			shown = fmt.Appendf(shown, `\u%04x`, r)
		} else {
			shown = append(shown, rest[:size]...)
		}
		rest = rest[size:]
	}
	if _, err := w.Writer.Write(shown); err != nil {
		return 0, err
	}
	return len(text), nil
}

// Unwrap lets a progress bar draw.
func (w inert) Unwrap() io.Writer { return w.Writer }

// makeOutputInert spares only the commands whose stdout is a protocol.
func makeOutputInert(cmd *cobra.Command, _ []string) {
	if cmd.SetErr(inert{cmd.ErrOrStderr()}); cmd.Name() != "bridge" && cmd.Name() != "mcp" {
		cmd.SetOut(inert{cmd.OutOrStdout()})
	}
}
