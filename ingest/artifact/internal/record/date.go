package record

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// DayOrder is the set of ways in which a file may write a date like 01/02/2026.
type DayOrder uint8

const (
	dayFirst DayOrder = 1 << iota
	monthFirst
)

var (
	numericDate = regexp.MustCompile(`^(\d{1,2})([./-])(\d{1,2})[./-](\d{4}|\d{2})\b`)
	clockTime   = regexp.MustCompile(`(?i)[T ,]+(\d{1,2}:\d{2}(?::\d{2}(?:\.\d+)?)?(?: ?[AP]M)?) ?(Z|UTC|GMT|[+-]\d{2}(?::?\d{2})?)?$`)
	dayLayouts  = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006",
		"Mon, 2 Jan 2006", "Monday, January 2, 2006",
	}
	clockLayouts = []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM"}
	zoneLayouts  = []string{"", "Z07:00", "Z0700", "Z07"}
)

// Observe notes what a date shows of its file's order: 25/12/2026 has its day first.
func (o *DayOrder) Observe(v Value) {
	if match := numericDate.FindStringSubmatch(v.Text()); match != nil {
		*o |= orderOf(match)
	}
}

func orderOf(match []string) DayOrder {
	first, _ := strconv.Atoi(match[1])
	second, _ := strconv.Atoi(match[3])
	switch {
	case second > 12:
		return monthFirst
	case first > 12 || match[2] == ".":
		return dayFirst
	}
	return 0
}

// Time reads a date, with or without a time of day, which is in UTC unless it
// says otherwise. An absent value gives the zero time.
func (v Value) Time(order DayOrder) (time.Time, error) {
	if v.Absent() {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, "20060102-150405"} {
		if t, err := time.Parse(layout, v.Text()); err == nil {
			return t.UTC(), nil
		}
	}
	if t, ok := v.countedTime(); ok {
		return t, nil
	}
	day := v.Text()
	clock := "00:00"
	if match := clockTime.FindStringSubmatch(day); match != nil {
		day = strings.TrimSuffix(day, match[0])
		clock = strings.NewReplacer(" ", "", "UTC", "", "GMT", "").Replace(strings.ToUpper(match[1] + match[2]))
	}
	if match := numericDate.FindStringSubmatch(day); match != nil && match[0] == day {
		if own := orderOf(match); own != 0 {
			order = own
		}
		if order != dayFirst && order != monthFirst && strings.TrimLeft(match[1], "0") != strings.TrimLeft(match[3], "0") {
			return time.Time{}, fmt.Errorf("the date %s may have its day or its month first: write dates as YYYY-MM-DD", day)
		}
		if order == dayFirst {
			match[1], match[3] = match[3], match[1]
		}
		year := match[4]
		if len(year) == 2 {
			year = "20" + year
		}
		day = year + "-" + match[1] + "-" + match[3]
	}
	if t, ok := parseDayAndClock(day, clock); ok {
		return t, nil
	}
	return time.Time{}, fmt.Errorf("%.60q is not a date: write dates as YYYY-MM-DD", v.raw)
}

// countedTime reads a spreadsheet's day number, or Unix seconds or
// milliseconds. For this century their ranges do not meet.
func (v Value) countedTime() (time.Time, bool) {
	const firstSecond, lastSecond = 946_684_800, 4_102_444_800
	const spreadsheetDaysTo1970 = 25_569
	for _, seconds := range []float64{v.number, v.number / 1000, (v.number - spreadsheetDaysTo1970) * 86_400} {
		if v.numeric && seconds >= firstSecond && seconds < lastSecond {
			return time.Unix(int64(seconds), 0).UTC(), true
		}
	}
	return time.Time{}, false
}

func parseDayAndClock(day, clock string) (time.Time, bool) {
	for _, dayLayout := range dayLayouts {
		if _, err := time.Parse(dayLayout, day); err != nil {
			continue
		}
		for _, clockLayout := range clockLayouts {
			for _, zoneLayout := range zoneLayouts {
				if t, err := time.Parse(dayLayout+" "+clockLayout+zoneLayout, day+" "+clock); err == nil {
					return t.UTC(), true
				}
			}
		}
	}
	return time.Time{}, false
}
