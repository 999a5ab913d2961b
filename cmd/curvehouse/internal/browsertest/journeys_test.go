package browsertest

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

// colouredPixels counts the main chart's pixels in the colour of a named run.
const colouredPixels = `(() => {
	const canvas = document.querySelector("#chart canvas");
	const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
	copy.drawImage(canvas, 0, 0);
	const {data} = copy.getImageData(0, 0, canvas.width, canvas.height);
	let n = 0;
	for (let i = 0; i < data.length; i += 4) n += data[i] > 180 && data[i + 1] < 60 && data[i + 2] > 110 && data[i + 3] > 200;
	return n;
})()`

func TestLinkDrawsAnAgenticRunOfAModelWithNothingPublished(t *testing.T) {
	p := newTab(t).open("/inference?unofficialRun=" + agenticOnlyRun)
	if got := eval[string](p, `g_model.value + " " + i_seq.value + " " + i_pctl.value`); got != "kimik3 agentic-traces p90" {
		t.Errorf("the controls show %q", got)
	}
	if n := eval[int](p, colouredPixels); n < 500 {
		t.Errorf("only %d pixels are in the run's colour", n)
	}
	p.wantText(".verdicts", "New", agenticOnlyRun)
	p.wantText(".top", "generated")
}

func TestBotLinkLeadsToVerdictLostPointsAndFailingEvalInOneClick(t *testing.T) {
	for _, page := range []string{"/inference", "/evaluation"} {
		p := newTab(t).open(page + "?unofficialRun=" + failingEvalRun)
		p.wantText(".verdicts", "Better", "1 eval fails")
		p.click(`.verdicts a[href^="/runs/"]`)
		p.until(`document.getElementById("verdict") && ` + settled)
		p.wantText("#verdict", "Better: +", "1 eval fails")
		p.wantText("#effect", "Drops TP", "dropped")
		p.wantText("#evals", "gsm8k em_strict 0.62", "< 0.94")
	}
}

func TestControlsKeepTheirStateThroughBackAndReload(t *testing.T) {
	p := newTab(t).open("/inference")
	eval[bool](p, `window.stillHere = true`)
	p.choose("g_model", "dsr1")
	all := p.ticked()
	p.click("#menu-filters-menu summary")
	p.click("#i_vendor-AMD")
	p.until(`location.search.includes("i_vendor=AMD") && ` + settled)
	filtered := p.ticked()
	if filtered == "" || strings.Contains(filtered, "b200") || !strings.Contains(all, "b200") {
		t.Errorf("with all vendors %q, with AMD %q", all, filtered)
	}
	p.wantText(".notes", "Filters hide")
	const undisturbed = `window.stillHere && document.getElementById("menu-filters-menu").open &&
		document.activeElement.id === "i_vendor-AMD"`
	if !eval[bool](p, undisturbed) {
		t.Error("a control reloaded the page, closed its menu or lost the focus")
	}

	eval[bool](p, `history.back(), true`)
	p.until(`!document.getElementById("i_vendor-AMD").checked && ` + settled)
	if got := p.ticked(); got != all {
		t.Errorf("after Back %q, want %q", got, all)
	}
	eval[bool](p, `history.forward(), true`)
	p.until(`document.getElementById("i_vendor-AMD").checked && ` + settled)
	p.reload()
	if p.ticked() != filtered || eval[string](p, "g_model.value") != "dsr1" {
		t.Errorf("after a reload %q, want %q", p.ticked(), filtered)
	}
}

func TestSortingKeepsTheScrollPosition(t *testing.T) {
	p := newTab(t).open("/inference")
	eval[bool](p, `scrollTo(0, 700), document.querySelector('th a[href*="sort=conc"]').click(), true`)
	p.until(`document.querySelector("th[aria-sort]") && ` + settled)
	if top := eval[int](p, "scrollY"); top != 700 {
		t.Errorf("scrolled to %d", top)
	}
	concurrencies := eval[[]int](p, `[...document.querySelectorAll("#points tbody tr")].map(r => +r.cells[2].textContent.replace(",", ""))`)
	if !slices.IsSorted(concurrencies) {
		t.Error("the table is not by concurrency")
	}
}

