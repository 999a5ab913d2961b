package server_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

var passingEval = standin.EvalResults(standin.EvalRow(16, 0.96))

// bowed makes five points whose frontier sags, so that a line across its middle lies above it.
func bowed(scale float64, changes ...rowChange) (rows []standin.Row) {
	for i, speed := range []float64{100, 66, 44, 30, 20} {
		row := standin.FixedRow(4<<i, scale*100_000/speed, speed)
		for _, change := range changes {
			change(&row)
		}
		rows = append(rows, row)
	}
	return rows
}

func (r reply) lead() string { return strings.TrimSpace(r.html().Find("#verdict p").First().Text()) }

// press submits one of a page's buttons as a signed-in browser would.
func (s *site) press(page reply, cookie, label string) reply {
	s.t.Helper()
	form := page.html().Find(`details[id="action-` + label + `"] form`)
	action, ok := form.Attr("action")
	if !ok {
		s.t.Fatalf("%s has no button %q", page.path, label)
	}
	values := url.Values{}
	form.Find("input").Each(func(_ int, input *goquery.Selection) { values.Set(input.AttrOr("name", ""), input.AttrOr("value", "")) })
	return s.post(action, values.Encode(), "Cookie", cookie, "Accept", "text/html", "Sec-Fetch-Site", "same-origin")
}

func TestLeavingPointsOutIsNoGainAnywhere(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(official(1, march(1, 0), results(bowed(1))), preview(2, results(slices.Delete(bowed(1), 2, 4)), passingEval))

	judged := decode[struct {
		Decision, Verdict string
		Warnings, Curves  []object
	}](s.get("/api/v1/runs/2/review"))
	same(t, "the review", list(judged.Decision, judged.Verdict, column(judged.Warnings, "kind")), "look unchanged coverage gap")
	same(t, "the change", column(judged.Curves, "change_pct"), "0")
	same(t, "the lines alone gain", judged.Curves[0]["drawn_change_pct"].(float64) > 5, true)

	page := s.get("/runs/2").says("The lines alone read +", "Only drawn", "Run's points").omits("Better")
	same(t, "the lead", page.lead(),
		"Look first: 5 points become 3; a gap opens in interactivity from 20 to 66 tok/s/user.")
	s.get("/inference?unofficialRun=2").says("Look first", "5 points become 3", "Unchanged").omits("Better")
	s.get("/runs/2/badge.svg").says("curvehouse: look first: 5 points become 3 · unchanged 0.0%")
	s.get("/runs?verdict=better").says("No run matches")

	const history = "/historical?unofficialRun=2&target=35"
	rows := decode[struct{ Rows []object }](s.get(as("json", history))).Rows
	same(t, "History", list(column(rows, "change_pct"), column(rows, "step")), "null 0 false false")
	same(t, "its lines alone gain", rows[1]["drawn_change_pct"].(float64) > 5, true)
	s.get(history).says("drawn +").omits("Steps beyond")
	costs := decode[struct{ Rows []object }](s.get(as("json", history+"&i_metric=y_costh"))).Rows
	same(t, "History of a cost", column(costs, "change_pct"), "null 0")
}

func TestHistoryStillFindsARealStepOnEitherKindOfMetric(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(official(1, march(1, 0), results(bowed(1))), official(2, march(2, 0), results(slices.Delete(bowed(1.25), 2, 4))))
	near(t, "throughput", s.data("/historical?target=35").Rows[1].ChangePct, 25)
	near(t, "cost", s.data("/historical?target=35&i_metric=y_costh").Rows[1].ChangePct, -20)
}

func TestAnotherDatasetIsNotComparedAnywhere(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	replaying := func(dataset string, scale float64) []byte {
		rows := string(standin.RowsJSON(bowed(scale, agentic)...))
		return []byte(strings.ReplaceAll(rows, `"conc":`, `"dataset": "`+dataset+`", "conc":`))
	}
	s.upload("as=official&run_id=1&date=2026-03-01", replaying("june-traces", 1)).is(http.StatusOK)
	s.upload("run_id=2&date=2026-03-02", replaying("july-traces", 1.2)).is(http.StatusOK)
	s.get("/runs/2").says("Look first: the dataset differs (was june-traces, now july-traces)", "Not comparable").
		omits("Better", "Same image")
	s.get("/historical?unofficialRun=2&target=35").says("replays another dataset from 2026-03-02").omits("+20%")
}

