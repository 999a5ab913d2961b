package main

import (
	"path/filepath"
	"strings"
	"testing"

	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func TestRealResultsFromOutsideTheBenchmark(t *testing.T) {
	t.Parallel()
	dir := rt.RealPath(t, "outside")
	w := newWorld(t)
	w.serve()
	const (
		rate    = "round(metrics['tput_per_gpu'], 1)"
		speed   = "round(metrics['median_intvty'], 2)"
		sglang  = "hw=mi355x framework=sglang precision=fp4 "
		vllm    = "hw=h200 framework=vllm precision=fp8 "
		agentic = "scenario_type=agentic-coding "
	)
	for _, c := range []struct{ path, settings, says, query, want string }{
		{"../evidence/gptoss-h200", "hw=h200", "9 rows read, 9 kept",
			"model, framework, precision, isl, osl, round(metrics['tput_per_gpu'], 2) FROM r WHERE gpus = 8 AND conc = 4",
			"gptoss120b,vllm,fp4,1024,1024,82.69"},
		{"aiperf", sglang + "tp=2", "1 kept, 1 duplicate",
			"model, conc, benchmark_type, " + rate + ", round(metrics['p90_intvty'], 2) FROM r", "glm5.1,32,agentic_traces,2137.8,3.4"},
		{"aiperf/profile_export_aiperf.csv", sglang + agentic + "tp=2 conc=32 model=glm5.1", "1 kept",
			rate + ", round(metrics['p90_intvty'], 2) FROM r", "2137.8,3.4"},
		{"guidellm", vllm + "tp=2", "1 kept", "isl, osl, conc, " + rate + ", " + speed + " FROM r", "108,1024,1,28.1,50.94"},
		{"sglang", "hw=h200 precision=fp4", "isl=1024, but its requests average 506",
			"model, gpus, " + rate + ", " + speed + " FROM r", "gptoss120b,8,1134.8,78.24"},
		{"vllm-length-sweep", vllm + "tp=8", "2 kept", "isl, osl, " + rate + " FROM r ORDER BY 1", "1024,128,4113.7\n2048,128,8981.5"},
		{"sglang-old", sglang + "tp=1 model=llama70b", "7 kept", rate + " FROM r WHERE metrics['request_rate'] = 1", "1048.9"},
		{"vllm-request-rate", "hw=h100 precision=bf16 tp=1", "12 kept",
			rate + ", " + speed + " FROM r WHERE metrics['request_rate'] = 1 AND framework = 'vllm'", "1328.9,114.95"},
		{"vllm-disagg", vllm + "prefill_tp=8 decode_tp=8", "2 kept",
			"model, gpus, round(metrics['tput_per_gpu'], 2), " + speed + " FROM r WHERE conc = 4", "minimaxm2.5,16,32.35,65.17"},
		{"own-rows/conc128.json", "", "1 kept", "gpus, round(metrics['tput_per_gpu']), " + speed + " FROM r", "8,1209,40.83"},
		{"own-rows/results.json", "isl=1024 osl=1024", "31 kept", "DISTINCT date FROM r", "2025-10-15"},
		{"hand-made-csv/benchmark_table.csv", agentic, "2 kept",
			rate + ", round(metrics['mean_tpot'], 5) FROM r ORDER BY 1", "1496.7,0.33793\n5376.7,0.12295"},
		{"hand-made-csv/summary.csv", vllm + agentic + "model=kimik2.5", "0 duplicate",
			rate + " FROM r WHERE conc = 12 AND gpus = 4 AND offload_backend = 'lmcache'", "4886.1"},
		{"lm-eval", "hw=h100 precision=bf16 tp=1", "5 evals",
			"round(metrics['acc'], 5), round(metrics['acc_norm'], 5) FROM evals WHERE task = 'hellaswag'", "0.63951,0.8324"},
	} {
		args := []string{"import", filepath.Join(dir, c.path)}
		for setting := range strings.FieldsSeq(c.settings) {
			args = append(args, "--set", setting)
		}
		imported := w.run(args...).expect(t, 0)
		contains(t, imported.stdout+imported.stderr, c.says)
		id, _, _ := strings.Cut(imported.stdout, " ")
		same(t, w.sql("WITH r AS (FROM points WHERE run_id = '"+id+"') SELECT "+c.query), c.want)
	}
	w.ok("verify")
}

func TestImportTakesFieldsFromPathsAsTheyWereTyped(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.serve()
	dir := writeFolder(t, t.TempDir(), map[string]string{
		"tp2/run/out.csv": "Clients,All\n4,800\n", "tp4/run/out.csv": "Clients,All\n4,\"1,200\"\n",
	})
	args := strings.Fields(`import --set hw=h200 --set model=dsr1 --set framework=vllm --set precision=fp8 --set isl=1k --set osl=1k
		--from-name tp(?P<tp>\d+) --map Clients=conc --map All=total_token_throughput --decimal point`)
	for id, paths := range map[string][]string{
		"1": {dir},
		"2": {filepath.Join(dir, "tp2/run/out.csv"), filepath.Join(dir, "tp4/run/out.csv")},
		"3": {filepath.Join(dir, "tp2/run"), filepath.Join(dir, "tp4/run")},
	} {
		w.ok(append(append(args, "--run-id", id), paths...)...)
		same(t, w.sql("SELECT gpus, metrics['tput_per_gpu'] FROM points WHERE run_id = '"+id+"' ORDER BY 1"), "2,400\n4,300")
	}
	hidden := writeFolder(t, t.TempDir(), map[string]string{"graphs_on/out.json": "{}"})
	contains(t, w.fails("import", hidden), "Passed over 1 file in folders named like artifacts")
	w.run("import", dir, "--map", "All").expect(t, 2)
	w.run("import", dir, "--from-name", `tp\d`).expect(t, 2)
}
