package artifact

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// instructed gives a file as an import leaves it, told of a server.
func instructed(name, content string, more ...string) File {
	reading := result.Reading{
		Rules: ReadingRules, Set: map[string]string{"hw": "h200", "framework": "vllm", "precision": "fp8", "tp": "2"},
	}
	for _, setting := range more {
		field, value, _ := strings.Cut(setting, "=")
		reading.Set[field] = value
	}
	f := imported(name, content)
	f.Reading = reading.Encode()
	return f
}

// steadyClient has 16 requests of 4096/1024 in flight, each at 100 tok/s.
func steadyClient() fields {
	return fields{
		"model_id": "openai/gpt-oss-120b", "max_concurrency": 16, "num_prompts": 160, "completed": 160, "duration": 102.4,
		"total_input_tokens": 160 * 4096, "total_output_tokens": 160 * 1024, "total_token_throughput": 8000, "output_throughput": 1600,
		"median_ttft_ms": 250, "median_tpot_ms": 10, "mean_e2el_ms": 10240,
	}
}

func steadyAIPerf() fields {
	return fields{
		"request_count": fields{"avg": 160}, "request_latency": fields{"unit": "ms", "avg": 10240},
		"time_to_first_token": fields{"unit": "ms", "p50": 250, "min": 1}, "inter_token_latency": fields{"unit": "us", "p50": 10000},
		"output_token_throughput": fields{"avg": 1600},
		"input_sequence_length":   fields{"avg": 4096}, "output_sequence_length": fields{"avg": 1024},
	}
}

const steadyAIPerfCSV = `Metric,avg,min,p50
Inter Token Latency (ms),11.00,1.00,10.00
Input Sequence Length (tokens),4096.00,4096.00,4096.00
Output Sequence Length (tokens),1024.00,1024.00,1024.00
Request Latency (ms),10240.00,1.00,10240.00
Time to First Token (ms),260.00,1.00,250.00

Metric,Value
Output Token Throughput (tokens/sec),1600.00
Request Count,160.00

Endpoint,GPU_Index,GPU_Name,GPU_UUID,Metric,avg
localhost,0,Some GPU,x,Power (W),500
`

func steadyGuideLLM(strategy fields) fields {
	of := func(stats fields) fields { return fields{"successful": stats, "total": fields{"mean": 15.7}} }
	return fields{
		"type_":  "generative_benchmark",
		"config": fields{"strategy": strategy, "backend": fields{"model": "openai/gpt-oss-120b"}},
		"metrics": fields{
			"request_totals": fields{"successful": 160, "errored": 0}, "request_concurrency": of(nil),
			"output_tokens_per_second": of(fields{"mean": 1600}), "request_latency": of(fields{"mean": 10.24}),
			"prompt_token_count": of(fields{"mean": 4096}), "output_token_count": of(fields{"mean": 1024}),
			"time_to_first_token_ms": of(fields{"median": 250}), "inter_token_latency_ms": of(fields{"median": 10}),
			"time_per_output_token_ms": of(fields{"median": 10.3}),
		},
	}
}

func workbook(t *testing.T, rows ...[]any) string {
	book := excelize.NewFile()
	for i, row := range rows {
		succeeds(t, book.SetSheetRow("Sheet1", fmt.Sprint("B", i+2), &row))
	}
	rounded, err := book.NewStyle(&excelize.Style{NumFmt: 3})
	succeeds(t, err)
	succeeds(t, book.SetColStyle("Sheet1", "B:K", rounded))
	succeeds(t, book.MergeCell("Sheet1", "B3", "B9"))
	_, err = book.NewSheet("Empty")
	succeeds(t, err)
	saved, err := book.WriteToBuffer()
	succeeds(t, err)
	return saved.String()
}

