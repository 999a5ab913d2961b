package imports

import (
	"context"
	"fmt"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/arrival"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// unapplied says why a run's state or date is not the one that was asked for.
func unapplied(r Request, a *arrival.Arrival, run *result.Run) (said []string) {
	switch {
	case run.State == r.As:
	case a.Withdrawn && run.State == result.Unofficial:
		said = append(said, "Its rows say that it was retracted, so it stays unofficial.")
	default:
		said = append(said, fmt.Sprintf("It was %s already, which an import does not change, so it is not kept as %s.", run.State, r.As))
	}
	if !a.Local || r.Date == "" || r.Date == run.Date {
		return said
	}
	why := "it is " + string(run.State)
	switch {
	case run.Origin == result.FromGitHub:
		why = "it was fetched from GitHub"
	case run.State == result.Official && run.Origin == result.FromImport:
		why += "; redate corrects that"
	}
	return append(said, fmt.Sprintf("It keeps its date, %s, as %s.", run.Date, why))
}

// asItWouldBe gives a previewed run the state and the date that keeping it would.
func asItWouldBe(run, stored *result.Run, r Request, a *arrival.Arrival) {
	run.State = r.As
	if a.Withdrawn {
		run.State = result.Unofficial
	}
	if stored == nil || stored.Origin == "" && stored.State != result.Retracted {
		return
	}
	settled := stored.State != result.Unofficial
	if settled {
		run.State = stored.State
	}
	if stored.Origin != "" && a.Local && (settled || r.Date == "" || stored.Origin == result.FromGitHub) {
		run.Date, run.Origin = stored.Date, stored.Origin
	}
}

// rereadNote says that files which a run has already come again with other values.
func (im *Importer) rereadNote(ctx context.Context, r Request, a *arrival.Arrival) ([]string, error) {
	stored := im.Journal.View().Run(a.Run.ID)
	if stored == nil || stored.State != result.Unofficial && stored.State != r.As {
		return nil, nil
	}
	detail, err := im.Journal.View().Detail(ctx, a.Run.ID)
	if err != nil {
		return nil, err
	}
	before := map[string]string{}
	for _, file := range detail.Artifacts {
		before[file.SHA256] = file.Reading
	}
	var reread []string
	for _, file := range a.Artifacts {
		if was := before[file.SHA256]; was != "" && was != file.Reading {
			reread = append(reread, file.Name)
		}
	}
	if reread == nil {
		return nil, nil
	}
	return []string{fmt.Sprintf("The run had %s of this import already, such as %s, and now reads each as this import says.",
		review.Plural(len(reread), "file"), reread[0])}, nil
}

// caveats says what else an importer should know of a run that was kept.
func (im *Importer) caveats(ctx context.Context, r Request, run *result.Run, out artifact.Output) (said []string, err error) {
	view := im.Journal.View()
	for _, key := range run.Hardware {
		if _, known := view.Catalog().LookupHardware(key); !known {
			said = append(said, fmt.Sprintf("Its hardware is read as %q, which the catalog lacks.", key))
		}
	}
	for _, key := range run.Models {
		if _, known := view.Catalog().LookupModel(key); !known {
			said = append(said, fmt.Sprintf("Its model is read as %q, which the catalog lacks.", key))
		}
	}
	if len(out.Missing) > 0 {
		said = append(said, "Its rejected rows lack "+strings.Join(out.Missing, ", ")+".")
	}
	if r.As == result.Official && run.State == result.Official {
		verdict, err := view.Review(ctx, run, store.ReviewOptions{Band: im.Band})
		if err != nil {
			return nil, fmt.Errorf("run %s is imported, but could not be reviewed: %w", run.ID, err)
		}
		for _, w := range verdict.Blockers() {
			said = append(said, "It is published with a warning: "+w.Message)
		}
	}
	return said, nil
}
