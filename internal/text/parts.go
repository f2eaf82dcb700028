package text

import (
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf8"
)

// A Part is a sentence or clause of a text, or a passage of several.
type Part struct {
	// Doc is the text from Start to End, after its speaker's name if it has one.
	Doc        *Doc
	Start, End int // in bytes
	// Dated is the part without its label, and Date the label's time, where its line
	// starts as the lines of a recalled context do. Otherwise Dated is nil.
	Dated *Doc
	Date  time.Time
}

// A Grain says how finely a text is cut. Either is coarser for a long text.
type Grain uint8

// The grains.
const (
	Clauses Grain = iota
	Passages
)

// IsUser reports whether a role is the user's, which is the default.
func IsUser(role string) bool { return role == "" || role == "user" }

// GrainOf returns the grain for a role's messages. What others than the user
// say is long and seldom asked about, so it comes in passages.
func GrainOf(role string) Grain {
	if IsUser(role) {
		return Clauses
	}
	return Passages
}

// usualParts is the number of parts past which neighbours are joined.
var usualParts = [...]int{Clauses: 64, Passages: 4}

// longestPart bounds a part's own text, in bytes. That is about 128 tokens.
const longestPart = 560

// derived holds what is worked out from a Doc only if it is asked for.
type derived struct {
	cut   [len(usualParts)]sync.Once
	parts [len(usualParts)][]Part
	split sync.Once
	lines []*Doc
	trim  sync.Once
	terse *Doc
	boil  sync.Once
	gist  string
	// folded, if set, stands in for the terse form.
	folded    *Doc
	read      sync.Once
	statement any
}

// A derivedSlot is empty until something is derived, which for many texts is never.
type derivedSlot struct{ atomic.Pointer[derived] }

func (s *derivedSlot) get() *derived {
	if s == nil {
		return new(derived)
	}
	if s.Load() == nil {
		s.CompareAndSwap(nil, new(derived))
	}
	return s.Load()
}

// Statement returns the pair model's reading of d, and calls read only the first time.
func Statement(d *Doc, read func() any) any {
	x := d.derived.get()
	x.read.Do(func() { x.statement = read() })
	return x.statement
}

// Parts cuts d into parts, in order. Do not change the slice.
func Parts(d *Doc, g Grain) []Part {
	x := d.derived.get()
	x.cut[g].Do(func() { x.parts[g] = cut(d, g) })
	return x.parts[g]
}

// Lines returns the lines of d, without their outer space. Do not change the slice.
func Lines(d *Doc) []*Doc {
	x := d.derived.get()
	x.split.Do(func() {
		for line := range strings.Lines(d.Text) {
			x.lines = append(x.lines, Analyse(strings.TrimSpace(line)))
		}
	})
	return x.lines
}

// A span is a range of a text, with what must be said before it when it stands alone.
type span struct {
	start, end             int
	date, speaker, subject string
}

func cut(d *Doc, g Grain) []Part {
	spans := spansOf(d.Text, g == Passages && len(d.Text) > 2*longestPart)
	if most := usualParts[g]; len(spans) > most {
		spans = joinShort(spans, min(longestPart, 2*len(d.Text)/most))
	}
	parts := make([]Part, len(spans))
	for i, s := range spans {
		body := s.speaker + s.subject + d.Text[s.start:s.end]
		parts[i] = Part{Doc: d, Start: s.start, End: s.end}
		if text := s.date + body; text != d.Text {
			parts[i].Doc = Analyse(text).WithVector(d.Vector)
		}
		if s.date != "" {
			layout := "[2006-01-02 15:04"
			if s.date[len(layout)] == ' ' {
				layout += " -07:00"
			}
			if date, err := time.Parse(layout, s.date[:len(layout)]); err == nil {
				parts[i].Dated, parts[i].Date = Analyse(body), date
			}
		}
	}
	return parts
}

