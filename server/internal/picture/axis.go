package picture

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/views"
)

// axis is one of a figure's, with its ends settled.
type axis struct {
	views.Axis
	min, max float64
}

const day = float64(24 * time.Hour / time.Millisecond)

// fitAxis gives an axis that holds some values, with round ends where it can.
func fitAxis(given views.Axis, values []float64) axis {
	a := axis{Axis: given, min: math.Inf(1), max: math.Inf(-1)}
	for _, value := range values {
		if a.canShow(value) {
			a.min, a.max = min(a.min, value), max(a.max, value)
		}
	}
	switch {
	case len(given.Names) > 0:
		a.min, a.max = float64(len(given.Names))-0.5, -0.5 // rows run downward
	case given.Top != 0:
		a.min, a.max = 0, given.Top
	case a.min > a.max:
		a.min, a.max = 1, 10
	case given.Scale == views.Log:
		a.min, a.max = a.min/1.2, a.max*1.2
	case given.Scale == views.Time:
		room := max(day, 0.02*(a.max-a.min))
		a.min, a.max = a.min-room, a.max+room
	default:
		a.round()
	}
	return a
}

func (a *axis) round() {
	if !a.Tight {
		a.min, a.max = min(a.min, 0), max(a.max, 0)
	}
	if a.min == a.max {
		room := math.Abs(a.min) / 2
		a.min, a.max = a.min-room, a.max+max(room, 1e-3)
	}
	if steps := curve.RoundSteps(a.min, a.max, 8); len(steps) > 1 {
		step := steps[1] - steps[0]
		a.min, a.max = math.Floor(a.min/step+1e-9)*step, math.Ceil(a.max/step-1e-9)*step
	}
}

func (a axis) scaled(value float64) float64 {
	if a.Scale == views.Log {
		return math.Log10(value)
	}
	return value
}

func (a axis) canShow(value float64) bool {
	return !math.IsNaN(a.scaled(value)) && !math.IsInf(a.scaled(value), 0)
}

// zoom sets the ends, if the axis can show them.
func (a *axis) zoom(from, to float64) {
	const farthest = 1e15 // past which no number has a tick, and no time a date
	isSane := math.Abs(from) < farthest && math.Abs(to) < farthest && a.scaled(to)-a.scaled(from) > 1e-9*max(1, math.Abs(a.scaled(to)))
	if len(a.Names) == 0 && a.canShow(from) && a.canShow(to) && isSane {
		a.min, a.max = from, to
	}
}

// share says how far along the axis a value lies: 0 at its start, and 1 at its end.
func (a axis) share(value float64) float64 {
	return (a.scaled(value) - a.scaled(a.min)) / (a.scaled(a.max) - a.scaled(a.min))
}

type tick struct {
	value float64
	label string
}

const maxTicks = 11

func (a axis) ticks() []tick {
	var values []float64
	switch {
	case len(a.Names) > 0:
		ticks := make([]tick, len(a.Names))
		for row, name := range a.Names {
			ticks[row] = tick{value: float64(row), label: name}
		}
		return ticks
	case a.Scale == views.Time:
		return a.dateTicks()
	case a.Scale == views.Log && a.max > 5*a.min:
		values = a.logSteps()
	default:
		slack := (a.max - a.min) / 1e9
		values = curve.RoundSteps(a.min-slack, a.max+slack, maxTicks)
	}
	return lists.Map(values, func(value float64) tick { return tick{value: value, label: roundNumber(value) + a.Suffix} })
}

// roundNumber writes a tick's value with the digits that it has, and no more.
func roundNumber(value float64) string {
	if value == math.Trunc(value) {
		return words.Number(value)
	}
	return strings.Replace(strconv.FormatFloat(value, 'g', 9, 64), "-", "−", 1)
}

func (a axis) logSteps() []float64 {
	decades := math.Log10(a.max) - math.Log10(a.min)
	multiples := []float64{1, 2, 5}
	if decades > 4 {
		multiples = multiples[:1]
	}
	var values []float64
	for power := math.Floor(math.Log10(a.min)); power <= math.Log10(a.max); power += math.Ceil(decades / maxTicks) {
		for _, multiple := range multiples {
			if value := multiple * math.Pow(10, power); value >= a.min && value <= a.max {
				values = append(values, value)
			}
		}
	}
	return values
}

// dateTicks steps by days or, over a long span, by the firsts of months.
func (a axis) dateTicks() []tick {
	days := int(math.Ceil((a.max - a.min) / day / (maxTicks - 2)))
	at := time.UnixMilli(int64(math.Floor(a.min/day) * day)).UTC()
	months := 0
	switch {
	case days > 14:
		months, days = (days+29)/30, 0
		at = at.AddDate(0, 0, 1-at.Day())
	case days > 4:
		days = (days + 6) / 7 * 7
	}
	var ticks []tick
	for ; float64(at.UnixMilli()) <= a.max; at = at.AddDate(0, months, days) {
		if value := float64(at.UnixMilli()); value >= a.min {
			ticks = append(ticks, tick{value: value, label: at.Format(time.DateOnly)})
		}
	}
	return ticks
}
