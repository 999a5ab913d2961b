package server_test

import (
	"bytes"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/server"
)

// postParts sends a multipart form from a signed-in browser, with a file unless that is nil.
func (s *site) postParts(path string, file []byte, fields ...string) reply {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for pair := range slices.Chunk(fields, 2) {
		must(0, form.WriteField(pair[0], pair[1]))
	}
	if file != nil {
		must(must(form.CreateFormFile("files", "agg_bmk.json")).Write(file))
	}
	must(0, form.Close())
	return s.send(http.MethodPost, path, &body, "Content-Type", form.FormDataContentType(), "Cookie", s.signIn())
}

func TestNoAnswerIsStaleAfterAChange(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(official(1, march(1, 8), results(sweep(1))), preview(2, results(sweep(2))))
	do := func(path string) func() { return func() { s.admin("/api/v1/" + path).is(http.StatusOK) } }
	point := s.firstPoint("2")
	s.get("/api/v1/runs/2/signoff").is(http.StatusOK) // it waits for the first look at the pull request, as the run's page does not
	for _, step := range []struct {
		change func()
		// want is the run and count of the published points, then the state of run 2.
		want string
	}{
		{func() {}, "1 3 unofficial"},
		{do("runs/2/stage"), "1 3 staged"},
		{do("runs/2/unstage"), "1 3 unofficial"},
		{func() {
			s.github.Rerun(2, func(r *standin.Run) {
				r.Artifacts = append(r.Artifacts, standin.JobResults(standin.FixedRow(8, 2500, 80))...)
			})
			do("runs/2/ingest")()
		}, "1 3 unofficial"},
		{do("runs/2/publish"), "2 4 official"},
		{do("runs/2/retract?reason=x&point=" + point), "2 3 official"},
		{do("runs/2/restore?point=" + point), "2 4 official"},
		{do("runs/2/retract?reason=x"), "1 3 retracted"},
		{func() {
			s.github.AddRun(official(3, march(3, 8), results(sweep(3)[:2])))
			do("sync?since=2026-03-01")()
		}, "3 2 retracted"},
		{func() {
			s.upload("as=official&run_id=4&date=2026-03-04", standin.RowsJSON(sweep(4)[0])).is(http.StatusOK)
		}, "4 1 retracted"},
		{do("runs/2/restore"), "2 4 official"},
	} {
		step.change()
		chart := s.data("/inference").Curves[0]
		same(t, "after the change", fmt.Sprint(chart.RunID, " ", len(chart.Points), " ", s.state("2")), step.want)
		fresh := s.with(func(*server.Options) {})
		for _, path := range append([]string{
			"/runs", "/runs/2", "/runs/2/badge.svg", "/points/" + point, "/inference?unofficialRun=2",
			"/api/v1/benchmarks?model=dsr1", "/api/v1/submissions",
		}, dataPages...) {
			same(t, path+" at "+step.want, s.get(path).is(http.StatusOK).words(), fresh.get(path).words())
		}
	}
}

func TestButtonsChangeARunAndTheJournalSaysWho(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(official(1, march(1, 8), results(sweep(1))), preview(2, results(sweep(2)[:1])))
	cookie := s.signIn()
	buttons := func(headers ...string) string {
		return list(
			s.get("/runs/2", headers...).
				html().
				Find(`main form[method=post]`).
				Map(func(_ int, form *goquery.Selection) string { return form.AttrOr("action", "") })...)
	}
	press := func(verb, form string) reply {
		if path := "/api/v1/runs/2/" + verb; !strings.Contains(buttons("Cookie", cookie), path) {
			t.Fatalf("no button leads to %s", path)
		}
		return s.post("/api/v1/runs/2/"+verb, form, "Cookie", cookie, "Accept", "text/html", "Sec-Fetch-Site", "same-origin")
	}
	same(t, "the way back", press("stage", "reason=for+a+look").is(http.StatusSeeOther).Header().Get("Location"), "/runs/2")
	same(t, "a visitor's buttons", buttons(), "")
	s.get("/staging").says("Ada")
	press("publish", "").is(http.StatusConflict).says("coverage", "Back to run 2")
	press("publish", "force=true").is(http.StatusSeeOther)
	press("retract", "reason=").is(http.StatusBadRequest).says("reason")
	press("retract", "reason=too+narrow").is(http.StatusSeeOther)
	s.get("/runs/2").says("Ada", "for a look", "too narrow")
	s.get("/inference").omits("Ada")
}

