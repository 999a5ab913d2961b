package artifact

import (
	"encoding/csv"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

// csvOf writes rows as our export does, guarding text from spreadsheets.
func csvOf(rows ...fields) string {
	all := fields{}
	for _, row := range rows {
		maps.Copy(all, row)
	}
	columns := slices.Sorted(maps.Keys(all))
	lines := [][]string{columns}
	for _, row := range rows {
		cells := make([]string, len(columns))
		for i, name := range columns {
			if text, isText := row[name].(string); isText && strings.IndexAny(text, "=+-@\t\r'") == 0 {
				cells[i] = "'" + text
			} else if isText {
				cells[i] = text
			} else if row[name] != nil {
				cells[i] = toJSON(row[name])
			}
		}
		lines = append(lines, cells)
	}
	var out strings.Builder
	if err := csv.NewWriter(&out).WriteAll(lines); err != nil {
		panic(err)
	}
	return out.String()
}

const oldPageHeader = "Model,ISL,OSL,Hardware,Hardware Key,Framework,Precision,TP," +
	"Concurrency,Date,Cost ($),Throughput/GPU (tok/s),Median TTFT (ms),P99 E2E Latency (ms)," +
	"Disaggregated,Num Prefill GPUs,Num Decode GPUs,Spec Decoding,EP,DP Attention,Is Multinode,Run URL\n"

const oldPage = oldPageHeader +
	"DeepSeek-R1-0528,1024,1024,h200,h200_sglang,sglang,fp8,8,4,2026-06-02,1.5,1234.125,0.25,0," +
	"false,,,none,8,false,false,https://host/runs/5\n" +
	"DeepSeek-R1-0528,1024,1024,h300,h300_dynamo-trt_mtp,dynamo-trt,fp8,20,64,2026-06-02,1.5,99.5,0.5,9,true,4,16,mtp,16,true,true,\n"

func TestOldPageCSV(t *testing.T) {
	const mirrored = "DeepSeek-R1-0528,1024,1024,h400,,dynamo-trt,fp8,72,64,2026-06-02,1,50,0.5,9,true,36,36,mtp,1,false,false,"
	out := decode(imported("page.csv", "# Licence\n"+oldPage+mirrored))
	var got []string
	for _, p := range out.Points {
		got = append(got, fmt.Sprint(p.Model, " ", p.GPUs, p.Split(), valuesOf(p.Metrics), p.Facts))
	}
	same(t, []string{
		"dsr1 8 false map[median_ttft:0.25 tput_per_gpu:1234.125] [{run_url https://host/runs/5}]",
		"dsr1 20 true map[median_ttft:0.5 p99_e2el:9 tput_per_gpu:99.5] []",
		"dsr1 36 false map[median_ttft:0.5 p99_e2el:9 tput_per_gpu:50] []",
	}, got)
	same(t, "", out.Date)
}

func TestPageRowsThatCollideStayPoints(t *testing.T) {
	rows := strings.TrimPrefix(oldPage, oldPageHeader)
	out := decode(imported("page.csv", oldPage+strings.Replace(rows, "99.5", "88.5", 1)))
	same(t, counts(3, 1, 0, 0), out.Rows)
	same(t, "", out.Points[0].Fingerprint)
	checkInvariants(t, out)
}

func TestOurPageCSV(t *testing.T) {
	mirrored := fixedRow(4).with(fields{"disagg": true, "tp": 36})
	offloaded := agenticRow().with(fields{"offloading": "cpu", "pp": 2, "infmax_model_prefix": "kimik2.6", "recipe_fingerprint": "1,024"})
	for _, p := range decodeRows(fixedRow(4), disaggRow().with(fields{"prefill_hw": "h200"}), mirrored, offloaded).Points {
		row := fields{
			"Model":                          "shown",
			"Model Key":                      p.Model,
			"ISL":                            nil,
			"OSL":                            nil,
			"Hardware":                       p.Hardware,
			"Framework":                      p.Framework,
			"Precision":                      p.Precision,
			"TP":                             p.Prefill.TP,
			"Concurrency":                    p.Conc,
			"Date":                           "2026-03-04",
			"Throughput/Chip (tok/s)":        9,
			"P90 Interactivity (tok/s/user)": 40,
			"Disaggregated":                  p.Disagg,
			"Is Multinode":                   p.Multinode,
			"Num Prefill Chips":              p.Prefill.GPUs,
			"Num Decode Chips":               p.Decode.GPUs,
			"Spec Decoding":                  p.Spec,
			"Chips":                          p.GPUs,
			"Offload":                        p.Offload,
			"Offload Backend":                p.OffloadBackend,
			"Fingerprint":                    p.Fingerprint,
			"Run ID":                         5,
		}
		if !p.Agentic() {
			row["ISL"], row["OSL"] = p.ISL, p.OSL
		}
		for name, value := range exportRow(&p) {
			if strings.HasPrefix(name, "prefill_") || strings.HasPrefix(name, "decode_") {
				row[strings.NewReplacer("_size", "", "_num", "", "_", " ").Replace(name)] = value
			}
		}
		out := Decode(Input{
			RunID:   "7",
			Files:   []File{imported("page.csv", csvOf(row))},
			Set:     map[string]string{"isl": "1"},
			Catalog: builtin,
		})
		same(t, p.Identity, onlyPoint(t, out).Identity)
		same(t, map[string]float64{"tput_per_gpu": 9, "p90_intvty": 40}, valuesOf(out.Points[0].Metrics))
		same(t, "2026-03-04", out.Date)
	}
}

func TestOldEvaluationCSV(t *testing.T) {
	e := onlyEval(t, decode(imported("evals.csv",
		"Configuration,Hardware Key,Model,Benchmark,Mean Score,Score Error,"+
			"Precision,Framework,Spec Decoding,TP,EP,DP Attention,Concurrency,Date\n"+
			"B200 (SGLang),b200_sglang,DeepSeek-R1-0528,gsm8k,0.95,0.01,fp8,sglang,none,8,1,false,4,2026-06-02")))
	same(t, onlyPoint(t, decodeRows(fixedRow(4))).Config, e.Config)
	same(t, map[string]float64{"score": 0.95, "score_se": 0.01}, valuesOf(e.Metrics))
}

func TestAmbiguousFilesGiveNoRows(t *testing.T) {
	for cause, content := range map[string]string{
		"may be a decimal or thousands": "hw;conc;tput_per_gpu\nb200;4;1,234\n",
		"two columns are named":         "hw,conc,tput_per_gpu,Conc\nb200,4,1,8\n",
		"more cells than the header":    "hw,conc,tput_per_gpu\nb200,4,1,5\n",
		"it is truncated":               oldPage[:len(oldPage)-45],
		"write true or false":           strings.Replace(oldPage, "true", "perhaps", 1),
		"day or its month first":        toJSON(apiRow(4).with(fields{"date": "01/02/2026"})),
		"derived figures":               "Chip Model,Chip Key,Success Rate (%)\nB200,b200,99\n",
		"NUL bytes":                     oldPage + "\x00",
	} {
		out := decode(imported("file.csv", content))
		contains(t, out.Unreadable, cause)
		same(t, counts(0, 0, 0, 0), out.Rows)
	}
}

var (
	decimalNumber = regexp.MustCompile(`(\d)\.(\d)`)
)

type saving func(string) string

func replacing(pairs ...string) saving { return strings.NewReplacer(pairs...).Replace }

func encodedAs(order unicode.Endianness, mark unicode.BOMPolicy) saving {
	return func(text string) string {
		encoded, err := unicode.UTF16(order, mark).NewEncoder().String(text)
		if err != nil {
			panic(err)
		}
		return encoded
	}
}

// checkSavings applies one choice from each step, then a line ending and an encoding.
func checkSavings(t *testing.T, clean string, steps ...[]saving) {
	want := decode(imported("clean", clean))
	same(t, counts(2, 0, 0, 0), want.Rows)
	steps = append(steps, []saving{replacing("\n", "\r\n")}, []saving{
		func(text string) string { return "\ufeff" + text },
		encodedAs(unicode.LittleEndian, unicode.UseBOM),
		encodedAs(unicode.BigEndian, unicode.UseBOM),
		encodedAs(unicode.LittleEndian, unicode.IgnoreBOM),
	})
	rapid.Check(t, func(t *rapid.T) {
		text := clean
		for _, choices := range steps {
			if choice := rapid.IntRange(0, len(choices)).Draw(t, "choice"); choice > 0 {
				text = choices[choice-1](text)
			}
		}
		same(t, want, decode(imported("saved", text)), ignoreSource)
	})
}

func TestSavedCSVReadsLikeTheCleanOne(t *testing.T) {
	checkSavings(t, oldPage,
		[]saving{replacing(oldPageHeader, strings.ToUpper(oldPageHeader))},
		[]saving{replacing("true", "TRUE", "false", "FALSE"), replacing("true", "1", "false", "no")},
		[]saving{replacing("\n", "\n,,\n\n"), replacing("\n", ",,\n"), func(text string) string { return text + "Total,,9\nA note\n" }},
		[]saving{
			replacing(",", "\t"), replacing(",", " , "), replacing("1234.125", `"1,234.125"`, "1024", `"1,024"`),
			func(text string) string { return decimalNumber.ReplaceAllString(replacing(",", ";")(text), "$1,$2") },
		},
		[]saving{func(text string) string { return "sep=;\nOur \"results, June\n\n# a comment\n" + text }},
	)
}

func TestSavedJSONReadsLikeTheCleanOne(t *testing.T) {
	checkSavings(t, rowsJSON(fixedRow(4), disaggRow()),
		[]saving{replacing(`"isl":8192`, `"ISL":"8192.0"`, ":0.25", `:" 2.5e-1"`)},
		[]saving{replacing("{", `{"p99_ttft":NaN,"p99_itl":-Infinity,"p90_itl":"n/a",`)},
		[]saving{
			replacing("[", "", "]", "", "},{", "}\n\n{"),
			replacing("[", `{"benchmarks":[`, "]", "]}"),
			replacing("}", ",}", "]", ",\n]"),
		},
		[]saving{
			func(text string) string { return "// saved by hand\n" + text + "\n/* end */" },
			func(text string) string { return "```json\n" + text + "\n```\n" },
		},
	)
}
