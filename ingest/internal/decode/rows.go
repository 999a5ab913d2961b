package decode

import (
	"cmp"
	"context"
	"slices"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/corrections"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/ingest/internal/manifest"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
)

// runRows are the rows of a run, from its artifacts and from what was published elsewhere.
type runRows struct {
	artifact.Output
	corrections []result.Correction
}

// rows gives a run's rows. Its own artifacts beat imported rows, and yield to
// a mirrored dashboard's corrections unless a maintainer has said otherwise.
func (d Decoder) rows(ctx context.Context, m *manifest.Manifest, l *ledger.Ledger) (runRows, error) {
	own, err := d.Files(ctx, m, m.Artifacts)
	if err != nil || len(m.Extracts) == 0 {
		return runRows{Output: own}, err
	}
	published, err := d.Files(ctx, m, m.Extracts)
	if err != nil {
		return runRows{}, err
	}
	chosen, differences, err := d.chooseRows(ctx, m, l, rowsOf(own), rowsOf(published))
	if err != nil {
		return runRows{}, err
	}
	rows := runRows{Output: own, corrections: differences}
	if len(own.Evals)+len(own.FailedEvals) == 0 {
		rows.FailedEvals = published.FailedEvals
	}
	rows.Points, rows.Evals, rows.Aliases = chosen.Points, chosen.Evals, chosen.Aliases
	rows.Rows.Kept = len(rows.Points) + len(rows.Evals)
	rows.Rows.Read += published.Rows.Read
	rows.Rows.Failed += published.Rows.Failed
	rows.Rows.Rejected += published.Rows.Rejected
	rows.Rows.Duplicate += published.Rows.Duplicate + own.Rows.Kept + published.Rows.Kept - rows.Rows.Kept
	rows.Skipped = slices.Concat(own.Skipped, published.Skipped)
	rows.Problems = slices.Concat(own.Problems, published.Problems)
	return rows, nil
}

// chooseRows gives the rows to show of a run's own and all that were published,
// and where its mirrored dashboard differs from its artifacts.
func (d Decoder) chooseRows(
	ctx context.Context, m *manifest.Manifest, l *ledger.Ledger, own, published corrections.Rows,
) (corrections.Rows, []result.Correction, error) {
	source := m.Mirrored()
	lacking := m.ExpiredResults() > 0 || m.Run.Incomplete
	mixed := len(manifest.Without(m.Extracts, source.Rows)) > 0
	// Where lost artifacts leave gaps that rows from elsewhere fill, no one source has the whole run.
	if source.Site == "" || len(own.Points)+len(own.Evals) == 0 || mixed && lacking {
		return fullerRows(own, published, lacking), nil, nil
	}
	ofSource := published
	if mixed {
		out, err := d.Files(ctx, m, source.Rows)
		if err != nil {
			return corrections.Rows{}, nil, err
		}
		ofSource = rowsOf(out)
	}
	seen, err := d.seenBySource(ctx, m, ofSource.Points)
	if err != nil {
		return corrections.Rows{}, nil, err
	}
	corrected := corrections.Apply(corrections.Input{
		Own: own, Published: ofSource, Seen: seen, Listed: listedBy(source, d.Catalog, ofSource.Points), Reinstated: l.Reinstated,
		IgnoresSpeculation: m.Run.Date < firstDayWithSpecMethod,
	})
	if l.UsesArtifacts {
		chosen := fullerRows(own, published, lacking)
		return chosen, overruled(corrected.Corrections, chosen), nil
	}
	return withCorrected(own, corrected.Rows, published), corrected.Corrections, nil
}

// The earliest rows said mtp: on, which the old dashboard does not read.
const firstDayWithSpecMethod = "2025-12-01"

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

// withCorrected takes the corrected points and evals of a run, but all that were
// published where its artifacts have none. Every published ID leads to its row.
func withCorrected(own, corrected, published corrections.Rows) corrections.Rows {
	if len(own.Points) == 0 {
		corrected.Points = nil
	}
	if len(own.Evals) == 0 {
		corrected.Evals = nil
	}
	rows := fullerRows(corrected, published, false)
	rows.Aliases = corrections.Joined(rows.Aliases, corrected.Aliases)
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
		c.Followed = isStored == (c.Kind == result.Added)
		if !isStored {
			c.PointID, c.EvalID = 0, 0
		}
	}
	return all
}

// seenBySource gives a test for the points that the run had at the attempt that was published.
func (d Decoder) seenBySource(ctx context.Context, m *manifest.Manifest, published []result.Point) (func(*result.Point) bool, error) {
	attempt := 1
	for i := range published {
		attempt = max(attempt, published[i].Source.Attempt)
	}
	earlier := slices.DeleteFunc(slices.Clone(m.Artifacts), func(a result.Artifact) bool { return a.Attempt > attempt })
	if len(earlier) == len(m.Artifacts) {
		return func(*result.Point) bool { return true }, nil
	}
	then, err := d.Files(ctx, m, earlier)
	seen := map[string]bool{}
	for i := range then.Points {
		seen[corrections.Measurement(&then.Points[i])] = true
	}
	return func(p *result.Point) bool { return seen[corrections.Measurement(p)] }, err
}

// listedBy gives a test for the points that a dashboard would have
// given if it had them. It takes in no hardware that it does not know.
func listedBy(m manifest.Mirroring, c *catalog.Catalog, published []result.Point) func(*result.Point) bool {
	given := map[manifest.History]bool{}
	if m.HistoriesUnknown {
		for i := range published {
			given[manifest.History{Model: published[i].Model, Scenario: published[i].Scenario}] = true
		}
	} else {
		for _, h := range m.Histories {
			given[manifest.History{Model: c.ModelKey(h.Model, ""), Scenario: h.Scenario}] = true
		}
	}
	return func(p *result.Point) bool {
		_, known := c.LookupHardware(p.Hardware)
		known = known || slices.ContainsFunc(published, func(q result.Point) bool { return q.Hardware == p.Hardware })
		return known && given[manifest.History{Model: p.Model, Scenario: p.Scenario}]
	}
}

// moveIDs makes links and corrections follow the points that took other IDs.
func (r *runRows) moveIDs(moves map[int64]int64) {
	r.Aliases.Points = corrections.Redirect(r.Aliases.Points, moves)
	for i, c := range r.corrections {
		r.corrections[i].PointID = cmp.Or(moves[c.PointID], c.PointID)
	}
}

func (r *runRows) summary(site string, l *ledger.Ledger) result.Corrections {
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