func TestEveryFormatGivesTheSamePoint(t *testing.T) {
	const model = "model=gptoss120b"
	concurrent := steadyGuideLLM(fields{"type_": "concurrent", "streams": 16})
	olderReport := concurrent.without("config").with(fields{
		"args": fields{"strategy": fields{"type_": "concurrent", "streams": 16}}, "worker": fields{"backend_model": "openai/gpt-oss-120b"},
		"request_loader": fields{"data": "prompt_tokens=4096,output_tokens=1024"}, "request_totals": fields{"successful": 160},
		"metrics": concurrent["metrics"].(fields).without("request_totals"),
	})
	book := workbook(t,
		[]any{"Model", "Concurrency", "ISL", "OSL", "Total throughput (tok/s)", "Median TTFT (s)", "TPOT p50 [ms]"},
		[]any{"gpt-oss-120b", 16, 4096, 1024, 8000, 0.25, 10})
	for _, f := range []File{
		instructed("vllm.json", toJSON(steadyClient())),
		instructed("older.jsonl", toJSON(steadyClient().without("total_token_throughput"))),
		instructed("local.json", toJSON(steadyClient().with(fields{"model_id": "/c/models--openai--gpt-oss-120b/snapshots/f7/"}))),
		instructed("profile_export_aiperf.json", toJSON(steadyAIPerf().with(fields{"input_config": fields{
			"endpoint": fields{"model_names": []string{"openai/gpt-oss-120b"}}, "loadgen": fields{"concurrency": 16},
			"input": fields{"prompt": fields{"input_tokens": fields{"mean": 4096}}},
		}}))),
		instructed("newer.json", toJSON(steadyAIPerf().with(fields{"input_config": fields{
			"models": fields{"items": []fields{{"name": "openai/gpt-oss-120b"}}},
			"phases": []fields{{"name": "profiling", "concurrency": 16}, {"name": "warmup", "concurrency": 1}},
		}}))),
		instructed("profile_export_aiperf.csv", steadyAIPerfCSV, model, "conc=16"),
		instructed("benchmarks.json", toJSON(fields{"benchmarks": []fields{concurrent}})),
		instructed("older-benchmarks.json", toJSON(fields{"benchmarks": []fields{olderReport}})),
		instructed("nested.json", toJSON(fields{"hardware": "H200", "conc": 16, "isl": 4096, "osl": 1024, "metrics": fields{
			"spec_decoding": "off", "total_token_throughput": 8000, "median_ttft_ms": 250, "median_tpot_ms": 10,
		}}), model),
		instructed("units.csv",
			"Concurrency,ISL,OSL,Throughput/GPU (tok/s),Median TTFT (ms),median_tpot_ms\n16,4096,1024,4000,250,10", model),
		instructed("mine.xlsx", book),
		instructed("mine.zip", zipped("in/mine.xlsx", book)),
	} {
		t.Run(f.Name, func(t *testing.T) {
			out := decode(f)
			p := onlyPoint(t, out)
			values := valuesOf(p.Metrics)
			same(t, "gptoss120b 4k/1k 16 4000 100 0.25",
				fmt.Sprint(p.Model, " ", p.Name(), " ", p.Conc, values["tput_per_gpu"], values["median_intvty"], values["median_ttft"]))
			same(t, "none", p.Spec)
			same(t, nil, out.Problems)
			_, err := SourceRow(f, p.Source)
			succeeds(t, err)
		})
	}
}

