package server_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/server"
)

const markup = `</script><img src=x onerror=alert(1)>`

// jobFiles makes up what a job left. From concurrency 16 its KV cache is full, and 9 of its 10 seconds are queued.
func jobFiles(row standin.Row, flags string) standin.Artifact {
	kv, queued := 0.4, 10
	if row.Conc >= 16 {
		kv, queued = 1, 90
	}
	start := march(21, 8)
	var log, trace strings.Builder
	for i := range 5 {
		at := start.Add(time.Duration(10*i) * time.Second)
		fmt.Fprintf(&log, "[%s TP0] Decode batch, #running-req: %d, token usage: %.2f, #queue-req: 0\n", at.Format(time.DateTime), i+1, kv)
		fmt.Fprintf(&trace, `{"metadata":{"request_start_ns":%d,"request_end_ns":%d,"conversation_id":"=1+1"},`,
			at.UnixNano(), at.Add(9*time.Second).UnixNano())
		if i == 4 {
			fmt.Fprintf(&trace, `"error":%q}`+"\n", markup)
		} else {
			fmt.Fprintf(&trace, `"metrics":{"time_to_first_token":{"value":%d},"inter_token_latency":{"value":20}}}`+"\n", 1000*(i+1))
		}
	}
	return standin.Artifact{Name: "agentic_" + row.JobName(), Data: standin.Zip(map[string]string{
		"sglang_command.txt": fmt.Sprintf("python3 -m sglang.launch_server --port %d --api-key hunter2 %s",
			8000+len(flags), flags),
		"server.log":                            log.String(),
		"aiperf_artifacts/profile_export.jsonl": trace.String(),
		"aiperf_artifacts/server_metrics_export.csv": fmt.Sprintf("Endpoint,Metric,avg,max,count,sum\nh,sglang:token_usage,%[1]g,%[1]g,,\n"+
			"h,sglang:queue_time_seconds,,,10,%d\nh,sglang:time_to_first_token_seconds,,,10,100\n", kv, queued),
	})}
}

// withEvidence gives the uploads of an agentic sweep whose last point has offload.
func withEvidence(flags string) []standin.Artifact {
	rows := sweep(1, agentic)
	rows[2].Offload, rows[2].GPUCacheHits = "hicache", 0.1
	artifacts := standin.JobResults(rows...)
	for _, row := range rows {
		artifacts = append(artifacts, jobFiles(row, flags))
	}
	return artifacts
}

type explanation struct {
	Missing []string
	Curves  []struct {
		Headlines []string
		Launch    struct{ Changes []object } `json:"launch_changes"`
		Points    []struct{ ID string }
	}
}

// explain has a run's evidence read, and gives the paths of its first curve's points.
func (s *site) explain(run string) (e explanation, points []string) {
	s.t.Helper()
	e = decode[explanation](s.get("/api/v1/runs/" + run + "/explanation"))
	for _, p := range e.Curves[0].Points {
		points = append(points, "/points/"+p.ID)
	}
	return e, points
}

func (s *site) downloads() int { return len(s.github.Requests("/zip")) }

func (s *site) comesToSay(path, phrase string) reply {
	s.t.Helper()
	for end := time.Now().Add(time.Minute); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		if r := s.get(path); strings.Contains(r.words(), phrase) {
			return r
		}
	}
	return s.get(path).says(phrase)
}

