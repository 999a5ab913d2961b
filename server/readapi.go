package server

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/server/internal/api"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store"
)

// The bodies that the command line reads too.
type (
	// Run is a run as the API gives it.
	Run = api.Run
	// RunList is one page of runs.
	RunList = api.RunList
)

func (s *Server) routeAPI() {
	routes := api.Routes()
	for _, route := range routes {
		serve := func(c echo.Context) error { return s.serveAPI(c, route) }
		if route.ReadsEvidence {
			serve = s.orFromWriter(serve)
		}
		s.get(route.Path, serve, s.readers)
	}
	export := api.Route{
		Path:    "/api/v1/export",
		Summary: "Points or evals as CSV, JSON or Parquet",
		Params: "table=points|evals format=csv|json|parquet model hardware framework run " +
			"state=official|staged|unofficial|retracted|all from to",
	}
	s.get(export.Path, s.export, s.readers)
	s.get("/api/openapi.json", func(c echo.Context) error {
		return s.sendCached(c, "", func(ctx context.Context, _ *store.View) (*answer, error) {
			doc, err := api.Describe(slices.Concat(routes, []api.Route{export}, api.PageRoutes()), s.adminRoutes())
			if err != nil {
				return nil, err
			}
			return s.dataAnswer(ctx, api.JSON(doc))
		})
	}, s.readers)
}

func (s *Server) serveAPI(c echo.Context, route api.Route) error {
	fetched, err := s.fetchForAPI(c, route)
	if err != nil {
		return err
	}
	notices := slices.Concat(s.failureNotices(c, fetched.failures), fetched.stale)
	varies := fmt.Sprint(fetched.pullVersion(), notices)
	if route.ReadsEvidence {
		varies += s.evidenceVersion()
	}
	handle := func(ctx context.Context, view *store.View) (api.Response, error) {
		request := apiRequest(c, s.sourceAfter(c, view, fetched))
		request.Notices = notices
		return route.Handle(ctx, request)
	}
	if route.Streams {
		view := s.opts.Store.View()
		return s.sendStream(c, view, func(ctx context.Context) (api.Response, error) { return handle(ctx, view) })
	}
	return s.sendCached(c, varies, func(ctx context.Context, view *store.View) (*answer, error) {
		response, err := handle(ctx, view)
		if err != nil {
			return nil, err
		}
		return s.dataAnswer(ctx, response)
	})
}

func apiRequest(c echo.Context, source query.Source) api.Request {
	return api.Request{Source: source, Params: c.QueryParams(), ID: cmp.Or(c.Param("id"), c.Param("number"))}
}

func (s *Server) fetchForAPI(c echo.Context, route api.Route) (fetchReport, error) {
	if route.Needs == nil {
		return fetchReport{}, nil
	}
	needs, err := route.Needs(apiRequest(c, s.source(c, s.opts.Store.View())))
	if err != nil {
		return fetchReport{}, err
	}
	fetched, err := s.fetchForProgram(c, needs)
	if len(fetched.failures) > 0 && route.Path == api.UnofficialRunPath && !s.needsWriter(err) {
		status, message := s.explain(c, err)
		err = &api.Error{Status: status, Message: fmt.Sprintf("GitHub API error for runId %s: %s", fetched.failures[0].id, message)}
	}
	return fetched, err
}

// fetchForProgram fails unless every run that a call names is here and current: a gate must not pass on an old
// attempt. The tries of a pull request are not named, and its answer says which of them could not be had.
func (s *Server) fetchForProgram(c echo.Context, needs query.Needs) (fetchReport, error) {
	fetched := s.fetch(c, needs, s.waits.data)
	if needs.Pull.Number != 0 {
		needsWriter := slices.ContainsFunc(fetched.failures, func(f runFailure) bool { return s.needsWriter(f.err) })
		return fetched, fetched.blocking(c, needsWriter)
	}
	return fetched, cmp.Or(fetched.blocking(c, true), fetched.outdated)
}
