package browsertest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

const cliffSentence = "The KV cache is full, so requests wait for room"

// cliffPoint gives the path of the first point past the demo's cliff.
func (p tab) cliffPoint() string {
	return eval[string](p.open("/runs/"+cliffRun), `document.querySelector('#findings a[href^="/points/"]').pathname`)
}

// place brings an element into view, and gives a place in it by shares of its width and height.
func (p tab) place(selector string, right, down float64) point {
	p.Helper()
	return eval[point](p, fmt.Sprintf(`{
		const element = document.querySelector(%q);
		element.scrollIntoView({block: "center"});
		const {left, top, width, height} = element.getBoundingClientRect();
		({X: left + %g * width, Y: top + %g * height});
	}`, selector, right, down))
}

// spans gives the different spans that the page's charts over time show.
func (p tab) spans() []string {
	return eval[[]string](p, `[...new Set([...document.querySelectorAll(".timed")].map(e => e.dataset.shown))]`)
}

func TestARunsLinkLeadsToTheSentenceThatExplainsItsCliffInTwoClicks(t *testing.T) {
	p := newTab(t).open("/inference?unofficialRun=" + cliffRun)
	p.click(`.verdicts a[href^="/runs/"]`)
	p.until(`document.getElementById("findings") && ` + settled)
	p.wantText("#findings summary", "KV cache full from concurrency 32")
	p.wantText("#launch", "mem-fraction-static", "0.85 → 0.89")
	shows := fmt.Sprintf(`document.querySelector("main").innerText.includes(%q)`, cliffSentence)
	if eval[bool](p, shows) {
		t.Error("the findings are not folded")
	}
	p.click("#findings summary")
	p.until(shows)

	p.click(`#findings a[href^="/points/"]`)
	p.until(`document.getElementById("kv") && ` + settled)
	p.wantText("#warnings", cliffSentence, "GPU cache hits fall from 95%")
	if strings.Contains(p.text("#warnings"), "The trace") {
		t.Errorf("the generated trace differs from its row: %s", p.text("#warnings"))
	}
	p.click(`#warnings a[href="#kv"]`)
	p.until(`document.querySelector("#kv:target").getBoundingClientRect().bottom < innerHeight`)
}

func TestPanelsAndTheTimelineShareOneCursorAndOneZoom(t *testing.T) {
	p := newTab(t)
	p.open(p.cliffPoint())
	home := p.spans()
	at := p.place("#kv .lines", 0.4, 0.5)
	p.hover(at)
	p.until(`[...document.querySelectorAll(".cursor")].every(e => !e.hidden && e.dataset.time)`)
	p.until(`Number(document.querySelector("#kv output").value) > 50 && document.querySelector("#power output").value`)

	p.drag(at, point{X: at.X + 60, Y: at.Y}, 0)
	p.until(`location.search.includes("span=") && document.body.dataset.sampled`)
	zoomed := p.spans()
	if len(home) != 1 || len(zoomed) != 1 || zoomed[0] == home[0] {
		t.Fatalf("the charts went from %q to %q", home, zoomed)
	}
	span := eval[string](p, `new URLSearchParams(location.search).get("span")`)
	if export := eval[string](p, `document.querySelector("#kv a").search`); !strings.Contains(export, "span="+span) {
		t.Errorf("the CSV link %s is not of the span %s", export, span)
	}

	// The zoom outlasts another control, and Back.
	p.choose("over", eval[string](p, `over.options[1].value`))
	p.wantText("#kv .key", "run 9000000038, concurrency 32")
	eval[bool](p, `history.back(), true`)
	p.until(`over.value === "" && ` + settled)
	if got := p.spans(); len(got) != 1 || got[0] != span {
		t.Errorf("after Back the charts show %q, want %s", got, span)
	}
	p.click(`#timeline [data-span="home"]`)
	p.until(fmt.Sprintf(`!location.search && document.querySelector("#kv .timed").dataset.shown === %q`, home[0]))
}

func TestTheTimelineTellsOfTheRequestUnderThePointer(t *testing.T) {
	p := newTab(t)
	p.open(p.cliffPoint() + "?span=10,11")
	// Every user is waiting or generating then, so the first row has a request.
	top := p.place(".lanes", 0.5, 0)
	p.hover(point{X: top.X, Y: top.Y + 25})
	p.until(`!document.querySelector(".lanes .tip").hidden`)
	p.wantText(".lanes .tip", "Main agent, turn", "First token after", "tokens in", "demo-")

	p.open(eval[string](p, "location.pathname"))
	for _, kind := range []string{"queued", "generating", "sub-agent"} {
		pixels := eval[int](p, fmt.Sprintf(`{
			const canvas = document.querySelector(".lanes canvas");
			const colour = parseInt(getComputedStyle(canvas).getPropertyValue("--%s").slice(1), 16);
			const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
			copy.drawImage(canvas, 0, 0);
			const {data} = copy.getImageData(0, 0, canvas.width, canvas.height);
			data.filter((_, i) => i %% 4 === 0 && (data[i] << 16 | data[i + 1] << 8 | data[i + 2]) === colour).length;
		}`, kind))
		if pixels < 200 {
			t.Errorf("only %d pixels show %s", pixels, kind)
		}
	}
}

func TestLimitsTypedInAHurryAreBothKept(t *testing.T) {
	p := newTab(t)
	p.open(p.cliffPoint())
	p.click("#max_ttft")
	// The answer to the first limit comes while the second is half typed.
	eval[bool](p, `{
		const quick = fetch;
		window.fetch = (...request) => new Promise(done => { window.answer = () => done(quick(...request)) });
		window.hurry = () => { window.fetch = quick; answer(); return true };
		true;
	}`)
	p.do(chromedp.KeyEvent("60\t10."))
	eval[bool](p, "hurry()")
	p.until(settled)
	p.do(chromedp.KeyEvent("25\r"))
	p.until(`location.search.includes("target=") && ` + settled)
	p.wantText("#distributions .answer", "got their first token within 60 s and ran at 10.25 tok/s/user or more.")
}

func TestALimitAZoomAndAnOverlayInOneBreathAreAllKept(t *testing.T) {
	p := newTab(t)
	p.open(p.cliffPoint())
	eval[bool](p, `{
		const change = (control, value) => Object.assign(control, {value}).dispatchEvent(new Event("change", {bubbles: true}));
		change(max_ttft, "60");
		change(over, over.options[1].value);
		document.querySelector('[data-span="in"]').click();
		true;
	}`)
	p.until(`["max_ttft=60", "over=", "span="].every(part => location.search.includes(part)) && ` + settled)
	p.wantText("#distributions .answer", "within 60 s")
}
