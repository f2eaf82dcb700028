package text

import (
	"slices"
	"strings"
	"testing"
)

func partTexts(s string, g Grain) (texts []string) {
	for _, p := range Parts(Analyse(s), g) {
		texts = append(texts, p.Doc.Text)
	}
	return texts
}

// Each case is written with | between its parts, or as the text and then its parts.
func TestParts(t *testing.T) {
	for _, c := range [][]string{
		{"I live in Hull |and I keep bees."},
		{"I work at Acme |and my son is Theo."},
		{"i live in hull. |i keep bees"},
		{"My wife and I live in York."},
		{"I went there with Sam and my sister."},
		{"I bought apples, pears, and plums for the pie."},
		{"If it rains, I stay at home and I read."},
		{"I want to move to Bath and keep bees."},
		{"Dr. Smith of Acme Inc. sees me at 3 p.m. on Friday, e.g. for 2.5 hours."},
		{"We meet at 3 p.m. |My badge is new."},
		{"Locker code - 4821"},
		{`He said "Stop. Go home." |Then he left.`},
		{"Ich wohne in Köln |und ich habe zwei Katzen."},
		{"My allergies:\n- nuts\n- shellfish"},
		{"```go\nx := 1; y := 2\nfmt.Println(x. y)\n```"},
		{"I live in Hull and keep bees.", "I live in Hull", "I keep bees."},
		{"I drive a Volvo, my sister rides a bike; we both walk", "I drive a Volvo", "my sister rides a bike", "we both walk"},
		{"The trip was long - we drove for nine hours.", "The trip was long", "we drove for nine hours."},
		{"Ana: Hi Bo! I got a dog.\nBo: Lovely.", "Ana: Hi Bo!", "Ana: I got a dog.", "Bo: Lovely."},
		{"我住在北京，我养了两只猫。明天见！", "我住在北京", "我养了两只猫。", "明天见！"},
		{"12:00:01 level=warn msg=slow. retrying\r\n12:00:02 level=info msg=ok", "12:00:01 level=warn msg=slow. retrying", "12:00:02 level=info msg=ok"},
	} {
		text, want := strings.ReplaceAll(c[0], "|", ""), c[1:]
		if len(want) == 0 {
			want = strings.Split(c[0], " |")
		}
		if got := partTexts(text, Clauses); !slices.Equal(got, want) {
			t.Errorf("%q is cut into %q, want %q", text, got, want)
		}
	}
}

func TestLongTextsAreCutIntoBoundedPassages(t *testing.T) {
	for _, s := range []string{strings.Repeat("The pump hums. ", 3000), strings.Repeat("word ", 5000), strings.Repeat("猫", 5000)} {
		parts, covered := Parts(Analyse(s), Clauses), 0
		for _, p := range parts {
			if covered += len(strings.ReplaceAll(p.Doc.Text, " ", "")); len(p.Doc.Text) > longestPart {
				t.Fatalf("a part has %d bytes", len(p.Doc.Text))
			}
		}
		if len(parts) > 100 || covered != len(strings.ReplaceAll(s, " ", "")) {
			t.Errorf("%.20q gives %d parts with %d bytes", s, len(parts), covered)
		}
	}
}

func TestTerse(t *testing.T) {
	for full, want := range map[string]string{
		"Ana: And I'm really proud of the garden!": "Ana: I proud of garden",
		"I have not been to The Hague.":            "I have not been to The Hague",
		"The train is at 7 am on a Monday.":        "train at 7 am on Monday",
		"I might never take vitamin A again.":      "I might never take vitamin A again",
		"I was a vegan for a few years.":           "I was vegan for a few years",
		"It is not very far.":                      "It not very far",
		`My motto is "the end is near" now.`:       `My motto "the end is near" now`,
		"Voy a Madrid am Montag":                   "Voy a Madrid am Montag",
		"x = the_value is None":                    "x = the_value is None",
	} {
		if got := Terse(Analyse(full)).Text; got != want {
			t.Errorf("%q is shortened to %q, want %q", full, got, want)
		}
	}
}

func TestRepeats(t *testing.T) {
	for _, c := range []struct {
		newer, older string
		want         bool
	}{
		{"I really love hiking in Wales.", "I love hiking!", true},
		{"Bob owes Ann money", "Ann owes Bob money", false},
		{"Maybe I love hiking", "I love hiking", false},
		{"Bo: I love hiking with Ana", "Ana: I love hiking", false},
		{"I went hiking today with Sam", "I went hiking today", false},
	} {
		if got := Repeats(Analyse(c.newer), Analyse(c.older)); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAShortReplyKeepsItsQuestion(t *testing.T) {
	asked := Analyse("There is a 6:40 and a 7:15. Which suits you?")
	reply := Analyse("the first one")
	if got := Answered(Question(asked, reply), reply).Text; got != asked.Text+" → the first one" {
		t.Errorf("got %q", got)
	}
	for _, other := range []string{"Thanks!", "I keep bees.", "Why?"} {
		if Question(asked, Analyse(other)) != nil {
			t.Errorf("%q is taken for an answer", other)
		}
	}
}

func TestJoinedPartsAreCutAgainAsTheyWere(t *testing.T) {
	parts := []string{"Ana: I live in Hull", "Ana: and I keep bees.", "Ana: dog named Rex", "Ana: car red"}
	line := Join(parts)
	if got := partTexts(line, Clauses); line != "Ana: I live in Hull and I keep bees. dog named Rex; car red" || !slices.Equal(got, parts) {
		t.Errorf("%q is cut into %q", line, got)
	}
}

func TestJoinKeepsCodeOnItsOwnLines(t *testing.T) {
	for _, s := range []string{"Here is the fix:\n```go\nb++\n```\nIt works. Try it.", "host = db1\nport = 5432"} {
		if got := Join(partTexts(s, Clauses)); got != s {
			t.Errorf("%q is joined into %q", s, got)
		}
	}
}

func TestPartsStayInProportionToTheirText(t *testing.T) {
	for _, s := range []string{
		"My " + strings.Repeat("x-y", 1000) + " keeps bees" + strings.Repeat(" and keeps bees", 100),
		strings.Repeat("[2024-03-15 09:00] job done\n", 2100),
		strings.Repeat("[2024-03-15 09:00:01] job done\n", 200),
	} {
		parts := partTexts(s, Clauses)
		if size := len(strings.Join(parts, "")); size > 2*len(s) || len(parts) > 128 {
			t.Errorf("%.30q has %d bytes, and gives %d parts with %d", s, len(s), len(parts), size)
		}
	}
}

func FuzzParts(f *testing.F) {
	f.Add("Ana: I live in Hull and keep bees — ok? (yes.)\n[2024-03-15 00:00] Bo: 猫。\n```\n x")
	f.Fuzz(func(t *testing.T, s string) {
		end := 0
		for _, p := range Parts(Analyse(s), Clauses) {
			if p.Start < end || p.End < p.Start || !strings.HasSuffix(p.Doc.Text, s[p.Start:p.End]) {
				t.Fatalf("%+v is out of place in %q", p, s)
			}
			if end = p.End; Terse(p.Doc).Tokens > p.Doc.Tokens {
				t.Fatalf("%q grows", p.Doc.Text)
			}
			Question(p.Doc, p.Doc)
		}
	})
}
