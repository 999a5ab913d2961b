package artifact

import (
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/store/result"
)

func TestFixedLengthRow(t *testing.T) {
	row := fixedRow(4).with(fields{
		"hw":                 "cluster:B200-dgxc",
		"precision":          "NVFP4",
		"conc":               "4",
		"p99.9_ttft":         "0.5",
		"p99_ttft":           nil,
		"brand_new":          3,
		"router":             fields{"name": "relay", "version": "1.2"},
		"recipe-fingerprint": "abc",
		"benchmark_outcome":  fields{"status": "passed", "failed": 1},
	})
	f := uploaded(1, "bmk_job", zipped("agg_job.json", toJSON(row)))
	f.Attempt = 2
	p := onlyPoint(t, decode(f))
	engine := result.Role{TP: 8, EP: 1, PP: 1, DCP: 1, PCP: 1, GPUs: 8}
	same(t, result.Identity{
		Config: result.Config{
			Model:     "dsr1",
			Hardware:  "b200",
			Framework: "sglang",
			Precision: "fp4",
			Spec:      "none",
			Prefill:   engine,
			Decode:    engine,
			GPUs:      8,
		},
		Scenario: result.Scenario{ISL: 8192, OSL: 1024}, Conc: 4, Offload: "off", Fingerprint: "abc",
	}, p.Identity)
	same(t, "example.test/sglang:1", p.Image)
	same(t, map[string]float64{
		"tput_per_gpu": 904.5, "output_tput_per_gpu": 100.25, "input_tput_per_gpu": 804.25, "median_ttft": 0.25, "median_tpot": 0.02,
		"median_intvty": 50, "p99.9_ttft": 0.5, "brand_new": 3, "benchmark_outcome_failed": 1,
	}, valuesOf(p.Metrics))
	same(t, []result.Fact{
		{Name: "benchmark_outcome_status", Value: "passed"},
		{Name: "model_path", Value: "deepseek-ai/DeepSeek-R1-0528"},
		{Name: "router", Value: "relay 1.2"},
	}, p.Facts)
	same(t, result.Source{SHA256: f.SHA256, Artifact: "bmk_job", File: "agg_job.json", Row: 1, Attempt: 2}, p.Source)
}

func TestGPUCounts(t *testing.T) {
	aggregated := disaggRow().with(fields{
		"disagg":              false,
		"prefill_num_workers": 2,
		"num_prefill_gpu":     8,
		"decode_tp":           0,
		"decode_ep":           0,
		"decode_num_workers":  0,
		"num_decode_gpu":      0,
	})
	early := fixedRow(4).with(fields{"disagg": true, "tp": 20, "num_prefill_gpu": 4, "num_decode_gpu": 16})
	for name, c := range map[string]struct {
		row  fields
		want [3]int
	}{
		"EP adds none":           {fixedRow(4).with(fields{"tp": 4, "ep": 4}), [3]int{4, 4, 4}},
		"PP and PCP multiply":    {fixedRow(4).with(fields{"tp": 2, "pp": 2, "pcp_size": 2, "dcp_size": 2}), [3]int{8, 8, 8}},
		"a stated total wins":    {fixedRow(4).with(fields{"num_gpus": 16}), [3]int{16, 16, 16}},
		"stated pools win":       {disaggRow().with(fields{"prefill_tp": 1, "tp": 99}), [3]int{4, 16, 20}},
		"pools from workers":     {disaggRow().without("num_prefill_gpu", "num_decode_gpu"), [3]int{4, 16, 20}},
		"workers imply a split":  {disaggRow().with(fields{"disagg": false}), [3]int{4, 16, 20}},
		"aggregated multinode":   {aggregated, [3]int{8, 8, 8}},
		"counts before pools":    {early, [3]int{4, 16, 20}},
		"a total in either role": {early.with(fields{"num_prefill_gpu": 20, "num_decode_gpu": 20}), [3]int{20, 20, 20}},
	} {
		t.Run(name, func(t *testing.T) {
			p := onlyPoint(t, decodeRows(c.row))
			same(t, c.want, [3]int{p.Prefill.GPUs, p.Decode.GPUs, p.GPUs})
		})
	}
}

