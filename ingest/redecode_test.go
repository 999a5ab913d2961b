package ingest

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func TestAnUpgradeDecodesStoredRunsAgainAndLosesNone(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 3, 4, 8)
	w.addOfficial(2, 2, 16, 32)
	w.sync()
	lostFile := w.points("2")[0].Source.SHA256

	// An earlier version misread both runs, and left no note of itself.
	misread := store.Change{Notes: map[string]string{"decoder/version": ""}}
	for _, id := range []string{"1", "2"} {
		detail, err := w.View().Detail(w.ctx, id)
		rt.OK(t, err)
		l, err := w.journal.Ledger(w.ctx, id)
		rt.OK(t, err)
		misread.Runs = append(misread.Runs, store.RunWrite{
			Run:     *w.View().Run(id),
			Detail:  detail,
			Ledger:  encode.JSON(l),
			Results: &store.Results{Points: []result.Point{*w.points(id)[0].Point}},
		})
	}
	rt.OK(t, w.opts.Store.Apply(w.ctx, misread))
	rt.OK(t, filepath.WalkDir(w.dir, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, lostFile[2:]) {
			return os.Remove(path)
		}
		return err
	}))

	w.unchanged(func() { w.restart() })
	w.wantRun("1", "official, attempt 1, 2 points")
	w.wantRun("2", "official, attempt 1, 1 points")
	upgraded := w.View()
	w.restart()
	rt.Same(t, true, upgraded.Run("1") == w.View().Run("1"))
}
