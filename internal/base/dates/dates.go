// Package dates reads a date as people write it, and refuses one that has two readings.
package dates

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/araddon/dateparse"
)

var (
	dayAndMonth = regexp.MustCompile(`^(\d{1,2})[./-](\d{1,2})[./-](\d{4}|\d\d)\b`)
	unixSeconds = regexp.MustCompile(`^(\d{9,10})(\.\d+)?$`)
	daySerial   = regexp.MustCompile(`^\d{5}([.,]\d+)?$`)
	exponent    = regexp.MustCompile(`^\d\.\d+e\+?\d\d?$`) // as programs write it; a spreadsheet's E has lost digits
)

// An Order says how to read 01/02/2024. The empty one refuses it.
type Order string

// The orders.
const (
	DayFirst   Order = "day-first"
	MonthFirst Order = "month-first"
)

// ErrOrder is in the error for a date that an Order would settle.
var ErrOrder = errors.New("does not say which number is the day and which the month")

// Parse reads a date, or a JSON number as it was written: 20240901 is a day, and longer
// numbers are Unix seconds or milliseconds. The time keeps the text's offset, and is in UTC if there is none.
func Parse(text string) (time.Time, error) { return Order("").Parse(text) }

// Parse is the package's Parse, for dates in this order.
func (o Order) Parse(text string) (time.Time, error) {
	when, err := o.parse(strings.TrimSpace(text))
	if err != nil {
		return time.Time{}, fmt.Errorf("%.60q %w; write it like 2024-03-15 or 2024-03-15T09:30:00+01:00", text, err)
	}
	if _, offset := when.Zone(); offset != 0 {
		return when.In(time.FixedZone("", offset)), nil
	}
	return when.UTC(), nil
}

var errUnreadable = errors.New("is not a date")

func (o Order) parse(text string) (time.Time, error) {
	if exponent.MatchString(text) {
		number, _ := strconv.ParseFloat(text, 64) // each pattern admits only valid numbers
		text = strconv.FormatFloat(number, 'f', -1, 64)
	}
	if m := unixSeconds.FindStringSubmatch(text); m != nil {
		seconds, _ := strconv.ParseInt(m[1], 10, 64)
		fraction, _ := time.ParseDuration("0" + m[2] + "s")
		return time.Unix(seconds, int64(fraction)).UTC(), nil
	}
	if daySerial.MatchString(text) {
		return time.Time{}, errors.New("is not a date, unless it is a spreadsheet's count of days")
	}
	if m := dayAndMonth.FindStringSubmatch(text); m != nil && o == "" && len(m[3]) == 2 {
		return time.Time{}, ErrOrder
	} else if m != nil {
		return o.dayAndMonth(text)
	}
	if _, err := dateparse.ParseStrict(text); errors.Is(err, dateparse.ErrAmbiguousMMDD) {
		return time.Time{}, errors.New("does not say which number is the day, the month and the year")
	}
	return read(text)
}

// dayAndMonth accepts 13/02/2024 and 02/13/2024 without an order, but not 01/02/2024.
func (o Order) dayAndMonth(text string) (time.Time, error) {
	monthFirst, monthErr := read(dayAndMonth.ReplaceAllString(text, "$1/$2/$3"))
	dayFirst, dayErr := read(dayAndMonth.ReplaceAllString(text, "$2/$1/$3"))
	switch {
	case o == MonthFirst:
		return monthFirst, monthErr
	case o == DayFirst || monthErr != nil:
		return dayFirst, dayErr
	case dayErr == nil && !dayFirst.Equal(monthFirst):
		return time.Time{}, fmt.Errorf("could be %s or %s, since it %w", monthFirst.Format("2 January"), dayFirst.Format("2 January"), ErrOrder)
	}
	return monthFirst, nil
}

func read(text string) (time.Time, error) {
	when, err := dateparse.ParseIn(text, time.UTC)
	if err != nil {
		return when, errUnreadable
	}
	if when.Year() == 0 {
		return when, errors.New("has no year")
	}
	if year := when.UTC().Year(); year < 1 || year > 9999 { // it could not be written back
		return when, errors.New("is outside the years 1 to 9999 in UTC")
	}
	// Go reads a zone that it knows only by its abbreviation as UTC.
	if zone, offset := when.Zone(); offset == 0 && zone != "UTC" && zone != "GMT" && strings.Trim(zone, "+-0") != "" {
		return when, fmt.Errorf("gives its zone as %s, not as an offset", zone)
	}
	return when, nil
}
