package server_test

import (
	"bytes"
	"encoding/xml"
	"image"
	"image/png"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/server"
)

// svgText reads an SVG strictly, and gives what it says.
func (r reply) svgText() string {
	r.t.Helper()
	same(r.t, r.path, r.is(http.StatusOK).Header().Get("Content-Type"), "image/svg+xml")
	var svg struct {
		Texts []string `xml:"g>text"`
	}
	if err := xml.Unmarshal(r.Body.Bytes(), &svg); err != nil {
		r.t.Fatalf("%s: %v", r.path, err)
	}
	return strings.Join(svg.Texts, " ")
}

func (r reply) png() image.Image {
	r.t.Helper()
	same(r.t, r.path, r.is(http.StatusOK).Header().Get("Content-Type"), "image/png")
	return must(png.Decode(bytes.NewReader(r.Body.Bytes())))
}

func TestAPictureNamesItsSeriesDatesStatesPricesLimitsAndSource(t *testing.T) {
	s := market(t)
	for path, parts := range map[string][]string{
		"/inference?unofficialRun=4": {
			"B200 SGLang · this run", "run 4 (unofficial)", "latest (2026-03-10)", "DeepSeek-R1-0528 · 8k/1k · FP8",
		},
		"/inference?i_gpus=b200_sglang&i_prec=fp8&i_dstart=2025-11-01&i_dend=2026-02-20": {
			"B200 SGLang · 2025-12-01", "B200 SGLang · 2026-02-01", "from 2025-11-01 to 2026-02-20",
		},
		"/inference?i_metric=y_costr&gpu_price=b200:2.5&max_ttft=3&i_vendor=NVIDIA": {
			"your own for B200, and otherwise renting", "b200 2.5", "Longest TTFT, seconds: 3", "Vendor: NVIDIA", "off in the legend",
		},
		"/calculator?c_costcap=0.4&g_rundate=2026-02-15": {"B200 SGLang", "3,600", "as of 2026-02-15", "per million tokens: 0.4", "owning"},
		"/compare?i_gpus=b200&i_dates=2026-02-15":        {"B200, as of 2026-02-15", "target 50"},
		"/compare?i_gpus=b200,mi355x&panel=ratio":        {"as a multiple of MI355X", "FP8", "latest (2026-03-10)"},
		"/compare":                      {"DeepSeek-R1-0528", "B200 FP4"},
		"/historical":                   {"MI355X SGLang", "from 2025-12-01 to 2026-03-10", "+25%"},
		"/evaluation":                   {"gsm8k", "threshold 0.91", "fail 0.5000"},
		"/reliability?r_range=all-time": {"B200", "50.0% of 2"},
		"/runs/4":                       {"This run", "4 (unofficial)", "3 (official) of 2026-03-10"},
		"/runs/4?panel=curve-1-ratio":   {"against run 3 (official)", "Run 4", "unofficial"},
		"/pulls/1004":                   {"Try 1", "run 4 (unofficial)", "Published 2026-03-10"},
	} {
		s.get(as("json", strings.Split(path, "panel=")[0])) // so that what the page fetches is there
		said := s.get(as("svg", path)).svgText()
		holds(t, said, append(parts, "Data from "+standin.Repo)...)
		if strings.Contains(path, "i_dstart") {
			lacks(t, said, "latest")
		}
	}
	lacks(t, s.get("/inference?i_active=b200_trt&format=svg").svgText(), "SGLang", "Frontier points only")
	holds(t, s.get("/inference?zoom=50,110,0,4000&format=svg").svgText(), "Outside this view: 6 points")
}

