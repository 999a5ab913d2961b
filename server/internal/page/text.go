package page

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// dash stands for an absent value.
const dash = "–"

func numberOrDash(value float64, ok bool) string {
	if !ok {
		return dash
	}
	return words.Number(value)
}

func count(n int) string { return words.Number(float64(n)) }

func valueOf(value *float64) (float64, bool) {
	if value == nil {
		return 0, false
	}
	return *value, true
}

// numbered gives "PR 12", or nothing for 0.
func numbered(noun string, n int) string {
	if n == 0 {
		return ""
	}
	return words.Join(" ", noun, strconv.Itoa(n))
}

// age says how long ago something was, in its largest unit.
func age(since time.Duration) string {
	switch {
	case since < time.Minute:
		return "under a minute"
	case since < time.Hour:
		return words.Plural(int(since.Minutes()), "minute")
	case since < 48*time.Hour:
		return words.Plural(int(since.Hours()), "hour")
	}
	return words.Plural(int(since.Hours()/24), "day")
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02 15:04 UTC")
}

func byteSize(n int64) string {
	switch {
	case n >= 1<<30:
		return fmt.Sprintf("%.1f GiB", float64(n)/(1<<30))
	case n >= 1<<20:
		return fmt.Sprintf("%.1f MiB", float64(n)/(1<<20))
	case n >= 1<<10:
		return fmt.Sprintf("%.1f KiB", float64(n)/(1<<10))
	}
	return fmt.Sprint(n, " B")
}

func spaced(name string) string { return strings.ReplaceAll(name, "_", " ") }

func kindName(kind review.Kind) string { return spaced(string(kind)) }

func modelName(c *catalog.Catalog, key string) string {
	model, _ := c.LookupModel(key)
	return model.Release
}

func hardwareName(c *catalog.Catalog, key string) string {
	hardware, _ := c.LookupHardware(key)
	return hardware.Label
}

func runAndState(run *result.Run) string { return run.ID + " (" + string(run.State) + ")" }

func datedRun(run *result.Run) string { return runAndState(run) + " of " + run.Date }

// unusualState names any state but official.
func unusualState(run *result.Run) string {
	if run.State == result.Official {
		return ""
	}
	return string(run.State)
}