func TestLegendWorksWithoutRequestsAndEverythingFollowsIt(t *testing.T) {
	p := newTab(t).open("/inference?g_model=dsv4&unofficialRun=9000000115")
	p.until(`document.body.dataset.refresh === "0" || performance.getEntriesByType("resource").some(e => e.initiatorType === "fetch")`)
	const requests = `performance.getEntriesByType("resource").filter(e => e.initiatorType === "fetch").length`
	before := eval[int](p, requests)
	picture := p.pixels()
	eval[bool](p, `{
		const search = document.getElementById("legend-search");
		search.value = "b200 vllm";
		search.dispatchEvent(new Event("input"));
	}`)
	found := eval[string](p, `[...document.querySelectorAll(".entry:not([hidden])")].map(e => e.dataset.key).join()`)
	if found != "b200_vllm" {
		t.Fatalf("the search finds %q", found)
	}
	p.click(".entry:not([hidden]) [data-only]")
	// Isolating a published series leaves the run in place.
	const want = "b200_vllm~fp4~dsv4 mi355x_sglang~fp4~dsv4~r9000000115"
	p.nextFrame() // the table follows a frame later
	const shownRows = `[...document.querySelectorAll("tr[data-item]:not([hidden])")]`
	rows := eval[string](p, `[...new Set(`+shownRows+`.map(r => r.dataset.item))].sort().join(" ")`)
	if p.ticked() != want || rows != want || p.pixels() == picture || eval[int](p, requests) != before {
		t.Errorf("legend %q, table %q, redrawn %v, requests %d", p.ticked(), rows, p.pixels() != picture, eval[int](p, requests)-before)
	}

	exported := eval[string](p, `fetch(document.querySelector('.tools a[href*="format=json"]').href)
		.then(r => r.json()).then(j => j.curves.map(c => c.series).join())`)
	lines := eval[int](p, `fetch(document.querySelector('.tools a[download]').href)
		.then(r => r.text()).then(csv => csv.trim().split("\n").length - 1)`)
	if shown := eval[int](p, shownRows+".length"); exported != "mi355x_sglang,b200_vllm" || lines != shown {
		t.Errorf("the JSON has %q; the CSV has %d rows and the table %d", exported, lines, shown)
	}
	shared := eval[string](p, `new Promise(done => {
		navigator.clipboard.writeText = async text => done(text);
		document.querySelector("[data-copy]").click();
	})`)
	params := []string{"g_model=dsv4", "i_seq=8k/1k", "i_prec=fp4", "i_metric=", "i_pctl=median", "g_rundate=", "unofficialRun="}
	for _, param := range params {
		if !strings.Contains(shared, param) {
			t.Errorf("the shared link %s lacks %s", shared, param)
		}
	}
	if got := newTab(t).open(strings.TrimPrefix(shared, site)).ticked(); got != want {
		t.Errorf("the shared link shows %q", got)
	}
	p.reload()
	if p.ticked() != want {
		t.Errorf("a reload shows %q", p.ticked())
	}
}

func TestEachLegendEntryHidesItsLineAndBringsItBack(t *testing.T) {
	p := newTab(t).open("/inference?g_model=dsv4&i_best=0")
	faults := eval[[]string](p, `(() => {
		const lines = () => document.querySelector("#chart canvas").toDataURL(), whole = lines();
		return [...document.querySelectorAll(".entry")].flatMap(entry => {
			const [hidden, back] = [0, 1].map(() => (entry.querySelector("input").click(), lines()));
			return hidden === whole || back !== whole ? [entry.dataset.key] : [];
		});
	})()`)
	if entries := eval[int](p, `document.querySelectorAll(".entry").length`); len(faults) > 0 || entries < 8 {
		t.Errorf("of %d entries, these do not: %v", entries, faults)
	}
}

func TestThePictureButtonsAskTheServerForWhatIsShown(t *testing.T) {
	p := newTab(t).open("/inference?i_dates=2026-01-01~r" + topologyRun)
	p.theme("dark")
	p.click(`.entry:has(:checked):not([data-key=""]) [data-only]`)
	address := eval[string](p, `new Promise(done => {
		addEventListener("click", event => (event.preventDefault(), done(event.target.href)));
		[...document.querySelectorAll("[data-picture]")].find(link => link.textContent === "SVG").click();
	})`)
	got := eval[string](p, fmt.Sprintf(`fetch(%q).then(r => r.text())`, address))
	for _, part := range []string{"#161A22", "MI355X SGLang · this run", "run " + topologyRun + " (staged)", "Your choice", "Generated"} {
		if !strings.Contains(got, part) {
			t.Errorf("%s lacks %q", address, part)
		}
	}
	// Opened by itself, it must keep its colours under its content policy.
	p.do(chromedp.Navigate(address))
	if paper := eval[string](p, `getComputedStyle(document.querySelector("path")).fill`); paper != "rgb(22, 26, 34)" {
		t.Errorf("its paper is %s", paper)
	}
}

