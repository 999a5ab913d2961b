package server_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

// closeSweep is nowhere thin: scale × 1000, 2000, 3000 and 4000 tok/s/GPU at 100, 60, 35 and 20 tok/s/user.
func closeSweep(scale float64, changes ...rowChange) []standin.Row {
	var rows []standin.Row
	for i, speed := range []float64{100, 60, 35, 20} {
		row := standin.FixedRow(4<<i, 1000*float64(i+1)*scale, speed)
		row.Spread, row.TTFT = 0.1, float64(i+1)
		for _, change := range changes {
			change(&row)
		}
		rows = append(rows, row)
	}
	return rows
}

func mtp(r *standin.Row)   { r.Spec = "mtp" }
func short(r *standin.Row) { r.ISL = 1024 }

var onAMD = on("mi355x", "sglang")

// market has two precisions that disagree: B200 gives 1.5× MI355X in FP8, the default, and 2.3× in FP4.
// Runs 1 to 3 are official, and run 4 is a pull request's, with three curves.
func market(t *testing.T) *site {
	t.Parallel()
	s := newSite(t)
	s.add(
		official(1, time.Date(2025, 12, 1, 8, 0, 0, 0, time.UTC), results(closeSweep(1), closeSweep(0.8, onAMD), closeSweep(2, fp4))),
		official(
			2,
			march(1, 8).AddDate(0, -1, 0),
			results(closeSweep(1.2)),
			standin.Changelog(standin.ChangelogEntry{Description: []string{"Faster kernels"}}),
		),
		official(
			3,
			march(10, 8),
			results(
				closeSweep(1.5), closeSweep(0.5, on("b200", "trt")), closeSweep(0.6, on("b200", "dynamo-trt")),
				closeSweep(1, onAMD), closeSweep(0.3, on("h200", "vllm")),
				closeSweep(2.3, fp4), closeSweep(2.1, fp4, mtp), closeSweep(1.1, fp4, on("b200", "trt")), closeSweep(1, fp4, onAMD),
				closeSweep(0.7, short), closeSweep(0.9, short, fp4),
			),
			standin.EvalResults(
				standin.EvalRow(16, 0.95),
				standin.EvalRow(32, 0.5),
				standin.EvalRow(16, 0.96).With(func(e *standin.Eval) { e.Hardware = "mi355x" }),
			),
			standin.RunStats(map[string]standin.JobCount{"b200": {Succeeded: 1, Total: 2}, "mi355x": {Succeeded: 3, Total: 3}}),
		),
		preview(4, results(closeSweep(1.8), closeSweep(0.7, on("b200", "trt")), closeSweep(1.1, onAMD))),
	)
	return s
}

func (r reply) answer() string { return r.html().Find("#answer").Text() }

// chartItem is a legend entry as the browser gets it.
type chartItem struct {
	ID, Label, Color, DarkColor string
	Hidden, Linked              bool
	Marks                       []struct{ Label string }
}

type chartData struct {
	Items  []chartItem
	Option struct {
		Series []struct {
			Name, Type string
			Data       []json.RawMessage
			LineStyle  struct{ Opacity float64 }
		}
	}
}

func (r reply) chart(id string) (data chartData) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.html().Find("#"+id+"-data").Text()), &data); err != nil {
		r.t.Fatalf("%s has no chart %s: %v", r.path, id, err)
	}
	return data
}

// drawn gives the labels of the main chart's series that are on.
func (r reply) drawn() (labels []string) {
	r.t.Helper()
	for _, item := range r.chart("chart").Items {
		if !item.Hidden {
			labels = append(labels, item.Label)
		}
	}
	return labels
}

// change gives the address that the script asks for when one control changes: a choice is made, or a box is ticked.
func (r reply) change(name, value string) string {
	r.t.Helper()
	form := r.html().Find("form#controls")
	control := form.Find(`select[name="` + name + `"], [type=checkbox][name="` + name + `"][value="` + value + `"]`)
	choice := control.Find(`option[value="` + value + `"]`)
	if control.Length() != 1 || control.Is("select") && choice.Length() == 0 {
		r.t.Fatalf("%s offers no %s=%s", r.path, name, value)
	}
	control.Find("option").RemoveAttr("selected")
	choice.SetAttr("selected", "")
	control.SetAttr("checked", "")
	for stale := range strings.FieldsSeq(control.AttrOr("data-resets", "") + " " + choice.AttrOr("data-resets", "")) {
		form.Find("input, select").FilterFunction(func(_ int, other *goquery.Selection) bool {
			return stale != name && strings.Split(other.AttrOr("name", ""), ".")[0] == stale
		}).Remove()
	}
	return submitted(form)
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in: %.900s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in: %.900s", part, text)
		}
	}
}
