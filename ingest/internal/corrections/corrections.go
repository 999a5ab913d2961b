// Package corrections lays the rows that a dashboard published for a run over
// the run's own artifacts. The artifacts have every field and lead to logs and
// samples; the dashboard has its maintainers' relabellings and purges.
package corrections

import (
	"fmt"
	"maps"
	"slices"

	"github.com/curvehouse/curvehouse/store/result"
)

// Rows are one account of a run's results.
type Rows struct {
	Points  []result.Point
	Evals   []result.Eval
	Aliases result.Aliases
}

// Input is both accounts of a run, and what is known of the dashboard's.
type Input struct {
	Own, Published Rows
	// Seen reports whether the dashboard can have seen a point, which it cannot
	// if a later attempt measured it.
	Seen func(*result.Point) bool
	// Listed reports whether the dashboard would list such a point if it had it.
	Listed func(*result.Point) bool
	// Reinstated holds the [Measurement] of each purged point that a maintainer has restored.
	Reinstated []string
	// IgnoresSpeculation says that the dashboard keeps one of the points that differ only in that.
	IgnoresSpeculation bool
}

// Output is the run's rows as the dashboard has corrected them. A row of the
// artifacts keeps its ID, and a purged point stays, retracted.
type Output struct {
	Rows
	Corrections []result.Correction
}

type merger struct {
	Input
	out     Output
	renames renames
	scales  scales
}

// Apply follows the dashboard wherever it differs. It leaves its input alone.
func Apply(in Input) Output {
	m := &merger{Input: in, renames: renames{}, scales: scales{}}
	points := pairPoints(in.Own.Points, in.Published.Points)
	evals := pairEvals(in.Own.Evals, in.Published.Evals)
	points.pairRemeasured(in.Own.Points, in.Published.Points, in.Seen)
	m.mergePoints(points)
	m.mergeEvals(evals)
	m.out.Aliases = aliases(in.Own, in.Published, points, evals)
	return m.out
}

// Aliases leads the IDs of published rows to the same rows of the artifacts.
func Aliases(own, published Rows) result.Aliases {
	return aliases(own, published, pairPoints(own.Points, published.Points), pairEvals(own.Evals, published.Evals))
}

func aliases(own, published Rows, points, evals pairing) result.Aliases {
	pointIDs, evalIDs := map[int64]int64{}, map[int64]int64{}
	for i, j := range points.ofOwn {
		if j != unpaired {
			pointIDs[published.Points[j].ID] = own.Points[i].ID
		}
	}
	for i, j := range evals.ofOwn {
		if j != unpaired {
			evalIDs[published.Evals[j].ID] = own.Evals[i].ID
		}
	}
	return result.Aliases{Points: Redirect(published.Aliases.Points, pointIDs), Evals: Redirect(published.Aliases.Evals, evalIDs)}
}

// Joined gives the aliases of both, and the second's where they disagree.
func Joined(first, second result.Aliases) result.Aliases {
	join := func(a, b map[int64]int64) map[int64]int64 {
		all := map[int64]int64{}
		maps.Copy(all, a)
		maps.Copy(all, b)
		return all
	}
	return result.Aliases{Points: join(first.Points, second.Points), Evals: join(first.Evals, second.Evals)}
}

// Redirect gives the aliases that hold once some rows have moved to other IDs.
func Redirect(aliases, moves map[int64]int64) map[int64]int64 {
	all := make(map[int64]int64, len(aliases)+len(moves))
	for alias, id := range aliases {
		if moved, ok := moves[id]; ok {
			id = moved
		}
		all[alias] = id
	}
	maps.Copy(all, moves)
	maps.DeleteFunc(all, func(alias, id int64) bool { return alias == id })
	return all
}

func (m *merger) mergePoints(pairs pairing) {
	own, published := m.Own.Points, m.Published.Points
	for i, j := range pairs.ofOwn {
		if j != unpaired {
			m.renames.learn(labelsOf(&own[i].Config), publishedLabels(&own[i].Config, &published[j].Config))
			if m.Seen(&own[i]) {
				m.scales.learn(&own[i], &published[j])
			}
		}
	}
	fingerprints := map[string][]string{}
	for j := range published {
		at := m.publishedSlot(&published[j])
		fingerprints[at] = append(fingerprints[at], published[j].Fingerprint)
	}
	for i, j := range pairs.ofOwn {
		if j == unpaired {
			m.out.Points = append(m.out.Points, m.correctAbsent(&own[i], fingerprints))
		} else {
			m.out.Points = append(m.out.Points, m.correctPaired(&own[i], &published[j]))
		}
	}
	for j, i := range pairs.ofPublished {
		p := &published[j]
		if i == unpaired {
			m.out.Points = append(m.out.Points, *p)
			m.notePoint(p, result.Correction{Kind: result.Added, Artifacts: absent, Source: rateOf(p), Followed: true})
		}
	}
}

