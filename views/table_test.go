package views

import (
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/a-h/templ"
)

func render(t *testing.T, component templ.Component) string {
	t.Helper()
	var out strings.Builder
	if err := component.Render(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestCellMarkup(t *testing.T) {
	for _, test := range []struct {
		cell Cell
		want string
	}{
		{Cell{Text: "1 < 2"}, `1 &lt; 2`},
		{Cell{Text: "a", Sub: "<b>"}, `a<small>&lt;b&gt;</small>`},
		{Cell{Text: "a", Tone: Bad, Sub: "b"}, `<span class="bad">a</span><small>b</small>`},
		{Cell{Text: "a", Tone: Good, Badge: true}, `<span class="badge good">a</span>`},
		{Cell{Text: "a", Href: "/runs?a=1&b=2", Sub: "b"}, `<a href="/runs?a=1&amp;b=2">a</a><small>b</small>`},
		{Cell{Text: "a", Href: "/runs", Tone: Warn, Badge: true}, `<a class="badge warn" href="/runs">a</a>`},
		{Cell{Text: "a", Href: "javascript:alert(1)"}, `<a href="about:invalid#TemplFailedSanitizationURL">a</a>`},
	} {
		if got := render(t, cell(test.cell)); got != test.want {
			t.Errorf("alone: %s, want %s", got, test.want)
		}
		inTable := render(t, rows(&Table{Columns: []Column{{}}, Rows: []Row{{Cells: []Cell{test.cell}}}}))
		if want := "<tr><td>" + test.want + "</td></tr>"; inTable != want {
			t.Errorf("in a table: %s, want %s", inTable, want)
		}
	}
}

func TestRowMarkup(t *testing.T) {
	got := render(t, rows(&Table{
		Columns: []Column{{Numeric: true}, {Numeric: true}},
		Rows:    []Row{{Item: `"a"`, Hidden: true, Cells: []Cell{{Text: "1"}, {Text: "2", Wrap: true}}}},
	}))
	const want = `<tr data-item="&#34;a&#34;" hidden><td class="n">1</td><td class="wrap">2</td></tr>`
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// BenchmarkTable draws ten thousand cells, mixed as in the table of points.
func BenchmarkTable(b *testing.B) {
	large := &Table{Columns: []Column{{Label: "Series"}, {Label: "Topology"}, {Label: "State"}}}
	for range 7 {
		large.Columns = append(large.Columns, Column{Label: "Value", Numeric: true})
	}
	for i := range 1000 {
		cells := []Cell{
			{Text: "B200 SGLang", Href: "/points/" + strconv.Itoa(i)},
			{Text: "TP8 EP8", Sub: "8 GPUs"},
			{Text: "staged", Tone: Info, Badge: true},
		}
		for column := range 7 {
			cells = append(cells, Cell{Text: strconv.Itoa(i * column)})
		}
		large.Rows = append(large.Rows, Row{Item: "b200_sglang~fp4~dsv4", Cells: cells})
	}
	b.ReportAllocs()
	for b.Loop() {
		if err := table(large, "Points").Render(b.Context(), io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}
