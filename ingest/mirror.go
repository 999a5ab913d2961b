package ingest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/dashboard"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// The parts of a source. A model's is named after it.
const modelPart, evalsPart = "model/", "evals"

// Mirrored is the outcome of Mirror.
type Mirrored struct {
	Requests int `json:"requests"`
	// Runs counts the runs that were added or changed.
	Runs int `json:"runs"`
	// Missing lists the runs that are official here and absent from the source,
	// which withdraws runs without a trace.
	Missing []string `json:"missing"`
	// Withdrawn says which rows the source has dropped from runs that it still has.
	Withdrawn []string `json:"withdrawn"`
	// Corrected says which runs differ from their artifacts, to follow the source.
	Corrected []string `json:"corrected"`
	// Skipped says what the source would not give.
	Skipped []string `json:"skipped"`
}

// mirror is one pass over another dashboard's API.
type mirror struct {
	in       *Ingester
	source   *dashboard.Client
	actor    string
	progress Progress
	Mirrored
	// held and responses gather what the next commit archives.
	held      *blobs
	responses []result.Artifact
	days      map[string]dashboard.Day
	changed   map[string]bool
	// listed holds the runs of each part that the source gave, and newest the date of its last.
	listed map[string]map[string]bool
	newest string
}

// mirrorNote is how far a mirror got with one part of the source.
type mirrorNote struct {
	// Signature hashes the answers that change when the part does.
	Signature string   `json:"signature"`
	Runs      []string `json:"runs"`
}

// Mirror copies published history from a dashboard's /api/v1, one request at a
// time. Each model is committed alone, and skipped next time if it is unchanged.
func (in *Ingester) Mirror(ctx context.Context, address, actor string, progress Progress) (Mirrored, error) {
	source, err := dashboard.New(address)
	if err != nil {
		return Mirrored{}, refuse(ErrInvalid, "%v", err)
	}
	m := &mirror{in: in, source: source, actor: actor, progress: progress, held: new(blobs),
		days: map[string]dashboard.Day{}, changed: map[string]bool{}, listed: map[string]map[string]bool{}}
	m.Missing, m.Withdrawn, m.Corrected, m.Skipped = []string{}, []string{}, []string{}, []string{}
	before := in.View()
	err = m.copyAll(ctx)
	m.Runs = len(m.changed)
	for _, id := range slices.SortedFunc(maps.Keys(m.changed), result.CompareIDs) {
		run, old := in.View().Run(id), before.Run(id)
		if run != nil && old != nil && run.Corrections.Followed > old.Corrections.Followed {
			m.Corrected = append(m.Corrected, fmt.Sprintf("Run %s follows the source, and not its artifacts, in %s. Its page lists them.", id, review.Plural(run.Corrections.Followed, "place")))
		}
	}
	return m.Mirrored, err
}

func (m *mirror) get(ctx context.Context, route string, query url.Values) (artifact.File, error) {
	name := route
	if len(query) > 0 {
		name += "?" + query.Encode()
	}
	m.Requests++
	m.progress.step(0, 0, "Reading %s", name)
	data, err := m.source.Get(ctx, name)
	file := artifact.File{Artifact: result.Artifact{Name: url.PathEscape(name) + ".json"}, Data: data}
	if err == nil {
		m.held.hold(&file)
		m.responses = append(m.responses, file.Artifact)
	}
	return file, err
}

func (m *mirror) copyAll(ctx context.Context) error {
	file, err := m.get(ctx, "availability", nil)
	if err != nil {
		return err
	}
	var offers []dashboard.Offer
	if err := json.Unmarshal(file.Data, &offers); err != nil {
		return fmt.Errorf("%s does not answer as a dashboard's API: %w", m.source.Site, err)
	}
	byModel := map[string][]dashboard.Offer{}
	for _, offer := range offers {
		byModel[m.displayName(offer.Model)], m.newest = append(byModel[m.displayName(offer.Model)], offer), max(m.newest, offer.Date)
	}
	// Counts of points by day show a withdrawal that leaves the latest rows alone.
	var counts dashboard.Submissions
	if file, err = m.get(ctx, "submissions", nil); err == nil {
		_ = json.Unmarshal(file.Data, &counts) // without them a change is only noticed later
	} else if !errors.Is(err, dashboard.ErrRefused) {
		return err
	}
	var unread []string
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		own := slices.DeleteFunc(slices.Clone(counts.Summary), func(c dashboard.Count) bool { return m.displayName(c.Model) != model })
		if err := m.copyModel(ctx, model, byModel[model], own); errors.Is(err, dashboard.ErrRefused) {
			m.Skipped, unread = append(m.Skipped, fmt.Sprintf("Model %s: %v. Give its display name in --catalog.", model, err)), append(unread, model)
		} else if err != nil {
			return err
		}
	}
	for _, part := range []func(context.Context) error{m.copyEvals, m.copyReliability} {
		if err := part(ctx); errors.Is(err, dashboard.ErrRefused) {
			m.Skipped = append(m.Skipped, err.Error())
		} else if err != nil {
			return err
		}
	}
	m.findMissing(unread)
	return nil
}

