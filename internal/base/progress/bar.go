// Package progress shows how far long work is: to a person as a bar, and to
// Prometheus as metrics.
package progress

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const steps = 1000

// A Bar draws progress on a terminal, and nothing anywhere else.
type Bar struct {
	w   io.Writer // nil unless it is a terminal
	bar *progressbar.ProgressBar
}

// NewBar returns a bar that appears when it is first set.
func NewBar(w io.Writer) *Bar {
	if filter, ok := w.(interface{ Unwrap() io.Writer }); ok { // it would not let the cursor move
		w = filter.Unwrap()
	}
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		return &Bar{w: w}
	}
	return &Bar{}
}

// Set shows a label and the share that is done.
func (b *Bar) Set(label string, share float64) {
	if b.w == nil {
		return
	}
	if b.bar == nil {
		b.bar = progressbar.NewOptions(steps, progressbar.OptionSetWriter(b.w), progressbar.OptionSetWidth(30),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(true))
	}
	b.bar.Describe(label)
	_ = b.bar.Set(min(int(share*steps), steps-1)) // a full bar could not be set again
}

// Clear removes the bar from the terminal.
func (b *Bar) Clear() {
	if b.bar != nil {
		_ = b.bar.Clear()
	}
}