func TestAFileWithoutAReadingIsReadAsItWasAtFirst(t *testing.T) {
	set := map[string]string{"hw": "h200", "framework": "vllm", "precision": "fp8", "tp": "4", "isl": "4096", "osl": "1024", "conc": "1"}
	read := func(name, content string) Output {
		return Decode(Input{RunID: "7", Files: []File{imported(name, content)}, Set: set, Catalog: builtin})
	}
	same(t, counts(0, 0, 0, 0), read("profile_export_aiperf.json", toJSON(steadyAIPerf())).Rows)
	same(t, counts(0, 0, 0, 0), read("benchmarks.json", toJSON(steadyGuideLLM(nil))).Rows)
	same(t, counts(1, 1, 0, 0), read("a.json", rowsJSON(atRate(1), atRate(2))).Rows)
	odd := steadyClient().with(fields{"model_id": "/w/openai--gpt-oss-120b", "median_ttft_ms": 0})
	same(t, "openai--gpt-oss-120b", onlyPoint(t, read("a.json", toJSON(odd))).Model)
	same(t, 1638.0, valuesOf(onlyPoint(t, read("a.csv", "model;tput_per_gpu;median_ttft\ndsr1;1.638;0,5")).Metrics)["tput_per_gpu"])

	// Its misreads are corrected, and a point keeps its ID when its file gets a reading.
	replicated := toJSON(steadyClient().with(fields{"server_info": fields{"tp_size": 4, "dp_size": 2}}))
	same(t, 8, onlyPoint(t, read("a.json", replicated)).GPUs)
	same(t, onlyPoint(t, read("a.json", replicated)).ID, onlyPoint(t, decode(instructed("a.json", replicated))).ID)
	same(t, 412.345, valuesOf(onlyPoint(t, read("a.csv", "model,tput_per_gpu,x\ndsr1,412.345,\"0,1\"")).Metrics)["tput_per_gpu"])
	set["tp"] = "8"
	same(t, 8, onlyPoint(t, read("a.json", replicated)).GPUs)
}

func atRate(rate any) fields {
	return steadyClient().with(fields{"max_concurrency": nil, "request_rate": rate})
}

func TestEachRateIsAPoint(t *testing.T) {
	report := fields{"benchmarks": []fields{
		steadyGuideLLM(fields{"type_": "synchronous"}), steadyGuideLLM(fields{"type_": "throughput"}),
		steadyGuideLLM(fields{"type_": "constant", "rate": 1.5}),
	}}
	for content, want := range map[string]string{
		rowsJSON(atRate(1.5), atRate("inf"), atRate(2).with(fields{"max_concurrency": 32})): "2 req/s/32",
		toJSON(report): "TP2/1",
	} {
		var got []string
		for _, p := range decode(instructed("a.json", content)).Points {
			got = append(got, fmt.Sprint(p.Setup(), "/", p.Conc))
		}
		same(t, 3, len(got))
		contains(t, got, "TP2 at 1.5 req/s/16", "TP2 with all requests at once/16", want)
	}
}

func TestLengthsThatOnlyTheTotalsGive(t *testing.T) {
	read := func(name string, averages ...float64) (out Output, lengths []int) {
		var rows []fields
		for i, average := range averages {
			row := fields{"max_concurrency": 16 + i, "total_input_tokens": 160 * average}
			rows = append(rows, steadyClient().without("duration").with(row))
		}
		out = decode(instructed(name, rowsJSON(rows...)))
		for _, p := range out.Points {
			lengths = append(lengths, p.ISL)
		}
		return out, lengths
	}
	out, lengths := read("a.json", 1000, 1100, 1200, 1350, 2048)
	same(t, []int{1000, 1100, 1200, 1350, 2048}, lengths)
	same(t, nil, out.Problems)
	out, lengths = read("a.json", 915.5, 925, 1850.5)
	same(t, []int{920, 920, 1851}, lengths)
	contains(t, out.Problems, "so isl is 920, which the requests average")
	_, lengths = read("a_isl1024_osl1024.json", 915.5, 925, 2000)
	same(t, []int{1024, 1024, 2000}, lengths)
	_, lengths = read("a.json", 1023, 1024, 1023)
	same(t, []int{1023, 1023, 1023}, lengths)
	swept := steadyClient().without("duration")
	same(t, counts(2, 0, 0, 0), decode(instructed("a.json", rowsJSON(
		swept.with(fields{"total_input_tokens": 160 * 6999.7}), swept.with(fields{"total_input_tokens": 160 * 7999.7})))).Rows)
	out, _ = read("a.json", 1000.5, 1100, 1200, 1350)
	same(t, counts(0, 0, 0, 4), out.Rows)
	same(t, []string{"isl"}, out.Missing)
	same(t, out.Rows, out.Files[0].Rows)
}

