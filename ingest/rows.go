package ingest

import (
	"cmp"
	"context"
	"slices"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/corrections"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
)

// mirroring says which dashboard a run's published rows came from.
type mirroring struct {
	Site string `json:"site"`
	// Histories are those that it gave in full, so that a point missing from one was purged.
	Histories []listing `json:"histories,omitempty"`
}

// listing names the history of one model and scenario.
type listing struct {
	Model    string          `json:"model"`
	Scenario result.Scenario `json:"scenario"`
}

// mirroredFrom names the dashboard that a run was mirrored from, if it was.
// Archives of format 1 have no mirroring; only an import leaves originals.
func (m *manifest) mirroredFrom() string {
	switch {
	case m.Mirror != nil:
		return m.Mirror.Site
	case len(m.Extracts) > 0 && len(m.Originals) == 0:
		return cmp.Or(m.Run.Credit, unnamedSite)
	}
	return ""
}

const unnamedSite = "the mirrored dashboard"

// runRows are the rows of a run, from its artifacts and from what was published elsewhere.
type runRows struct {
	artifact.Output
	corrections []result.Correction
}

// decode gives a run's rows. Its own artifacts beat imported rows, and yield to
// a mirrored dashboard's corrections unless a maintainer has said otherwise.
func (in *Ingester) decode(ctx context.Context, held *blobs, c *catalog.Catalog, m *manifest, l *ledger) (runRows, error) {
	own, err := in.decodeFiles(ctx, held, c, m, m.Artifacts)
	if err != nil || len(m.Extracts) == 0 {
		return runRows{Output: own}, err
	}
	published, err := in.decodeFiles(ctx, held, c, m, m.Extracts)
	if err != nil {
		return runRows{}, err
	}
	rows := runRows{Output: own}
	chosen := fullerRows(rowsOf(own), rowsOf(published), expiredResults(m.Artifacts) > 0 || m.Run.Incomplete)
	if m.mirroredFrom() != "" && own.Rows.Kept > 0 {
		seen, err := in.seenBySource(ctx, held, c, m, published.Points)
		if err != nil {
			return runRows{}, err
		}
		corrected := corrections.Apply(corrections.Input{Own: rowsOf(own), Published: rowsOf(published),
			Seen: seen, Listed: m.listedBySource(c, published.Points), Reinstated: l.Reinstated})
		if rows.corrections = corrected.Corrections; l.UsesArtifacts {
			rows.corrections = overruled(corrected.Corrections, chosen)
		} else {
			chosen = corrected.Rows
		}
	}
	rows.Points, rows.Evals, rows.Aliases = chosen.Points, chosen.Evals, chosen.Aliases
	rows.Rows.Kept = len(rows.Points) + len(rows.Evals)
	rows.Rows.Read += published.Rows.Read
	rows.Rows.Failed += published.Rows.Failed
	rows.Rows.Rejected += published.Rows.Rejected
	rows.Rows.Duplicate += published.Rows.Duplicate + own.Rows.Kept + published.Rows.Kept - rows.Rows.Kept
	rows.Skipped, rows.Problems = slices.Concat(own.Skipped, published.Skipped), slices.Concat(own.Problems, published.Problems)
	return rows, nil
}

func rowsOf(out artifact.Output) corrections.Rows {
	return corrections.Rows{Points: out.Points, Evals: out.Evals, Aliases: out.Aliases}
}

// fullerRows takes a run's own points, and its own evals, unless it has none or
// is lacking some artifacts and has fewer than were published.
func fullerRows(own, published corrections.Rows, lacking bool) corrections.Rows {
	rows := corrections.Rows{Points: own.Points, Evals: own.Evals, Aliases: corrections.Aliases(own, published)}
	if len(own.Points) == 0 || lacking && len(own.Points) < len(published.Points) {
		rows.Points, rows.Aliases.Points = published.Points, published.Aliases.Points
	}
	if len(own.Evals) == 0 || lacking && len(own.Evals) < len(published.Evals) {
		rows.Evals, rows.Aliases.Evals = published.Evals, published.Aliases.Evals
	}
	return rows
}

// overruled restates some corrections for rows that were chosen without them.
func overruled(all []result.Correction, chosen corrections.Rows) []result.Correction {
	stored := map[int64]bool{}
	for i := range chosen.Points {
		stored[chosen.Points[i].ID] = true
	}
	for i := range chosen.Evals {
		stored[chosen.Evals[i].ID] = true
	}
	for i := range all {
		c := &all[i]
		isStored := stored[cmp.Or(c.PointID, c.EvalID)]
		if c.Followed = isStored == (c.Kind == result.Added); !isStored {
			c.PointID, c.EvalID = 0, 0
		}
	}
	return all
}

// seenBySource gives a test for the points that the run had at the attempt that was published.
func (in *Ingester) seenBySource(ctx context.Context, held *blobs, c *catalog.Catalog, m *manifest, published []result.Point) (func(*result.Point) bool, error) {
	attempt := 1
	for i := range published {
		attempt = max(attempt, published[i].Source.Attempt)
	}
	earlier := slices.DeleteFunc(slices.Clone(m.Artifacts), func(a result.Artifact) bool { return a.Attempt > attempt })
	if len(earlier) == len(m.Artifacts) {
		return func(*result.Point) bool { return true }, nil
	}
	then, err := in.decodeFiles(ctx, held, c, m, earlier)
	seen := map[string]bool{}
	for i := range then.Points {
		seen[corrections.Measurement(&then.Points[i])] = true
	}
	return func(p *result.Point) bool { return seen[corrections.Measurement(p)] }, err
}

// listedBySource gives a test for the points that the dashboard would have
// given if it had them. It takes in no hardware that it does not know.
func (m *manifest) listedBySource(c *catalog.Catalog, published []result.Point) func(*result.Point) bool {
	given := map[listing]bool{}
	if m.Mirror == nil {
		for i := range published {
			given[listing{Model: published[i].Model, Scenario: published[i].Scenario}] = true
		}
	} else {
		for _, h := range m.Mirror.Histories {
			given[listing{Model: c.ModelKey(h.Model, ""), Scenario: h.Scenario}] = true
		}
	}
	return func(p *result.Point) bool {
		_, known := c.LookupHardware(p.Hardware)
		known = known || slices.ContainsFunc(published, func(q result.Point) bool { return q.Hardware == p.Hardware })
		return known && given[listing{Model: p.Model, Scenario: p.Scenario}]
	}
}

// moveIDs makes links and corrections follow the points that took other IDs.
func (r *runRows) moveIDs(moves map[int64]int64) {
	r.Aliases.Points = corrections.Redirect(r.Aliases.Points, moves)
	for i, c := range r.corrections {
		r.corrections[i].PointID = cmp.Or(moves[c.PointID], c.PointID)
	}
}

func (r *runRows) summary(site string, l *ledger) result.Corrections {
	if len(r.corrections) == 0 {
		return result.Corrections{}
	}
	sum := result.Corrections{Source: site, Overruled: l.UsesArtifacts}
	for _, c := range r.corrections {
		if c.Followed {
			sum.Followed++
		}
	}
	return sum
}