func TestSplitKeepsTheProducersRates(t *testing.T) {
	p := onlyPoint(t, decodeRows(disaggRow().without("input_tput_per_gpu").with(fields{
		"output_tput_per_gpu": 100,
		"prefill_hw":          "h200",
		"decode_hw":           "gb200",
	})))
	same(t, "dynamo-trt 1×TP4/EP4/DPA on h200 + 2×TP8/EP8", p.Framework+" "+p.Topology())
	same(t, 100, metric(t, p.Metrics, "output_tput_per_gpu"))
	_, invented := p.Metrics.Get("input_tput_per_gpu")
	same(t, false, invented)
}

func TestOctoberRows(t *testing.T) {
	row := fields{
		"hw": "gb200", "tp": 24, "conc": 8, "model": "deepseek-ai/DeepSeek-R1", "framework": "dynamo-trtllm", "precision": "fp4",
		"tput_per_gpu": 300, "output_tput_per_gpu": 100, "mtp": "on",
	}
	out := decode(
		uploaded(1, "results_dsr1_1k8k", rowsJSON(row, row.with(fields{"mtp": "off"}))),
		uploaded(2, "results_dsr1", zipped("agg_dsr1_8K1K.json", rowsJSON(row))),
	)
	var got []string
	for _, p := range out.Points {
		got = append(got, p.Model+" "+p.Spec+" "+p.Name())
		same(t, true, p.Disagg && p.GPUs == 24 && !p.Split())
		same(t, 200, metric(t, p.Metrics, "input_tput_per_gpu"))
	}
	same(t, []string{"dsr1 mtp 1k/8k", "dsr1 mtp 8k/1k", "dsr1 none 1k/8k"}, got)
}

func TestUnknownNamesAreKept(t *testing.T) {
	p := onlyPoint(t, decodeRows(fixedRow(4).with(fields{
		"hw":                  "x999",
		"infmax_model_prefix": "newmodel",
		"model":               "a/b",
		"framework":           "Mine",
		"isl":                 128,
		"osl":                 32,
	})))
	same(t, "x999 newmodel mine 128/32", p.Hardware+" "+p.Model+" "+p.Framework+" "+p.Name())
}

func TestFlatAgenticRow(t *testing.T) {
	p := onlyPoint(t, decodeRows(agenticRow().with(fields{
		"users": 6, "offloading": "lmcache", "p90_intvty": 99, "p75_intvty": 88, "std_intvty": 3, "mean_itl": 0, "p90_ttlt": 12,
	})))
	same(t, true, p.Agentic() && p.Conc == 6)
	same(t, "on lmcache", p.Offload+" "+p.OffloadBackend)
	values := valuesOf(p.Metrics)
	same(t, [5]float64{40, 0, 0, 3, 12}, [5]float64{
		values["p90_intvty"],
		values["p75_intvty"],
		values["mean_intvty"],
		values["std_intvty"],
		values["p90_e2el"],
	})
}

func TestNestedAgenticRow(t *testing.T) {
	row := agenticRow().without("tput_per_gpu", "input_tput_per_gpu", "output_tput_per_gpu", "median_ttft", "p90_itl").with(fields{
		"kv_offloading": "dram", "kv_offload_backend": fields{"name": "hicache", "version": "2"},
		"dataset":            fields{"source_type": "public_dataset", "hf_dataset_name": "someone/traces"},
		"request_accounting": fields{"records_total": 20, "error_categories": fields{"Server Error": 2}},
		"request_metrics": fields{
			"qps": fields{"p50": 1, "samples": 9},
			"latency": fields{
				"ttft":                 fields{},
				"itl":                  fields{"p50": 1, "p75": 1},
				"intvty":               fields{"p75": 1, "std": 1},
				"e2e_norm_intvty":      fields{"p90": 7},
				"full_response_itl":    fields{"p50": 0.02, "std": 0.5},
				"full_response_intvty": fields{"p50": 49, "std": 4},
			},
			"throughput": fields{"total": fields{"tokens_per_second": 80}, "per_gpu": fields{"total_tput_tps": 10}},
		},
		"server_metrics": fields{"cache": fields{"gpu_cache_hit_rate": 0.5, "cpu_cache_hit_rate": nil, "hits": 3}},
	})
	p := onlyPoint(t, decodeRows(row))
	same(t, map[string]float64{
		"num_requests_total": 20, "num_requests_successful": 18, "request_accounting_records_total": 20,
		"request_accounting_error_categories_server_error": 2, "median_qps": 1, "qps_samples": 9, "p90_e2e_norm_intvty": 7,
		"median_itl": 0.02, "std_itl": 0.5, "median_intvty": 50, "std_intvty": 4,
		"median_full_response_itl": 0.02, "std_full_response_itl": 0.5, "median_full_response_intvty": 49, "std_full_response_intvty": 4,
		"total_tput_tps": 80, "tput_per_gpu": 10, "server_gpu_cache_hit_rate": 0.5, "server_cache_hits": 3,
	}, valuesOf(p.Metrics))
	same(t, "on hicache", p.Offload+" "+p.OffloadBackend)
	same(t, result.Fact{Name: "dataset", Value: "traces"}, p.Facts[0])
}

