package browsertest

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

// A zoom is left, right, bottom and top.
type zoom [4]float64

// zoomed is a link whose view is known, and has room on every side.
const zoomed = "/inference?g_model=dsv4&zoom=40,80,2000,4000"

const zoomParam = `(new URLSearchParams(location.search).get("zoom") ?? "")`

// inPlot gives the point at shares of the way across and up a chart's plot.
func (p tab) inPlot(chart string, across, up float64) point {
	p.Helper()
	return eval[point](p, fmt.Sprintf(`(() => {
		const chart = document.querySelector(%q), box = chart.getBoundingClientRect();
		const {left, right, top, bottom} = JSON.parse(document.getElementById(chart.id + "-data").textContent).option.grid;
		return {X: box.left + left + %g * (box.width - left - right), Y: box.bottom - bottom - %g * (box.height - top - bottom)};
	})()`, chart, across, up))
}

func (p tab) at(across, up float64) point { return p.inPlot("#chart", across, up) }

// wantZoom waits for the URL to hold a zoom, to within a hundredth of its sides.
func (p tab) wantZoom(want zoom) {
	p.Helper()
	var got zoom
	for end := time.Now().Add(20 * time.Second); time.Now().Before(end); time.Sleep(50 * time.Millisecond) {
		got = p.zoom()
		offAcross := max(math.Abs(got[0]-want[0]), math.Abs(got[1]-want[1])) / (want[1] - want[0])
		offUp := max(math.Abs(got[2]-want[2]), math.Abs(got[3]-want[3])) / (want[3] - want[2])
		if max(offAcross, offUp) < 0.01 {
			return
		}
	}
	p.Fatalf("the zoom is %v, want %v", got, want)
}

func (p tab) zoom() (z zoom) {
	p.Helper()
	if err := json.Unmarshal([]byte("["+eval[string](p, zoomParam)+"]"), &z); err != nil {
		p.Fatal(err)
	}
	return z
}

// wantStill fails if a gesture, given time to settle, has changed the zoom.
func (p tab) wantStill(want zoom) {
	p.Helper()
	eval[bool](p, `new Promise(done => setTimeout(done, 600, true))`)
	if got := p.zoom(); got != want {
		p.Errorf("the zoom went from %v to %v", want, got)
	}
}

// firstMark gives where the first series' second mark should be in a view from zero, and its link.
func (p tab) firstMark(right, top float64) (at point, href string) {
	p.Helper()
	const data = `JSON.parse(document.getElementById("chart-data").textContent)`
	place := eval[[2]float64](p, `(mark => mark.value ?? mark)(`+data+`.option.series[1].data[1])`)
	return p.at(place[0]/right, place[1]/top), eval[string](p, data+`.items[0].marks[1].href`)
}

const tipShows = `document.querySelector(".tip > div")?.checkVisibility({visibilityProperty: true, opacityProperty: true})`

func TestAPointHasATooltipAndAPageAndBackKeepsTheLegendAndTheZoom(t *testing.T) {
	p := newTab(t).open("/inference?g_model=dsr1&zoom=0,250,0,16000")
	eval[bool](p, `document.querySelectorAll(".entry input")[1].click(), true`)
	p.nextFrame()
	legend := p.ticked()
	picture := p.pixels()
	at, href := p.firstMark(250, 16000)
	p.hover(at.plus(7, 0)) // near is enough
	p.until(tipShows)
	p.wantText(".tip", "tok/s/GPU", "Topology:", "Concurrency:", "GPUs:", "Image:", "Date:", "Run:")
	p.hover(p.at(0.98, 0.98))
	p.until("!" + tipShows)

	p.do(chromedp.MouseClickXY(at.X, at.Y))
	p.until(fmt.Sprintf(`location.pathname === %q && %s`, href, settled))
	p.wantText("main", "Configuration", "Where the time went", "Across runs", "All metrics")
	p.hover(point{X: 1, Y: 1})
	eval[bool](p, `history.back(), true`)
	p.until(`location.pathname === "/inference" && ` + settled)
	if got := p.ticked(); got != legend || eval[string](p, "g_model.value") != "dsr1" {
		t.Errorf("after Back %q, want %q", got, legend)
	}
	p.wantZoom(zoom{0, 250, 0, 16000})
	p.hover(p.at(0.98, 0.98))
	p.wantPixels(picture, "after Back")
}

func TestTheFirstTapShowsATooltipAndTheSecondFollowsIt(t *testing.T) {
	p := newTab(t).phone("/inference?g_model=dsr1&zoom=0,250,0,16000")
	at, href := p.firstMark(250, 16000)
	p.tap(at)
	p.until(tipShows)
	p.wantStill(zoom{0, 250, 0, 16000})
	if path := eval[string](p, "location.pathname"); path != "/inference" {
		t.Fatalf("one tap led to %s", path)
	}
	if !eval[bool](p, `(box => box.left >= 0 && box.right <= 390)(document.querySelector(".tip").getBoundingClientRect())`) {
		t.Error("the tooltip leaves the screen")
	}
	p.tap(at)
	p.until(fmt.Sprintf(`location.pathname === %q`, href))
}

