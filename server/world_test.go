package server_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

// The curves of the world, as pageData.shown names them.
const (
	b200Old   = "b200_sglang/fp8@101"
	b200      = "b200_sglang/fp8@102"
	b200FP4   = "b200_sglang/fp4@102"
	b200TRT   = "b200_trt/fp8@102"
	b200PR    = "b200_sglang/fp8@201"
	gb200     = "gb200_dynamo-trt_mtp/fp8@102"
	amdOld    = "mi355x_sglang/fp8@101"
	amd       = "mi355x_sglang/fp8@103"
	amdStaged = "mi355x_sglang/fp8@202"
)

type rowChange = func(*standin.Row)

// sweep makes three points: scale × 1000, 2000 and 4000 tok/s/GPU at 100, 60 and 20 tok/s/user.
func sweep(scale float64, changes ...rowChange) []standin.Row {
	rows := []standin.Row{standin.FixedRow(4, 1000*scale, 100), standin.FixedRow(16, 2000*scale, 60), standin.FixedRow(64, 4000*scale, 20)}
	for i := range rows {
		rows[i].Spread, rows[i].TTFT = 0.1, float64(rows[i].Conc)/16
		for _, change := range changes {
			change(&rows[i])
		}
	}
	return rows
}

func on(hardware, framework string) rowChange {
	return func(r *standin.Row) { r.Hardware, r.Framework = hardware, framework }
}

func model(key string) rowChange { return func(r *standin.Row) { r.Model, r.ModelPath = key, key } }

func fp4(r *standin.Row) { r.Precision = "fp4" }

func agentic(r *standin.Row) {
	config := r.Config
	*r = standin.AgenticRow(r.Conc, r.Throughput, r.Interactivity)
	r.Config = config
}

func disaggregated(r *standin.Row) {
	r.Spec, r.Prefill, r.Decode = "mtp", standin.Pool{Workers: 1, TP: 4, EP: 1}, standin.Pool{Workers: 1, TP: 16, EP: 1}
}

func results(sweeps ...[]standin.Row) standin.Artifact {
	return standin.Results(slices.Concat(sweeps...)...)
}

func march(day, hour int) time.Time { return time.Date(2026, 3, day, hour, 30, 0, 0, time.UTC) }

func official(id int64, at time.Time, artifacts ...standin.Artifact) standin.Run {
	return standin.Official(standin.Run{ID: id, CreatedAt: at, Artifacts: artifacts})
}

func preview(id int64, artifacts ...standin.Artifact) standin.Run {
	return standin.Run{ID: id, PR: int(id) + 1000, Branch: fmt.Sprint("tune-", id), CreatedAt: march(21, 9), Artifacts: artifacts}
}

func worldRuns() []standin.Run {
	onAMD := on("mi355x", "sglang")
	amdEval := standin.EvalRow(16, 0.96).With(func(e *standin.Eval) { e.Hardware = "mi355x" })
	var samples []standin.Sample
	for i := range 30 {
		samples = append(samples, standin.Sample{
			Question: fmt.Sprint("question ", i),
			Target:   "0",
			Answer:   fmt.Sprint(i % 3),
			Response: "thinking",
		})
	}
	pr := preview(
		201,
		results(sweep(1.5)),
		standin.EvalFiles(standin.EvalRow(16, 0.62), samples...),
		standin.ServerLog(sweep(1.5)[0], "starting\nKV cache: 12 GiB\nready\n"),
	)
	pr.Artifacts = append(pr.Artifacts, standin.JobResults(sweep(1.5)...)...)
	pr.Conclusion, pr.Jobs = "failure", []standin.Job{
		{
			ID:         1,
			Name:       "c512",
			Conclusion: "failure",
			Log:        standin.Log(march(21, 9), "loading", "torch.OutOfMemoryError: CUDA out of memory", "exit 1"),
		},
		{ID: 2, Name: "c256", Conclusion: "timed_out", Log: standin.Log(march(21, 9), "waiting")},
	}
	return []standin.Run{
		official(101, march(1, 0), results(sweep(1), sweep(0.8, onAMD)), standin.EvalResults(standin.EvalRow(16, 0.95), amdEval),
			standin.RunStats(map[string]standin.JobCount{
				"b200":   {Succeeded: 1, Total: 2},
				"mi355x": {Succeeded: 3, Total: 3},
				"h100":   {},
			})),
		official(
			102,
			march(10, 8),
			results(sweep(1.2), []standin.Row{standin.FixedRow(8, 900, 70)}, sweep(0.5, on("b200", "trt")), sweep(2, fp4),
				sweep(3, on("gb200", "dynamo-trt"), disaggregated), sweep(0.4, on("h200", "vllm"), func(r *standin.Row) { r.ISL = 1024 })),
			standin.Changelog(standin.ChangelogEntry{Description: []string{"Faster kernels"}}),
			standin.RunStats(map[string]standin.JobCount{"cluster:b200-dgxc": {Succeeded: 1, Total: 1}}),
		),
		official(103, march(10, 16), results(sweep(0.9, onAMD), sweep(5, on("h200", "vllm"), fp4, model("gptoss120b")))),
		official(104, march(12, 8), standin.JobResults(sweep(1, on("b300", "sglang"), fp4, model("kimik2.5"), agentic)...)...),
		official(105, march(15, 8), standin.Changelog(standin.ChangelogEntry{EvalsOnly: true}), results(sweep(7)),
			standin.EvalResults(standin.EvalRow(16, 0.97), standin.EvalRow(16, 0.8).With(func(e *standin.Eval) { e.Task = "mmlu" }))),
		official(106, march(20, 8), results(sweep(9))),
		pr,
		preview(202, results(sweep(2, onAMD))),
		preview(203, standin.JobResults(sweep(1, on("x999", "vllm"), model("newmodel"), agentic)...)...),
	}
}

var (
	worldOnce sync.Once
	worldSite *site
	worldDir  string
)

// world gives a warehouse that many tests share, and none changes. Runs 101 to
// 105 are official, 106 is retracted, 202 is staged, and 201 and 203 are unofficial.
func world(t *testing.T) *site {
	t.Parallel()
	worldOnce.Do(func() {
		worldDir = must(os.MkdirTemp("", "curvehouse-server-"))
		b := openBackend(worldDir)
		worldSite = &site{backend: b, t: t, server: newServer(b.options)}
		worldSite.add(worldRuns()...)
		worldSite.admin("/api/v1/runs/202/stage").is(http.StatusOK)
		worldSite.admin("/api/v1/runs/106/retract?reason=wrong+clocks").is(http.StatusOK)
	})
	return &site{backend: worldSite.backend, t: t, server: worldSite.server}
}

func TestMain(m *testing.M) {
	m.Run()
	if worldSite != nil {
		worldSite.close()
		must(0, os.RemoveAll(worldDir))
	}
}

// firstPoint gives the ID of a run's point of the lowest concurrency.
func (s *site) firstPoint(run string) string {
	s.t.Helper()
	return text(decode[[]object](s.get("/api/v1/runs/" + run + "/points"))[0]["id"])
}