func TestAnotherSiteMayFrameAChartAndNoPage(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<!DOCTYPE html><link rel="icon" href="data:,"><iframe width="900" height="600" src="%s/inference?%s"></iframe>`,
			site, html.EscapeString(r.URL.RawQuery))
	}))
	defer other.Close()
	// The other site cannot look into its frame, but its picture shows what is there.
	colours := func(query string) int {
		p := newTab(t, "frame-ancestors")
		p.do(chromedp.Navigate(other.URL + "?" + query))
		most := 0
		for end := time.Now().Add(3 * time.Second); most < 100 && time.Now().Before(end); {
			most = p.colourfulPixels()
		}
		return most
	}
	if embedded, whole := colours("embed=1"), colours("embed=0"); embedded < 100 || whole >= 100 {
		t.Errorf("a framed chart has %d coloured pixels, and a framed page %d", embedded, whole)
	}
}

func TestAPointLeadsBackToTheViewAsItStood(t *testing.T) {
	p := newTab(t).open("/inference?g_model=dsv4&i_vendor=NVIDIA")
	p.click(`.entry[data-key="b200_vllm"] [data-only]`)
	ticked := p.ticked()
	p.nextFrame()
	p.click(`#points tr:not([hidden]) a[href^="/points/"]`)
	p.until(`location.pathname.startsWith("/points/") && ` + settled)
	p.click("#back")
	p.until(`location.pathname === "/inference" && ` + settled)
	if p.ticked() != ticked || !eval[bool](p, `document.getElementById("i_vendor-NVIDIA").checked`) {
		t.Errorf("back at %s with %q, want %q", eval[string](p, "location.search"), p.ticked(), ticked)
	}
}

func TestCompareAnswersInOneInteractionAndAfterAReload(t *testing.T) {
	p := newTab(t).open("/compare")
	p.click(`#overview a[href*="g_model=dsv4"][href*="i_gpus=b200,mi355x"]`)
	p.until(`document.getElementById("answer") && ` + settled)
	p.wantText("#answer", "At 50 tok/s/user", "× the cost per token of", "its throughput per GPU",
		"B200", "MI355X", "per million tokens", ", so the ")
	answer := p.text("#answer")
	p.reload()
	if p.text("#answer") != answer {
		t.Errorf("after a reload %q, want %q", p.text("#answer"), answer)
	}
}

func TestSignedInReviewerStagesARun(t *testing.T) {
	p := newTab(t).signIn().open("/runs/" + unstagedRun)
	p.click("#action-Stage summary")
	p.do(chromedp.SendKeys(chromedp.CSS(`#action-Stage [name="reason"]`), "looks ready"))
	p.click("#action-Stage button")
	p.until(`document.getElementById("action-Unstage") && ` + settled)
	p.wantText("#journal", "stage", "looks ready")
	p.open("/staging").wantText("#list", unstagedRun)
}

func TestDroppedFileIsPreviewedThenKeptAndItsTextStaysText(t *testing.T) {
	const hostile = `</script><img src=x onerror=console.log(1)>__f__console.log(2)__f__`
	rename := func(r *standin.Row) { r.Framework, r.Image = hostile, hostile }
	rows := standin.RowsJSON(standin.FixedRow(4, 500, 80).With(rename), standin.FixedRow(8, 900, 60).With(rename))
	p := newTab(t).signIn().importFile(rows)
	p.wantText("#preview", "2 rows read: 2 kept", hostile)
	p.keepImport()
	p.wantText("#legend", hostile)
	if n := eval[int](p, colouredPixels); n < 200 || eval[bool](p, `!!document.querySelector("img")`) {
		t.Errorf("%d pixels of the run are drawn, or its name became markup", n)
	}
}

func TestFormsAndTablesWorkWithoutJavaScript(t *testing.T) {
	p := newTab(t)
	disabled := emulation.SetScriptExecutionDisabledParams{Value: true}
	if _, err := chromedp.Call(p.ctx, emulation.SetScriptExecutionDisabled, disabled); err != nil {
		t.Fatal(err)
	}
	p.do(chromedp.Navigate(site + "/inference?g_model=dsv4&i_prec=fp4"))
	eval[bool](p, `document.getElementById("i_prec-fp8").checked = true`)
	p.click(".apply")
	p.until(`location.search.includes("i_prec=fp8") && document.readyState === "complete"`)
	p.wantText("#points", "FP4", "FP8")
	if eval[bool](p, `!!document.querySelector("[data-ready]")`) {
		t.Error("scripts ran")
	}
}

func TestATypedDateWaitsAndABadValueKeepsThePage(t *testing.T) {
	p := newTab(t, "status of 400").open("/historical?i_dstart=2020-07-15&i_dend=2099-12-20")
	eval[bool](p, `(i_dstart.focus(), true)`)
	p.do(chromedp.KeyEvent("1115"))
	if search := eval[string](p, "location.search"); !strings.Contains(search, "i_dstart=2020-07-15") {
		t.Errorf("typing led to %s", search)
	}
	eval[bool](p, `(i_dstart.blur(), true)`)
	p.until(`location.search.includes("i_dstart=2020-11-15") && ` + settled)

	eval[bool](p, `(target.value = "fast", target.dispatchEvent(new Event("change", {bubbles: true})))`)
	p.until(`document.getElementById("refusal")`)
	p.wantText("#refusal", "Target")
	if eval[string](p, "target.value") != "fast" || !eval[bool](p, `!!document.querySelector("#chart[data-ready]")`) {
		t.Error("the form or the chart is gone")
	}
}