// joinShort joins neighbours for as long as they fit a number of bytes. Dated ones stay
// apart, to be known as recalled, unless there are more than any context has.
func joinShort(spans []span, most int) []span {
	const mostApart = 2048
	dated := 0
	for _, s := range spans {
		dated += min(1, len(s.date))
	}
	joined := spans[:1]
	for _, s := range spans[1:] {
		if last := &joined[len(joined)-1]; s.end-last.start <= most && (dated > mostApart || s.date == "" && last.date == "") {
			last.end = s.end
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

var (
	dateLabel    = regexp.MustCompile(`^\[\d{4}-\d\d-\d\d \d\d:\d\d(?: [+-]\d\d:\d\d)?(?:, [a-z]{1,22})?\] `)
	speakerLabel = regexp.MustCompile(`^\p{Lu}[\pL\pM.'’-]{0,19}(?: [\p{Lu}\d][\pL\pM\d.'’-]{0,19}){0,2}: `)
	bullet       = regexp.MustCompile(`^(?:[-*•+]|\d{1,3}[.)]) `)
)

// StartOfPaste returns where the first line that ends in a colon does so, or where the first that is
// quoted with ">" starts. What follows may be pasted from elsewhere. Without either it returns len(s).
func StartOfPaste(s string) (at int) {
	for raw := range strings.Lines(s) {
		switch line := strings.TrimSpace(raw); {
		case strings.HasPrefix(line, ">"):
			return at
		case strings.HasSuffix(line, ":") || strings.HasSuffix(line, "："):
			return at + len(raw)
		}
		at += len(raw)
	}
	return at
}

// Spoken splits "Ana: hello" into its label, "Ana: ", and the rest. The label may be empty.
func Spoken(s string) (label, rest string) {
	if colon := strings.Index(s[:min(len(s), 64)], ": "); colon > 0 {
		label = speakerLabel.FindString(s[:colon+2])
	}
	return label, s[len(label):]
}

// spansOf cuts each line into clauses or, with byLines, only each long one. A line that cannot
// stand alone, such as one of code or a short item of a list, stays with the one before it.
func spansOf(text string, byLines bool) (spans []span) {
	var lead span // of the line before
	var fenced, opened bool
	offset := 0
	for raw := range strings.Lines(text) {
		line := strings.TrimSpace(raw)
		start, indented := offset+strings.Index(raw, line), raw[0] == ' ' || raw[0] == '\t'
		if offset += len(raw); line == "" {
			continue
		}
		fence := strings.HasPrefix(line, "```")
		listed := strings.IndexByte(line[:min(len(line), 5)], ' ') > 0 && bullet.MatchString(line)
		labels := 0
		if !fenced {
			lead, labels = leadOf(line, lead, len(spans) == 0, indented)
		}
		verbatim := fenced || fence || isTechnical(line[labels:])
		clings := opened && labels == 0 && !verbatim || fenced || verbatim && !fence && (indented || len(line) < 4) || listed && len(strings.Fields(line)) <= 4
		for i, s := range clausesOf(line[labels:], verbatim || byLines && lead.date == "" && len(line) <= longestPart) {
			s.start, s.end, s.date, s.speaker = s.start+start+labels, s.end+start+labels, lead.date, lead.speaker
			wordless := !strings.ContainsFunc(text[s.start:s.end], isWordRune)
			if n := len(spans); n > 0 && (i == 0 && clings || wordless) && s.end-spans[n-1].start <= longestPart {
				spans[n-1].end = s.end
			} else {
				spans = appendWithin(spans, s, text)
			}
		}
		fenced, opened = fenced != (fence && strings.Count(line, "```") == 1), strings.HasSuffix(line, ":") || line[0] == '#'
	}
	return spans
}

// leadOf returns the date and speaker of a line, and the length of its own labels.
// A speaker named on the first line goes on speaking until another is.
func leadOf(line string, before span, first, indented bool) (lead span, labels int) {
	if indented && before.date != "" {
		return before, 0
	}
	if line[0] == '[' {
		lead.date = dateLabel.FindString(line)
	}
	lead.speaker, _ = Spoken(line[len(lead.date):])
	if lead.date == "" && !first && before.speaker == "" {
		return span{}, 0 // "Price: 5" in the midst of a text is no speaker
	}
	if labels = len(lead.date) + len(lead.speaker); labels == 0 && before.date == "" {
		lead.speaker = before.speaker
	}
	return lead, labels
}

// isTechnical reports whether a line looks like code, a table's row or a log's.
func isTechnical(line string) bool {
	symbols := 0
	for _, c := range []byte(line) {
		if strings.IndexByte("{}=<>|\\\t", c) >= 0 {
			symbols++
		}
	}
	return symbols > 0 && 30*symbols >= len(line) || strings.HasSuffix(line, ");")
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// appendWithin appends s in pieces of at most longestPart, cut at spaces where there are any.
func appendWithin(spans []span, s span, text string) []span {
	for s.end-s.start > longestPart {
		piece := s
		if space := strings.LastIndexByte(text[s.start:s.start+longestPart], ' '); space > longestPart/2 {
			piece.end, s.start = s.start+space, s.start+space+1
		} else {
			for piece.end = s.start + longestPart; piece.end > s.start+longestPart-utf8.UTFMax && !utf8.RuneStart(text[piece.end]); {
				piece.end--
			}
			s.start = piece.end
		}
		spans, s.subject = append(spans, piece), ""
	}
	return append(spans, s)
}

// Join writes parts of one message on one line, with their speaker named once. Code
// keeps lines of its own. Cutting the result gives the parts back.
func Join(parts []string) string {
	var lines []string
	start := 0
	for i := 1; i <= len(parts); i++ {
		if i == len(parts) || isCode(parts[i-1]) || isCode(parts[i]) {
			lines, start = append(lines, joinOnALine(parts[start:i])), i
		}
	}
	return strings.Join(lines, "\n")
}

func isCode(part string) bool { return strings.Contains(part, "```") || isTechnical(part) }

func joinOnALine(parts []string) string {
	var b strings.Builder
	speaker := ""
	for i, part := range parts {
		label, rest := Spoken(part)
		if label == speaker {
			part = rest
		}
		first, _, _ := strings.Cut(part, " ")
		switch {
		case i == 0:
		case label != speaker:
			b.WriteString("\n")
		case EndsSentence(parts[i-1]) || joiners[first]:
			b.WriteString(" ")
		default:
			b.WriteString("; ")
		}
		b.WriteString(part)
		speaker = label
	}
	return b.String()
}

// EndsSentence reports whether s ends with a full stop or the like.
func EndsSentence(s string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(s, closers))
	return strings.ContainsRune(sentenceEnds, last)
}
