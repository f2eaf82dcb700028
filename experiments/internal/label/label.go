// Package label prepares users' text and figures for tables and plots.
package label

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// Recall names evidence recall where it stands beside a reader's score.
const Recall = "evidence recall"

// Line returns s on one line, without the control characters that a terminal
// would obey or XML would refuse.
func Line(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp, unicode.Noncharacter_Code_Point) {
			return ' '
		}
		return r
	}, s)
}

// Shorten returns s on one line of at most width columns.
func Shorten(s string, width int) string {
	s = Line(s)
	if uniseg.StringWidth(s) <= width {
		return s
	}
	used := 0
	for g := uniseg.NewGraphemes(s); g.Next(); {
		if used += g.Width(); used >= width {
			end, _ := g.Positions()
			return s[:end] + "…"
		}
	}
	return s
}

// Number rounds x, and gives zero no sign.
func Number(x float64, decimals int) string {
	s := strconv.FormatFloat(x, 'f', decimals, 64)
	if strings.Trim(s, "-0.") == "" {
		return strings.TrimPrefix(s, "-")
	}
	return s
}

// Signed is Number with a plus before what is not negative.
func Signed(x float64, decimals int) string {
	s := Number(x, decimals)
	if s[0] != '-' {
		return "+" + s
	}
	return s
}

// Count returns n with its noun, such as "1 seed" or "5 seeds".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Align lays rows out in columns. The first left columns and the last are set
// to the left, and the others to the right.
func Align(rows [][]string, left int) string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], uniseg.StringWidth(cell))
		}
	}
	var b strings.Builder
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell))
			if cells[i] = padding + cell; i < left || i == len(widths)-1 {
				cells[i] = cell + padding
			}
		}
		b.WriteString(strings.TrimRight(strings.Join(cells, "  "), " ") + "\n")
	}
	return b.String()
}

// Optional gives a figure to three decimals, or a dash for nil.
func Optional(x *float64) string {
	if x == nil {
		return "-"
	}
	return Number(*x, 3)
}

// Span gives the lowest and the highest of some figures, or one if they round alike.
func Span(figures []float64, decimals int) string {
	low, high := Number(slices.Min(figures), decimals), Number(slices.Max(figures), decimals)
	if low == high {
		return low
	}
	return low + " to " + high
}
