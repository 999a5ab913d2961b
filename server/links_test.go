package server_test

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

func TestOldPathsLeadToTheSameData(t *testing.T) {
	s := world(t)
	for path, want := range map[string]string{
		"/?g_model=gptoss120b":                                 "h200_vllm/fp4@103",
		"/zh/inference/gptoss-120b/":                           "h200_vllm/fp4@103",
		"/infx/calculator/kimi-k26":                            "b300_sglang/fp4@104",
		"/historical/deepseek-r1?i_seq=1k/1k":                  "h200_vllm/fp8@102",
		"/overview?engine=community&i_prec=fp8":                list(b200, amd),
		"/compare/mi355x-vs-b200":                              list(b200, amd),
		"/compare-per-dollar/deepseek-r1-b200-vs-mi355x":       list(b200, amd),
		"/compare-precision/deepseek-r1-b200-fp4-vs-fp8":       list(b200FP4, b200),
		"/compare-spec-decode/deepseek-gb200-fp8-mtp-vs-none/": gb200,
	} {
		s.shows(s.get(path).Header().Get("Location"), want)
	}
	for path, want := range map[string]string{
		"/zh":                                "/inference",
		"/submissions":                       "/runs",
		"/inference/agentic/7?view=timeline": "/points/7",
		"/inference/logs/7":                  "/points/7/log",
	} {
		same(t, path, s.get(path).is(http.StatusFound).Header().Get("Location"), want)
	}
	s.get("/compare/b200-vs-h200").is(http.StatusPermanentRedirect)
	for _, path := range []string{"/compare/b200", "/compare/-vs-", "/compare-spec-decode/mtp-vs-none"} {
		s.get(path).is(http.StatusBadRequest).says("not a comparison")
	}
}

// submitted gives the address that a browser asks for when a form is sent untouched.
func submitted(form *goquery.Selection) string {
	values := url.Values{}
	for _, control := range form.Find("input, select").EachIter() {
		name, value := control.AttrOr("name", ""), control.AttrOr("value", "")
		if control.Is("select") {
			value = control.Find("option[selected]").AttrOr("value", control.Find("option").AttrOr("value", ""))
		}
		if !control.Is("[type=checkbox]") || control.Is("[checked]") {
			values.Add(name, value)
		}
	}
	return form.AttrOr("action", "") + "?" + values.Encode()
}

func TestFormShareAndExportLinksShowTheSame(t *testing.T) {
	s := world(t)
	for _, c := range append(slices.Clone(selections), [2]string{"/reliability?r_range=all-time&r_active=b200"}) {
		page, want := s.get(c[0]).is(http.StatusOK), s.data(c[0])
		// A form lists its ticked boxes in its own order, which may reorder the sides and layers.
		order := func(d pageData) []dataItem {
			return slices.SortedStableFunc(slices.Values(d.items()), func(a, b dataItem) int {
				return strings.Compare(a.Series+a.Precision+a.RunID, b.Series+b.Precision+b.RunID)
			})
		}
		for what, path := range map[string]string{
			"form":       submitted(page.html().Find("form#controls")),
			"share link": page.href("Copy link"),
			"JSON link":  page.href("JSON"),
		} {
			got := s.data(path)
			same(t, c[0]+" by its "+what, order(got), order(want))
			same(t, c[0]+" axes by its "+what, []any{
				got.Selection["x"],
				got.Selection["model"],
				got.Selection["targets"],
			}, []any{want.Selection["x"], want.Selection["model"], want.Selection["targets"]})
		}
	}
}

func TestEveryLinkOnAPageAnswers(t *testing.T) {
	s := world(t)
	queue := slices.Concat(dataPages, []string{
		"/runs",
		"/staging",
		"/inference?unofficialRun=201,203",
		"/evaluation?unofficialRun=201",
		"/compare?i_gpus=b200,mi355x",
		"/runs/201",
		"/runs/106",
	})
	// Links that differ only in their values are one shape, of which a few stand for all.
	values := regexp.MustCompile(`=[^&]*|\d{4,}`)
	seen, shapes := map[string]bool{}, map[string]int{}
	for seeds, i := len(queue), 0; i < len(queue); i++ {
		r := s.get(queue[i])
		if r.Code != http.StatusOK {
			t.Errorf("%s answers %d: %.200s", queue[i], r.Code, r.words())
		}
		if i >= seeds && !strings.HasPrefix(queue[i], "/points/") && !strings.HasPrefix(queue[i], "/runs/") {
			continue
		}
		for _, a := range r.html().Find("a[href], link[href], script[src]").EachIter() {
			u := must(must(url.Parse(queue[i])).Parse(a.AttrOr("href", a.AttrOr("src", ""))))
			path := u.RequestURI()
			if shape := values.ReplaceAllString(path, ""); u.Host == "" && path != "/import" && !seen[path] && shapes[shape] < 3 {
				seen[path], shapes[shape], queue = true, shapes[shape]+1, append(queue, path)
			}
		}
	}
	if len(seen) < 100 {
		t.Errorf("only %d links were followed", len(seen))
	}
}

func TestTabsKeepThePreview(t *testing.T) {
	s := world(t)
	for _, path := range []string{"/inference?unofficialruns=201", "/inference?i_dates=2026-03-21~r201"} {
		for _, tab := range []string{"Evaluation", "Compare", "Calculator", "History"} {
			share := s.get(s.get(path).href(tab)).href("Copy link")
			if shown := s.data(share).shown(); !strings.Contains(shown, b200PR) {
				t.Errorf("%s, then %s, then its share link shows %s", path, tab, shown)
			}
		}
	}
}

func TestShareLinkSurvivesNewerData(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	onAMD := on("mi355x", "sglang")
	s.add(official(1, march(1, 8), results(sweep(1), sweep(1, onAMD)), standin.EvalResults(standin.EvalRow(16, 0.95))))
	shared := map[string][]dataItem{}
	for _, path := range []string{"/inference", "/evaluation", "/compare", "/compare?i_gpus=b200,mi355x", "/calculator", "/historical"} {
		shared[s.get(path).href("Copy link")] = s.data(path).items()
	}
	s.add(
		official(
			3,
			march(2, 8),
			results(sweep(2, fp4), sweep(2, onAMD), sweep(1, model("dsv4")), sweep(1, func(r *standin.Row) { r.ISL = 1024 })),
			standin.EvalResults(standin.EvalRow(16, 0.99), standin.EvalRow(16, 0.5).With(func(e *standin.Eval) { e.Task = "aime" })),
		),
	)
	s.shows("/inference", "b200_sglang/fp8@3")
	for path, want := range shared {
		same(t, path, s.data(path).items(), want)
	}
}

func TestShareLinkSurvivesALaterRunOfTheSameDay(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	today := time.Now().UTC().Truncate(24 * time.Hour)
	s.add(official(1, today, results(sweep(1))))
	share := s.get("/inference").href("Copy link")
	s.add(official(2, today.Add(time.Second), results(sweep(2))))
	s.shows("/inference", "b200_sglang/fp8@2")
	s.shows(share, "b200_sglang/fp8@1")
}
