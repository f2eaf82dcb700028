package text

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	articles = setOf("a an the")
	copulas  = setOf("am is are been being")
	fillers  = setOf("really very quite basically literally totally definitely absolutely honestly truly super kinda um uh")
	// openers say nothing at the start of a part.
	openers = setOf("and but so also oh wow well anyway plus btw")
	// plainEnglish tells English from the languages in which "a", "an" and "am" carry meaning.
	plainEnglish = setOf("the is are i my you your and of to it that with for we this have at")
)

// Terse returns d without its articles, copulas, auxiliaries and fillers, or d
// itself if that saves nothing. It keeps negations, numbers, names, time words
// and modals, and leaves code, quotations and passages as they are.
func Terse(d *Doc) *Doc {
	const longest, mostSentences = 80, 3
	x := d.derived.get()
	if x.folded != nil {
		return x.folded
	}
	if d.derived == nil || d.Tokens > longest || d.Marks[Sentences] > mostSentences {
		return d
	}
	x.trim.Do(func() {
		x.terse = d
		if s := terse(d.Text); s != d.Text {
			if short := Analyse(s); 0 < short.Length && short.Tokens < d.Tokens {
				x.terse = short.WithVector(d.Vector)
			}
		}
	})
	return x.terse
}

func terse(s string) string {
	if strings.Contains(s, "\n") || isTechnical(s) {
		return s
	}
	label, s := Spoken(s)
	tokens := tokensOf(s)
	english := slices.ContainsFunc(tokens, func(t token) bool { return plainEnglish[t.word] })
	var b strings.Builder
	for i, t := range tokens {
		spelling := s[t.start:t.end]
		if english && i+1 < len(tokens) && !t.quoted {
			spelling = shorten(spelling, tokens[:i], t, tokens[i+1], b.Len() == 0)
		}
		if spelling != "" && b.Len() > 0 && tokens[i-1].end < t.start {
			b.WriteByte(' ')
		}
		b.WriteString(spelling)
	}
	return label + strings.TrimRight(b.String(), ".!。！")
}

// shorten returns what is kept of a word that is not the last.
func shorten(spelling string, before []token, t, next token, opens bool) string {
	var previous token
	if len(before) > 0 {
		previous = before[len(before)-1]
	}
	plain := strings.ToLower(strings.ReplaceAll(spelling, "’", "'"))
	named := t.capital && (!opens || len(spelling) > 1 && strings.ToUpper(spelling) == spelling && t.word != "i")
	negated := senses[previous.word].marks&(1<<Negation) != 0 || previous.clitic && strings.HasSuffix(previous.word, "n")
	switch {
	case t.word == "i" && (plain == "i'm" || plain == "i've" && (isParticiple(next) || adverbs[next.word])):
		return spelling[:1]
	case named:
	case opens && openers[strings.TrimRight(plain, ",!")] && (t.word != "well" || t.last == ','):
		return ""
	case opens && (plain == "it's" || plain == "that's" || plain == "there's" || plain == "here's"):
		return ""
	case plain == "it's" && !isParticiple(next):
		return spelling[:2]
	case pronouns[t.word] && (strings.HasSuffix(plain, "'re") || strings.HasSuffix(plain, "'ve") && isParticiple(next)):
		return spelling[:strings.IndexAny(spelling, "'’")]
	case plain != t.word: // punctuation hangs on it
	case articles[plain] && next.word != "few" && next.word != "little" && (!opens || !next.capital):
		return ""
	case copulas[plain] && !opens && !strings.ContainsFunc(previous.word, unicode.IsDigit) && (plain != "been" || next.word != "to"):
		return ""
	case fillers[plain] && !negated, plain == "such" && articles[next.word]:
		return ""
	case plain == "so" && (copulas[previous.word] || previous.clitic) && !negated:
		return ""
	case !opens && ((plain == "have" || plain == "has") && isParticiple(next) && pronouns[previous.word] || (plain == "do" || plain == "does") && next.word == "not"):
		return ""
	}
	return spelling
}

func isParticiple(t token) bool {
	return senses[t.word].marks&(1<<Past) != 0 || strings.HasSuffix(t.word, "ed")
}

// Contains reports whether a has all of b's words, together and in order, from the
// same speaker. What Terse drops does not count.
func Contains(a, b *Doc) bool {
	content := b.Content()
	if len(content) == 0 || slices.ContainsFunc(content, func(t Term) bool { return !a.Has(t.ID) }) {
		return false
	}
	speaker, _ := Spoken(a.Text)
	other, _ := Spoken(b.Text)
	return speaker == other && strings.Contains(a.gist(), b.gist())
}

func (d *Doc) gist() string {
	_, said := Spoken(d.Text)
	x := d.derived.get()
	x.boil.Do(func() { x.gist = gist(said) })
	return x.gist
}

// gist is the words that Terse might keep, each between spaces. It keeps the
// symbols and inner capitals that tell C# from C++, and one password from another.
func gist(s string) string {
	var b strings.Builder
	for w := range strings.FieldsSeq(terse(strings.TrimLeft(s, "-*• "))) {
		if w = strings.TrimRight(w, ".,;!"); w == "-" || w == "*" || w == "•" {
			continue
		}
		first, size := utf8.DecodeRuneInString(w)
		if w = string(unicode.ToLower(first)) + w[size:]; size > 0 && w != "the" && !copulas[w] && !openers[w] {
			b.WriteString(" " + w)
		}
	}
	return b.String() + " "
}

// Repeats reports whether newer says all that older does, so that it can stand for both.
// Two reports of events never repeat each other, since the events may be two.
func Repeats(newer, older *Doc) bool {
	for _, m := range []Mark{Negation, Hedge, Future, Questions, Past} {
		if newer.Marks[m] != older.Marks[m] {
			return false
		}
	}
	return older.Marks[Past]+older.Marks[TimeWord] == 0 && Contains(newer, older)
}
