package mirror

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/internal/arrival"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

func describeLacking(a *arrival.Arrival) string {
	rows := review.Plural(a.Lacking, "row")
	if a.Drops {
		return fmt.Sprintf("The source has withdrawn %s of run %s, and so has the mirror.", rows, a.Run.ID)
	}
	return fmt.Sprintf("The source lacks %s of run %s. Nothing was dropped, as the run came from elsewhere too.", rows, a.Run.ID)
}

// findCorrected lists the runs that follow more of the source's corrections than they did before.
func (p *pass) findCorrected(before *store.View) {
	for _, id := range slices.SortedFunc(maps.Keys(p.changed), result.CompareIDs) {
		run, old := p.Journal.View().Run(id), before.Run(id)
		if run != nil && old != nil && run.Corrections.Followed > old.Corrections.Followed {
			p.outcome.Corrected = append(p.outcome.Corrected, fmt.Sprintf(
				"Run %s follows the source, and not its artifacts, in %s. Its page lists them.",
				id, review.Plural(run.Corrections.Followed, "place")))
		}
	}
}

// findMissing lists the official runs that the source lacks, as far as its answers tell.
func (p *pass) findMissing(unread []string) {
	view := p.Journal.View()
	yesterday := result.AddDays(result.Day(p.Now()), -1)
	for _, run := range slices.Backward(view.Runs()) {
		// The source may not have caught up with a run that we have just fetched.
		fresh := run.Credit == "" && run.Date > p.newest && run.Date >= yesterday
		if run.State != result.Official || result.IsLocal(run.ID) || fresh {
			continue
		}
		var lacking []string
		found := false
		for _, track := range view.TracksOf(run) {
			model := p.displayName(track.Model)
			if slices.Contains(unread, model) || p.listed[modelPart+model][run.ID] {
				found = true
			} else if !slices.Contains(lacking, model+" points") {
				lacking = append(lacking, model+" points")
			}
		}
		evals, known := p.listed[evalsPart]
		lacksEvals := known && run.Evals > 0 && !evals[run.ID]
		if lacksEvals {
			lacking = append(lacking, "evals")
		}
		switch {
		case run.EvalsOnly || run.Points == 0:
			if lacksEvals {
				p.outcome.Missing = append(p.outcome.Missing, run.ID)
			}
		case !found:
			p.outcome.Missing = append(p.outcome.Missing, run.ID)
		case len(lacking) > 0:
			p.outcome.Withdrawn = append(p.outcome.Withdrawn,
				fmt.Sprintf("The source has run %s without its %s, which still stand here.", run.ID, strings.Join(lacking, " and ")))
		}
	}
}