func TestPower(t *testing.T) {
	row := fixedRow(4).with(fields{
		"avg_power_w": 500, "joules_per_total_token": 2, "avg_util_pct": 90, "cpu_avg_power_w": 80, "workers": []fields{{"role": "decode"}},
	})
	for name, c := range map[string]struct {
		changes   fields
		gpu, host bool
	}{
		"unvalidated": {nil, true, false},
		"valid":       {fields{"power_valid": "1", "cpu_power_valid": 1}, true, true},
		"invalid":     {fields{"power_valid": 0}, false, false},
		"other value": {fields{"power_valid": true}, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			p := onlyPoint(t, decodeRows(row.with(c.changes)))
			v := valuesOf(p.Metrics)
			same(t, []bool{c.gpu, c.gpu, c.gpu, c.gpu, c.host},
				[]bool{
					v["avg_power_w"] > 0,
					v["joules_per_total_token"] > 0,
					v["avg_util_pct"] > 0,
					p.Workers != "",
					v["cpu_avg_power_w"] > 0,
				})
		})
	}
}

func TestRowsThatAreNotPoints(t *testing.T) {
	for reason, c := range map[string]struct {
		row  fields
		fate result.Fate
	}{
		"none of its 0 requests": {
			agenticRow().with(fields{"num_requests_total": 0, "num_requests_successful": 0, "hw": ""}),
			result.Failed,
		},
		"outcome is failed": {fixedRow(4).with(fields{"benchmark_outcome": fields{"status": "failed"}}), result.Failed},
		"hw is missing":     {fixedRow(4).with(fields{"hw": " "}), result.Rejected},
		"tp is 0":           {fixedRow(4).with(fields{"tp": 0}), result.Rejected},
		"no GPUs": {
			disaggRow().with(fields{"prefill_tp": 0, "decode_tp": 0, "num_prefill_gpu": 0, "num_decode_gpu": 0}),
			result.Rejected,
		},
		`conc is "4.5"`:             {fixedRow(4).with(fields{"conc": 4.5}), result.Rejected},
		"isl is missing":            {fixedRow(4).with(fields{"isl": nil}), result.Rejected},
		"no usable tput_per_gpu":    {fixedRow(4).with(fields{"tput_per_gpu": "NaN"}), result.Rejected},
		"tput_per_gpu is 0":         {fixedRow(4).with(fields{"tput_per_gpu": 0}), result.Rejected},
		`median_ttft is "250 ms"`:   {fixedRow(4).with(fields{"median_ttft": "250 ms"}), result.Rejected},
		"more than 1048576 GPUs":    {fixedRow(4).with(fields{"tp": 1 << 30, "pp": 1 << 30, "pcp_size": 1 << 30}), result.Rejected},
		"it is not a benchmark row": {fields{"hello": 1}, result.Rejected},
	} {
		t.Run(reason, func(t *testing.T) {
			out := decodeRows(c.row)
			skipped := only(t, out.Skipped, out)
			same(t, c.fate, skipped.Fate)
			contains(t, skipped.Reason, reason)
		})
	}
}