func TestRunsAreFilteredByDecisionAndVerdict(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(official(1, march(1, 0), results(sweep(1)), passingEval), preview(2, results(sweep(1.2)), passingEval),
		preview(3, results(sweep(0.93)), passingEval), preview(4, results(sweep(1.2)), standin.EvalResults(standin.EvalRow(16, 0.5))))
	for filter, want := range map[string]string{
		"decision=ready": "2 1", "decision=look,blocked": "4 3", "verdict=better": "4 2", "verdict=better&decision=blocked": "4",
	} {
		for _, path := range []string{"/runs?format=json&", "/api/v1/runs?"} {
			same(t, path+filter, column(decode[struct{ Runs []object }](s.get(path+filter)).Runs, "id"), want)
		}
	}
	same(t, "the CSV", s.get("/runs?verdict=worse&format=csv").csv()[0]["Decision"], "look")
	s.get("/runs?decision=fine").is(http.StatusBadRequest).says("ready")
}

func TestAChosenBaselineStillSpeaksOfPublishingNow(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(official(1, march(1, 0), results(bowed(1))), preview(2, results(bowed(1)[:3]), passingEval),
		preview(3, results(bowed(1, on("h200", "vllm")))), preview(4, results(bowed(0.5)[:3])))
	cookie := s.signIn()
	for _, baseline := range []string{"", "3", "4", "2025-01-01"} {
		page := s.get("/runs/2?baseline="+baseline, "Cookie", cookie).omits("Nothing is published")
		page.says("Publishing this run drops 2 points", "loses coverage", "Publishing attempt 1 drops 2 points", "Publish despite")
		same(t, "the lead", page.lead(), "Look first: peak throughput falls from 5,000 to 2,273 tok/s/GPU.")
	}
	s.get("/runs/2?baseline=4").says("Better: +100% throughput per GPU at equal interactivity on 1 curve, against run 4.")
}

func TestButtonsActOnTheAttemptThatWasOnScreen(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(official(1, march(1, 0), results(sweep(1))), preview(2, append(standin.JobResults(sweep(1.2)...), passingEval)...))
	rerun := func(scale float64) {
		s.github.Rerun(2, func(r *standin.Run) { r.Artifacts = append(r.Artifacts, standin.JobResults(sweep(scale)...)...) })
	}
	cookie := s.signIn()
	follow := func(r reply) reply {
		return s.get(r.is(http.StatusSeeOther).Header().Get("Location"), "Cookie", cookie)
	}
	page := s.get("/runs/2", "Cookie", cookie).says("Better: +20%")
	rerun(0.93)
	follow(s.press(page, cookie, "Stage"))
	page = follow(s.press(page, cookie, "Publish")).says("You came from attempt 1", "Worse: −7.0%")
	same(t, "the state", s.state("2"), "unofficial")
	s.admin("/api/v1/runs/2/publish?attempt=1").is(http.StatusConflict).says("Worse: −7.0%")

	page = follow(s.press(page, cookie, "Stage")).omits("You came from")
	rerun(1.5)
	page = follow(s.press(page, cookie, "Stage again")).says("Attempt 3. Ready", "Better: +50%")
	same(t, "the pin", text(decode[object](s.get("/api/v1/runs/2"))["attempt"]), "2")
	page = follow(s.press(page, cookie, "Publish"))
	s.shows("/inference", "b200_sglang/fp8@2")
	follow(s.press(page, cookie, "Publish attempt 3")).says("Ready (already published)", "Better: +50%")
}

func TestARetractionLeads(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(official(1, march(1, 0), results(sweep(1))), preview(2, results(sweep(1.64)), passingEval))
	s.github.AddMergeRun(standin.Merge{Source: 2, Run: standin.Run{ID: 3, CreatedAt: march(22, 0)}})
	s.admin("/api/v1/runs/3/ingest").is(http.StatusOK)
	same(t, "the merge", s.get("/runs/3").lead(), "This merge published run 2.")
	s.get("/runs?decision=blocked").says("No run matches")

	s.admin("/api/v1/runs/2/retract?reason=wrong+clocks").is(http.StatusOK)
	page := s.get("/runs/2").omits("Published by merge", "Better: +")
	same(t, "the lead", page.lead(), "Retracted: wrong clocks.")
	same(t, "what is green in the heading", page.html().Find(".lead.good, .heading .good, h3 .good").Length(), 0)
	same(t, "the merge", s.get("/runs/3").lead(), "This merge reused run 2, which has been retracted.")
	for _, id := range []string{"2", "3"} {
		s.get("/runs/" + id + "/badge.svg").says("curvehouse: retracted: wrong clocks<").omits("better")
		s.get("/inference?unofficialRun="+id).says("Retracted").omits("Better", "published run")
	}
	s.get("/runs?decision=blocked").says("2 runs")
}

