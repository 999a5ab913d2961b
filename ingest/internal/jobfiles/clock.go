package jobfiles

import (
	"math"
	"time"

	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// Span is a stretch of time in seconds since 1970. The zero value is unknown.
type Span struct{ From, To float64 }

// NewSpan gives the zero Span unless both ends are sound and in order.
func NewSpan(from, to float64) Span {
	if !isInstant(from) || !isInstant(to) || to <= from {
		return Span{}
	}
	return Span{From: from, To: to}
}

// isInstant is true from the year 2000 to 2100, and so false of a time in another unit.
func isInstant(seconds float64) bool { return seconds >= 946_684_800 && seconds < 4_102_444_800 }

func (s Span) known() bool { return s != Span{} }

func (s Span) holds(t float64) bool { return t >= s.From && t <= s.To }

func (s Span) overlaps(other Span) bool {
	return s.known() && other.known() && s.From <= other.To && other.From <= s.To
}

func (s Span) with(t float64) Span {
	if !s.known() {
		return Span{From: t, To: t}
	}
	return Span{From: min(s.From, t), To: max(s.To, t)}
}

func (s Span) withAll(samples []diagnosis.Sample) Span {
	for _, sample := range samples {
		s = s.with(sample.T)
	}
	return s
}

func unixSeconds(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }

func timeOf(seconds float64) time.Time { return time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC() }

// ZoneOf gives how far a node's clock is ahead of UTC, from one moment as that clock showed it and
// in seconds since 1970. It gives 0 unless they are within five minutes of some zone's offset.
func ZoneOf(shown time.Time, seconds float64) time.Duration {
	ahead := shown.Sub(timeOf(seconds))
	zone := ahead.Round(15 * time.Minute)
	if (ahead-zone).Abs() > 5*time.Minute || zone.Abs() > 14*time.Hour {
		return 0
	}
	return zone
}

// placeholderYear stands in a time from a log that names no year. It has a leap day.
const placeholderYear = 2000

// nodeClock turns what a node's clock showed into UTC.
type nodeClock struct {
	zone time.Duration
	near time.Time
}

func (c nodeClock) toUTC(shown float64) float64 {
	t := timeOf(shown)
	if t.Year() == placeholderYear {
		years := math.Round(c.near.Sub(t).Hours() / 24 / 365.2425)
		t = t.AddDate(int(years), 0, 0)
	}
	return unixSeconds(t.Add(-c.zone))
}

func (c nodeClock) correct(samples []diagnosis.Sample) {
	for i := range samples {
		samples[i].T = c.toUTC(samples[i].T)
	}
}
