package record

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

var roomy = Limits{Depth: 8, Rows: 8}

func TestDateSpellings(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2026-06-25T00:00:00Z": {
			"2026-06-25",
			"2026/6/25",
			"20260625",
			"25/06/2026",
			"6/25/26",
			"25.06.2026",
			"25 Jun 2026",
			"June 25, 2026",
			"46198",
		},
		"2026-06-25T14:30:00Z": {
			"2026-06-25T16:30:00+02:00",
			"2026-06-25 14:30:00+00",
			"2026-06-25 14:30 UTC",
			"6/25/2026 2:30 PM",
			"1782397800",
			"20260625-143000",
		},
	} {
		for _, spelling := range spellings {
			if got, err := String(spelling).Time(0); err != nil || got.Format(time.RFC3339) != want {
				t.Errorf("%s gave %v, %v; want %s", spelling, got, err, want)
			}
		}
	}
}

func TestOtherDatesSettleAnAmbiguousOne(t *testing.T) {
	for other, want := range map[string]time.Month{"25/06/2026": time.February, "06/25/2026": time.January, "03/04/2026": 0} {
		var order DayOrder
		order.Observe(String(other))
		got, err := String("01/02/2026").Time(order)
		if (err != nil) != (want == 0) || err == nil && got.Month() != want {
			t.Errorf("beside %s: got %v, %v", other, got, err)
		}
	}
}

func TestNumberSpellings(t *testing.T) {
	columns := Columns{IsHeader: func(r Record) bool { return r.Has("a") }, Holds: func(string) Content { return Figures }, Lenient: true}
	for file, want := range map[string]float64{
		"a;b\n1.024;0,5": 1024, "a;b\n1,024;0,5": 1.024, "a;b\n1.024;0.5": 1.024, "a,b\n\"1,024\",0.5": 1024, "a,b\n1.024,1": 1.024,
		"a;b\n1 234,5;1": 1234.5, "a\tb\r1,5E-2\t1\r": 0.015, "a,b\n'-2,1": -2, "Ａ,b\n１２．５,1": 12.5,
	} {
		table, err := ReadCSV(TextOf(file), roomy, columns)
		if err != nil || table.Len != 1 {
			t.Fatalf("%q gave %d rows, %v", file, table.Len, err)
		}
		for r := range table.Rows {
			if got, _ := r.Get("a").Float(); got != want {
				t.Errorf("%q gave %v, want %v", file, got, want)
			}
		}
	}
}

func TestRepairLeavesStringsAlone(t *testing.T) {
	table, err := ReadJSON(TextOf(`{"a": "NaN, ] // \" Infinity", "b": NaN,}`), roomy)
	if want := `{"a": "NaN, ] // \" Infinity", "b": null}`; err != nil || table.First != want {
		t.Errorf("got %q, %v", table.First, err)
	}
}

// The rows share a length and little else, so an order that suited one must not be forced on the next.
func TestRowsReadAsWritten(t *testing.T) {
	names := rapid.SliceOfN(rapid.StringMatching(`[a-e]`), 3, 3)
	texts := rapid.StringMatching(`x[\\"{}:]{0,4}`)
	rt.Check(t, 300, func(t *rapid.T) {
		var file strings.Builder
		var want []map[string]string
		for range 4 {
			row := map[string]string{}
			members := []string{}
			for _, name := range names.Draw(t, "names") {
				row[name] = texts.Draw(t, "text")
				members = append(members, fmt.Sprintf(`%q: {"inner": %q}`, name, row[name]))
			}
			want = append(want, row)
			fmt.Fprintf(&file, "{%s}\n", strings.Join(members, ","))
		}
		table, err := ReadJSON(TextOf(file.String()), roomy)
		rt.OK(t, err)
		var got []map[string]string
		for r := range table.Rows {
			row := map[string]string{}
			for _, f := range r {
				row[f.Name] = r.Get(f.Name).At("inner").Verbatim()
			}
			rt.Same(t, len(row), len(r))
			got = append(got, row)
		}
		rt.Same(t, want, got)
	})
}

func TestInvalidJSONNamesItsLine(t *testing.T) {
	if _, err := ReadJSON(TextOf("{}\n{\n\"a\" 1}"), roomy); err == nil || !strings.Contains(err.Error(), "line 3") {
		t.Errorf("got %v", err)
	}
}

func TestTextReadsWindows1252(t *testing.T) {
	text, err := AsUTF8(TextOf("Jalape\xf1o"))
	rt.OK(t, err)
	if got, err := text.Head(100); err != nil || got != "Jalapeño" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestKeywordsLoseTypingHabits(t *testing.T) {
	if got := String(" ｆｐ8. ").Keyword(); got != "fp8" {
		t.Errorf("got %q", got)
	}
}
