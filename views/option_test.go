package views

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/tidwall/gjson"
)

// handedOver gives the JSON that a figure's page holds for the script.
func handedOver(t *testing.T, f *Figure) string {
	t.Helper()
	page, err := goquery.NewDocumentFromReader(strings.NewReader(render(t, plot(f))))
	if err != nil {
		t.Fatal(err)
	}
	scripts := page.Find("script")
	if scripts.Length() != 1 || scripts.AttrOr("type", "") != "application/json" || !json.Valid([]byte(scripts.Text())) {
		t.Fatalf("want one script of JSON, got %d: %s", scripts.Length(), scripts.Text())
	}
	return scripts.Text()
}

// wantJSON checks the JSON at some gjson paths. An empty value means that there is none.
func wantJSON(t *testing.T, f *Figure, want map[string]string) {
	t.Helper()
	data := handedOver(t, f)
	for path, value := range want {
		if got := gjson.Get(data, path).Raw; got != value {
			t.Errorf("%s is %s, want %s", path, got, value)
		}
	}
}

func TestACurveIsALineAndAScatterOfOneName(t *testing.T) {
	context := NeutralStyle()
	context.Faded = true
	f := &Figure{
		X: Axis{Title: "Speed", Tight: true},
		Y: Axis{Title: "Throughput"},
		Series: []Series{
			{
				Style: RunStyle(2, 0),
				Line:  [][2]float64{{1, 1234.5678}, {2, math.NaN()}, {3, 10}},
				Marks: []Mark{{X: 1, Y: 1234.5678, Href: "/points/1"}, {X: 2, Y: 5, Minor: true}, {X: 4, Y: 10, Flagged: true}},
			},
			{Style: context, Hidden: true, Line: [][2]float64{{1, 2}, {3, 4}}},
		},
	}
	wantJSON(t, f, map[string]string{
		"option.series.#.type":             `["line","scatter","line"]`,
		"option.series.#.name":             `["0","0","1"]`,
		"option.legend.selected":           `{"0":true,"1":false}`,
		"option.series.0.data":             `[[1,1234.57],null,[3,10]]`,
		"option.series.0.lineStyle":        `{"width":3,"opacity":1,"type":[2,3]}`,
		"option.series.2.lineStyle":        `{"width":2,"opacity":0.42,"type":[7,4]}`,
		"option.series.1.data.0":           `[1,1234.57]`,
		"option.series.1.data.1.itemStyle": `{"opacity":0.45}`,
		"option.series.1.data.2.symbol":    `"path://` + ring + RunStyle(2, 0).Symbol + `"`,
		"option.series.1.cursor":           `"pointer"`,
		"option.tooltip.trigger":           `"item"`,
		"option.xAxis.[name,type,scale]":   `["Speed","value",true]`,
		"option.yAxis.[name,type,scale]":   `["Throughput","value",false]`,
		"items.0.span":                     `[[1,4],[5,1234.57]]`,
		"items.0.marks.0.href":             `"/points/1"`,
	})
}

func TestMarksLieOverLinesAndARunOverItsContext(t *testing.T) {
	faded := NeutralStyle()
	faded.Faded = true
	var f Figure
	for _, style := range []Style{faded, NeutralStyle(), NeutralStyle(), RunStyle(0, 0)} {
		f.Series = append(f.Series, Series{Style: style, Marks: []Mark{{X: 1, Y: 1}}})
	}
	series := f.option().Series
	backToFront := []int{0, 4, 2, 6, 1, 5, 3, 7}
	for i := 1; i < len(backToFront); i++ {
		back, front := backToFront[i-1], backToFront[i]
		if series[back].Z >= series[front].Z {
			t.Errorf("series %d has z %d, and series %d has %d", back, series[back].Z, front, series[front].Z)
		}
	}
}

func TestALogAxisHoldsExponents(t *testing.T) {
	f := &Figure{
		X:      Axis{Scale: Log},
		Zoom:   []float64{1, 100, 2, 3},
		Guides: []Guide{{Vertical: true, Value: 10000}, {Vertical: true, Value: 0}},
		Series: []Series{{Marks: []Mark{{X: 1000, Y: 7}, {X: 0, Y: 9}, {X: -1, Y: 9}}}},
	}
	wantJSON(t, f, map[string]string{
		"axes.#.scale":                                       `["log","value"]`,
		"option.xAxis.[type,scale,dataMax]":                  `["value",true,4]`,
		"option.xAxis.axisLabel.[showMinLabel,showMaxLabel]": `[true,true]`,
		"option.series.1.data":                               `[[3,7],null,null]`,
		"option.series.2.markLine.data.#.xAxis":              `[4]`,
		"option.dataZoom.#.[startValue,endValue]":            `[[0,2],[2,3]]`,
		"items.0.span":                                       `[[3,3],[7,7]]`,
	})
	f.Zoom[0] = 0
	wantJSON(t, f, map[string]string{"option.dataZoom.#.[startValue,endValue]": `[[],[2,3]]`})
}