func TestADraggedBoxIsInTheURLAndResets(t *testing.T) {
	for _, path := range []string{"/inference", "/inference?i_log=1&i_scale=log", "/historical", "/evaluation"} {
		p := newTab(t).open(path)
		whole := p.pixels()
		p.drag(p.at(0.2, 0.7), p.at(0.6, 0.1), noKey)
		p.until(zoomParam)
		p.hover(point{X: 1, Y: 1})
		p.nextFrame()
		inBox := p.pixels()
		if inBox == whole {
			t.Errorf("%s: the zoom did not change the chart", path)
		}
		p.reload()
		p.wantPixels(inBox, path+" after a reload")
		p.click(`[data-zoom="reset"]`)
		p.until("!" + zoomParam)
		p.wantPixels(whole, path+" after Reset")
	}
}

func TestADragPansAZoomedChartAndWithShiftDrawsABox(t *testing.T) {
	p := newTab(t).open(zoomed)
	p.drag(p.at(0.5, 0.5), p.at(0.25, 0.75), noKey)
	p.wantZoom(zoom{50, 90, 1500, 3500})
	p.open(zoomed)
	p.drag(p.at(0.25, 0.25), p.at(0.5, 0.75), shiftKey)
	p.wantZoom(zoom{50, 60, 2500, 3500})
	inBox := p.zoom()
	p.hover(p.at(0.9, 0.9)) // the button is up, so this moves nothing
	p.wantStill(inBox)
	corner := p.at(0.98, 0.98)
	p.do(chromedp.MouseClickXY(corner.X, corner.Y, chromedp.ClickCount(2)))
	p.until("!" + zoomParam)
}

func TestTheWheelScrollsThePageAndWithCtrlZoomsAboutThePointer(t *testing.T) {
	p := newTab(t).open(zoomed)
	p.wheel(p.at(0.25, 0.5), -120, ctrlKey)
	p.until(zoomParam + ` !== "40,80,2000,4000"`)
	got := p.zoom()
	scale := (got[1] - got[0]) / 40
	if scale > 0.95 || eval[int](p, "scrollY") != 0 {
		t.Fatalf("the zoom is %v", got)
	}
	p.wantZoom(zoom{50 - 10*scale, 50 + 30*scale, 3000 - 1000*scale, 3000 + 1000*scale})

	p.wheel(p.at(0.5, 0.5), 120, noKey)
	p.until("scrollY > 0")
	p.wantStill(got)
}

func TestAxesLabelTheirRoundValuesAndNoOthers(t *testing.T) {
	for query, want := range map[string]string{
		"i_log=1&i_scale=log&zoom=15,250,700,12000": "1,000 2,000 5,000 10,000 20 50 100 200",
		"zoom=0,330,0,7300":                         "0 1,000 2,000 3,000 4,000 5,000 6,000 7,000 50 100 150 200 250 300",
		"zoom=43.21,79.9,1010,1990":                 "1,100 1,200 1,300 1,400 1,500 1,600 1,700 1,800 1,900 45 50 55 60 65 70 75",
	} {
		var ticks []string
		for text := range strings.Lines(newTab(t).open("/inference?i_linelabel=0&" + query).written()) {
			text = strings.TrimSpace(text)
			if strings.Trim(text, "0123456789,.−") == "" {
				ticks = append(ticks, text)
			}
		}
		if got := strings.Join(ticks, " "); got != want {
			t.Errorf("%s has the ticks %s, want %s", query, got, want)
		}
	}
}

func TestALogAxisZoomsAndPansByRatios(t *testing.T) {
	p := newTab(t).open("/inference?g_model=dsv4&i_log=1&i_scale=log&zoom=20,80,1000,4000")
	p.drag(p.at(0.75, 0.5), p.at(0.5, 0.75), noKey)
	p.wantZoom(zoom{20 * math.Sqrt2, 80 * math.Sqrt2, 1000 / math.Sqrt2, 4000 / math.Sqrt2})
}

func TestWheelingAllTheWayOutTakesTheZoomFromTheURL(t *testing.T) {
	p := newTab(t).open(zoomed)
	for range 60 {
		p.wheel(p.at(0.5, 0.5), 240, ctrlKey)
	}
	p.until(`!` + zoomParam + ` && document.querySelector('[data-zoom="reset"]').disabled`)
}

func TestTwoFingersPinchAndPan(t *testing.T) {
	p := newTab(t).phone(zoomed)
	top := eval[int](p, "scrollY")
	p.swipe([]point{p.at(0.15, 0.5), p.at(0.35, 0.5)}, []point{p.at(0.05, 0.5), p.at(0.45, 0.5)})
	p.wantZoom(zoom{45, 65, 2500, 3500})
	p.swipe([]point{p.at(0.3, 0.3), p.at(0.7, 0.3)}, []point{p.at(0.3, 0.8), p.at(0.7, 0.8)})
	p.wantZoom(zoom{45, 65, 2000, 3000})
	if eval[int](p, "scrollY") != top || eval[float64](p, "visualViewport.scale") != 1 {
		t.Error("the page moved with the chart")
	}

	p = newTab(t).phone("/inference")
	p.swipe([]point{p.at(0.4, 0.4), p.at(0.6, 0.6)}, []point{p.at(0.2, 0.2), p.at(0.8, 0.8)})
	p.until(zoomParam)
}

