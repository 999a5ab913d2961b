package ingest

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// world is an ingester on a real database and archive, with a stand-in GitHub.
type world struct {
	*Ingester
	opts Options
	t    *testing.T
	ctx  context.Context
	gh   *standin.Server
	// dir holds the archive, and ahead is how far the clock has been moved on.
	dir   string
	ahead *atomic.Int64
}

// newWorld makes the test parallel.
func newWorld(t *testing.T, changes ...func(*Options)) *world {
	t.Parallel()
	return newSerialWorld(t, changes...)
}

func newSerialWorld(t *testing.T, changes ...func(*Options)) *world {
	gh, err := standin.Start()
	rt.OK(t, err)
	t.Cleanup(gh.Close)
	w := &world{t: t, ctx: t.Context(), gh: gh, dir: t.TempDir(), ahead: new(atomic.Int64)}
	w.connect(changes...)
	return w
}

func (w *world) connect(changes ...func(*Options)) {
	kept, err := archive.Open(w.ctx, w.dir)
	rt.OK(w.t, err)
	db, err := store.Open(w.ctx, filepath.Join(w.t.TempDir(), store.FileName))
	rt.OK(w.t, err)
	w.t.Cleanup(func() { rt.OK(w.t, db.Close()) })
	w.open(Options{
		Store:          db,
		Archive:        kept,
		GitHub:         w.client(),
		Repos:          []string{standin.Repo, "fork/InferenceX"},
		AnonymousBytes: DefaultAnonymousBytes,
		Now:            func() time.Time { return time.Now().Add(time.Duration(w.ahead.Load())) },
	}, changes...)
}

func (w *world) client() *github.Client {
	client, err := github.New(github.Options{BaseURL: w.gh.URL, Token: w.gh.Token, Backoff: time.Microsecond, MaxWait: time.Millisecond})
	rt.OK(w.t, err)
	return client
}

func (w *world) open(opts Options, changes ...func(*Options)) {
	for _, change := range changes {
		change(&opts)
	}
	in, err := Open(w.ctx, opts)
	rt.OK(w.t, err)
	w.t.Cleanup(in.Close)
	w.Ingester = in
	w.opts = opts
}

// restart keeps only what is in the database and the archive.
func (w *world) restart(changes ...func(*Options)) { w.open(w.opts, changes...) }

// twin opens a new database on the same archive.
func (w *world) twin(changes ...func(*Options)) *world {
	other := *w
	other.connect(changes...)
	return &other
}

func replica(o *Options) { o.Replica = true }

func daysAgo(days int) time.Time { return time.Now().UTC().Truncate(time.Second).AddDate(0, 0, -days) }

func row(conc int) standin.Row { return standin.FixedRow(conc, float64(100*conc), 1000/float64(conc)) }

func rows(concs ...int) (all []standin.Row) {
	for _, conc := range concs {
		all = append(all, row(conc))
	}
	return all
}

// sweep is a finished run from some days ago with an aggregate of those concurrencies.
func sweep(id int64, days int, concs ...int) standin.Run {
	return standin.Run{
		ID:        id,
		CreatedAt: daysAgo(days),
		Artifacts: []standin.Artifact{standin.Results(rows(concs...)...), standin.Changelog()},
	}
}

func (w *world) addOfficial(id int64, days int, concs ...int) {
	w.gh.AddRun(standin.Official(sweep(id, days, concs...)))
}

func (w *world) addPR(id int64, pr, days int, concs ...int) {
	run := sweep(id, days, concs...)
	run.PR = pr
	w.gh.AddRun(run)
}

func (w *world) rerun(id int64, more ...standin.Row) {
	w.gh.Rerun(id, func(r *standin.Run) { r.Artifacts = append(r.Artifacts, standin.JobResults(more...)...) })
}

func (w *world) ingest(id string) *result.Run {
	w.t.Helper()
	run, err := w.Ingest(w.ctx, id, "admin", nil)
	rt.OK(w.t, err)
	return run
}

func (w *world) sync() (ids []string) {
	w.t.Helper()
	runs, err := w.Sync(w.ctx, time.Time{}, nil)
	rt.OK(w.t, err)
	for _, run := range runs {
		ids = append(ids, run.ID)
	}
	return ids
}

type decision func(context.Context, Request) (*result.Run, error)

func (w *world) do(decide decision, r Request) *result.Run {
	w.t.Helper()
	r.Actor = "admin"
	run, err := decide(w.ctx, r)
	rt.OK(w.t, err)
	return run
}

// refuses checks that a decision is refused and leaves the journal alone.
func (w *world) refuses(decide decision, r Request, kind error, says string) {
	w.t.Helper()
	w.unchanged(func() {
		_, err := decide(w.ctx, r)
		wantError(w.t, err, kind, says)
	})
}

func (w *world) unchanged(by func()) {
	w.t.Helper()
	before := w.View().Seq()
	by()
	rt.Same(w.t, before, w.View().Seq())
}

func wantError(t *testing.T, err, kind error, says string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), says) {
		t.Fatalf("got error %v, want %v with %q", err, kind, says)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in %q", part, text)
		}
	}
}

func (w *world) click(id string, who Visitor) error {
	f := w.Want(id, who)
	if f == nil {
		return nil
	}
	<-f.Done()
	_, _, err := f.State()
	return err
}

func (w *world) bring(r ImportRequest, files ...artifact.File) []Imported {
	w.t.Helper()
	r.Files = files
	imported, err := w.Import(w.ctx, r)
	rt.OK(w.t, err)
	return imported
}

func file(name string, data []byte) artifact.File {
	return artifact.File{Artifact: result.Artifact{Name: name}, Data: data}
}

func (w *world) latest() (points []curve.Point) {
	curves, err := w.View().Curves(w.ctx, curve.Latest(w.View().Tracks(nil), curve.Scope{}))
	rt.OK(w.t, err)
	for _, c := range curves {
		points = append(points, c.Points...)
	}
	return points
}

func (w *world) points(id string) []curve.Point {
	points, _, err := w.View().Results(w.ctx, id)
	rt.OK(w.t, err)
	return points
}

// wantChart checks the official points, each written run/concurrency.
func (w *world) wantChart(want string) {
	w.t.Helper()
	points := w.latest()
	slices.SortFunc(points, func(a, b curve.Point) int { return a.Conc - b.Conc })
	var got []string
	for _, p := range points {
		got = append(got, p.Run.ID+"/"+strconv.Itoa(p.Conc))
	}
	rt.Same(w.t, want, strings.Join(got, " "))
}

func (w *world) wantRun(id, want string) {
	w.t.Helper()
	got := "absent"
	if run := w.View().Run(id); run != nil {
		got = fmt.Sprintf("%s, attempt %d, %d points", run.State, run.Attempt, run.Points)
	}
	rt.Same(w.t, want, got)
}

// wantVerified checks that the database is what the archive alone gives.
func (w *world) wantVerified() {
	w.t.Helper()
	v, err := w.Verify(w.ctx, nil)
	rt.OK(w.t, err)
	rt.Same(w.t, nil, v.Faults)
}

func (w *world) downloads() (names []string) {
	for _, request := range w.gh.Requests("/storage/") {
		name, _, _ := strings.Cut(strings.TrimPrefix(request.Path, "/storage/"), "?")
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}