func TestAPointsPageExplainsItBesideItsWholeCurve(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(preview(1, withEvidence("--note '"+markup+"'")...))
	_, points := s.explain("1")
	page := s.get(points[2]).is(http.StatusOK).omits("hunter2").says(markup, "--api-key REDACTED",
		"The KV cache is full, so requests wait for room: 9 of the 10 seconds to the first token (90%) are spent queued.",
		"GPU cache hits fall from 90% of the prompt tokens at concurrency 16 to 10% here.", "There is no GPU telemetry.")
	html := page.html()
	same(t, "images", html.Find("img").Length(), 0)
	same(t, "neighbours", html.Find("#time td:first-child").Text(), "4TP816TP864 (this point)TP8 offload hicache")
	for _, see := range html.Find(`#warnings a[href^="#"]`).EachIter() {
		same(t, "what "+see.AttrOr("href", "")+" leads to", html.Find(see.AttrOr("href", "")).Length(), 1)
	}
	for _, export := range html.Find(`a[href*="format="]`).EachIter() {
		s.get(export.AttrOr("href", "")).is(http.StatusOK).omits("hunter2")
	}
	s.get(points[2] + "?max_ttft=3&target=50").
		says("3 of 5 requests (60%) got their first token within 3 s and ran at 50 tok/s/user or more.")
	s.get(points[2]+"?max_ttft=3&target=51").says("0 of 5 requests (0%)", "The 1 that failed count as missing it.")
	s.get(points[2]+"?over="+strings.TrimPrefix(points[0], "/points/")).says("Laid over it is TP8 at concurrency 4",
		"Running · concurrency 4")
	s.get(points[2] + "?over=1").is(http.StatusNotFound).says("lay over this one")
	s.get(points[2] + "?span=5,1").is(http.StatusBadRequest)
	s.get(points[2] + "?panel=heat&format=csv").is(http.StatusBadRequest).says("kv, queue")

	requests := s.get(points[0] + "?panel=timeline&format=csv").csv()
	same(t, "the last request", list(requests[4]["conversation"], requests[4]["start_s"], requests[4]["ttft"]), "'=1+1 40 ")
	series := decode[struct{ Series []object }](s.get("/api/v1" + points[0] + "/series?panel=queue&span=10,40&samples=2")).Series
	same(t, "running requests", list(text(series[0]["name"]), text(series[0]["t"]), text(series[0]["values"])), "running [10,40] [2,5]")
	for path, methods := range s.operations() {
		if rest, ofPoint := strings.CutPrefix(path, "/api/v1/points/{id}"); ofPoint {
			s.get("/api/v1" + points[2] + rest).is(http.StatusOK).keeps(methods["get"])
		}
	}
}

func TestAReviewSaysWhatChangedInTheLaunchAndDecidesAsBefore(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(official(1, march(1, 0), withEvidence("--mem-fraction-static 0.85")...),
		official(2, march(2, 0), withEvidence("--mem-fraction-static 0.87 --x")...),
		preview(3, withEvidence("--mem-fraction-static 0.89 --x")...))
	before := s.get("/api/v1/runs/3/review").Body.String()
	e, points := s.explain("3")
	same(t, "changes", e.Curves[0].Launch.Changes, []object{{"name": "mem-fraction-static", "from": "0.87", "to": "0.89", "where": ""}})
	same(t, "the first headline", e.Curves[0].Headlines[0], "KV cache full from concurrency 16")
	page := s.get("/runs/3").says("0.87 → 0.89", "3 of 3 points against the nearest of run 2", "3 of 3 files archived").omits("hunter2")
	same(t, "folded findings", page.html().Find("#findings details:not([open])").Length(), 1)
	s.get(points[0]).says("0.87 → 0.89")
	s.get("/api/v1/runs/3/explanation?baseline=1&format=text").says("mem-fraction-static 0.85 → 0.89", "x not set → true")
	same(t, "the review", s.get("/api/v1/runs/3/review?again").Body.String(), before)
}

func TestChartsNeverWaitForEvidenceAndItsPagesShowProgress(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(preview(1, withEvidence("")...))
	point := "/points/" + s.firstPoint("1")
	s.github.ClearRequests()
	s.get("/inference?unofficialRun=1").is(http.StatusOK)
	same(t, "downloads for the chart", s.downloads(), 0)

	release := sync.OnceFunc(s.github.Hold())
	defer release()
	for _, path := range []string{"/runs/1", point} {
		waiting := s.get(path).is(http.StatusOK).says("Reading traces, logs and telemetry").omits("No trace")
		same(t, path, list(waiting.Header().Get("Cache-Control"), waiting.html().Find("body").AttrOr("data-refresh", "")), "no-store 1")
		same(t, path+" for an admin", s.get(path, "Cookie", s.signIn()).Header().Get("Cache-Control"), "private, no-store")
	}
	hurried := &site{backend: s.backend, t: t, server: server.New(s.options).Waiting(time.Millisecond, time.Millisecond)}
	same(t, "when to ask again", hurried.get("/api/v1"+point+"/diagnosis").is(http.StatusServiceUnavailable).Header().Get("Retry-After"),
		"1")
	release()
	s.comesToSay(point, "The trace has 4 measured")
	s.comesToSay("/runs/1", "KV cache full from concurrency 16")
	same(t, "downloads", s.downloads(), 3)
}

