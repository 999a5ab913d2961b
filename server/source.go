package server

import (
	"context"
	"io"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
)

// source is all that a request's question may read.
func (s *Server) source(c echo.Context, view *store.View) query.Source {
	files := visitorFiles{in: s.opts.Ingester, who: visitor(c)}
	return query.Source{
		View:     view,
		Files:    files,
		Evidence: s.evidenceFor(c),
		Repo:     s.opts.Ingester.Repo,
		Site:     s.opts.PublicURL,
		Band:     s.opts.Band,
		Now:      time.Now(),
	}
}

// sourceAfter is source with what was fetched for the question.
func (s *Server) sourceAfter(c echo.Context, view *store.View, fetched fetchReport) query.Source {
	source := s.source(c, view)
	source.Pull = fetched.pull
	return source
}

// visitorFiles fetches logs and samples within one visitor's limits.
type visitorFiles struct {
	in  *ingest.Ingester
	who ingest.Visitor
}

func (f visitorFiles) SourceRow(ctx context.Context, detail result.Detail, source result.Source) (string, error) {
	return f.in.SourceRow(ctx, detail, source)
}

func (f visitorFiles) Samples(ctx context.Context, e curve.Eval) ([]result.Sample, error) {
	return f.in.Samples(ctx, e, f.who)
}

func (f visitorFiles) ServerLog(ctx context.Context, subject diagnosis.Subject) (io.ReadSeekCloser, error) {
	return f.in.OpenLog(ctx, subject, f.who)
}

func (f visitorFiles) JobLog(ctx context.Context, run *result.Run, job result.Job) (string, error) {
	return f.in.JobLog(ctx, run, job, f.who)
}
