// Package mirror copies the published history of another dashboard.
package mirror

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/arrival"
	"github.com/curvehouse/curvehouse/ingest/internal/blobs"
	"github.com/curvehouse/curvehouse/ingest/internal/dashboard"
	"github.com/curvehouse/curvehouse/ingest/internal/decode"
	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/notes"
	"github.com/curvehouse/curvehouse/ingest/internal/progress"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/internal/spool"
	"github.com/curvehouse/curvehouse/store/result"
)

// The parts of a source. A model's is named after it.
const modelPart, evalsPart = "model/", "evals"

// Copier mirrors dashboards.
type Copier struct {
	Journal *journal.Journal
	Notes   notes.Store
	Now     func() time.Time
}

// Outcome is ingest.Mirrored, which describes the fields.
type Outcome struct {
	Requests  int
	Runs      int
	Missing   []string
	Withdrawn []string
	Corrected []string
	Skipped   []string
}

// pass is one reading of a dashboard's API.
type pass struct {
	*Copier
	source  *dashboard.Client
	actor   string
	report  progress.Func
	outcome Outcome
	// batch and responses gather what the next commit archives.
	batch     *blobs.Batch
	responses []result.Artifact
	// answers holds the bytes of the responses, and split those of the runs that they were cut into.
	answers *spool.Spool
	split   *artifact.Split
	days    map[string]dashboard.Day
	changed map[string]bool
	// listed holds the runs of each part that the source gave, and newest the date of its last.
	listed map[string]map[string]bool
	newest string
}

// Copy reads a dashboard's /api/v1, one request at a time. Each model is
// committed alone, and skipped next time if it is unchanged.
func (c *Copier) Copy(ctx context.Context, address, actor string, report progress.Func) (Outcome, error) {
	source, err := dashboard.New(address)
	if err != nil {
		return Outcome{}, refusal.Invalid("%v", err)
	}
	p := &pass{
		Copier:  c,
		source:  source,
		actor:   actor,
		report:  report,
		outcome: Outcome{Missing: []string{}, Withdrawn: []string{}, Corrected: []string{}, Skipped: []string{}},
		days:    map[string]dashboard.Day{},
		changed: map[string]bool{},
		listed:  map[string]map[string]bool{},
	}
	p.startBatch()
	defer p.discard()
	before := c.Journal.View()
	err = p.copyAll(ctx)
	p.outcome.Runs = len(p.changed)
	p.findCorrected(before)
	return p.outcome, err
}

func (p *pass) startBatch() {
	p.batch, p.responses, p.answers, p.split = p.Journal.NewBatch(), nil, new(spool.Spool), new(artifact.Split)
}

func (p *pass) discard() {
	p.answers.Discard()
	p.split.Discard()
}

// get reads a route, and keeps the response for the next commit.
func (p *pass) get(ctx context.Context, route string, query url.Values) (artifact.File, error) {
	name := route
	if len(query) > 0 {
		name += "?" + query.Encode()
	}
	p.outcome.Requests++
	p.report.Say("Reading %s", name)
	data, err := p.source.Get(ctx, name, p.answers)
	file := artifact.File{Artifact: result.Artifact{Name: url.PathEscape(name) + ".json"}, Content: data}
	if err == nil {
		err = p.batch.Hold(&file)
		p.responses = append(p.responses, file.Artifact)
	}
	return file, err
}

func (p *pass) copyAll(ctx context.Context) error {
	file, err := p.get(ctx, "availability", nil)
	if err != nil {
		return err
	}
	var offers []dashboard.Offer
	if err := dashboard.Decode(file.Content, &offers); err != nil {
		return fmt.Errorf("%s does not answer as a dashboard's API: %w", p.source.Site, err)
	}
	byModel := map[string][]dashboard.Offer{}
	for _, offer := range offers {
		model := p.displayName(offer.Model)
		byModel[model] = append(byModel[model], offer)
		p.newest = max(p.newest, offer.Date)
	}
	// Counts of points by day show a withdrawal that leaves the latest rows alone.
	var counts dashboard.Submissions
	file, err = p.get(ctx, "submissions", nil)
	if err == nil {
		_ = dashboard.Decode(file.Content, &counts) // without them a change is only noticed later
	} else if !errors.Is(err, dashboard.ErrRefused) {
		return err
	}
	var unread []string
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		own := slices.DeleteFunc(slices.Clone(counts.Summary), func(c dashboard.Count) bool { return p.displayName(c.Model) != model })
		err := p.copyModel(ctx, model, byModel[model], own)
		if errors.Is(err, dashboard.ErrRefused) {
			p.outcome.Skipped = append(p.outcome.Skipped, fmt.Sprintf("Model %s: %v. Give its display name in --catalog.", model, err))
			unread = append(unread, model)
		} else if err != nil {
			return err
		}
	}
	for _, copyPart := range []func(context.Context) error{p.copyEvals, p.copyReliability} {
		err := copyPart(ctx)
		if errors.Is(err, dashboard.ErrRefused) {
			p.outcome.Skipped = append(p.outcome.Skipped, err.Error())
		} else if err != nil {
			return err
		}
	}
	p.findMissing(unread)
	return nil
}

func (p *pass) displayName(key string) string {
	model, _ := p.Journal.View().Catalog().LookupModel(key)
	return model.Display
}

// partNote is how far a mirror got with one part of the source.
type partNote struct {
	// Signature hashes the answers that change when the part does.
	Signature string   `json:"signature"`
	Runs      []string `json:"runs"`
}

// copyIfChanged commits what gather gives for one part of the source, unless its signature is last time's.
func (p *pass) copyIfChanged(ctx context.Context, part, signature string, gather func() ([]*arrival.Arrival, error)) error {
	key := "mirror/" + p.source.Site + "/" + part
	signature = decode.Version + "/" + signature // another version may record more of it
	text, err := notes.Get(ctx, p.Notes, key)
	if err != nil {
		return err
	}
	var note partNote
	if json.Unmarshal([]byte(text), &note) != nil || note.Signature != signature {
		arrivals, err := gather()
		if err != nil {
			return err
		}
		if err := p.commit(ctx, arrivals); err != nil {
			return err
		}
		note = partNote{Signature: signature}
		for _, a := range arrivals {
			note.Runs = append(note.Runs, a.Run.ID)
		}
		if err := notes.Put(ctx, p.Notes, key, string(encode.JSON(note))); err != nil {
			return err
		}
	}
	p.listed[part] = map[string]bool{}
	for _, id := range note.Runs {
		p.listed[part][id] = true
	}
	return nil
}

// commit journals some arrivals with the responses so far, and starts a new batch.
func (p *pass) commit(ctx context.Context, arrivals []*arrival.Arrival) error {
	before := p.Journal.View()
	delivery := arrival.Delivery{Arrivals: arrivals, Batch: p.batch, Shared: p.responses, As: result.Official, Actor: p.actor}
	if err := arrival.Commit(ctx, p.Journal, delivery); err != nil {
		return err
	}
	p.discard()
	p.startBatch()
	for _, a := range arrivals {
		if before.Run(a.Run.ID) != p.Journal.View().Run(a.Run.ID) {
			p.changed[a.Run.ID] = true
		}
		if a.Lacking > 0 {
			p.outcome.Withdrawn = append(p.outcome.Withdrawn, describeLacking(a))
		}
	}
	return nil
}
