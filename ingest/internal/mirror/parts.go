package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/arrival"
	"github.com/curvehouse/curvehouse/ingest/internal/dashboard"
	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/ingest/internal/manifest"
	"github.com/curvehouse/curvehouse/store/result"
)

func (p *pass) copyModel(ctx context.Context, model string, offers []dashboard.Offer, counts []dashboard.Count) error {
	latest, err := p.get(ctx, "benchmarks", url.Values{"model": {model}})
	if err != nil {
		return err
	}
	signature := encode.Hash(slices.Concat(encode.JSON(offers), encode.JSON(counts), []byte(latest.SHA256)))
	return p.copyIfChanged(ctx, modelPart+model, signature, func() ([]*arrival.Arrival, error) {
		// Availability may leave out a scenario that the latest rows still show.
		shown, err := dashboard.Scenarios(latest.Open())
		if err != nil {
			return nil, err
		}
		all := slices.Concat(offers, shown)
		histories, share, err := p.getHistories(ctx, model, all)
		if err != nil {
			return nil, err
		}
		chained, err := p.getChainedRuns(ctx, model, latest)
		if err != nil {
			return nil, err
		}
		return p.arrivals(ctx, slices.Concat([]artifact.File{latest}, histories, chained), share, givenInFull(all, share))
	})
}

// getHistories reads a model's history in each scenario that is offered, and says what share of the source that is.
func (p *pass) getHistories(ctx context.Context, model string, offers []dashboard.Offer) ([]artifact.File, artifact.Share, error) {
	var files []artifact.File
	var share artifact.Share
	asked := map[string]bool{}
	for _, offer := range offers {
		if !slices.Contains(share.Models, offer.Model) {
			share.Models = append(share.Models, offer.Model)
		}
		query := url.Values{"model": {model}, "benchmarkType": {"agentic_traces"}}
		if offer.ISL > 0 {
			query = url.Values{"model": {model}, "isl": {strconv.Itoa(offer.ISL)}, "osl": {strconv.Itoa(offer.OSL)}}
		}
		if asked[query.Encode()] {
			continue
		}
		asked[query.Encode()] = true
		rows, err := p.get(ctx, "benchmarks/history", query)
		if err != nil {
			return nil, share, err
		}
		files = append(files, rows)
		if dashboard.Empty(rows.Open()) {
			share.Doubted = append(share.Doubted, result.Scenario{ISL: offer.ISL, OSL: offer.OSL})
		}
	}
	return files, share, nil
}

// givenInFull lists the offered histories whose answers are not in doubt.
func givenInFull(offers []dashboard.Offer, share artifact.Share) (given []manifest.History) {
	for _, offer := range offers {
		h := manifest.History{Model: offer.Model, Scenario: result.Scenario{ISL: offer.ISL, OSL: offer.OSL}}
		if !slices.Contains(share.Doubted, h.Scenario) && !slices.Contains(given, h) {
			given = append(given, h)
		}
	}
	return given
}

// getChainedRuns reads whole each run that shares a latest curve with another.
// History rows may lack the image, without which a chain would break here.
func (p *pass) getChainedRuns(ctx context.Context, model string, latest artifact.File) ([]artifact.File, error) {
	chained, err := dashboard.Chains(latest.Content)
	if err != nil {
		return nil, err
	}
	var files []artifact.File
	for _, id := range chained.Members {
		whole, err := p.get(ctx, "benchmarks", url.Values{"model": {model}, "runId": {id}, "exactRun": {"true"}})
		if errors.Is(err, dashboard.ErrRefused) {
			continue
		}
		if err != nil {
			return nil, err
		}
		files = append(files, whole)
	}
	return files, nil
}

func (p *pass) copyEvals(ctx context.Context) error {
	file, err := p.get(ctx, "evaluations", nil)
	if err != nil {
		return err
	}
	return p.copyIfChanged(ctx, evalsPart, file.SHA256, func() ([]*arrival.Arrival, error) {
		return p.arrivals(ctx, []artifact.File{file}, artifact.Share{Evals: true}, nil)
	})
}

// arrivals cuts some responses into runs, and describes those that are new to us.
func (p *pass) arrivals(
	ctx context.Context, files []artifact.File, share artifact.Share, given []manifest.History,
) ([]*arrival.Arrival, error) {
	var appendOnly []string
	for _, file := range files {
		chained, err := dashboard.Chains(file.Content)
		if err != nil {
			return nil, err
		}
		appendOnly = append(appendOnly, chained.AppendOnly...)
	}
	files = slices.DeleteFunc(files, func(f artifact.File) bool { return dashboard.Empty(f.Open()) })
	split, err := artifact.SplitFiles(files, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.source.Site, err)
	}
	p.split = split
	for _, file := range split.Local {
		p.outcome.Skipped = append(p.outcome.Skipped,
			"Some rows of "+file.Name+" name no run. The response is archived, and they are not shown.")
	}
	arrivals := make([]*arrival.Arrival, len(split.Runs))
	for i, rows := range split.Runs {
		a, err := arrival.OfPublished(p.batch, rows, p.Now())
		if err != nil {
			return nil, err
		}
		a.Share = &share
		a.Run.Origin = result.FromMirror
		a.Run.Credit = cmp.Or(a.Run.Credit, p.source.Site)
		a.Run.AppendOnly = a.Run.AppendOnly || slices.Contains(appendOnly, a.Run.ID)
		a.Mirror = &manifest.Mirroring{Site: a.Run.Credit, Rows: slices.Clone(a.Extracts), Histories: given}
		if known := p.Journal.View().Run(a.Run.ID); known == nil || known.State != result.Official || known.Attempt < a.Run.Attempt {
			day, err := p.day(ctx, a.Run.Date)
			if err != nil {
				return nil, err
			}
			day.Describe(&a.Run)
		}
		arrivals[i] = a
	}
	return arrivals, nil
}

// day gives the names, start times and changelogs of one day's runs.
func (p *pass) day(ctx context.Context, date string) (dashboard.Day, error) {
	day, ok := p.days[date]
	if ok {
		return day, nil
	}
	file, err := p.get(ctx, "workflow-info", url.Values{"date": {date}})
	if err == nil {
		err = dashboard.Decode(file.Content, &day)
	}
	if err != nil && !errors.Is(err, dashboard.ErrRefused) {
		return day, fmt.Errorf("the runs of %s: %w", date, err)
	}
	p.days[date] = day
	return day, nil
}

// copyReliability keeps the source's job counts, which name no run, under one
// local run of their own.
func (p *pass) copyReliability(ctx context.Context) error {
	file, err := p.get(ctx, "reliability", nil)
	if err != nil {
		return err
	}
	return p.copyIfChanged(ctx, "reliability", file.SHA256, func() ([]*arrival.Arrival, error) {
		var counts []result.JobStats
		if err := dashboard.Decode(file.Content, &counts); err != nil {
			return nil, fmt.Errorf("reliability: %w", err)
		}
		site := p.source.Site
		run := result.Run{ID: arrival.LocalID("reliability", site), Origin: result.FromMirror, Credit: site, Title: "Job counts of " + site}
		for _, count := range counts {
			if count.Total > 0 && count.Date != "" {
				count.Hardware = p.Journal.View().Catalog().HardwareKey(count.Hardware)
				run.Stats = append(run.Stats, count)
				run.Date = max(run.Date, count.Date)
			}
		}
		if len(run.Stats) == 0 {
			return nil, nil
		}
		return []*arrival.Arrival{{Manifest: manifest.Manifest{Run: run}}}, nil
	})
}
