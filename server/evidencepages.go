package server

import (
	"context"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/server/internal/api"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/page"
	"github.com/curvehouse/curvehouse/server/internal/query"
)

func (s *Server) routeEvidence() {
	s.get("/points/:number", s.pointPage, s.readers, s.orFromWriter)
	s.get("/points/:number/row", s.sourceRowPage, s.readers)
	s.get("/points/:number/log", func(c echo.Context) error { return s.serverLogPage(c, pointOf(c), "") }, s.readers)
	s.get("/runs/:id/evidence", withRun(s.runEvidencePage), s.readers)
	s.get("/runs/:id/evidence/:key", withRun(s.jobPage), s.readers, s.orFromWriter)
	s.get("/runs/:id/evidence/:key/log", withRun(func(c echo.Context, id string) error {
		return s.serverLogPage(c, jobOf(c, id), id)
	}), s.readers)
}

// finder finds the point or the job that a path names.
type finder func(context.Context, query.Source) (query.Subject, error)

func pointOf(c echo.Context) finder {
	return func(ctx context.Context, source query.Source) (query.Subject, error) {
		return query.FindPoint(ctx, source, numberParam(c))
	}
}

func jobOf(c echo.Context, runID string) finder {
	return func(ctx context.Context, source query.Source) (query.Subject, error) {
		return query.FindJob(ctx, source, runID, c.Param("key"))
	}
}

// about makes a question about a subject into one about a link.
func about[Result any](
	find finder, ask func(context.Context, query.Source, query.Subject, link.Query) (Result, error),
) func(context.Context, query.Source, link.Query) (Result, error) {
	return func(ctx context.Context, source query.Source, q link.Query) (result Result, err error) {
		subject, err := find(ctx, source)
		if err != nil {
			return result, err
		}
		return ask(ctx, source, subject, q)
	}
}

// pageOrPanel gives a subject's page or, as data, the panel of it that the link names.
func pageOrPanel(find finder, whole replier) replier {
	return func(ctx context.Context, source query.Source, q link.Query) (reply, error) {
		var part replier
		switch {
		case !q.IsData():
			part = whole
		case q.Panel == "":
			part = question[*query.Diagnosis]{ask: about(find, query.AskDiagnosis), json: api.DiagnosisJSON, text: api.DiagnosisText}.reply
		case q.Panel == query.TimePanel:
			part = question[*query.Diagnosis]{ask: about(find, query.AskDiagnosis), json: api.TimeSpentJSON, csv: api.TimeSpentCSV}.reply
		case q.Panel == query.TimelinePanel:
			part = question[*query.Requests]{ask: about(find, query.AskRequests), json: api.RequestsJSON, csv: api.RequestsCSV}.reply
		case q.Panel == query.DistributionsPanel:
			ask := about(find, query.AskDistributions)
			part = question[*query.Distributions]{ask: ask, json: api.DistributionsJSON, csv: api.DistributionsCSV}.reply
		default:
			part = question[*query.Series]{ask: about(find, query.AskSeries), json: api.SeriesJSON, csv: api.SeriesCSV}.reply
		}
		return part(ctx, source, q)
	}
}

func (s *Server) pointPage(c echo.Context) error {
	point := question[*query.Point]{
		ask:  about(pointOf(c), query.AskPoint),
		page: func(r *query.Point) page.Page { return page.Point(r, callerOf(c).admin) },
	}
	return s.servePage(c, pageCall{reply: pageOrPanel(pointOf(c), point.reply), varies: s.evidenceVersion()})
}

func (s *Server) jobPage(c echo.Context, id string) error {
	job := question[*query.Pictures]{ask: about(jobOf(c, id), query.AskPictures), page: page.Job}
	return s.servePage(c, pageCall{reply: pageOrPanel(jobOf(c, id), job.reply), run: id, varies: s.evidenceVersion()})
}

func (s *Server) sourceRowPage(c echo.Context) error {
	row := question[*query.SourceRow]{ask: about(pointOf(c), query.AskSourceRow), page: page.SourceRow, json: api.SourceRowJSON}
	return s.servePage(c, pageCall{reply: row.reply})
}

func (s *Server) serverLogPage(c echo.Context, find finder, runID string) error {
	excerpt := question[*query.ServerLog]{ask: about(find, query.AskServerLog), page: page.ServerLog}
	whole := question[*query.WholeLog]{ask: about(find, query.AskWholeLog), text: api.ServerLogText}
	return s.servePage(c, pageCall{reply: excerpt.reply, text: whole.reply, run: runID})
}

func (s *Server) runEvidencePage(c echo.Context, id string) error {
	jobs := question[*query.RunEvidence]{
		ask: func(ctx context.Context, source query.Source, q link.Query) (*query.RunEvidence, error) {
			return query.AskRunEvidence(ctx, source, id, q)
		},
		page: page.RunEvidence,
	}
	return s.servePage(c, pageCall{reply: jobs.reply, run: id})
}