func TestAHeldRunIsFlaggedAndItsForcingRecorded(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	jobs := standin.JobResults(sweep(1)...)
	jobs[2].Expired = true
	s.add(official(1, march(1, 0), results(sweep(1))), official(2, march(2, 0), jobs...))
	s.shows("/inference", "b200_sglang/fp8@1")
	s.get("/runs").says("held back", "would have dropped 1 point")
	s.get("/metrics", "Authorization", "Bearer "+adminToken).says("curvehouse_runs_held 1")

	s.admin("/api/v1/runs/2/publish?force=1&reason=agreed").is(http.StatusOK)
	s.get("/runs").omits("held")
	s.get("/runs/2").says("agreed\nForced past 2 warnings:\nincomplete: ", "\ncoverage: ")
}

func TestAnEmptyPointRetractsNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(official(1, march(1, 0), results(sweep(1))))
	point := s.firstPoint("1")
	const path, form, json = "/api/v1/runs/1/retract", "application/x-www-form-urlencoded", "application/json"
	for _, c := range []struct{ query, kind, body string }{
		{"?reason=x&point=", form, ""},
		{"?reason=x&point", form, ""},
		{"", form, "reason=x&point="},
		{"", form, "reason=x&point=+"},
		{"", form, "reason=x&point=null"},
		{"", form, "reason=x&point=0"},
		{"?point=" + point, form, "reason=x&point="},
		{"", json, `{"reason": "x", "point": null}`},
		{"", json, `{"reason": "x", "point": ""}`},
		{"", json, `{"reason": "x", "point": []}`},
	} {
		s.post(path+c.query, c.body, "Content-Type", c.kind, "Authorization", "Bearer "+adminToken).is(http.StatusBadRequest).says("point")
	}
	s.admin("/api/v1/runs/1/publish?attempt=").is(http.StatusBadRequest)
	s.shows("/inference", "b200_sglang/fp8@1")

	s.admin(path + "?reason=x").is(http.StatusOK)
	s.admin("/api/v1/runs/1/restore?point=").is(http.StatusBadRequest)
	same(t, "the state", s.state("1"), "retracted")
}

func TestThePreviewDrawsTheStagedCurves(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var published []standin.Row
	for _, hardware := range []string{"b200", "h200", "h100", "mi355x"} {
		trt := on(hardware, "trt")
		published = slices.Concat(published, sweep(2, trt), sweep(2, trt, fp4), sweep(1, on(hardware, "vllm"), fp4))
	}
	// Neither the best of its hardware, nor in the usual precision; and then of another model.
	s.add(official(1, march(1, 0), results(published)), preview(2, results(sweep(1))), preview(3, results(sweep(1, model("gptoss120b")))))
	staged := func(path string) string {
		shown := strings.Fields(s.data(path).shown())
		return list(slices.DeleteFunc(shown, func(name string) bool { return strings.HasSuffix(name, "@1") })...)
	}
	s.admin("/api/v1/runs/3/stage").is(http.StatusOK)
	link := s.get("/staging").href("Preview the site")
	same(t, "the only staged curve", staged(link), "b200_sglang/fp8@3")

	s.admin("/api/v1/runs/2/stage").is(http.StatusOK)
	page := s.get(link + "&g_model=dsr1").says("This is a preview, as if 2 staged runs had been published.")
	same(t, "a staged curve that is not the best", staged(page.path), "b200_sglang/fp8@2")
	same(t, "the other", staged(page.href("Also staged")), "b200_sglang/fp8@3")
	same(t, "after leaving", staged(page.href("Leave the preview")), "")
	for _, path := range []string{"/compare", "/calculator", "/historical", "/evaluation"} {
		s.get(path + "?staged=1").says("This is a preview")
	}
	s.get("/inference").omits("preview")
}