func TestEvidenceThatCannotBeHadNeverFailsThePoint(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(o *ingest.Options) { o.AnonymousBytes = 1 })
	uploads := withEvidence("")
	uploads[4].Data = uploads[4].Data[:100]
	s.add(preview(1, uploads...))
	s.github.ExpireArtifacts(1, uploads[5].Name)
	e, points := s.explain("1")
	same(t, "why", strings.Contains(list(e.Missing...), "budget"), true)
	s.comesToSay(points[0], "would pass today's budget").is(http.StatusOK).says("1,000 tok/s/GPU")

	diagnosis := func(point string) reply {
		return s.get("/api/v1"+point+"/diagnosis", "Authorization", "Bearer "+adminToken).is(http.StatusOK)
	}
	diagnosis(points[0]).says(`"queue_share":0.1`).omits("budget")
	diagnosis(points[1]).says("cannot be unpacked", `"queue_share":null`)
	diagnosis(points[2]).says("expired on GitHub before it was archived")
	s.get("/runs/1").says("2 of 3 files archived here. 1 expired on GitHub first.")
}

func TestCostlyEvidenceWaitsToBeAskedFor(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	uploads := withEvidence("")
	uploads[5].ListedSize = 400 << 20
	s.add(preview(1, uploads...))
	s.github.ClearRequests()
	offer := s.get("/runs/1").says("The traces and logs of 3 points here are not read yet, which takes about 400.0 MiB from GitHub.")
	same(t, "downloads for the review", s.downloads(), 0)
	s.comesToSay("/points/"+s.firstPoint("1"), "The trace has 4 measured").says("of 2 points here are not read yet")
	same(t, "downloads for a point", s.downloads(), 1)
	s.comesToSay(offer.href("Fetch and read them"), "KV cache full")
}

func TestAFailedJobsEvidenceOpensFromItsRun(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	failed := standin.AgenticRow(256, 1, 1)
	telemetry := standin.Zipped("gpu_metrics_"+failed.JobName(), "gpu_metrics.csv",
		fmt.Sprintf("timestamp,gpu,socket_power\n%d,0,700\n", march(21, 8).Unix()+5))
	s.github.AddRun(preview(1, append(withEvidence(""), jobFiles(failed, ""), telemetry)...))

	old := s.get("/gpu-metrics?gm_runId=1").is(http.StatusFound).Header().Get("Location")
	job := s.comesToSay(old, "1 of 4 with a file").href(failed.JobName())
	job, panel, _ := strings.Cut(job, "#")
	job, _, _ = strings.Cut(job, "?")
	same(t, "the run's link", s.get("/runs/1").says("1 job gave no point").href(failed.JobName()), job+"?back=/runs/1")
	page := s.comesToSay(job, "The KV cache is full").says("No point is known to have come from this job", "Commonest error")
	same(t, "the telemetry", strings.TrimSpace(page.html().Find("#"+panel+" .key").Text()), "GPU 0")
	s.get(page.href("Server log")).says("Decode batch")
	s.get("/runs/1/evidence/unknown").is(http.StatusNotFound)
	s.get("/gpu-metrics?gm_runId=x").is(http.StatusBadRequest)
}

func (s *site) inBackground() {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { s.options.Ingester.Run(ctx, 0) })
	s.t.Cleanup(func() {
		stop()
		running.Wait()
	})
}

