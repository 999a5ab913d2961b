package server

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/server/internal/api"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/page"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// explorers are the pages of charts, in the order of the navigation bar.
var explorers = []struct {
	name  string
	path  link.Page
	reply replier
}{
	{name: "Inference", path: link.Inference, reply: curvesQuestion.reply},
	{name: "Evaluation", path: link.Evaluation, reply: evalsOrSamples},
	{name: "Compare", path: link.Compare, reply: comparisonOrOverview},
	{name: "Calculator", path: link.Calculator, reply: rankingQuestion.reply},
	{name: "History", path: link.Historical, reply: historyQuestion.reply},
	{name: "Reliability", path: link.Reliability, reply: reliabilityQuestion.reply},
}

func (s *Server) routePages() {
	for _, e := range explorers {
		s.get(e.path.URL(), func(c echo.Context) error { return s.servePage(c, pageCall{reply: e.reply}) }, s.readers)
	}
	s.get("/runs", s.runsPage, s.readers)
	s.get("/staging", s.stagingPage, s.readers)
	s.get("/runs/:id", withRun(s.runPage), s.readers, s.orFromWriter)
	s.get("/runs/:id/jobs/:number", withRun(s.jobLogPage), s.readers)
	s.get("/runs/:id/badge.svg", withRun(s.badge), s.readers)
	s.get("/runs/:id/artifacts/:key", withRun(s.download), s.readers)
	s.routeEvidence()
	s.routePulls()
	s.echo.Match([]string{http.MethodGet, http.MethodPost}, "/login", s.login)
	s.echo.POST("/logout", s.logout)
	s.routeOldLinks()
}

// numberParam gives 0, which names nothing, for what is not a number.
func numberParam(c echo.Context) int64 {
	n, _ := strconv.ParseInt(c.Param("number"), 10, 54)
	return n
}

func withRun(handle func(c echo.Context, id string) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		id, err := result.ParseRunRef(c.Param("id"))
		if err != nil {
			return echo.NewHTTPError(http.StatusNotFound, err.Error())
		}
		return handle(c, id)
	}
}

func (s *Server) runsPage(c echo.Context) error {
	status, drift := s.opts.Ingester.Status(), s.opts.Ingester.Drift()
	health := page.Health{
		Repos:     status.Repos,
		HasToken:  status.HasToken,
		LastSync:  status.LastSync,
		SyncFault: status.SyncFault,
		Queued:    status.Queued,
		Drift:     lists.Map(drift, func(d ingest.Drift) page.Drift { return page.Drift{Message: d.Message, RunID: d.RunID} }),
	}
	runs := question[*query.Runs]{
		ask:  askRuns,
		page: func(r *query.Runs) page.Page { return page.Runs(r, health) },
		json: func(r *query.Runs) api.Response { return api.RunsJSON(r, drift) },
		csv:  func(r *query.Runs) api.Response { return api.RunsCSV(r, "runs.csv") },
	}
	return s.servePage(c, pageCall{reply: runs.reply, varies: fmt.Sprint(status.LastSync, status.SyncFault, status.Queued, drift)})
}

func (s *Server) stagingPage(c echo.Context) error {
	return s.servePage(c, pageCall{reply: stagingQuestion.reply, varies: time.Now().Format("15:04")})
}

func (s *Server) runPage(c echo.Context, id string) error {
	run := question[*query.Run]{
		ask: func(ctx context.Context, source query.Source, q link.Query) (*query.Run, error) {
			r, err := query.AskRun(ctx, source, id, q)
			if err != nil || q.IsData() {
				return r, err
			}
			// Only the page shows these, and they take decoding files.
			if r.Run.NewerAttempt > 0 && callerOf(c).admin {
				r.Newer = s.reviewNewest(ctx, id)
			}
			return r, r.Explain(ctx, source)
		},
		page: func(r *query.Run) page.Page { return page.Run(r, callerOf(c).admin) },
		json: api.ReviewJSON,
	}
	return s.servePage(c, pageCall{reply: run.reply, run: id, withPull: true, varies: s.evidenceVersion()})
}

// reviewNewest gives nil if the archive cannot be read, as the rest of the run's page does not need it.
func (s *Server) reviewNewest(ctx context.Context, id string) *review.Review {
	judged, err := s.opts.Ingester.ReviewNewest(ctx, id)
	if err != nil {
		s.opts.Log.Warn("the newest attempt could not be reviewed", "run", id, "error", err)
	}
	return judged
}

func (s *Server) jobLogPage(c echo.Context, id string) error {
	log := question[*query.JobLog]{
		ask: func(ctx context.Context, source query.Source, _ link.Query) (*query.JobLog, error) {
			return query.AskJobLog(ctx, source, id, numberParam(c))
		},
		page: page.JobLog,
		text: api.JobLogText,
	}
	return s.servePage(c, pageCall{reply: log.reply, text: log.reply})
}