func (m *merger) correctPaired(own, published *result.Point) result.Point {
	p := *own
	m.relabelPoint(&p, publishedLabels(&own.Config, &published.Config), "")
	if m.Seen(own) {
		m.takeValues(&p, published)
	} else {
		m.rescaleWithSeries(&p, own)
	}
	return p
}

// correctAbsent treats a point that the dashboard lacks. fingerprints are those of its points, by slot.
func (m *merger) correctAbsent(own *result.Point, fingerprints map[string][]string) result.Point {
	p := *own
	m.relabelPoint(&p, m.renames.of(labelsOf(&own.Config)), ofItsSeries)
	m.rescaleWithSeries(&p, own)
	// The dashboard keeps one of the points that it cannot tell apart.
	taken := fingerprints[m.publishedSlot(&p)]
	m.noteAbsence(&p, own, slices.Contains(taken, "") || slices.Contains(taken, p.Fingerprint))
	return p
}

const (
	absent = "absent"
	// ofItsSeries follows a label that the dashboard gave to other rows, as it lacks this one.
	ofItsSeries = ", for other points of its series"
)

func (m *merger) publishedSlot(p *result.Point) string {
	if m.IgnoresSpeculation {
		return slotWithout(func(c *result.Config) { c.Spec = "" })(p)
	}
	return slot(p)
}

func (m *merger) notePoint(p *result.Point, c result.Correction) {
	c.PointID = p.ID
	c.Row = fmt.Sprintf("%s %s %s %s, %s, concurrency %d", p.Model, p.Line().Curve().Series(), p.Precision, p.Name(), p.Setup(), p.Conc)
	m.out.Corrections = append(m.out.Corrections, c)
}

func (m *merger) relabelPoint(p *result.Point, to labels, scope string) {
	if from := labelsOf(&p.Config); from != to {
		to.putOn(&p.Config)
		m.notePoint(p, result.Correction{
			Kind:      result.Relabelled,
			Artifacts: from.apartFrom(to),
			Source:    to.apartFrom(from) + scope,
			Followed:  true,
		})
	}
}

func (m *merger) noteAbsence(p, uploaded *result.Point, hasTwin bool) {
	c := result.Correction{Kind: result.Unlisted, Artifacts: rateOf(uploaded)}
	switch {
	case !m.Seen(uploaded):
		c.Source = "has an earlier attempt"
	case hasTwin:
		c.Source = "has one point for this and another"
	case !m.Listed(p):
		c.Source = "gave no history for this model, scenario or hardware"
	default:
		p.Retracted = !slices.Contains(m.Reinstated, Measurement(p))
		c.Kind = result.Purged
		c.Source = absent
		c.Followed = p.Retracted
	}
	m.notePoint(p, c)
}

// mergeEvals withholds no eval and changes no score, as a failure must not hide.
func (m *merger) mergeEvals(pairs pairing) {
	for i, j := range pairs.ofOwn {
		e := m.Own.Evals[i]
		from := labelsOf(&e.Config)
		to := m.renames.of(from)
		scope := ofItsSeries
		if j != unpaired {
			to = publishedLabels(&e.Config, &m.Published.Evals[j].Config)
			scope = ""
		}
		if from != to {
			to.putOn(&e.Config)
			m.noteEval(&e, result.Correction{
				Kind:      result.Relabelled,
				Artifacts: from.apartFrom(to),
				Source:    to.apartFrom(from) + scope,
				Followed:  true,
			})
		}
		if j != unpaired && scoreOf(&e) != scoreOf(&m.Published.Evals[j]) {
			m.noteEval(&e, result.Correction{Kind: result.Replaced, Artifacts: scoreOf(&e), Source: scoreOf(&m.Published.Evals[j])})
		}
		m.out.Evals = append(m.out.Evals, e)
	}
	for j, i := range pairs.ofPublished {
		e := &m.Published.Evals[j]
		if i == unpaired {
			m.out.Evals = append(m.out.Evals, *e)
			m.noteEval(e, result.Correction{Kind: result.Added, Artifacts: absent, Source: scoreOf(e), Followed: true})
		}
	}
}

func scoreOf(e *result.Eval) string {
	score, _ := e.Score()
	return fmt.Sprintf("score %.4f", score.Value)
}

func (m *merger) noteEval(e *result.Eval, c result.Correction) {
	c.EvalID = e.ID
	c.Row = fmt.Sprintf("%s eval of %s %s %s, %s, concurrency %d", e.Task, e.Model, e.Series(), e.Precision, e.Topology(), e.Conc)
	m.out.Corrections = append(m.out.Corrections, c)
}
