package server

import (
	"cmp"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/store/result"
)

type metrics struct {
	handler  http.Handler
	requests *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
}

func newMetrics(in *ingest.Ingester) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(driftCollector{in: in})
	add := promauto.With(registry)
	gauge := func(name, help string, labels prometheus.Labels, value func() int64) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Namespace: "curvehouse", Name: name, Help: help, ConstLabels: labels}, func() float64 { return float64(value()) })
	}
	overRuns := func(count func(*result.Run) int) func() int64 {
		return func() (sum int64) {
			for _, run := range in.View().Runs() {
				sum += int64(count(run))
			}
			return sum
		}
	}
	one := map[bool]int{true: 1}
	gauge("last_sync_success_timestamp_seconds", "When a sync last ended well; 0 for never.", nil, func() int64 { return max(in.Status().LastSync.Unix(), 0) })
	gauge("sync_failing", "1 if the last sync failed.", nil, func() int64 { return int64(one[in.Status().SyncFault != ""]) })
	gauge("github_quota_remaining", "Requests left in GitHub's hourly quota.", nil, func() int64 { return int64(in.Status().Quota.Remaining) })
	gauge("github_quota_limit", "GitHub's hourly quota; 0 before any request.", nil, func() int64 { return int64(in.Status().Quota.Limit) })
	gauge("queue_length", "Webhooks and dispatches that wait.", nil, func() int64 { return int64(in.Status().Queued) })
	gauge("journal_entries", "Journal entries applied; a replica's trails the writer's.", nil, func() int64 { return in.View().Seq() })
	gauge("points", "Points of runs in any state.", nil, overRuns(func(r *result.Run) int { return r.Points }))
	gauge("rows_rejected", "Rows rejected, over all runs.", nil, overRuns(func(r *result.Run) int { return r.Rows.Rejected }))
	gauge("rows_failed", "Rows of failed benchmarks, over all runs.", nil, overRuns(func(r *result.Run) int { return r.Rows.Failed }))
	gauge("runs_incomplete", "Runs that another fetch may add to.", nil, overRuns(func(r *result.Run) int { return one[r.Incomplete] }))
	gauge("official_runs_without_rows", "Official runs that gave no rows, or whose reused sweep was not found.", nil, overRuns(func(r *result.Run) int { return one[r.Alert != ""] }))
	for _, state := range []result.State{result.Official, result.Staged, result.Unofficial, result.Retracted} {
		gauge("runs", "Runs by state.", prometheus.Labels{"state": string(state)}, overRuns(func(r *result.Run) int { return one[r.State == state] }))
	}
	return &metrics{
		handler:  promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		requests: add.NewCounterVec(prometheus.CounterOpts{Name: "curvehouse_http_requests_total", Help: "Requests by route and status."}, []string{"route", "status"}),
		seconds:  add.NewHistogramVec(prometheus.HistogramOpts{Name: "curvehouse_http_request_seconds", Help: "Time to answer, by route."}, []string{"route"}),
	}
}

var (
	driftCount = prometheus.NewDesc("curvehouse_drift", "Signs that the benchmark has changed in a way that is not followed; /runs has the messages.", nil, nil)
	driftInfo  = prometheus.NewDesc("curvehouse_drift_info", "One sign, with the workflow, artifact or repository that it is about, and the setting to try.",
		[]string{"kind", "subject", "setting"}, nil)
)

// driftCollector gives a series for each sign of drift, for as long as it lasts.
type driftCollector struct{ in *ingest.Ingester }

func (driftCollector) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- driftCount
	descriptions <- driftInfo
}

func (c driftCollector) Collect(metrics chan<- prometheus.Metric) {
	drift := c.in.Drift()
	metrics <- prometheus.MustNewConstMetric(driftCount, prometheus.GaugeValue, float64(len(drift)))
	for _, d := range drift {
		metrics <- prometheus.MustNewConstMetric(driftInfo, prometheus.GaugeValue, 1, d.Kind, strings.ToValidUTF8(d.Subject, "?"), d.Setting)
	}
}

// observe counts and logs a request. The query is left out, as a sign-in link's holds the token.
func (s *Server) observe(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		start := time.Now()
		if err := next(c); err != nil {
			s.fail(err, c)
		}
		r, route, status, took := c.Request(), cmp.Or(c.Path(), "unknown"), c.Response().Status, time.Since(start)
		s.metrics.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
		s.metrics.seconds.WithLabelValues(route).Observe(took.Seconds())
		level := slog.LevelDebug
		if r.Method == http.MethodPost || status >= http.StatusInternalServerError {
			level = slog.LevelInfo
		}
		if s.opts.Log.Enabled(r.Context(), level) {
			s.opts.Log.Log(r.Context(), level, "request", "method", r.Method, "path", r.URL.Path, "status", status, "took", took, "client", c.RealIP())
		}
		return nil
	}
}