func TestTheEvidenceOfStagedAndOfficialRunsOutlivesGitHub(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(o *ingest.Options) { o.EvidenceBytes = ingest.DefaultEvidenceBytes })
	s.add(preview(1, withEvidence("")...), official(2, march(1, 0), withEvidence("--a")...), preview(3, withEvidence("--b")...))
	s.admin("/api/v1/runs/3/stage").is(http.StatusOK)
	s.get("/runs/3/evidence").says("3 still to be archived, in the background")
	s.inBackground()
	s.comesToSay("/runs/2/evidence", "3 of 3 files archived")
	s.comesToSay("/runs/3/evidence", "3 of 3 files archived")
	s.get("/runs/1/evidence").says("3 only on GitHub")
	s.github.DeleteRun(2)
	s.github.DeleteRun(3)
	s.get("/api/v1/runs/3/explanation?format=text").says("KV cache full from concurrency 16", "b not set → true")
}

func TestArchivingStopsAtItsBudgetAndAtTheQuotasReserve(t *testing.T) {
	t.Parallel()
	uploads := withEvidence("")
	uploads[3].ListedSize = 2 << 20
	budgeted := newSite(t, func(o *ingest.Options) { o.EvidenceBytes = 1 << 20 })
	budgeted.add(official(1, march(1, 0), uploads...), official(2, march(2, 0), withEvidence("")...))
	budgeted.inBackground()
	budgeted.comesToSay("/runs/2/evidence", "3 of 3 files archived") // older runs come first
	budgeted.get("/runs/1/evidence").says("2 of 3 files archived")

	reserved := newSite(t, func(o *ingest.Options) { o.EvidenceBytes = 1 << 20 })
	reserved.github.SetQuota(5000, 1000, time.Now().Add(time.Hour))
	reserved.add(official(1, march(1, 0), withEvidence("")...))
	reserved.inBackground()
	e, _ := reserved.explain("1")
	same(t, "why", strings.Contains(list(e.Missing...), "quota is kept for sync"), true)
	reserved.get("/runs/1/evidence").says("0 of 3 files archived")
}

func TestAReplicaReadsEvidenceThroughItsWriterOrDoesWithout(t *testing.T) {
	t.Parallel()
	writer := newSite(t)
	listener := httptest.NewServer(writer.server)
	defer listener.Close()
	writer.add(preview(1, withEvidence("")...), preview(2, withEvidence("--a")...))
	replica := newSite(t, func(o *ingest.Options) {
		o.Archive, o.Replica = writer.archive, true
	}).with(func(o *server.Options) { o.Writer = must(url.Parse(listener.URL)) })
	_, points := replica.explain("1")

	listener.Close()
	replica.comesToSay(points[2], "The KV cache is full")
	replica.comesToSay("/points/"+replica.firstPoint("2"), "cannot reach its writer").is(http.StatusOK).says("1,000 tok/s/GPU")
	same(t, "the replica's requests to GitHub", len(replica.github.Requests("")), 0)
}

func TestConcurrencyAndTheMetricsThatExplainHaveNoFrontier(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	rows := sweep(1, agentic)
	rows[2].GPUCacheHits = 0
	s.add(official(1, march(1, 0), standin.JobResults(rows...)...))
	drawn := func(query string) (places []string) {
		for _, p := range s.data("/inference?i_optimal=1&" + query).Curves[0].Points {
			places = append(places, fmt.Sprintf("%.4g:%.4g:%t", p.X, p.Y, p.Frontier))
		}
		return places
	}
	same(t, "throughput", drawn("i_xmode=concurrency"), []string{"4:1000:false", "16:2000:false", "64:4000:false"})
	same(t, "cache hits", drawn("i_metric=y_gpuCacheHits"), []string{"20:0:false", "60:90:false", "100:90:false"})
	same(t, "KV use", drawn("i_xmode=concurrency&i_metric=y_kvUse")[2], "64:100:false")
	same(t, "TTFT", drawn("i_xmode=concurrency&i_metric=y_ttft&i_pctl=median")[0], "4:0.25:false")
	page := s.get("/inference?i_xmode=concurrency&i_metric=y_ttft").says("Time to first token, p90 against concurrency", "no frontier")
	same(t, "columns", strings.Contains(page.html().Find("#points th").Text(), "Frontier"), false)
	s.get("/historical?i_metric=y_kvUse").says("Peak KV cache use has no frontier to be read along, so this shows throughput.")
}
