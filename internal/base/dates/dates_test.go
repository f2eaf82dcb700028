package dates

import (
	"strings"
	"testing"
	"time"
)

func TestSpellings(t *testing.T) {
	for want, texts := range map[string][]string{
		"2024-03-15T00:00:00Z": {
			"2024-03-15", " 2024/3/15 ", "15 March 2024", "march 15, 2024", "15-Mar-2024",
			"15/03/2024", "3/15/2024", "15.03.2024", "15-03-2024", "20240315",
		},
		"2024-03-15T09:30:00Z": {
			"2024-03-15T10:30:00+01:00", "2024-03-15T09:30:00+00:00", "2024-03-15 09:30", "Mar 15th, 2024 9:30 AM",
			"Fri, 15 Mar 2024 09:30:00 GMT", "15/03/2024 09:30", "1710495000", "1710495000000", "1.710495e9",
		},
		"2024-03-15T09:30:00.25Z": {"1710495000.25", "2024-03-15T09:30:00.25Z"},
		"2001-01-01T00:00:00Z":    {"978307200"},
		"2024-03-03T00:00:00Z":    {"03/03/2024"},
	} {
		for _, text := range texts {
			if got, err := Parse(text); err != nil || got.UTC().Format(time.RFC3339Nano) != want {
				t.Errorf("Parse(%q) = %v, %v; want %s", text, got, err, want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"01/02/2024":              "2 January or 1 February",
		"01.02.2024":              "2 January or 1 February",
		"24/02/13":                "which number",
		"10:30":                   "which number",
		"Mar 5":                   "no year",
		"2024-03-05 10:00:00 PST": "PST",
		"2024-02-30":              "not a date",
		"13/13/2024":              "not a date",
		"yesterday":               "not a date",
		"1.7105E+09":              "write it like",
		"45306.5":                 "count of days",
		"12":                      "not a date",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) gives error %v, want one with %q", text, err, want)
		}
	}
}

func TestTheOffsetIsKept(t *testing.T) {
	const text = "2024-03-10T07:30:00+09:00"
	if got, err := Parse(text); err != nil || got.Format(time.RFC3339) != text {
		t.Errorf("Parse(%q) = %v, %v", text, got, err)
	}
}

func TestAnOrderSettlesDayAndMonth(t *testing.T) {
	for _, text := range []string{"01/02/2024", "1.2.24 10:00"} {
		for order, want := range map[Order]string{DayFirst: "2024-02-01", MonthFirst: "2024-01-02"} {
			if got, err := order.Parse(text); err != nil || got.Format(time.DateOnly) != want {
				t.Errorf("%s: Parse(%q) = %v, %v; want %s", order, text, got, err, want)
			}
		}
	}
	if got, err := MonthFirst.Parse("13/02/2024"); err == nil {
		t.Errorf("the 13th month gave %v", got)
	}
}
