package browsertest

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"image/png"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/curvehouse/curvehouse/cmd/curvehouse/internal/rig"
)

// The demo's runs, by their stories.
const (
	agenticOnlyRun = "9000000116"
	failingEvalRun = "9000000111"
	outOfMemoryRun = "9000000106"
	unstagedRun    = "9000000109"
	topologyRun    = "9000000113"
	cliffRun       = "9000000120"
)

var (
	site    string
	browser context.Context
)

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		return
	}
	if _, err := rig.Chromium(); err != nil && os.Getenv("CI") == "" {
		fmt.Println("skipped:", err)
		return
	}
	if err := withDemo(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withDemo(m *testing.M) error {
	dir, err := os.MkdirTemp("", "curvehouse-browser-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary, err := rig.Build(dir)
	if err != nil {
		return err
	}
	demo, err := rig.Serve(binary, nil, "serve", "--demo")
	if err != nil {
		return err
	}
	defer func() { _ = demo.Stop() }()
	var stop func()
	browser, stop, err = rig.Browser(context.Background())
	if err != nil {
		return err
	}
	defer stop()
	site = demo.URL
	m.Run()
	return nil
}

// tab is a page in a profile of its own. Anything that reaches its console,
// which includes a violation of the content policy, fails the test.
type tab struct {
	*testing.T
	ctx context.Context
}

// newTab fails the test on any console message but those that it provokes on purpose.
func newTab(t *testing.T, provoked ...string) tab {
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	ctx, cancel := context.WithTimeout(ctx, 4*time.Minute)
	page := tab{T: t, ctx: ctx}
	page.do(chromedp.EmulateViewport(1440, 900))
	var listening sync.WaitGroup
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			text := fmt.Sprintf("%+v", message)
			if err == nil && !slices.ContainsFunc(provoked, func(part string) bool { return strings.Contains(text, part) }) {
				t.Errorf("console: %s", text)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		cancel()
		listening.Wait()
	})
	return page
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.Fatal(err)
	}
}

func eval[T any](p tab, script string) T {
	p.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		p.Fatalf("%.200s: %v", script, err)
	}
	return value
}

// until waits for a condition, across any navigation.
func (p tab) until(condition string) {
	p.Helper()
	for end := time.Now().Add(30 * time.Second); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		if met, _ := chromedp.Run(p.ctx, chromedp.Evaluate[bool]("!!("+condition+")")); met {
			return
		}
	}
	p.Fatalf("never true at %s: %s\n%.600s", eval[string](p, "location.href"), condition, p.text("main"))
}

const settled = `document.readyState === "complete" && document.querySelector(".charted") &&
	!document.querySelector(".loading, [data-busy], #progress, .chart:not([data-ready=true]), .timed:not([data-shown])")`

func (p tab) open(path string) tab {
	p.Helper()
	p.do(chromedp.Navigate(site + path))
	p.until(settled)
	return p
}

func (p tab) reload() {
	p.Helper()
	p.do(chromedp.Reload())
	p.until(settled)
}

func (p tab) click(selector string) {
	p.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

// picking is a script that changes a menu.
func picking(id, value string) string {
	return fmt.Sprintf(`{
		const menu = document.getElementById(%q);
		menu.value = %q;
		menu.dispatchEvent(new Event("change", {bubbles: true}));
	}`, id, value)
}

// choose changes a menu and waits for the page that follows.
func (p tab) choose(id, value string) {
	p.Helper()
	eval[bool](p, picking(id, value))
	p.until(fmt.Sprintf(`new URLSearchParams(location.search).get(%q) === %q && %s`, id, value, settled))
}

func (p tab) text(selector string) string {
	p.Helper()
	return eval[string](p, fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent).join("\n")`, selector))
}

func (p tab) wantText(selector string, parts ...string) {
	p.Helper()
	got := p.text(selector)
	for _, part := range parts {
		if !strings.Contains(got, part) {
			p.Errorf("%s lacks %q in %.500q", selector, part, got)
		}
	}
}

// ticked lists the legend's entries that are on.
func (p tab) ticked() string {
	return eval[string](p, `[...document.querySelectorAll(".entry:has(:checked)")].map(e => e.dataset.item).sort().join(" ")`)
}

// pixels fingerprints what the main chart's canvas shows.
func (p tab) pixels() string {
	return eval[string](p, `document.querySelector("#chart canvas").toDataURL()`)
}

// wantPixels waits for the main chart to show what it once did.
func (p tab) wantPixels(want, when string) {
	p.Helper()
	for end := time.Now().Add(10 * time.Second); time.Now().Before(end); time.Sleep(50 * time.Millisecond) {
		if p.pixels() == want {
			return
		}
	}
	p.Errorf("the chart differs %s", when)
}

// written gives each distinct text that the main chart draws, a line each, by having it paint again.
func (p tab) written() string {
	p.Helper()
	eval[bool](p, `{
		const fillText = CanvasRenderingContext2D.prototype.fillText;
		CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
			if (this.canvas.closest("#chart")) written.add(text);
			fillText.call(this, text, ...rest);
		};
		window.written = new Set();
		const {style} = document.getElementById("chart");
		style.bottom = style.bottom ? "" : "1px";
		true;
	}`)
	p.until("written.size")
	return eval[string](p, `[...written].join("\n")`)
}

func (p tab) nextFrame() {
	p.Helper()
	eval[bool](p, `new Promise(done => requestAnimationFrame(() => setTimeout(done, 0, true)))`)
}

// importFile drops a file on the import page, and waits for its preview.
func (p tab) importFile(content []byte) tab {
	p.Helper()
	eval[bool](p.open("/import"), fmt.Sprintf(`{
		const dataTransfer = new DataTransfer();
		dataTransfer.items.add(new File([%q], "mine.json"));
		document.getElementById("drop").dispatchEvent(new DragEvent("drop", {bubbles: true, cancelable: true, dataTransfer}));
	}`, content))
	p.until(`document.getElementById("preview")`)
	return p
}

func (p tab) keepImport() {
	p.Helper()
	p.click(`button[value="keep"]`)
	p.until(`location.search.includes("unofficialRun=local-") && ` + settled)
}

func (p tab) theme(name string) {
	p.Helper()
	params := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: name}}}
	if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, params); err != nil {
		p.Fatal(err)
	}
}

func (p tab) signIn() tab { return p.open("/login?token=" + rig.AdminToken) }

// colourfulPixels counts those of the window that are far from grey.
func (p tab) colourfulPixels() (n int) {
	p.Helper()
	shot, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	if err != nil {
		p.Fatal(err)
	}
	window, err := png.Decode(bytes.NewReader(shot))
	if err != nil {
		p.Fatal(err)
	}
	for y := range window.Bounds().Dy() {
		for x := range window.Bounds().Dx() {
			if r, g, b, _ := window.At(x, y).RGBA(); max(r, g, b)-min(r, g, b) > 0x6000 {
				n++
			}
		}
	}
	return n
}