func TestClientResult(t *testing.T) {
	files := []File{imported("out.jsonl", toJSON(clientOutput())+"\n"+
		`{"output_throughput": NaN, "completed": 0, "request_rate": Infinity}`)}
	out := decode(files...)
	same(t, counts(0, 0, 1, 1), out.Rows)
	same(t, "--set hw=b200 --set framework=sglang --set precision=fp8 --set tp=8 --set isl=8192 --set osl=1024", ExampleSet(out.Missing))

	set := map[string]string{"hw": "h100", "framework": "vllm", "precision": "fp4", "tp": "4", "isl": "1024", "osl": "256", "conc": "99"}
	out = Decode(Input{RunID: "7", Files: files, Set: set})
	p := onlyPoint(t, out)
	same(t, "gptoss120b vllm 2026-07-04", p.Model+" "+p.Framework+" "+out.Date)
	same(t, 16, p.Conc)
	same(t, map[string]float64{
		"tput_per_gpu":           2000,
		"output_tput_per_gpu":    400,
		"input_tput_per_gpu":     1600,
		"median_ttft":            0.25,
		"median_tpot":            0.02,
		"std_tpot":               0.002,
		"median_intvty":          50,
		"mean_e2el":              4,
		"completed":              160,
		"total_token_throughput": 8000,
		"output_throughput":      1600,
	}, valuesOf(p.Metrics))
}

func TestAClientResultThatDisagreesWithItsSettingsGetsAWarning(t *testing.T) {
	set := map[string]string{"hw": "h100", "framework": "vllm", "precision": "fp4", "tp": "4", "isl": "1024", "osl": "256"}
	problems := func(more fields) string {
		return strings.Join(Decode(Input{
			RunID: "7",
			Files: []File{imported("out.json", toJSON(clientOutput().with(more)))},
			Set:   set,
		}).Problems, " ")
	}
	same(t, "", problems(fields{
		"total_input_tokens":  160 * 920,
		"total_output_tokens": 160 * 230,
		"num_prompts":         160,
		"server_info":         fields{"tp_size": 4},
	}))
	same(t, "out.json is taken as isl=1024, but its requests average 7387 tokens there.",
		problems(fields{"total_input_tokens": 160 * 7387}))
	same(t, "out.json is taken as tp=4, but its server_info says 8.", problems(fields{"server_info": fields{"tp_size": 8}}))
	same(t, "In out.json only 160 of 640 requests completed.", problems(fields{"num_prompts": 640}))
}

func TestAnOldCSVInventsNoTP(t *testing.T) {
	p := onlyPoint(t, decode(imported("old.csv", "Model,ISL,OSL,Hardware Key,Framework,Precision,TP,"+
		"Concurrency,Throughput/Chip (tok/s),Disaggregated,Num Prefill Chips,Num Decode Chips,EP,Is Multinode\n"+
		"dsr1,8192,1024,gb200_dynamo-trt,dynamo-trt,fp4,64,512,900,true,16,48,16,true\n")))
	same(t, "16 GPUs + 48 GPUs/EP16", p.Topology())
	same(t, 64, p.GPUs)
}

func TestSetFillsAndNeverOverrides(t *testing.T) {
	set := map[string]string{"hw": "h100", "precision": "fp4", "num_gpus": "2", "prefill_tp": "2", "scenario_type": "agentic-coding"}
	succeeds(t, CheckSet(set))
	files := []File{imported("a.json", toJSON(fixedRow(4).with(fields{"hw": ""})))}
	p := onlyPoint(t, Decode(Input{RunID: "7", Files: files, Set: set}))
	same(t, "h100 fp8 8k/1k", p.Hardware+" "+p.Precision+" "+p.Name())
	same(t, 8, p.GPUs)
}

func TestCheckSetNamesEveryFault(t *testing.T) {
	err := CheckSet(map[string]string{"gpu": "h100", "tp": "0", "disagg": "maybe", "hw": " ", "decode_tp": "0"})
	contains(t, err, `"gpu" is not a field`, `tp="0" must be a positive`,
		"must be true or false", `hw=" " must be some text`, "the fields are hw, model")
}
