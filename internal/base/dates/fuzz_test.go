package dates

import (
	"testing"
	"time"
)

func FuzzParse(f *testing.F) {
	for _, text := range []string{
		"2024-03-15T10:00:00+01:00", "15 March 2024", "15/03/2024", "1710496800", "1:56 pm on 8 May, 2023",
		"0001-01-01T00:00:00+01:00", "9999-12-31T23:00:00-02:00",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if when, err := Parse(text); err == nil {
			if again, err := Parse(when.Format(time.RFC3339Nano)); err != nil || !again.Equal(when) {
				t.Errorf("%q is %v, which reads back as %v, %v", text, when, again, err)
			}
		}
	})
}