func TestAdminCallsReadEveryKindOfBody(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(official(1, march(1, 8), results(sweep(1))), preview(2, results(sweep(2))))
	token := []string{"Authorization", "Bearer " + adminToken}
	// A point that goes unread would retract the whole run.
	s.postParts("/api/v1/runs/1/retract?reason=x", nil, "point", s.firstPoint("1")).is(http.StatusOK)
	s.post("/api/v1/runs/1/retract", `{"reason":"x","point":`+s.firstPoint("1")+`}`, append(token, "Content-Type", "application/json")...).
		is(http.StatusOK)
	s.post("/api/v1/runs/1/retract?reason=x", `{"point":`+s.firstPoint("1")+`}`, token...).is(http.StatusBadRequest)
	s.post("/api/v1/runs/1/retract?reason=x", `point=1`, append(token, "Content-Type", "text/plain")...).is(http.StatusBadRequest)
	s.admin("/api/v1/runs/1/retract?reason=x&point_id=1").is(http.StatusBadRequest).says("point_id")
	s.post("/api/v1/runs/2/ingest", "reason=&merge_run=&force=false", token...).is(http.StatusOK)
	same(t, "state and points", fmt.Sprint(s.state("1"), " ", countRows(s.data("/inference"))), "official 1")

	for path, name := range map[string]string{
		"runs/x/stage":           "id",
		"runs/2/stage?point=1":   "point",
		"runs/2/publish?force=x": "force",
		"sync?since=x":           "since",
		"prune":                  "before",
		"imports?preview=x":      "preview",
	} {
		s.admin("/api/v1/" + path).is(http.StatusBadRequest).says("bad parameter " + name)
	}
	s.post("/api/v1/runs/2/stage", "reason="+strings.Repeat("x", 2<<20), token...).is(http.StatusRequestEntityTooLarge)
	s.post("/api/v1/verify", "", append(token, "Accept", server.ProgressType)...).says(`{"result":{`, `"faults":[]`)
	s.post("/api/v1/runs/999/stage", "", append(token, "Accept", server.ProgressType)...).says(`{"error":"`, "999")
	s.admin("/api/v1/prune?before=2099-01-01").says(`"id":"2"`).omits(`"id":"1"`)
	same(t, "the state after listing", s.state("2"), "unofficial")
	s.admin("/api/v1/prune?before=2099-01-01&runs=1,2").is(http.StatusOK)
	same(t, "runs after pruning", column(s.rows("/api/v1/runs", "runs"), "id"), "1")
}

func TestImportKeepsOnlyWhatWasPreviewed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	file := standin.RowsJSON(sweep(1, on("", "vllm"))...)
	for _, yes := range []string{"true", "1"} {
		s.upload("set=hw=h200&preview="+yes, file).is(http.StatusOK).says(`"points":3`)
	}
	lacking := s.postParts("/import", file, "step", "keep").
		is(http.StatusBadRequest).
		says("not imported", "Fill in Hardware", "Hardware: needed")
	previewed := s.postParts("/import", nil, "ticket", lacking.ticket(), "set.hw", "h200", "step", "preview").
		is(http.StatusOK).
		says("What was understood", "H200")
	s.postParts("/import", nil, "ticket", "lapsed", "step", "keep").is(http.StatusBadRequest).says("has expired")
	same(t, "runs before keeping", len(s.rows("/api/v1/runs", "runs")), 0)

	previewed = s.postParts("/import", nil, "ticket", previewed.ticket(), "set.hw", "h100", "step", "keep").
		is(http.StatusOK).
		says("not kept yet", "H100")
	previewed = s.postParts("/import", nil, "ticket", previewed.ticket(), "set.hw", "h200", "step", "keep").
		is(http.StatusOK).
		says("not kept yet", "H200")
	kept := s.postParts("/import", nil, "ticket", previewed.ticket(), "set.hw", "h200", "step", "keep").is(http.StatusSeeOther)
	s.shows(kept.Header().Get("Location"), "h200_vllm/fp8@"+column(s.rows("/api/v1/runs", "runs"), "id"))

	huge := httptest.NewRequest(http.MethodPost, "/api/v1/imports", strings.NewReader("[]"))
	huge.ContentLength = server.MaxUploadBytes + 1
	huge.Header.Set("Authorization", "Bearer "+adminToken)
	s.serve(huge).is(http.StatusRequestEntityTooLarge).says("256 MiB")
}

func TestAnImportShowsWhatPublishingItLoses(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(official(1, march(1, 8), results(sweep(1))))
	narrow := standin.RowsJSON(sweep(1)[0])
	s.postParts("/import", narrow, "step", "preview").says("if published", "loses coverage")
	s.upload("as=official", narrow).says("published with a warning", "loses coverage")
}