func TestBrokenMeasurementsAreFailedRows(t *testing.T) {
	for _, c := range []struct {
		change fields
		why    string
	}{
		{fields{"total_output_tokens": 0}, "no text"},
		{fields{"total_output_tokens_retokenized": 0}, "no text"},
		{fields{"generated_texts": []string{"", ""}}, "no text"},
		{fields{"median_ttft_ms": 0}, "TTFT is 0"},
		{fields{"median_tpot_ms": -1}, "negative"},
		{fields{"completed": 0}, "no request completed"},
	} {
		out := decode(instructed("a.json", toJSON(steadyClient().with(c.change)), "isl=4096", "osl=1024"))
		same(t, counts(0, 0, 1, 0), out.Rows)
		contains(t, out.Skipped, c.why)
	}
	same(t, counts(0, 0, 2, 0), decode(
		instructed("a.json", toJSON(fixedRow(4).with(fields{"status": "FAILED (OOM)"}))),
		instructed("b.json", toJSON(fields{"error_request_count": fields{"avg": 9}})),
	).Rows)
}

func TestContradictionsAreWarnings(t *testing.T) {
	own := fields{"conc": 16, "model": "dsr1", "tput_per_gpu": 4000, "median_tpot": 0.01, "median_ttft": 0.25}
	for says, row := range map[string]fields{
		"isl=4096, but its requests average 2048": steadyClient().without("duration").with(fields{"total_input_tokens": 160 * 2048}),
		"the text of its replies has only 9":      steadyClient().with(fields{"total_output_tokens_retokenized": 9}),
		"more than the 100 that it sent":          steadyClient().with(fields{"num_prompts": 100}),
		"never reached concurrency 200":           steadyClient().with(fields{"max_concurrency": 200}),
		"accepts 2.50 tokens a step":              steadyClient().with(fields{"accept_length": 2.5}),
		"its tokens over its duration give 4000":  steadyClient().with(fields{"duration": 204.8}),
		"above its total":                         steadyClient().with(fields{"output_throughput": 9000}),
		"above its p99_tpot":                      steadyClient().with(fields{"p99_tpot_ms": 5}),
		"longer than its median_e2el":             steadyClient().with(fields{"median_e2el_ms": 100}),
		"100 tok/s/user means 0.01 s":             own.with(fields{"median_tpot": 10, "median_intvty": 100}),
		"allow about 1.6:":                        own.with(fields{"median_tpot": 10}),
		"allow about 62.96:":                      own.with(fields{"median_ttft": 250}),
		"or a rate on another scale":              own.with(fields{"tput_per_gpu": 32000}),
		"hw=b200 (in the file), and not as h200":  own.with(fields{"hw": "b200"}),
		"its parallelism needs 2":                 own.with(fields{"gpus": 1}),
		"has 30 failed requests":                  own.with(fields{"failed": 30}),
		"cancelled before its end":                steadyAIPerf().with(fields{"was_cancelled": true, "conc": 16}),
	} {
		settings := []string{"isl=4096", "osl=1024"}
		if row["was_cancelled"] != nil {
			settings = append(settings, "conc=16", "model=dsr1")
		}
		out := decode(instructed("a.json", toJSON(row), settings...))
		same(t, 1, out.Rows.Kept)
		contains(t, out.Contradictions, says)
		contains(t, out.Problems, says)
	}
	contains(t, decode(instructed("tp8/a.json", toJSON(steadyClient()))).Contradictions, "tp=2, but its name says 8")
	contains(t, decode(instructed("a.json", toJSON(steadyClient()), "model=dsr1")).Contradictions, "model=dsr1", "not as gptoss120b")
	partlyBlank := rowsJSON(own, own.with(fields{"hw": "b200"}))
	same(t, nil, decode(instructed("a.json", partlyBlank, "isl=4096", "osl=1024")).Contradictions)
}

