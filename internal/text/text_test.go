package text

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// texts mixes the pieces at whose joins a tokeniser's rules are subtle.
var texts = rapid.Map(rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom([]string{
	" ", " ", "  ", "\n", "\r\n", "\t", "\u00a0", "\u3000", "\u0085", "\u2028", "I", "live", "Oslo", "'s", "'LL", "’t", ".", "?!", "/", "-",
	"12345", "3.5", "```", "北京", "e\u0301", "ß", "👩‍💻", "ไทย", "مرحبا", "<|endoftext|>",
}), rapid.StringN(0, 3, -1)), 0, 30), func(pieces []string) string { return strings.Join(pieces, "") })

func TestTokensEqualTheTokenisersOnTheWholeText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := texts.Draw(t, "text")
		want, err := o200k().Count(s)
		if got := Analyse(s).Tokens; err != nil || got != want {
			t.Fatalf("%q has %d tokens, want %d (%v)", s, got, want, err)
		}
	})
}

func TestALongRunIsCountedToWithinATokenACut(t *testing.T) {
	s := strings.Repeat("我住在北京，", 300)
	want, _ := o200k().Count(s)
	if got := Analyse(s).Tokens; got < want || got > want+len(s)/longestChunk {
		t.Errorf("got %d tokens, want %d", got, want)
	}
}

func TestAnAnalysersPastChangesNothing(t *testing.T) {
	var used analyser
	rapid.Check(t, func(t *rapid.T) {
		s := texts.Draw(t, "text")
		if got, want := used.analyse(s), new(analyser).analyse(s); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func TestAMessageWithoutSpacesIsNotKeptAsAChunk(t *testing.T) {
	for s, kept := range map[string]bool{"Lisbon,": true, "我住在北京的一个小院子里": false} {
		var r chunkReader
		if first := r.read(s)[0]; (r.read(s)[0] == first) != kept {
			t.Errorf("%q: kept should be %t", s, kept)
		}
	}
}

func TestSpellings(t *testing.T) {
	for s, want := range map[string][]string{
		"I'm 42, e-mail": {"I", "m", "42", "e", "mail"},
		"住在北京":           {"住", "在", "住在", "北", "在北", "京", "北京"},
		"用Go写":           {"用", "Go", "写"},
		"ＡＢＣ１":           {"ABC1"},
		" ?! ":           nil,
	} {
		if got := Spellings(s); !slices.Equal(got, want) {
			t.Errorf("Spellings(%q) = %q, want %q", s, got, want)
		}
	}
}

func TestMarksAreCounted(t *testing.T) {
	d := Analyse("Last week I moved to Oslo with my 2 cats. Have you been there?")
	for mark, want := range map[Mark]uint16{
		FirstPerson: 2, SecondPerson: 1, TimeWord: 2, Change: 1, Numbers: 1, Names: 1,
		Questions: 1, Sentences: 2, Disclosures: 1, DatedOwnEvents: 1, Negation: 0,
	} {
		if got := d.Marks[mark]; got != want {
			t.Errorf("mark %d is counted %d times, want %d", mark, got, want)
		}
	}
}

func TestSubject(t *testing.T) {
	for s, want := range map[string]uint32{
		"Anna lives with me.":      TermID("Anna"),
		"Honestly, Anna is right.": TermID("Anna"),
		"I live with Anna.":        Speaker,
		"It is raining.":           0,
	} {
		if got := Analyse(s).Subject; got != want {
			t.Errorf("the subject of %q is %d, want %d", s, got, want)
		}
	}
}

func TestSharedYieldsTheCommonStems(t *testing.T) {
	var got []uint32
	for term := range Shared(Analyse("the cats chased red balls").Content(), Analyse("the red cat sleeps").Content()) {
		got = append(got, term.ID)
	}
	if want := slices.Sorted(slices.Values([]uint32{TermID("cat"), TermID("red")})); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWhatASentenceDescribes(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"My seat number is 12.", "By the way, my new seat number is 47 now.", true},
		{"My coach is Sam.", "Robin is my coach now.", true},
		{"The venue is Elm Square.", "the venue is Union Park", true},
		{"My seat number is 12.", "My room number is 12.", false},
		{"Anna's coach is Sam.", "Tom's coach is Sam.", false},
		{"Anna's coach is Sam.", "My coach is Sam.", false},
	} {
		a, b := Analyse(c.a).Described, Analyse(c.b).Described
		if !a.Found() || !b.Found() || (a == b) != c.same {
			t.Errorf("%q describes %v, and %q describes %v", c.a, a, c.b, b)
		}
	}
	if d := Analyse("I took my coat. It is cold.").Described; d.Found() {
		t.Errorf("a phrase ran on into the next sentence: %v", d)
	}
}