func (m *mirror) displayName(key string) string {
	model, _ := m.in.View().Catalog().LookupModel(key)
	return model.Display
}

// findMissing lists the official runs that the source lacks, as far as its answers tell.
func (m *mirror) findMissing(unread []string) {
	view, yesterday := m.in.View(), result.AddDays(result.Day(m.in.now()), -1)
	for _, run := range slices.Backward(view.Runs()) {
		// The source may not have caught up with a run that we have just fetched.
		fresh := run.Credit == "" && run.Date > m.newest && run.Date >= yesterday
		if run.State != result.Official || result.IsLocal(run.ID) || fresh {
			continue
		}
		var lacking []string
		found := false
		for _, track := range view.TracksOf(run) {
			model := m.displayName(track.Model)
			if slices.Contains(unread, model) || m.listed[modelPart+model][run.ID] {
				found = true
			} else if !slices.Contains(lacking, model+" points") {
				lacking = append(lacking, model+" points")
			}
		}
		evals, known := m.listed[evalsPart]
		lacksEvals := known && run.Evals > 0 && !evals[run.ID]
		if lacksEvals {
			lacking = append(lacking, "evals")
		}
		switch {
		case run.EvalsOnly || run.Points == 0:
			if lacksEvals {
				m.Missing = append(m.Missing, run.ID)
			}
		case !found:
			m.Missing = append(m.Missing, run.ID)
		case len(lacking) > 0:
			m.Withdrawn = append(m.Withdrawn, fmt.Sprintf("The source has run %s without its %s, which still stand here.", run.ID, strings.Join(lacking, " and ")))
		}
	}
}

// part copies one part of the source, unless its signature is last time's.
func (m *mirror) part(ctx context.Context, name, signature string, gather func() ([]*arrival, error)) error {
	key := "mirror/" + m.source.Site + "/" + name
	signature = decoderVersion + "/" + signature // another version may record more of it
	notes, err := m.in.opts.Store.Notes(ctx, key)
	if err != nil {
		return err
	}
	var note mirrorNote
	if json.Unmarshal([]byte(notes[key]), &note) != nil || note.Signature != signature {
		arrivals, err := gather()
		if err != nil {
			return err
		}
		before := m.in.View()
		if err := m.in.land(ctx, m.held, arrivals, result.Official, m.actor, m.responses); err != nil {
			return err
		}
		m.held, m.responses, note = new(blobs), nil, mirrorNote{Signature: signature}
		for _, a := range arrivals {
			if note.Runs = append(note.Runs, a.Run.ID); before.Run(a.Run.ID) != m.in.View().Run(a.Run.ID) {
				m.changed[a.Run.ID] = true
			}
			if rows := review.Plural(a.lacking, "row"); a.lacking > 0 && a.drops {
				m.Withdrawn = append(m.Withdrawn, fmt.Sprintf("The source has withdrawn %s of run %s, and so has the mirror.", rows, a.Run.ID))
			} else if a.lacking > 0 {
				m.Withdrawn = append(m.Withdrawn, fmt.Sprintf("The source lacks %s of run %s. Nothing was dropped, as the run came from elsewhere too.", rows, a.Run.ID))
			}
		}
		if err := m.in.opts.Store.PutNotes(ctx, map[string]string{key: string(toJSON(note))}); err != nil {
			return err
		}
	}
	m.listed[name] = map[string]bool{}
	for _, id := range note.Runs {
		m.listed[name][id] = true
	}
	return nil
}

