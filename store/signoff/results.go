package signoff

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// fewestFrontierPoints is what the benchmark asks of a curve of throughput against end-to-end latency.
const fewestFrontierPoints = 5

func (j *judge) appendOnly() outcome {
	if !j.run.AppendOnly {
		if slices.ContainsFunc(j.run.Changelog.Entries, func(e result.ChangelogEntry) bool { return e.AppendOnly && !e.Retired }) {
			return fail("The changelog mixes append-only entries with others, so the run replaces its curves").at(j.section("changelog"))
		}
		return notApplicable("The run is not append-only")
	}
	return j.eachCurve(j.appended).at(j.section("effect"))
}

func (j *judge) appended(c *review.Curve) outcome {
	if c.Baseline == nil {
		return unknown("No curve of %s is published here for it to extend", quoted(c.Label))
	}
	for _, p := range measuredBy(j.run, c.Run.Points) {
		published := imagesFor(p, c.Baseline.Points)
		switch {
		case p.Image != "" && slices.Contains(published, p.Image):
		case p.Image == "" || slices.Contains(published, ""):
			return unknown("The images of %s cannot be compared, as one side records none", quoted(c.Label))
		default:
			return fail("Its image %s is not the published curve's, %s", quoted(p.Image), quoted(strings.Join(published, " or ")))
		}
	}
	switch {
	case len(c.PointsShared) > 0:
		return fail("It measures %s of %s again", review.Plural(len(c.PointsShared), "published point"), quoted(c.Label))
	case len(c.PointsLost) > 0:
		return fail("It loses %s of %s", review.Plural(len(c.PointsLost), "published point"), quoted(c.Label))
	}
	return pass("It only adds points, with the published curve's image, and measures none again")
}

// imagesFor gives the published images of a point's line or, if that is new, of its whole curve.
func imagesFor(p curve.Point, published []curve.Point) (images []string) {
	isOnLine := func(old curve.Point) bool { return old.Line() == p.Line() }
	isNewLine := !slices.ContainsFunc(published, isOnLine)
	for _, old := range published {
		if (isNewLine || isOnLine(old)) && !slices.Contains(images, old.Image) {
			images = append(images, old.Image)
		}
	}
	return images
}

// frontierCount is the size of one curve's frontier.
type frontierCount struct {
	curve *review.Curve
	axis  catalog.Axis
	// unplaced points have no value on the axis.
	onFrontier, unplaced int
}

// countFrontier takes the run's points and those that it extends. Lines that other runs supply do not count.
func (j *judge) countFrontier(c *review.Curve) frontierCount {
	own := c.Run.Curve
	own.Points = slices.DeleteFunc(slices.Clone(own.Points), func(p curve.Point) bool { return p.Seed != j.run })
	axes := curve.DefaultAxes(j.Catalog, own.Scenario)
	axes.X.Family = catalog.EndToEnd
	trace := own.Trace(axes)
	return frontierCount{curve: c, axis: axes.X, onFrontier: len(trace.Frontier), unplaced: len(own.Points) - len(trace.Placed)}
}

func (j *judge) frontierPoints() outcome {
	if len(j.Review.Curves) == 0 {
		return j.noPoints()
	}
	var all, short, unsure []frontierCount
	for i := range j.Review.Curves {
		count := j.countFrontier(&j.Review.Curves[i])
		all = append(all, count)
		if count.onFrontier+count.unplaced < fewestFrontierPoints {
			short = append(short, count)
		} else if count.unplaced > 0 {
			unsure = append(unsure, count)
		}
	}
	fewest := func(counts []frontierCount) frontierCount {
		return slices.MinFunc(counts, func(a, b frontierCount) int { return a.onFrontier - b.onFrontier })
	}
	switch {
	case len(short) > 0:
		c := fewest(short)
		o := fail("%s, and %d are asked for", c.size(), fewestFrontierPoints).at(j.chartOf(c))
		if len(short) > 1 {
			o = o.then("; %d of %d curves fall short", len(short), len(all))
		}
		return j.unlessPartial(o)
	case len(unsure) > 0:
		c := unsure[0]
		return unknown("The frontier of %s cannot be counted, as %s is missing from %s",
			quoted(c.curve.Label), c.axis.Field(), review.Plural(c.unplaced, "point")).at(j.chartOf(c))
	}
	c := fewest(all)
	o := pass("%s", c.size()).at(j.chartOf(c))
	if len(all) > 1 {
		o = o.then(", the fewest of %d curves", len(all))
	}
	return j.soFar(o)
}

func (c frontierCount) size() sentence {
	points := review.Plural(c.onFrontier, "point")
	if c.unplaced > 0 {
		points = "at most " + review.Plural(c.onFrontier+c.unplaced, "point")
	}
	return say("%s has %s on its frontier of throughput against %s end-to-end latency", quoted(c.curve.Label), points, c.axis.Stat)
}

// chartOf links to a curve on the axes that its frontier was counted on.
func (j *judge) chartOf(c frontierCount) string {
	return fmt.Sprintf("/inference?unofficialRun=%s&g_model=%s&i_seq=%s&i_prec=%s&i_xmode=%s&i_pctl=%s",
		j.run.ID, url.QueryEscape(c.curve.Model), c.curve.Scenario, url.QueryEscape(c.curve.Precision), c.axis.Mode, c.axis.Stat)
}
