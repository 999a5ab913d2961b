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
	"github.com/curvehouse/curvehouse/server/internal/admit"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store/result"
)

type metrics struct {
	handler  http.Handler
	requests *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
}

func newMetrics(in *ingest.Ingester, visitors *admit.Gate) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(driftCollector{in: in})
	add := promauto.With(registry)
	gauge := func(name, help string, labels prometheus.Labels, value func() int64) {
		opts := prometheus.GaugeOpts{Namespace: "curvehouse", Name: name, Help: help, ConstLabels: labels}
		add.NewGaugeFunc(opts, func() float64 { return float64(value()) })
	}
	ofStatus := func(name, help string, value func(ingest.Status) int) {
		gauge(name, help, nil, func() int64 { return int64(value(in.Status())) })
	}
	sumOfRuns := func(name, help string, value func(*result.Run) int) {
		gauge(name, help, nil, func() int64 {
			sum := 0
			for _, run := range in.View().Runs() {
				sum += value(run)
			}
			return int64(sum)
		})
	}
	countOfRuns := func(name, help string, labels prometheus.Labels, test func(*result.Run) bool) {
		gauge(name, help, labels, func() int64 { return int64(lists.Count(in.View().Runs(), test)) })
	}

	gauge("last_sync_success_timestamp_seconds", "When a sync last ended well; 0 for never.", nil, func() int64 {
		return max(in.Status().LastSync.Unix(), 0)
	})
	gauge("journal_entries", "Journal entries applied; a replica's trails the writer's.", nil, func() int64 { return in.View().Seq() })
	gauge("requests_waiting", "Visitors' requests that wait for their turn.", nil, visitors.Queued)
	ofStatus("sync_failing", "1 if the last sync failed.", func(s ingest.Status) int {
		if s.SyncFault == "" {
			return 0
		}
		return 1
	})
	ofStatus("github_quota_remaining", "Requests left in GitHub's hourly quota.", func(s ingest.Status) int { return s.Quota.Remaining })
	ofStatus("github_quota_limit", "GitHub's hourly quota; 0 before any request.", func(s ingest.Status) int { return s.Quota.Limit })
	ofStatus("queue_length", "Webhooks and dispatches that wait.", func(s ingest.Status) int { return s.Queued })
	sumOfRuns("points", "Points of runs in any state.", func(r *result.Run) int { return r.Points })
	sumOfRuns("rows_rejected", "Rows rejected, over all runs.", func(r *result.Run) int { return r.Rows.Rejected })
	sumOfRuns("rows_failed", "Rows of failed benchmarks, over all runs.", func(r *result.Run) int { return r.Rows.Failed })
	countOfRuns("runs_incomplete", "Runs that another fetch may add to.", nil, func(r *result.Run) bool { return r.Incomplete })
	countOfRuns("runs_held", "Runs that lack results, and wait for a person to publish or retract them.", nil,
		func(r *result.Run) bool { return r.Held != "" })
	countOfRuns("official_runs_without_rows", "Official runs that gave no rows, or whose reused sweep was not found.", nil,
		func(r *result.Run) bool { return r.Alert != "" })
	for _, state := range []result.State{result.Official, result.Staged, result.Unofficial, result.Retracted} {
		labels := prometheus.Labels{"state": string(state)}
		countOfRuns("runs", "Runs by state.", labels, func(r *result.Run) bool { return r.State == state })
	}

	requests := prometheus.CounterOpts{Name: "curvehouse_http_requests_total", Help: "Requests by route and status."}
	seconds := prometheus.HistogramOpts{Name: "curvehouse_http_request_seconds", Help: "Time to answer, by route."}
	return &metrics{
		handler:  promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		requests: add.NewCounterVec(requests, []string{"route", "status"}),
		seconds:  add.NewHistogramVec(seconds, []string{"route"}),
	}
}

var (
	driftCount = prometheus.NewDesc("curvehouse_drift",
		"Signs that the benchmark has changed in a way that is not followed; /runs has the messages.", nil, nil)
	driftInfo = prometheus.NewDesc("curvehouse_drift_info",
		"One sign, with the workflow, artifact or repository that it is about, and the setting to try.",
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
		subject := strings.ToValidUTF8(d.Subject, "?")
		metrics <- prometheus.MustNewConstMetric(driftInfo, prometheus.GaugeValue, 1, d.Kind, subject, d.Setting)
	}
}

// observe counts and logs a request. The query is left out, as a sign-in link's holds the token.
func (s *Server) observe(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		start := time.Now()
		if err := next(c); err != nil {
			s.fail(err, c)
		}
		took := time.Since(start)
		r := c.Request()
		route := cmp.Or(c.Path(), "unknown")
		status := c.Response().Status
		s.metrics.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
		s.metrics.seconds.WithLabelValues(route).Observe(took.Seconds())
		level := slog.LevelDebug
		if r.Method == http.MethodPost || status >= http.StatusInternalServerError {
			level = slog.LevelInfo
		}
		if s.opts.Log.Enabled(r.Context(), level) {
			s.opts.Log.Log(r.Context(), level, "request",
				"method", r.Method, "path", r.URL.Path, "status", status, "took", took, "client", c.RealIP())
		}
		return nil
	}
}
