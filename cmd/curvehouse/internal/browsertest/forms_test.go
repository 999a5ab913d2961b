package browsertest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// distant opens a page through a proxy that holds each page back for 300 ms.
func (p tab) distant(path string) tab {
	p.Helper()
	demo, err := url.Parse(site)
	if err != nil {
		p.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(demo)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {} // a later change has overruled the request
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/static/") {
			time.Sleep(300 * time.Millisecond)
		}
		proxy.ServeHTTP(w, r)
	}))
	p.Cleanup(slow.Close)
	p.do(chromedp.Navigate(slow.URL + path))
	p.until(settled)
	return p
}

func (p tab) typeIn(id, keys string) {
	p.Helper()
	eval[bool](p, fmt.Sprintf(`document.getElementById(%q).focus(), true`, id))
	p.do(chromedp.KeyEvent(keys))
}

// atOnce runs some steps before any page can arrive.
func (p tab) atOnce(steps ...string) {
	p.Helper()
	eval[bool](p, strings.Join(append(steps, "true"), ";\n"))
}

// arrivesAt waits for a page whose address has some parts.
func (p tab) arrivesAt(parts ...string) {
	p.Helper()
	condition := settled
	for _, part := range parts {
		condition += fmt.Sprintf(` && (decodeURIComponent(location.pathname + location.search) + "&").includes(%q)`, part)
	}
	p.until(condition)
}

func TestAMenuAtTheLeftEdgeStaysOnScreenThroughASwap(t *testing.T) {
	p := newTab(t).open("/calculator")
	// Where a row of controls wraps depends on the fonts.
	eval[bool](p, `{
		const sheet = new CSSStyleSheet();
		sheet.replaceSync("#menu-budget-menu { order: -1 }");
		document.adoptedStyleSheets = [sheet];
		true;
	}`)
	const onScreen = `document.querySelector("#menu-budget-menu[open] .sheet").getBoundingClientRect().left >= 0`
	p.click("#menu-budget-menu summary")
	p.until(onScreen)
	p.typeIn("max_ttft", "20\t")
	p.arrivesAt("max_ttft=20&")
	p.until(onScreen)
}

func TestTypingGoesOnThroughASwap(t *testing.T) {
	p := newTab(t).distant("/calculator")
	p.click("#menu-budget-menu summary")
	p.typeIn("max_ttft", "20\t0.")
	p.arrivesAt("max_ttft=20&")
	p.do(chromedp.KeyEvent("45\t"))
	p.arrivesAt("max_ttft=20&", "c_costcap=0.45&")
	if !eval[bool](p, `document.getElementById("menu-budget-menu").open && document.activeElement === c_mw`) {
		t.Error("the menu closed, or the focus moved")
	}

	// The caret stays in the middle of what is typed.
	p = newTab(t).distant("/runs")
	p.typeIn("branch", "main\t110"+kb.ArrowLeft)
	p.arrivesAt("branch=main&")
	p.do(chromedp.KeyEvent("5\r"))
	p.arrivesAt("branch=main&", "pr=1150&")

	// So does half a date.
	p = newTab(t).distant("/historical")
	p.atOnce(picking("g_model", "dsr1"))
	p.typeIn("i_dstart", "11")
	p.arrivesAt("g_model=dsr1&")
	p.do(chromedp.KeyEvent("252020\r"))
	p.arrivesAt("g_model=dsr1&", "i_dstart=2020-11-25&")
}

func TestTheLastChangeWinsAndKeepsThoseBeforeIt(t *testing.T) {
	p := newTab(t).distant("/inference?g_model=dsv4&i_active=b200_vllm")
	p.atOnce(picking("g_model", "dsr1"), picking("i_metric", "y_costh"), picking("i_metric", "y_costr"))
	p.arrivesAt("g_model=dsr1&", "i_metric=y_costr&")
	if search := eval[string](p, "location.search"); strings.Contains(search, "i_active") {
		t.Errorf("the other model's legend is still in %s", search)
	}
	eval[bool](p, `history.back(), true`)
	p.until(`g_model.value === "dsv4" && ` + settled)

	// A tab that is pressed at once takes what was just typed.
	p = newTab(t).distant("/calculator")
	p.typeIn("target", kb.End+kb.Backspace+kb.Backspace+"70")
	p.click(`.top nav a[href^="/historical"]`)
	p.arrivesAt("/historical?", "target=70&")
}

