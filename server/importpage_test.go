package server_test

import (
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/PuerkitoBio/goquery"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

func (r reply) ticket() string { return r.html().Find("[name=ticket]").AttrOr("value", "") }

// read gives, for each file of the import page's table, a field's value and where it came from.
func (r reply) read(label string) string {
	return strings.Join(r.html().Find(".files .value").FilterFunction(func(_ int, value *goquery.Selection) bool {
		return value.Find("span").Text() == label
	}).Map(func(_ int, value *goquery.Selection) string {
		return value.Find("input").AttrOr("placeholder", value.Find("output").Text()) + " " + value.Find("small").Text()
	}), "; ")
}

func TestImportShowsEachFileAndLetsOneDiffer(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.get("/inference").says("Import your own results")
	first := s.postParts("/import", standin.RowsJSON(sweep(1, on("", "vllm"))...)).is(http.StatusBadRequest)
	same(t, "hardware", first.read("Hardware"), " needed")
	same(t, "hardware on offer", first.html().Find("#known-hw option[value=h200]").Text(), "H200")

	both := s.postParts("/import", standin.RowsJSON(sweep(2, on("", "sglang"))...), "ticket", first.ticket(), "set.hw", "NVIDIA H200")
	same(t, "hardware", both.is(http.StatusOK).read("Hardware"), "h200 given for all files; h200 given for all files")
	same(t, "framework", both.read("Framework"), "vllm in the file; sglang in the file")

	ofSecond := "for." + url.QueryEscape("choice 2/agg_bmk.json") + "."
	fields := []string{"ticket", both.ticket(), "set.hw", "h200", ofSecond + "hw", "RTX-4090"}
	wrong := s.postParts("/import", nil, append(fields, ofSecond+"tp", "two")...).is(http.StatusBadRequest)
	wrong.says(`Tensor parallelism for choice 2/agg_bmk.json: "two" must be a positive whole number`).omits("--set")
	same(t, "fields that keep what was typed", wrong.html().Find(`.files [value="RTX-4090"], .files [value=two]`).Length(), 2)
	same(t, "hardware", s.postParts("/import", nil, fields...).read("Hardware"), "h200 given for all files; rtx4090 typed for this file")

	fields = append(fields, "remove", "agg_bmk.json")
	same(t, "framework", s.postParts("/import", nil, fields...).read("Framework"), "sglang in the file")
	s.postParts("/import", nil, append(fields, "step", "keep")...).is(http.StatusSeeOther)
	s.get("/runs/" + column(s.rows("/api/v1/runs", "runs"), "id")).says("Typed for this file: hw=RTX-4090; given at its import: hw=h200")
}

func TestKeepingTwiceIsHarmless(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	ticket := s.postParts("/import", standin.RowsJSON(sweep(1)...)).ticket()
	var presses sync.WaitGroup
	for range 3 {
		presses.Go(func() {
			kept := s.postParts("/import", nil, "ticket", ticket, "step", "keep")
			same(t, "where Keep leads", strings.Contains(kept.Header().Get("Location"), "unofficialRun=local-"), true)
		})
	}
	presses.Wait()
	same(t, "runs", len(s.rows("/api/v1/runs", "runs")), 1)
}

func TestAPreviewThatIsGoneSaysSo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	file := standin.RowsJSON(sweep(1)...)
	ticket := s.postParts("/import", file).ticket()
	for range 4 {
		s.postParts("/import", file)
	}
	gone := s.postParts("/import", nil, "ticket", ticket, "label", "Mine", "step", "keep").says("The preview has expired")
	same(t, "label", gone.html().Find("#label").AttrOr("value", ""), "Mine")
}

func TestKnownFilesSayWhatDoesNotApply(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	file := standin.RowsJSON(sweep(1)...)
	s.upload("as=official&date=2026-03-01", file).is(http.StatusOK)
	fields := []string{"as", "staged", "date", "2026-03-02"}
	said := []string{"It was official already", "not kept as staged", "It keeps its date, 2026-03-01"}
	ticket := s.postParts("/import", file, fields...).says(said...).ticket()
	kept := s.postParts("/import", nil, append(fields, "ticket", ticket, "step", "keep")...).is(http.StatusOK).says(said...)
	s.get(kept.href("See the results")).is(http.StatusOK)
}

func TestImportsMessagesNameTheFormsFields(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	rows := standin.RowsJSON(sweep(1)...)
	for says, fields := range map[string][]string{
		"Date: 2062-01-08 is in the future":      {"date", "2062-01-08"},
		"Input length: \"long\" must be":         {"set.isl", "long"},
		"Other fields, gpu: \"gpu\" is not":      {"more", "gpu=8"},
		"Other fields: \"mtp\" is not FIELD":     {"more", "mtp"},
		"Fields in the path: it matches no file": {"from_name", `tp(?P<tp>\d+)`},
	} {
		s.postParts("/import", rows, fields...).is(http.StatusBadRequest).says(says).omits("--")
	}
	s.postParts("/import", []byte("hw;conc;tput_per_gpu\nb200;4;1.234\n")).says("Choose the Decimal mark below").omits("--")
	table := s.postParts("/import", []byte(`{"Card": "b200", "Users": 4, "All tok/s": 800}`)).says("Say below what").omits("--")
	s.postParts("/import", nil, "ticket", table.ticket(), "map.card", "hw", "map.users", "conc", "map.all_tok%2Fs", "tput_per_gpu").
		says("Fill in Model, Framework, Precision, Tensor parallelism, Input length and Output length below").omits("--")
}

func TestPagesShowWhatAnImportFound(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const setup = "set=hw=h200&set=tp=8&set=framework=vllm&set=precision=fp8&set=model=dsr1&"
	s.upload(setup+"run_id=1",
		[]byte(`{"config": {}, "results": {"swag": {"acc,none": 0.6, "acc_norm,none": 0.8, "acc_norm_stderr,none": 0.1}}}`))
	s.get("/evaluation?unofficialRun=1").says("acc_norm 0.8000")
	s.upload(setup+"run_id=2", []byte(`{"conc": 4, "isl": 8, "osl": 8, "tput_per_gpu": 5, "median_tpot": 20, "median_intvty": 50}`))
	same(t, "times that the review says it", strings.Count(s.get("/runs/2").words(), "has median_tpot 20 s"), 1)
}