func TestEveryScoreOfATaskIsKept(t *testing.T) {
	out := decode(instructed("results.json", toJSON(fields{
		"config": fields{"model": "vllm", "model_args": "pretrained=openai/gpt-oss-120b,tensor_parallel_size=4"},
		"results": fields{
			"group": fields{"alias": "group"},
			"swag":  fields{"acc,none": 0.6, "acc_norm,none": 0.8, "acc_norm_stderr,none": 0.01},
			"code":  fields{"bleu,none": 25, "pass@1,create_test": 0.5},
			"text":  fields{"word_perplexity,none": 9},
		},
		"group_subtasks": fields{"group": []string{"swag"}, "text": []string{}},
	})))
	same(t, counts(2, 0, 0, 1), out.Rows)
	scores := map[string]map[string]float64{}
	for _, e := range out.Evals {
		scores[e.Task] = valuesOf(e.Metrics)
		same(t, 4, e.GPUs)
	}
	same(t, map[string]map[string]float64{
		"swag": {"score": 0.6, "acc": 0.6, "acc_norm": 0.8, "acc_norm_se": 0.01},
		"code": {"score": 0.5, "pass@1_create_test": 0.5, "bleu": 25},
	}, scores)
}

func TestAWorkbookIsReadByItsValues(t *testing.T) {
	book := workbook(t,
		[]any{"hw", "conc", "tput_per_gpu", "timestamp"}, []any{"b200", 4, 412.345, 45945.35}, []any{nil, 8, 1638.125, nil})
	out := decode(instructed("mine.xlsx", book, "hw=b200", "model=dsr1", "isl=1024", "osl=1024"))
	var got []string
	for _, p := range out.Points {
		got = append(got, fmt.Sprint(p.Source.File, valuesOf(p.Metrics)))
	}
	same(t, []string{"Sheet1map[tput_per_gpu:412.345]", "Sheet1map[tput_per_gpu:1638.125]"}, got)
	same(t, "2025-10-15", out.Date)
	european := instructed("mine.xlsx", book, "model=dsr1", "isl=1024", "osl=1024")
	european.Reading = strings.Replace(european.Reading, "{", `{"decimal":"comma",`, 1)
	same(t, 412.345, valuesOf(decode(european).Points[0].Metrics)["tput_per_gpu"])
	same(t, []result.Giver{result.GivenByFile}, out.Files[0].Fields["hw"].From)
	contains(t, decode(instructed("cut.xlsx", book[:len(book)/2])).Unreadable, "no workbook that can be opened")

	sparse := excelize.NewFile()
	succeeds(t, sparse.SetCellValue("Sheet1", "XFD99999", 1))
	saved, err := sparse.WriteToBuffer()
	succeeds(t, err)
	contains(t, decode(instructed("far.xlsx", saved.String())).Unreadable, "cells in one sheet")
}

// Whatever a table's other columns hold, its throughput is read as it would be alone, and rightly or not at all.
func TestAColumnsNumbersDependOnNoOtherColumn(t *testing.T) {
	rt.Check(t, 300, func(t *rapid.T) {
		separator := rapid.SampledFrom([]string{",", ";", "\t"}).Draw(t, "separator")
		mark := rapid.SampledFrom([]string{".", ","}).Draw(t, "mark")
		digits := rapid.IntRange(0, 4).Draw(t, "digits")
		values := rapid.SliceOfN(rapid.Float64Range(1, 3000), 1, 4).Draw(t, "values")
		read := func(other func() string) (got []float64) {
			lines := []string{"conc" + separator + "tput_per_gpu" + separator + "note"}
			for i, value := range values {
				cell := strings.Replace(fmt.Sprintf("%.*f", digits, value), ".", mark, 1)
				lines = append(lines, fmt.Sprintf("%d%s%q%s%q", i+1, separator, cell, separator, other()))
			}
			for _, p := range decode(instructed("a.csv", strings.Join(lines, "\n"), "model=dsr1", "isl=1", "osl=1")).Points {
				got = append(got, valuesOf(p.Metrics)["tput_per_gpu"])
			}
			return got
		}
		alone := read(func() string { return "" })
		same(t, alone, read(func() string { return rapid.SampledFrom([]string{"0,1", "0.5", "1,024", "1.024"}).Draw(t, "note") }))
		same(t, true, len(alone) == len(values) || len(alone) == 0 && digits == 3)
		for i, got := range alone {
			same(t, true, math.Abs(got-values[i]) <= 0.5)
		}
	})
}
