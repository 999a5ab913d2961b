package browsertest

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// everyPage lists one address of each kind of page.
func everyPage(p tab) []string {
	p.open("/inference?unofficialRun=" + topologyRun)
	point := eval[string](p, `document.querySelector('#points a[href^="/points/"]').pathname`)
	samples := eval[string](p.open("/runs/"+failingEvalRun), `document.querySelector('#evals a[href*="eval="]').getAttribute("href")`)
	jobLog := eval[string](p.open("/runs/"+outOfMemoryRun), `document.querySelector('#jobs a[href^="/runs/"]').pathname`)
	return []string{
		"/inference?unofficialRun=" + topologyRun, "/inference?g_model=none", "/evaluation?unofficialRun=" + failingEvalRun,
		"/compare", "/compare?i_gpus=b200,mi355x", "/calculator", "/historical", "/reliability",
		"/runs", "/runs/" + failingEvalRun, "/staging", "/import", "/login", point, samples, jobLog,
		"/runs/" + cliffRun, "/runs/" + cliffRun + "/evidence", p.cliffPoint(), "/pulls/1180",
	}
}

func TestAxeFindsNothingSeriousInEitherTheme(t *testing.T) {
	axe, err := os.ReadFile("../../../../static/tooling/node_modules/axe-core/axe.min.js")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("axe-core is not installed; `make test` installs it")
	} else if err != nil {
		t.Fatal(err)
	}
	p := newTab(t).signIn()
	for _, path := range everyPage(p) {
		eval[bool](p.open(path), string(axe)+";true")
		// Only colours differ between the themes.
		for theme, rules := range map[string]string{
			"light": "{preload: false}",
			"dark":  `{preload: false, runOnly: ["color-contrast", "link-in-text-block"]}`,
		} {
			p.theme(theme)
			for _, finding := range eval[[]string](p, `axe.run({exclude: ["tbody tr:nth-child(n+12)"]}, `+rules+`).then(r => r.violations
				.filter(v => ["serious", "critical"].includes(v.impact))
				.map(v => v.id + ": " + v.nodes[0].html + " " + v.nodes[0].failureSummary))`) {
				t.Errorf("%s, %s: %s", path, theme, finding)
			}
		}
	}
}

func TestTheChartIsOnTheFirstScreenAndNothingSpillsSideways(t *testing.T) {
	p := newTab(t).signIn()
	pages := everyPage(p)
	for _, screen := range []struct{ width, height, chartWithin int64 }{{1440, 900, 900}, {390, 844, 844 * 5 / 4}} {
		p.do(chromedp.EmulateViewport(screen.width, screen.height))
		for _, path := range pages {
			got := eval[[2]int64](p.open(path), `[
				document.documentElement.scrollWidth,
				Math.ceil(document.getElementById("chart")?.getBoundingClientRect().bottom ?? 0),
			]`)
			if got[0] > screen.width || got[1] > screen.chartWithin {
				t.Errorf("%s at %d×%d is %d wide, and its chart ends at %d", path, screen.width, screen.height, got[0], got[1])
			}
		}
	}
}

func TestOnAPhoneTheChartStartsOnTheFirstScreenWithTheControlsFolded(t *testing.T) {
	p := newTab(t)
	p.do(chromedp.EmulateViewport(390, 844, chromedp.EmulateMobile, chromedp.EmulateTouch))
	for _, path := range []string{
		"/inference", "/inference?unofficialRun=" + topologyRun, "/evaluation?unofficialRun=" + failingEvalRun,
		"/compare?i_gpus=b200,mi355x", "/calculator?g_model=gptoss120b", "/reliability", "/historical",
	} {
		top := eval[float64](p.open(path), `chart.getBoundingClientRect().top`)
		if top > 844-250 || eval[bool](p, `controls.checkVisibility()`) {
			t.Errorf("%s has its chart at %v, or its controls out", path, top)
		}
	}
	p.click("#unfold")
	p.choose("g_model", "dsr1")
	if !eval[bool](p, `controls.checkVisibility() && unfold.ariaExpanded === "true"`) {
		t.Error("a change folded the controls again")
	}
	if written := p.open("/inference?i_best=0&unofficialRun=" + topologyRun).written(); !strings.Contains(written, "· this run") {
		t.Errorf("the linked run has no label among\n%s", written)
	}
}

func TestEveryRowOfAChartHasItsWholeName(t *testing.T) {
	const ranking = "/calculator?g_model=dsv4&i_prec=fp4,fp8&target=50"
	daysAgo := func(n int) string { return time.Now().UTC().AddDate(0, 0, -n).Format(time.DateOnly) }
	for width, path := range map[int64]string{390: ranking, 1280: ranking + "&i_dates=" + daysAgo(30) + "," + daysAgo(60)} {
		p := newTab(t)
		p.do(chromedp.EmulateViewport(width, 600))
		lines := strings.Split(p.open(path).written(), "\n")
		names := eval[[]string](p, `JSON.parse(document.getElementById("chart-data").textContent).axes[1].names`)
		if len(names) < 15 {
			t.Fatalf("%s has only %d rows", path, len(names))
		}
		for _, name := range names {
			startsIt := func(line string) bool {
				rest, ok := strings.CutPrefix(name, line)
				return ok && (rest == "" || slices.Contains(lines, strings.TrimSpace(rest)))
			}
			if !slices.ContainsFunc(lines, startsIt) {
				t.Errorf("at a width of %d, %q is not among %q", width, name, lines)
			}
		}
	}
}

func TestOnAPhoneATableKeepsItsFirstColumnAndCutsNoNumberUnseen(t *testing.T) {
	p := newTab(t)
	p.do(chromedp.EmulateViewport(390, 844, chromedp.EmulateMobile, chromedp.EmulateTouch))
	eval[bool](p.open("/calculator"), `table.scrollIntoView(), true`)
	const isFaded = `getComputedStyle(table).maskImage.includes("gradient")`
	p.until(isFaded)
	eval[bool](p, `table.scrollLeft = 1e4, true`)
	p.until("!" + isFaded)
	if left := eval[float64](p, `table.querySelector("td").getBoundingClientRect().left - table.getBoundingClientRect().left`); left != 0 {
		t.Errorf("the first column has moved by %v", left)
	}
	const checkIsWhole = `[...document.querySelectorAll("#evals td")].filter(cell => cell.textContent.includes("< 0.94"))
		.map(cell => cell.getBoundingClientRect().right <= cell.closest(".scroll").getBoundingClientRect().right)`
	if whole := eval[[]bool](p.open("/runs/"+failingEvalRun), checkIsWhole); !slices.Equal(whole, []bool{true}) {
		t.Errorf("the check against the threshold is whole: %v", whole)
	}
}

func TestTheKeyboardSkipsToTheTableAndLeavesNoMenuOpen(t *testing.T) {
	p := newTab(t).open("/inference")
	p.do(chromedp.KeyEvent("\t\t\r"))
	p.until(`document.activeElement.matches("#points .scroll")`)

	eval[bool](p, `document.querySelector("#menu-display-menu summary").focus(), true`)
	p.do(chromedp.KeyEvent("\r\t"))
	p.until(`document.querySelector("#menu-display-menu[open] :focus")`)
	eval[bool](p, `i_scale.focus(), true`)
	p.do(chromedp.KeyEvent("\t"))
	p.until(`!document.querySelector(".menu[open]")`)
}
