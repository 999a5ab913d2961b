package ingest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func TestImportingAgainChangesNothing(t *testing.T) {
	w := newWorld(t)
	saved := file("20218553330/agg_bmk.json", standin.RowsJSON(rows(4, 8)...))
	w.unchanged(func() { rt.Same(t, 2, len(w.bring(ImportRequest{Preview: true}, saved)[0].Points)) })
	run := w.bring(ImportRequest{Date: "2026-03-01"}, saved)[0].Run
	rt.Same(t, true, result.IsLocal(run.ID))
	w.wantChart("")
	w.bring(ImportRequest{As: result.Official}, saved)
	w.unchanged(func() {
		for _, state := range []result.State{result.Official, result.Staged, result.Unofficial} {
			again := w.bring(ImportRequest{As: state, Date: "2026-04-01"}, saved)[0]
			rt.Same(t, "official 2026-03-01", fmt.Sprint(again.Run.State, " ", again.Run.Date))
			rt.Same(t, state != result.Official, strings.Contains(again.Note, "official already"))
			wantText(t, again.Note, "keeps its date, 2026-03-01")
		}
	})
	w.do(w.Retract, Request{RunID: run.ID, Reason: "wrong"})
	w.bring(ImportRequest{As: result.Official}, saved)
	w.wantChart("")

	first := file("a.json", encode.JSON([]fields{published(1, 1, 4, fields{"image": "a"})}))
	second := file("b.json", encode.JSON([]fields{published(1, 1, 4, fields{"image": "b"})}))
	w.bring(ImportRequest{}, first)
	w.bring(ImportRequest{}, second)
	w.unchanged(func() { w.bring(ImportRequest{}, first) })
	rt.Same(t, "b", w.points("1")[0].Image)
}

func TestAnImportIsDatedByItsFlagThenItsRows(t *testing.T) {
	w := newWorld(t)
	dated := file("a.json", bytes.Replace(standin.RowsJSON(row(4)), []byte("{"), []byte(`{"date":"2026-03-01",`), 1))
	rt.Same(t, "2026-03-01", w.bring(ImportRequest{}, dated)[0].Run.Date)
	again := w.bring(ImportRequest{As: result.Official, Date: "2025-12-15", Label: "December"}, dated)[0]
	rt.Same(t, "official 2025-12-15 December ", fmt.Sprint(again.Run.State, " ", again.Run.Date, " ", again.Run.Title, " ", again.Note))
	w.wantVerified()
}

func TestAnImportDoesNotGuessADate(t *testing.T) {
	w := newWorld(t)
	dated := func(conc int, date string) artifact.File {
		data := bytes.Replace(standin.RowsJSON(row(conc)), []byte("{"), fmt.Appendf(nil, `{"date":%q,`, date), 1)
		return file(fmt.Sprint(conc, ".json"), data)
	}
	for date, why := range map[string]string{"03/04/2026": "day or its month first", "garbage": "is not a date"} {
		w.unchanged(func() {
			_, err := w.Import(w.ctx, ImportRequest{Files: []artifact.File{dated(4, date)}})
			wantError(t, err, ErrInvalid, why)
		})
		rt.Same(t, "2026-01-02", w.bring(ImportRequest{Date: "2026-01-02"}, dated(4, date))[0].Run.Date)
	}
	rt.Same(t, "2026-04-03", w.bring(ImportRequest{}, dated(4, "03/04/2026"), dated(8, "25/03/2026"))[0].Run.Date)
}

func TestAnImportWarnsAgainstWhatItsRunReplaced(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 9, 4)
	w.addOfficial(2, 5, 4, 8, 16, 32)
	w.sync()
	narrow := file("a.json", standin.RowsJSON(row(4)))
	rt.Same(t, "", w.bring(ImportRequest{As: result.Official, RunID: "1"}, narrow)[0].Note)
	wantText(t, w.bring(ImportRequest{As: result.Official}, narrow)[0].Note, "loses coverage")
}

func TestAnImportNamesUnknownHardware(t *testing.T) {
	w := newWorld(t)
	prefixed := file("a.json", standin.RowsJSON(row(4).With(func(r *standin.Row) { r.Hardware = "AMD-MI455X" })))
	wantText(t, w.bring(ImportRequest{}, prefixed)[0].Note, `read as "mi455x"`)
}

func TestImportedEvalsKeepTheirTimestamp(t *testing.T) {
	w := newWorld(t)
	w.bring(ImportRequest{As: result.Official}, file("a.json", encode.JSON([]fields{published(1, 1, 4, fields{"date": "2026-03-01"})})))
	w.bring(ImportRequest{As: result.Official}, file("b.json", encode.JSON([]fields{
		published(1, 1, 4, fields{
			"date":      "2026-03-01",
			"timestamp": "2026-03-01T04:08:16Z",
			"task":      "gsm8k",
			"metrics":   fields{"em_strict": 0.9},
		})})))
	rt.Same(t, "04:08:16", w.View().Run("1").CreatedAt.Format(time.TimeOnly))
}

