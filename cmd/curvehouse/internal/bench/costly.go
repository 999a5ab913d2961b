package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

// costly is a request that anyone may make.
type costly struct {
	name, path string
	// toolCall, if set, is posted to /mcp.
	toolCall string
	// stalls is set for a client that stops reading once it has the headers.
	stalls bool
	// most, if set, is the bytes after which the client hangs up.
	most int64
}

// costlyRequests adds the largest things that the limits allow for, and lists the requests that cost most.
func (b *bench) costlyRequests() []costly {
	nightly := b.nightlyRuns()[0]
	model := nightly.Get("models.0").String()
	var runs, dates []string
	for _, run := range gjson.GetBytes(b.read("/api/v1/runs?state=official&model="+model), "runs").Array() {
		runs, dates = append(runs, run.Get("id").String()), append(dates, run.Get("date").String())
	}
	crowded := fmt.Sprintf("/inference?g_model=%s&i_prec=fp4,fp8&unofficialRun=%s&i_dates=%s&i_dstart=2020-01-01&i_dend=%s",
		model, strings.Join(runs[:10], ","), strings.Join(dates[:31], ","), dates[0])

	large := b.addRun(standin.Results(manySeries(300, 200)...))
	wide := b.addRun(standin.Results(manySeries(2000, 4)...))
	row := standin.AgenticRow(256, 1000, 30)
	const noiseID = 7_000_000_001
	noise := standin.Artifact{ID: noiseID, Name: "profiles", Data: zipped(noiseFile)}
	ofPoint, point := b.addPoint(row, noise,
		standin.Artifact{Name: "agentic_" + row.JobName(), Data: zipped(metricsFile, traceFile)},
		standin.Artifact{Name: "gpu_metrics_" + row.JobName(), Data: zipped(telemetryFile)},
		standin.Artifact{Name: "server_logs_" + row.JobName(), Data: zipped(logFile)})
	pointID := strings.TrimPrefix(point, "/points/")
	artifact := fmt.Sprintf("/runs/%s/artifacts/%d", ofPoint, noiseID)
	b.get(artifact)
	b.get("/api/v1" + point + "/diagnosis")
	largePoint := gjson.GetBytes(b.read("/api/v1/runs/"+large+"/points"), "0.id").String()
	lastMonth := time.Now().AddDate(0, 0, -30).Format(time.DateOnly)

	return []costly{
		{name: "31 dates, 10 runs and a range", path: crowded},
		{name: "the same as a PNG", path: crowded + "&format=png"},
		{name: "the same as CSV", path: crowded + "&format=csv"},
		{name: "a nightly run as a PNG", path: "/inference?format=png&unofficialRun=" + runs[0]},
		{name: "the link of a 60,000-row run", path: "/inference?unofficialRun=" + large},
		{name: "the review of a 60,000-row run", path: "/runs/" + large},
		{name: "the points of a 60,000-row run", path: "/api/v1/runs/" + large + "/points"},
		{name: "a source row of a 60,000-row run", path: "/points/" + largePoint + "/row"},
		{name: "a comparison of 2,000 series", path: "/compare?unofficialRun=" + wide},
		{name: "a 100 MiB artifact", path: artifact},
		{name: "a 100 MiB artifact, stalled", path: artifact, stalls: true},
		{name: "a search of a 30 MiB log", path: point + "/log?q=request"},
		{name: "a 30 MiB log as text", path: point + "/log?format=text"},
		{name: "a 30 MiB log as JSON", path: "/api/v1/server-log?id=" + pointID},
		{name: "an agent's search of a 30 MiB log", toolCall: `{"jsonrpc":"2.0","id":1,"method":"tools/call",` +
			`"params":{"name":"search_log","arguments":{"point":"` + pointID + `","text":"request"}}}`},
		{name: "a point with evidence", path: point},
		{name: "a trace of 50,000 requests", path: "/api/v1" + point + "/requests"},
		{name: "every sample of a point", path: "/api/v1" + point + "/series?samples=1000000"},
		{name: "an export of everything as CSV", path: "/api/v1/export?state=all"},
		{name: "an export of everything as JSON, stalled", path: "/api/v1/export?format=json", stalls: true},
		{name: "an export of a month as Parquet", path: "/api/v1/export?format=parquet&from=" + lastMonth},
		{name: "history as CSV", path: "/historical?format=csv&i_prec=fp4,fp8&g_model=" + model},
		{name: "the API's history", path: "/api/v1/benchmarks/history?isl=8192&osl=1024&model=" + model},
		{name: "the API's submissions", path: "/api/v1/submissions"},
		{name: "the API's evaluations", path: "/api/v1/evaluations"},
		{name: "the API's availability", path: "/api/v1/availability"},
		{name: "runs by decision", path: "/runs?decision=blocked&from=" + lastMonth},
	}
}

var (
	noiseFile = jobFile{name: "noise.bin", write: func(w io.Writer, _ *rand.Rand) {
		must(io.CopyN(w, rand.NewChaCha8([32]byte{}), 100<<20))
	}}
	logFile = jobFile{name: "server.log", write: func(w io.Writer, random *rand.Rand) {
		for written := 0; written < 30<<20; {
			written += must(fmt.Fprintf(w, "INFO Generated request %x took %d ms\n", random.Uint64(), random.IntN(5000)))
		}
	}}
)