func TestOneFingerPansSidewaysAndOtherwiseScrollsThePage(t *testing.T) {
	p := newTab(t).phone(zoomed)
	p.swipe([]point{p.at(0.75, 0.5)}, []point{p.at(0.25, 0.5)})
	p.wantZoom(zoom{60, 100, 2000, 4000})
	for _, path := range []string{zoomed, "/inference?unofficialRun=" + topologyRun} {
		p.phone(path)
		top := eval[int](p, "scrollY")
		before := p.zoom()
		p.swipe([]point{p.at(0.5, 0.2)}, []point{p.at(0.5, 0.8)})
		p.until(fmt.Sprint("scrollY > 100 + ", top))
		p.wantStill(before)
	}
}

func TestFitAllShowsThePointsOutsideARunsFrame(t *testing.T) {
	p := newTab(t).open("/inference?unofficialRun=" + topologyRun)
	const notice = "outside this view"
	if !strings.Contains(p.written(), notice) {
		t.Error("the chart does not count the points outside it")
	}
	p.click(`[data-zoom="all"]`)
	p.until(zoomParam)
	if strings.Contains(p.written(), notice) {
		t.Error("points still lie outside")
	}
}

func TestASmallChartZoomsAndResetsWithoutTheURL(t *testing.T) {
	p := newTab(t).open("/compare?i_gpus=b200,mi355x")
	eval[bool](p, `document.getElementById("ratio").scrollIntoView({block: "center"}), true`)
	p.nextFrame()
	const reset = `figure.small [data-zoom="reset"]`
	p.drag(p.inPlot("#ratio", 0.2, 0.2), p.inPlot("#ratio", 0.6, 0.8), noKey)
	p.until(`document.querySelector('` + reset + `').checkVisibility()`)
	p.wantStill(zoom{})
	p.click(reset)
	p.until(`!document.querySelector('` + reset + `').checkVisibility()`)
}

func TestTheLegendHighlightsForThePointerAndTheKeyboard(t *testing.T) {
	p := newTab(t).open("/inference?unofficialRun=9000000115&i_hc=1")
	plain := p.pixels()
	inRunColour := eval[int](p, colouredPixels)
	const other = `document.querySelectorAll(".entry input")[1]`
	dimmed := fmt.Sprintf("%s < %d", colouredPixels, inRunColour/10)
	p.hover(eval[point](p, `(box => ({X: box.x + 5, Y: box.y + 5}))(`+other+`.getBoundingClientRect())`))
	p.until(dimmed)
	p.hover(point{X: 1, Y: 1})
	p.wantPixels(plain, "after the pointer left")
	eval[bool](p, other+`.focus(), true`)
	p.until(dimmed)
	eval[bool](p, other+`.blur(), true`)
	p.wantPixels(plain, "after the focus left")
}

func TestAChangeOfThemeKeepsTheZoomAndTheLegend(t *testing.T) {
	p := newTab(t)
	p.theme("light")
	p.open(zoomed)
	eval[bool](p, `document.querySelector(".entry input").click(), true`)
	light := p.pixels()
	p.theme("dark")
	p.nextFrame()
	dark := p.pixels()
	if dark == light {
		t.Error("the chart kept its colours")
	}
	p.reload()
	p.wantPixels(dark, "loaded in the dark theme")
}

func TestNamesStayLiteralText(t *testing.T) {
	names := []string{"</script><b>x</b>", "__f__alert(1)__f__", "{a|b}", "{c} {c0} {@0} $&"}
	var rows []standin.Row
	for i, name := range names {
		rename := func(r *standin.Row) { r.Framework = name }
		faster := float64(i + 1)
		rows = append(rows, standin.FixedRow(4, 500*faster, 80).With(rename), standin.FixedRow(8, 900*faster, 20).With(rename))
	}
	p := newTab(t).signIn().importFile(standin.RowsJSON(rows...))
	p.keepImport()
	run := eval[string](p, `new URLSearchParams(location.search).get("unofficialRun")`)
	for _, page := range []string{"/calculator?", "/inference?zoom=0,100,0,4000&"} {
		written := p.open(page + "unofficialRun=" + run).written()
		for _, name := range names {
			if !strings.Contains(written, name) {
				t.Errorf("%s draws no %q in\n%s", page, name, written)
			}
		}
	}

	var shown []string
	for i := range names {
		p.hover(point{X: 1, Y: 1})
		p.until("!" + tipShows)
		p.hover(p.at(0.2, 900*float64(i+1)/4000))
		p.until(tipShows)
		shown = append(shown, p.text(".tip > div > :first-child"))
	}
	if !slices.EqualFunc(shown, names, strings.Contains) || eval[bool](p, `!!document.querySelector(".tip b")`) {
		t.Errorf("the tooltips show %q", shown)
	}
}
