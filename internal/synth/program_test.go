package synth

import (
	"fmt"
	"testing"
	"time"
)

const fails = "(fails)"

var worked = []struct{ source, input, want string }{
	{`token(of=word n=-1 case=upper)`, "ana de la peña", "PEÑA"},
	{`token(of=letters take=2 case=title)`, "12 éLan", "Él"},
	{`token(take=-2)`, "日本語", "本語"},
	{`token(of=digits n=2)`, "a1", fails},
	{`token(column=2)`, "a", fails},
	{`token(of=digits) else "none"`, "", "none"},
	{`field(by="," n=2) + "!"`, "a, b c ,d", "b c!"},
	{`span(from="(" opens=after to=")" j=-1)`, "f(g(x))", "g(x)"},
	{`slice(from=1 to=-1)`, "«oui»", "oui"},
	{`slice(from=1 to=5)`, "abc", fails},
	{`join(of=word take=1 with="." case=upper)`, "as soon as", "A.S.A"},
	{`replace(each="-" with="")`, "1-2--3", "123"},
	{`number(step=0.01 places=2 commas=yes)`, "owes -1234567.895", "-1,234,567.90"},
	{`number(n=2 round=down step=10 add=9)`, "5-47", "49"},
	{`number(round=down step=5)`, "-1", "-5"},
	{`number(round=inward step=5)`, "-1", "0"},
	{`number(scale=-3 width=2)`, "1,250", "01.25"},
	{`number()`, "1234567890123456789012", fails},
	{`date(order=dmy as="%o %B %Y, Q%q")`, "at 10:30 on 02.11.97", "2nd November 1997, Q4"},
	{`date(as="%d/%m")`, "Sept 5th", "05/09"},
	{`date(as="%Y")`, "Sept 5th", fails},
	{`date(as="%e")`, "2/29/2023", fails},
	{`time(as="%H:%M")`, "12:05 a.m.", "00:05"},
	{`time(step=30 lead=15 add=60 as="%l:%M%P")`, "23:44:59", "12:30am"},
	{`time(as="%H")`, "25:00", fails},
}

func TestWorkedAnswers(t *testing.T) {
	for _, c := range worked {
		got, ok := mustParse(t, c.source).Run([]string{c.input})
		if !ok {
			got = fails
		}
		if got != c.want {
			t.Errorf("%s on %q = %q, want %q", c.source, c.input, got, c.want)
		}
	}
}

func TestCalendarAgreesWithTheStandardLibrary(t *testing.T) {
	p := mustParse(t, `date(as="%A %b %e %y %j %G %v")`)
	for day := time.Date(1890, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() < 2110; day = day.AddDate(0, 0, 5) {
		year, week := day.ISOWeek()
		want := fmt.Sprint(day.Format("Monday Jan 2 06 "), day.YearDay(), year, week)
		if got, _ := p.Run([]string{day.Format(time.RFC3339)}); got != want {
			t.Fatalf("%v = %q, want %q", day, got, want)
		}
	}
}

func TestDescription(t *testing.T) {
	got := mustParse(t, `token(of=word n=-1 case=upper) + ": " + number(column=2 step=0.5)`).Description()
	if want := `Writes the last word in upper case, then ": ", then the first number rounded to 0.5 from column 2.`; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
