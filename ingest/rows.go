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

// mirroring is what the first dashboard to publish a run has said of it.
type mirroring struct {
	Site string `json:"site"`
	// Rows are its own. The manifest's extracts also take in imports and other dashboards.
	Rows []result.Artifact `json:"rows"`
	// Histories are those that it gave in full, so that a point missing from one was purged.
	Histories []listing `json:"histories,omitempty"`
	// HistoriesUnknown is set for rows that were mirrored in format 1.
	HistoriesUnknown bool `json:"histories_unknown,omitempty"`
}

// listing names the history of one model and scenario.
type listing struct {
	Model    string          `json:"model"`
	Scenario result.Scenario `json:"scenario"`
}

// mirrored gives the zero value for a run that was never mirrored. Format 1
// records no mirroring, but there only an import leaves originals.
func (m *manifest) mirrored() mirroring {
	switch {
	case m.Mirror != nil:
		return *m.Mirror
	case len(m.Extracts) > 0 && len(m.Originals) == 0:
		return mirroring{Site: cmp.Or(m.Run.Credit, unnamedSite), Rows: m.Extracts, HistoriesUnknown: true}
	}
	return mirroring{}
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
	chosen, differences, err := in.chooseRows(ctx, held, c, m, l, rowsOf(own), rowsOf(published))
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
	rows.Skipped, rows.Problems = slices.Concat(own.Skipped, published.Skipped), slices.Concat(own.Problems, published.Problems)
	return rows, nil
}

// chooseRows gives the rows to show of a run's own and all that were published,
// and where its mirrored dashboard differs from its artifacts.
func (in *Ingester) chooseRows(ctx context.Context, held *blobs, c *catalog.Catalog, m *manifest, l *ledger, own, published corrections.Rows) (corrections.Rows, []result.Correction, error) {
	source, lacking := m.mirrored(), expiredResults(m.Artifacts) > 0 || m.Run.Incomplete
	mixed := len(unseen(m.Extracts, source.Rows)) > 0
	// Where lost artifacts leave gaps that rows from elsewhere fill, no one source has the whole run.
	if source.Site == "" || len(own.Points)+len(own.Evals) == 0 || mixed && lacking {
		return fullerRows(own, published, lacking), nil, nil
	}
	ofSource := published
	if mixed {
		out, err := in.decodeFiles(ctx, held, c, m, source.Rows)
		if err != nil {
			return corrections.Rows{}, nil, err
		}
		ofSource = rowsOf(out)
	}
	seen, err := in.seenBySource(ctx, held, c, m, ofSource.Points)
	if err != nil {
		return corrections.Rows{}, nil, err
	}
	corrected := corrections.Apply(corrections.Input{
		Own: own, Published: ofSource, Seen: seen, Listed: source.lists(c, ofSource.Points), Reinstated: l.Reinstated,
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

// lists gives a test for the points that the dashboard would have
// given if it had them. It takes in no hardware that it does not know.
func (m mirroring) lists(c *catalog.Catalog, published []result.Point) func(*result.Point) bool {
	given := map[listing]bool{}
	if m.HistoriesUnknown {
		for i := range published {
			given[listing{Model: published[i].Model, Scenario: published[i].Scenario}] = true
		}
	} else {
		for _, h := range m.Histories {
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