func TestEachAxisZoomsWithoutDroppingPoints(t *testing.T) {
	f := &Figure{X: Axis{Scale: Time}, Series: []Series{{Marks: []Mark{{X: 1767225600123, Y: 1}}}}}
	wantJSON(t, f, map[string]string{
		"option.dataZoom.#.[type,filterMode]": `[["inside","none"],["inside","none"]]`,
		"option.dataZoom.0.xAxisIndex":        `0`,
		"option.dataZoom.1.yAxisIndex":        `0`,
		"option.dataZoom.#.startValue":        `[]`,
		"option.xAxis.type":                   `"time"`,
		"option.series.1.data":                `[[1767225600123,1]]`,
	})
}

func TestGuidesAndTheBandAreMarkedAndKeptInView(t *testing.T) {
	f := &Figure{Band: 5, Guides: []Guide{{Vertical: true, Value: 50, Label: "target"}, {Value: 9.125, Label: "limit"}}}
	wantJSON(t, f, map[string]string{
		"option.series.0.markLine.data.#.{name,xAxis,yAxis}": `[{"name":"target","xAxis":50},{"name":"limit","yAxis":9.125},` +
			`{"name":"","yAxis":0}]`,
		"option.series.0.markArea.data":  `[[{"yAxis":-5},{"yAxis":5}]]`,
		"option.xAxis.[dataMin,dataMax]": `[50,50]`,
		"option.yAxis.[dataMin,dataMax]": `[-8,9.125]`,
	})
}

func TestBarsStandInNamedRowsAndDoNotZoom(t *testing.T) {
	bar := func(value, row float64, label string) Series {
		return Series{Style: Style{Bar: true}, Line: [][2]float64{{0, row}, {value, row}}, Marks: []Mark{{X: value, Y: row, Label: label}}}
	}
	f := &Figure{Y: Axis{Names: []string{"B200", "H100"}}, Zoom: []float64{1, 2, 3, 4}, Series: []Series{bar(9, 0, "nine"), bar(4, 1, "")}}
	wantJSON(t, f, map[string]string{
		"option.series.#.type":             `["bar","bar"]`,
		"option.series.#.data.0":           `[{"name":"nine","value":[9,0]},{"value":[4,1]}]`,
		"option.series.#.label.show":       `[true,false]`,
		"option.yAxis.[type,inverse,data]": `["category",true,["B200","H100"]]`,
		"option.dataZoom":                  `[]`,
	})
}

func TestRowsOfMarksZoomOnlyAcross(t *testing.T) {
	f := &Figure{Y: Axis{Names: []string{"B200", "H100"}}, Series: []Series{{Marks: []Mark{{X: 0.9, Y: 1.2}}}}}
	wantJSON(t, f, map[string]string{
		"option.yAxis.[type,inverse,min,max]": `["value",true,-0.5,1.5]`,
		"option.yAxis.axisLabel.customValues": `[0,1]`,
		"option.dataZoom.#.xAxisIndex":        `[0]`,
		"option.dataZoom.#":                   `1`,
		"axes.1.names":                        `["B200","H100"]`,
	})
}

func TestTextReachesTheScriptAsItIsAndNeverAsATemplate(t *testing.T) {
	const text = `</script><script>alert(1)</script>__f__alert(2)__f__ {a|b} {c}`
	for _, isBar := range []bool{false, true} {
		data := handedOver(t, &Figure{
			X:      Axis{Title: text, Suffix: text},
			Y:      Axis{Names: []string{text}},
			Guides: []Guide{{Label: text}},
			Series: []Series{{ID: text, Name: text, Style: Style{Bar: isBar}, Marks: []Mark{{Label: text, Tip: []string{text}}}}},
		})
		for _, path := range []string{"items.0.label", "items.0.marks.0.tip.0", "axes.1.names.0", "option.xAxis.name"} {
			if got := gjson.Get(data, path).String(); got != text {
				t.Errorf("%s is %q", path, got)
			}
		}
		if strings.Contains(data, `"formatter"`) || strings.Contains(data, `"rich"`) {
			t.Errorf("ECharts would read text as a template in %s", data)
		}
	}
}