func TestEveryPictureLinkOfAPageGivesAPictureInEitherTheme(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(official(1, march(1, 8), results(sweep(1))), preview(2, withEvidence("")...))
	pictures := 0
	for _, path := range []string{"/inference", "/compare", "/runs/2", "/points/" + s.firstPoint("2")} {
		s.get(as("json", path)).is(http.StatusOK)
		for _, a := range s.get(path).html().Find("a[data-picture]").EachIter() {
			pictures++
			holds(t, s.get(strings.Replace(a.AttrOr("href", ""), "format=png", "format=svg", 1)).svgText(), "Curvehouse")
		}
	}
	same(t, "pictures", pictures, 12)

	for theme, paper := range map[string]uint32{"light": 0xff, "dark": 0x16} {
		r := s.get("/inference?format=png&theme=" + theme)
		drawn := r.png()
		red, _, _, _ := drawn.At(2, 2).RGBA()
		same(t, theme, []uint32{uint32(drawn.Bounds().Dx()), red >> 8}, []uint32{2400, paper})
		holds(t, r.Header().Get("Content-Disposition"), "inline", ".png")
		s.get(r.path, "If-None-Match", r.Header().Get("ETag")).is(http.StatusNotModified)
	}
}

func TestAPictureOfNothingIsRefusedWithItsCause(t *testing.T) {
	s := world(t)
	s.get("/inference?i_prec=int4&format=png").is(http.StatusNotFound).says("no results in INT4")
	s.get("/runs?format=svg").is(http.StatusNotFound).says("no chart")
	s.get("/compare?i_gpus=b200,mi355x&panel=other&format=svg").is(http.StatusBadRequest).says("chart, ratio")
	s.get("/inference?theme=pink&format=svg").is(http.StatusBadRequest)
	s.with(func(o *server.Options) { o.Private = true }).get("/inference?format=png").is(http.StatusUnauthorized)
}

func TestAnImportsTextStaysTextInAPicture(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const hostile = "</text><script>alert(1)</script>&"
	rows := standin.RowsJSON(sweep(1, on("b200", "x\x01<y"))...)
	s.upload("name=rows.json&run_id=1&label="+url.QueryEscape(hostile), rows).is(http.StatusOK)
	r := s.get("/inference?unofficialRun=1&format=svg")
	holds(t, r.svgText(), hostile)
	lacks(t, r.Body.String(), "<script")
	lacks(t, r.Header().Get("Content-Security-Policy"), "script-src")
}

func TestAPageOffersItsChartToLinkPreviews(t *testing.T) {
	s := world(t).with(func(o *server.Options) { o.PublicURL = "https://curves.example" })
	imageOf := func(path string) string {
		return s.get(path).html().Find(`meta[property="og:image"]`).AttrOr("content", "")
	}
	for _, path := range []string{"/inference?unofficialRun=201", "/compare", "/runs/201"} {
		address, isWhole := strings.CutPrefix(imageOf(path), "https://curves.example")
		same(t, path, []any{address, isWhole}, []any{as("png", path), true})
		s.get(address).png()
	}
	same(t, "pages without a chart", imageOf("/runs")+imageOf("/inference?i_prec=int4"), "")
}

func TestOnlyAnEmbeddedChartMayBeFramed(t *testing.T) {
	s := world(t)
	mayBeFramed := func(r reply) bool {
		return r.Header().Get("X-Frame-Options") == "" ||
			!strings.Contains(r.Header().Get("Content-Security-Policy"), "frame-ancestors 'none'")
	}
	admin := []string{"Authorization", "Bearer " + adminToken}
	for _, path := range []string{"/inference?embed=1", "/inference?embed=1", "/runs/201?embed=1", "/compare?embed=1", "/runs?embed=1"} {
		r := s.get(path, admin...).is(http.StatusOK).says("Open in Curvehouse", "Data from")
		same(t, path, []any{r.Header().Get("X-Frame-Options"), r.html().Find("form, nav").Length()}, []any{"", 0})
		holds(t, r.Header().Get("Content-Security-Policy"), "frame-ancestors *", "form-action 'none'")
		same(t, path+" has a chart", r.html().Find(".chart").Length() == 1, !strings.HasPrefix(path, "/runs?"))
		lacks(t, r.href("Open in Curvehouse"), "embed")
	}
	for _, path := range []string{
		"/inference", "/runs/201", "/login?embed=1", "/import?embed=1", "/inference?embed=1&format=json", "/inference?embed=1&format=svg",
		"/inference?embed=1&target=x", "/nothing?embed=1", "/api/v1/runs?embed=1",
	} {
		same(t, path+" may be framed", mayBeFramed(s.get(path, admin...)), false)
	}
}