func TestLegendTicksOutlastASwap(t *testing.T) {
	p := newTab(t).distant("/inference?g_model=dsv4")
	p.click(`.entry:not(:has(:checked)) input`)
	p.atOnce(picking("i_metric", "y_costh"), `document.querySelector(".entry:has(:checked) input").click()`)
	p.typeIn("legend-search", "sgl")
	ticked := p.ticked()
	p.arrivesAt("i_metric=y_costh&")
	p.do(chromedp.KeyEvent("ang"))
	if search := eval[string](p, `document.getElementById("legend-search").value`); p.ticked() != ticked || search != "sglang" {
		t.Errorf("ticked %q, want %q; the search holds %q", p.ticked(), ticked, search)
	}

	p = newTab(t).distant("/compare?i_gpus=b200,mi355x,h200&g_model=dsr1&i_prec=fp8")
	p.wantText("#answer", "B200")
	p.click(`.entry[data-item="side~b200"] input`)
	p.until(`!answer.textContent.includes("B200") && ` + settled)
	p.wantText("#answer", "MI355X", "H200")
}

func TestEnterDoesWhatLeavingTheFieldDoes(t *testing.T) {
	for _, field := range []struct{ path, menu, id, text, part string }{
		{path: "/inference", menu: "runs", id: "i_dstart", text: "11252020", part: "i_dstart=2020-11-25&"},
		{path: "/inference", menu: "runs", id: "unofficialRun", text: topologyRun, part: topologyRun},
	} {
		var addresses []string
		for _, isEnter := range []bool{true, false} {
			p := newTab(t).distant(field.path)
			p.click("#menu-" + field.menu + "-menu summary")
			p.typeIn(field.id, field.text)
			if isEnter {
				p.do(chromedp.KeyEvent("\r"))
			} else {
				p.click(".main figcaption b")
			}
			p.arrivesAt(field.part)
			if focused := eval[string](p, "document.activeElement.id"); isEnter && focused != field.id {
				t.Errorf("Enter moved the focus to %q", focused)
			}
			addresses = append(addresses, eval[string](p, `location.search + " " + history.length`))
		}
		if addresses[0] != addresses[1] {
			t.Errorf("Enter gives %s, and leaving %s", addresses[0], addresses[1])
		}
	}
}

func TestABadPriceOrRunIsNamedAndLeavesTheChartStanding(t *testing.T) {
	p := newTab(t, "status of 400").distant("/calculator")
	p.click("#menu-assumptions-menu summary")
	p.typeIn("gpu_price.b200", "2,5\r")
	p.until(`document.querySelector('[name="gpu_price.b200"][aria-invalid]')`)
	p.wantText("#refusal", "Your price", "B200", "decimal point")
	p.do(chromedp.KeyEvent(kb.Backspace + kb.Backspace + ".5\r"))
	p.arrivesAt("gpu_price=b200:2.5&")
	p.wantText("#answer", "your own for B200")
	if eval[bool](p, `!!document.querySelector("#refusal, [aria-invalid]")`) {
		t.Error("the refusal is still there")
	}
	p.click("footer span")
	p.click(".in-force a")
	p.until(`!location.search.includes("gpu_price") && ` + settled)

	for id, says := range map[string]string{"900000011x": "Added runs", "9000000999": "9000000999"} {
		p := newTab(t, "status of 400").distant("/inference")
		ticked := p.ticked()
		p.click("#menu-runs-menu summary")
		p.typeIn("unofficialRun", id+"\r")
		p.until(fmt.Sprintf(`document.querySelector("main > .alert:not(.info)")?.textContent.includes(%q) && %s`, says, settled))
		if p.ticked() != ticked || eval[string](p, "unofficialRun.value") != id {
			t.Errorf("after %s the chart has %q", id, p.ticked())
		}
	}
}
