package ingest

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func (w *world) wantSameAs(other *store.View) {
	w.t.Helper()
	rt.Same(w.t, w.View().Runs(), other.Runs())
	for _, run := range other.Runs() {
		points, _, err := other.Results(w.ctx, run.ID)
		rt.OK(w.t, err)
		rt.Same(w.t, w.points(run.ID), points)
	}
}

func TestReplicaAndRebuildAgreeWithTheWriter(t *testing.T) {
	w := newWorld(t)
	follower := w.twin(replica)
	w.addOfficial(1, 9, 4, 8)
	w.addPR(2, 7, 8, 16)
	w.addPR(3, 8, 7, 32)
	w.gh.AddMergeRun(standin.Merge{Source: 2, Run: standin.Run{ID: 4, CreatedAt: daysAgo(2)}})
	w.sync()
	rt.OK(t, follower.CatchUp(w.ctx))
	follower.wantChart("2/16")
	w.do(w.Stage, Request{RunID: "3"})
	w.rerun(3, row(64))
	w.ingest("3")
	w.do(w.Retract, Request{RunID: "1", PointID: w.points("1")[0].ID, Reason: "noisy"})
	w.do(w.Retract, Request{RunID: "99", Reason: "a test run"})
	w.bring(ImportRequest{}, file("a.json", standin.RowsJSON(row(2))))
	w.deliver(w.gh.RunWebhook(1, "completed"))
	rt.OK(t, follower.CatchUp(w.ctx))
	w.wantSameAs(follower.View())
	follower.refuses(follower.Unstage, Request{RunID: "3"}, ErrReplica, "")

	w.gh.SetDown(true)
	path := filepath.Join(t.TempDir(), store.FileName)
	rt.OK(t, os.WriteFile(path, []byte("not a database"), 0o600))
	w.unchanged(func() {
		_, err := Rebuild(w.ctx, path, w.opts)
		rt.OK(t, errors.Join(err, w.CatchUp(w.ctx)))
	})
	rebuilt, err := store.Open(w.ctx, path)
	rt.OK(t, err)
	defer rebuilt.Close()
	w.wantSameAs(rebuilt.View())
}

func TestASecondWriterFailsAndThenCatchesUp(t *testing.T) {
	w := newWorld(t)
	second := w.twin()
	w.addOfficial(1, 2, 4)
	w.addOfficial(2, 1, 8)
	w.ingest("1")
	_, err := second.Ingest(w.ctx, "2", "admin", nil)
	wantError(t, err, ErrConflict, "another writer")
	second.ingest("2")
	rt.OK(t, w.CatchUp(w.ctx))
	w.wantSameAs(second.View())

	foreign := w.opts
	foreign.Archive, err = archive.Open(w.ctx, t.TempDir())
	rt.OK(t, err)
	_, err = Open(w.ctx, foreign)
	wantError(t, err, journal.ErrForeignArchive, "")
}

// lostAnswer writes a journal entry and then reports that it could not.
type lostAnswer struct{ archive.Archive }

func (a lostAnswer) Create(ctx context.Context, key string, body io.ReadSeeker) error {
	err := a.Archive.Create(ctx, key, body)
	if strings.HasPrefix(key, "journal/") {
		return errors.Join(err, io.ErrUnexpectedEOF)
	}
	return err
}

func TestAnArchivedChangeShowsAfterARestart(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 1, 4)
	w.restart(func(o *Options) { o.Archive = lostAnswer{Archive: o.Archive} })
	_, err := w.Ingest(w.ctx, "1", "admin", nil)
	wantError(t, err, io.ErrUnexpectedEOF, "archive")
	w.wantRun("1", "absent")
	w.restart()
	w.wantChart("1/4")
}

func TestANewAliasRenamesOldRowsAndKeepsTheirIDs(t *testing.T) {
	w := newWorld(t)
	w.gh.AddRun(standin.Official(standin.Run{
		ID:        1,
		Artifacts: []standin.Artifact{standin.Results(row(4).With(func(r *standin.Row) { r.Hardware = "x999" }))},
	}))
	rt.Same(t, []string{"x999"}, w.ingest("1").Hardware)
	id := w.points("1")[0].ID
	w.restart(func(o *Options) { o.Catalog = []byte(`{"hardware": [{"key": "h200", "aliases": ["x999"]}]}`) })
	w.unchanged(func() { w.restart(func(o *Options) { o.Catalog = nil }) })
	rt.Same(t, "h200", w.latest()[0].Hardware)
	rt.Same(t, id, w.latest()[0].ID)
	w.wantSameAs(w.twin(replica).View())
}

func TestVerifyNamesTheDamage(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 2, 4)
	w.addOfficial(2, 1, 8)
	w.sync()
	faults := func() string {
		v, err := w.Verify(w.ctx, nil)
		rt.OK(t, err)
		return strings.Join(v.Faults, "\n")
	}
	replace := func(key, content string) {
		rt.OK(t, errors.Join(w.opts.Archive.Delete(w.ctx, key), w.opts.Archive.Create(w.ctx, key, strings.NewReader(content))))
	}
	replace(archive.BlobKey(w.points("1")[0].Source.SHA256), "rot")
	rt.OK(t, w.opts.Store.Apply(w.ctx, store.Change{Runs: []store.RunWrite{
		{Run: *w.View().Run("2"), Results: new(store.Results)},
		{Run: *rt.Run("3", 1)},
	}}))
	wantText(t, faults(), "results_bmk of run 1", "run 2: the archive gives 1 rows", "run 3 is in the database and not")
	const firstEntry = "journal/000000000001.json"
	replace(firstEntry, `{"seq": 1}`)
	wantText(t, faults(), firstEntry, "was changed")
	replace(firstEntry, "{}")
	wantText(t, faults(), firstEntry, "is damaged")
}

func TestPruneRemovesOnlyWhatWasNeverDecidedOn(t *testing.T) {
	w := newWorld(t)
	follower := w.twin(replica)
	for id, days := range []int{9, 9, 9, 1} {
		w.addPR(int64(id+1), 7, days, 4, 8<<id)
	}
	for _, id := range []string{"1", "2", "3", "4"} {
		w.ingest(id)
	}
	rt.OK(t, follower.CatchUp(w.ctx))
	w.do(w.Stage, Request{RunID: "2"})
	w.do(w.Unstage, Request{RunID: "2"})
	blob := w.points("1")[0].Source.SHA256
	pruned, err := w.Prune(w.ctx, result.Day(daysAgo(5)), []string{"1", "2", "4"}, "admin")
	rt.OK(t, err)
	rt.Same(t, 1, len(pruned))
	w.wantRun("1", "absent")
	_, err = archive.GetBlob(w.ctx, w.opts.Archive, blob)
	wantError(t, err, os.ErrNotExist, "")
	w.wantVerified()
	w.rerun(1, row(2))
	w.ingest("1")
	rt.OK(t, follower.CatchUp(w.ctx))
	follower.wantRun("1", "unofficial, attempt 2, 3 points")
	w.wantSameAs(follower.View())
}