func TestAnImportedExportPublishesNoMoreThanItsSourceDid(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 3, 4, 8)
	w.gh.AddRun(standin.Official(standin.Run{
		ID:        2,
		CreatedAt: daysAgo(2),
		Artifacts: []standin.Artifact{standin.Results(row(16)), standin.Changelog(standin.ChangelogEntry{EvalsOnly: true})},
	}))
	w.addOfficial(3, 1, 32)
	w.sync()
	w.do(w.Retract, Request{RunID: "3", Reason: "wrong"})
	view := w.View()
	for _, export := range []func(context.Context, io.Writer, store.ExportFilter) error{
		view.ExportCSV, view.ExportJSON, view.ExportParquet,
	} {
		var saved bytes.Buffer
		rt.OK(t, export(w.ctx, &saved, store.ExportFilter{}))
		other := newSerialWorld(t)
		wantText(t, other.bring(ImportRequest{As: result.Official}, file("export", saved.Bytes()))[2].Note, "was retracted")
		other.wantChart("1/4 1/8")
	}
}

func TestAnUnofficialImportNeverReachesAnOfficialRun(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 1, 4)
	w.sync()
	wantText(t, w.bring(ImportRequest{RunID: "1"}, file("a.json", standin.RowsJSON(row(2))))[0].Note, "official already")
	w.rerun(1, row(8))
	w.sync()
	w.wantChart("1/4 1/8")
}

func TestARefusedImportKeepsNothing(t *testing.T) {
	w := newWorld(t)
	good := []artifact.File{file("a.json", standin.RowsJSON(row(4)))}
	blank := []artifact.File{file("a.json", standin.RowsJSON(row(4).With(func(r *standin.Row) { r.Hardware, r.Precision = "", "" })))}
	for says, r := range map[string]ImportRequest{
		"no files": {}, "--set hw=b200 --set precision": {Files: blank}, "colour": {Files: good, Set: map[string]string{"colour": "red"}},
		"retract it": {Files: good, As: result.Retracted}, "not a state": {Files: good, As: "public"},
		"not a run": {Files: good, RunID: "my run"}, "YYYY-MM-DD": {Files: good, Date: "1/2/2026"},
		"a.json": {Files: []artifact.File{file("a.json", []byte(`[{"hw"`))}},
	} {
		w.unchanged(func() {
			_, err := w.Import(w.ctx, r)
			wantError(t, err, ErrInvalid, says)
		})
	}
	rt.Same(t, 1, w.bring(ImportRequest{Set: map[string]string{"hw": "h200", "precision": "fp8"}}, blank...)[0].Run.Points)
}

// measurements gives a run's rows without what says where they were read.
func (w *world) measurements(id string) (all []string) {
	points, evals, err := w.View().Results(w.ctx, id)
	rt.OK(w.t, err)
	for _, p := range points {
		all = append(all, string(encode.JSON([]any{p.Identity, p.Image, p.Metrics, p.Facts, p.Workers})))
	}
	for _, e := range evals {
		all = append(all, string(encode.JSON([]any{e.EvalIdentity, e.Metrics})))
	}
	slices.Sort(all)
	return all
}

func TestExportThenImportGivesTheSameRows(t *testing.T) {
	source := newSerialWorld(t)
	formats := []func(*store.View, context.Context, io.Writer, store.ExportFilter) error{
		(*store.View).ExportCSV,
		(*store.View).ExportJSON,
		(*store.View).ExportParquet,
	}
	extensions := []string{"csv", "json", "parquet"}
	copies := []*world{newSerialWorld(t), newSerialWorld(t), newSerialWorld(t)}
	text := rapid.SampledFrom([]string{
		"plain",
		"=cmd()",
		"+1",
		"-2",
		"@sum",
		"'quoted",
		"a,b;\"c\"",
		"two\nlines",
		"é漢",
		"007",
		"null",
		"true",
	})
	measured := rapid.Custom(func(t *rapid.T) standin.Row {
		r := rapid.SampledFrom([]func(int, float64, float64) standin.Row{standin.FixedRow, standin.AgenticRow}).Draw(t, "kind")(
			rapid.IntRange(1, 4096).Draw(t, "conc"),
			rapid.Float64Range(1, 1e5).Draw(t, "tput"),
			rapid.Float64Range(1, 500).Draw(t, "intvty"))
		r.Image = text.Draw(t, "image")
		r.Fingerprint = text.Draw(t, "fingerprint")
		r.Framework = text.Draw(t, "framework")
		r.Offload = rapid.SampledFrom([]string{"", "lmcache"}).Draw(t, "offload")
		r.Watts = rapid.Float64Range(0, 900).Draw(t, "watts")
		r.EP = rapid.IntRange(1, 8).Draw(t, "ep")
		r.Extra = []standin.Metric{{
			Name:  rapid.SampledFrom([]string{"novel", "=novel", "p99.99_x", "state", "credit", "task", "gpus"}).Draw(t, "metric"),
			Value: rapid.Float64Range(-1e30, 1e30).Draw(t, "value"),
		}}
		if rapid.Bool().Draw(t, "split") {
			r.Prefill, r.Decode = standin.Pool{Workers: 2, TP: 4, EP: 1}, standin.Pool{Workers: 1, TP: 16, EP: 16, DPAttention: true}
		}
		return r
	})
	next := int64(0)
	rt.Check(t, 3, func(t *rapid.T) {
		next++
		id := fmt.Sprint(next)
		all := rapid.SliceOfN(measured, 15, 20).Draw(t, "rows")
		var evals []standin.Eval
		for _, r := range all[:5] {
			evals = append(evals, standin.EvalRow(r.Conc, 0.9).With(func(e *standin.Eval) { e.Config, e.Task = r.Config, r.Image }))
		}
		source.gh.AddRun(standin.Run{
			ID:        next,
			CreatedAt: daysAgo(3),
			Artifacts: []standin.Artifact{standin.Results(all...), standin.EvalResults(evals...)},
		})
		run := source.ingest(id)
		for i, export := range formats {
			for _, evals := range []bool{false, true} {
				var out bytes.Buffer
				rt.OK(t, export(source.View(), source.ctx, &out, store.ExportFilter{Runs: []string{id}, Evals: evals}))
				saved := file("export."+extensions[i], out.Bytes())
				_, err := copies[i].Import(source.ctx, ImportRequest{Files: []artifact.File{saved}})
				rt.OK(t, err)
			}
			rt.Same(t, source.measurements(id), copies[i].measurements(id))
			again := copies[i].View().Run(id)
			rt.Same(t, []any{run.Date, run.StartedAt, run.AttemptURL()}, []any{again.Date, again.StartedAt, again.AttemptURL()})
		}
	})
}