func (m *mirror) copyModel(ctx context.Context, model string, offers []dashboard.Offer, counts []dashboard.Count) error {
	latest, err := m.get(ctx, "benchmarks", url.Values{"model": {model}})
	if err != nil {
		return err
	}
	return m.part(ctx, modelPart+model, hashOf(slices.Concat(toJSON(offers), toJSON(counts), []byte(latest.SHA256))), func() ([]*arrival, error) {
		files := []artifact.File{latest}
		asked := map[string]bool{}
		// Availability may leave out a scenario that the latest rows still show.
		var shown []dashboard.Offer
		_ = json.Unmarshal(latest.Data, &shown) // the row decoder reports what is wrong with it
		var share artifact.Share
		for _, offer := range slices.Concat(offers, shown) {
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
			rows, err := m.get(ctx, "benchmarks/history", query)
			if err != nil {
				return nil, err
			}
			if files = append(files, rows); dashboard.Empty(rows.Data) {
				share.Doubted = append(share.Doubted, result.Scenario{ISL: offer.ISL, OSL: offer.OSL})
			}
		}
		var given []listing
		for _, offer := range slices.Concat(offers, shown) {
			h := listing{Model: offer.Model, Scenario: result.Scenario{ISL: offer.ISL, OSL: offer.OSL}}
			if !slices.Contains(share.Doubted, h.Scenario) && !slices.Contains(given, h) {
				given = append(given, h)
			}
		}
		// History rows may lack the image, without which a chain would break here.
		for _, id := range dashboard.Chains(latest.Data).Members {
			whole, err := m.get(ctx, "benchmarks", url.Values{"model": {model}, "runId": {id}, "exactRun": {"true"}})
			if err != nil && !errors.Is(err, dashboard.ErrRefused) {
				return nil, err
			} else if err == nil {
				files = append(files, whole)
			}
		}
		return m.arrivals(ctx, files, share, given)
	})
}

func (m *mirror) copyEvals(ctx context.Context) error {
	file, err := m.get(ctx, "evaluations", nil)
	if err != nil {
		return err
	}
	return m.part(ctx, evalsPart, file.SHA256, func() ([]*arrival, error) {
		return m.arrivals(ctx, []artifact.File{file}, artifact.Share{Evals: true}, nil)
	})
}

// arrivals cuts some responses into runs, and describes those that are new to us.
func (m *mirror) arrivals(ctx context.Context, files []artifact.File, share artifact.Share, given []listing) ([]*arrival, error) {
	var appendOnly []string
	for _, file := range files {
		appendOnly = append(appendOnly, dashboard.Chains(file.Data).AppendOnly...)
	}
	files = slices.DeleteFunc(files, func(f artifact.File) bool { return dashboard.Empty(f.Data) })
	published, loose, err := artifact.SplitPublished(files, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", m.source.Site, err)
	}
	for _, file := range loose {
		m.Skipped = append(m.Skipped, "Some rows of "+file.Name+" name no run. The response is archived, and they are not shown.")
	}
	arrivals := make([]*arrival, len(published))
	for i, p := range published {
		a := m.in.extract(m.held, p, nil)
		a.share, a.Run.Origin, a.Run.Credit = &share, result.FromMirror, cmp.Or(p.Run.Credit, m.source.Site)
		a.Mirror = &mirroring{Site: a.Run.Credit, Rows: slices.Clone(a.Extracts), Histories: given}
		a.Run.AppendOnly = a.Run.AppendOnly || slices.Contains(appendOnly, a.Run.ID)
		if known := m.in.View().Run(a.Run.ID); known == nil || known.State != result.Official || known.Attempt < a.Run.Attempt {
			day, err := m.day(ctx, a.Run.Date)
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
func (m *mirror) day(ctx context.Context, date string) (dashboard.Day, error) {
	day, ok := m.days[date]
	if ok {
		return day, nil
	}
	file, err := m.get(ctx, "workflow-info", url.Values{"date": {date}})
	if err == nil {
		err = json.Unmarshal(file.Data, &day)
	}
	if err != nil && !errors.Is(err, dashboard.ErrRefused) {
		return day, fmt.Errorf("the runs of %s: %w", date, err)
	}
	m.days[date] = day
	return day, nil
}

// copyReliability keeps the source's job counts, which name no run, under one
// local run of their own.
func (m *mirror) copyReliability(ctx context.Context) error {
	file, err := m.get(ctx, "reliability", nil)
	if err != nil {
		return err
	}
	return m.part(ctx, "reliability", file.SHA256, func() ([]*arrival, error) {
		var counts []result.JobStats
		if err := json.Unmarshal(file.Data, &counts); err != nil {
			return nil, fmt.Errorf("reliability: %w", err)
		}
		run := result.Run{ID: localID("reliability", m.source.Site), Origin: result.FromMirror, Credit: m.source.Site, Title: "Job counts of " + m.source.Site}
		for _, count := range counts {
			if count.Total > 0 && count.Date != "" {
				count.Hardware = m.in.View().Catalog().HardwareKey(count.Hardware)
				run.Stats, run.Date = append(run.Stats, count), max(run.Date, count.Date)
			}
		}
		if len(run.Stats) == 0 {
			return nil, nil
		}
		return []*arrival{{manifest: manifest{Run: run}}}, nil
	})
}
