package review

import (
	"fmt"
	"strings"

	"github.com/curvehouse/curvehouse/store/catalog"
)

const (
	// latencyRise is how far, in percent, TTFT may rise. None of 106 public pairs passed it.
	latencyRise = 25
	// durationSpread is how many times longer one side may have been measured than the other.
	durationSpread = 1.25
)

// slowerStart says how TTFT rose over the points measured in both, if it rose too far.
func (c *Curve) slowerStart() string {
	var changes []float64
	for _, p := range c.PointsShared {
		if p.TTFTPct != nil {
			changes = append(changes, *p.TTFTPct)
		}
	}
	if len(changes) == 0 || c.OtherDataset() {
		return ""
	}
	rise := meanChange(changes)
	if rise <= latencyRise {
		return ""
	}
	return fmt.Sprintf("%s time to first token rises by %s over the %s measured in both",
		catalog.DefaultAxis(c.Run.Scenario).Stat, magnitude(rise), Plural(len(changes), "point"))
}

// datasets names those of both sides.
func (c *Curve) datasets() string {
	return "was " + strings.Join(c.Baseline.Datasets(), " and ") + ", now " + strings.Join(c.Run.Datasets(), " and ")
}

// otherDurations says which shared agentic points ran for much longer or shorter than before, if any did.
func (c *Curve) otherDurations() string {
	var uneven []PointChange
	for _, p := range c.PointsShared {
		if p.seconds > 0 && p.baselineSeconds > 0 && max(p.seconds/p.baselineSeconds, p.baselineSeconds/p.seconds) > durationSpread {
			uneven = append(uneven, p)
		}
	}
	if len(uneven) == 0 || !c.Run.Agentic() {
		return ""
	}
	first := uneven[0]
	text := fmt.Sprintf("concurrency %d was measured for %s s, and its baseline for %s s",
		first.Conc, rough(first.seconds), rough(first.baselineSeconds))
	if more := len(uneven) - 1; more > 0 {
		text += fmt.Sprintf(", with %s as uneven", Plural(more, "more point"))
	}
	return text
}