func TestRealResultsByImportAndThroughGitHub(t *testing.T) {
	root := rt.RealPath(t, "")
	w := newWorld(t)
	paths, _ := filepath.Glob(filepath.Join(root, "r[ou][wn]s", "*"))
	rt.Same(t, 18+12, len(paths))
	want := map[string]string{"18577107964": "483 0 0", "20244442227": "0 0 0", "29003473063": "5 0 0", "29337493492": "5 0 0",
		"inferencex-10780222898.json": "0 2 0", "kimik3.1_mi355x_failed_conc32.json": "0 1 0", "inferencex-8027554070-tp0.json": "0 0 4"}
	for n, path := range paths {
		var files []artifact.File
		zips := map[string]map[string][]byte{}
		rt.OK(t, filepath.WalkDir(path, func(found string, entry fs.DirEntry, err error) error {
			name := filepath.ToSlash(strings.TrimPrefix(found, filepath.Dir(path)))[1:]
			if err != nil || entry.IsDir() || !artifact.WantedPath(name) {
				return err
			}
			data, err := os.ReadFile(found)
			parts := strings.SplitN(name, "/", 3)
			if len(parts) < 3 {
				parts = []string{"", "bmk_" + entry.Name(), entry.Name()}
			}
			files = append(files, file(name, data))
			if zips[parts[1]] == nil {
				zips[parts[1]] = map[string][]byte{}
			}
			zips[parts[1]][parts[2]] = data
			return err
		}))
		run := standin.Run{ID: int64(n + 1)}
		for name, members := range zips {
			run.Artifacts = append(run.Artifacts, standin.Artifact{Name: name, Data: standin.Zip(members)})
		}
		w.gh.AddRun(run)
		fetched := w.ingest(fmt.Sprint(run.ID))
		expected, special := want[filepath.Base(path)]
		if !special {
			expected = fmt.Sprint(max(fetched.Rows.Read, 1), " 0 0")
		}
		rt.Same(t, path+expected, path+fmt.Sprint(fetched.Points, fetched.Rows.Failed, fetched.Rows.Rejected))
		imported, err := w.Import(w.ctx, ImportRequest{Files: files})
		if fetched.Rows.Rejected > 0 {
			wantError(t, err, ErrInvalid, "4 rejected")
			continue
		}
		if fetched.Rows.Read == 0 {
			wantError(t, err, ErrInvalid, "hold no results")
			continue
		}
		rt.OK(t, err)
		rt.Same(t, fetched.Rows, imported[0].Run.Rows)
		rt.Same(t, w.measurements(fetched.ID), w.measurements(imported[0].Run.ID))
	}
}

func TestRealAPIRowsImportedOneFileAfterAnother(t *testing.T) {
	latest, history := rt.RealFile(t, "api/benchmarks.json"), rt.RealFile(t, "api/benchmarks-history.json")
	w := newWorld(t)
	count := func() (points, withImage int) {
		for _, run := range w.View().Runs() {
			for _, p := range w.points(run.ID) {
				points++
				if p.Image != "" {
					withImage++
				}
			}
		}
		return points, withImage
	}
	w.bring(ImportRequest{As: result.Official}, file("benchmarks.json", latest))
	rt.Same(t, 374, len(w.latest()))
	_, images := count()
	w.bring(ImportRequest{As: result.Official}, file("history.json", history))
	rt.Same(t, fmt.Sprint(435+1462-230, images), fmt.Sprint(count()))
}
