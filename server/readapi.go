package server

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/server/internal/api"
	"github.com/curvehouse/curvehouse/store"
)

// The bodies that the command line reads too.
type (
	// Run is a run as the API gives it.
	Run = api.Run
	// RunList is one page of runs.
	RunList = api.RunList
)

// maxExports is how many exports may stream at once.
const maxExports = 4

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
		Params:  "table format model hardware framework run state from to",
	}
	slots := make(chan struct{}, maxExports)
	s.get(export.Path, func(c echo.Context) error {
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
			return s.export(c)
		default:
			c.Response().Header().Set("Retry-After", "10")
			message := fmt.Sprintf("%d exports are running, which is the limit; try again shortly", maxExports)
			return echo.NewHTTPError(http.StatusTooManyRequests, message)
		}
	}, s.readers)
	s.get("/api/openapi.json", func(c echo.Context) error {
		return s.sendCached(c, "", func(context.Context, *store.View) (*answer, error) {
			doc, err := api.Describe(append(slices.Clone(routes), export), s.adminRoutes())
			if err != nil {
				return nil, err
			}
			return s.dataAnswer(api.JSON(doc))
		})
	}, s.readers)
}

func (s *Server) serveAPI(c echo.Context, route api.Route) error {
	if route.Runs != nil {
		if err := s.fetchForAPI(c, route); err != nil {
			return err
		}
	}
	varies := ""
	if route.ReadsEvidence {
		varies = s.evidenceVersion()
	}
	return s.sendCached(c, varies, func(ctx context.Context, view *store.View) (*answer, error) {
		response, err := route.Handle(ctx, s.apiRequest(c, view))
		if err != nil {
			return nil, err
		}
		return s.dataAnswer(response)
	})
}

func (s *Server) apiRequest(c echo.Context, view *store.View) api.Request {
	return api.Request{Source: s.source(c, view), Params: c.QueryParams(), ID: c.Param("id"), Origin: s.opts.PublicURL}
}

// fetchForAPI fails unless every run that a call names is here and current.
func (s *Server) fetchForAPI(c echo.Context, route api.Route) error {
	ids, err := route.Runs(s.apiRequest(c, s.opts.Store.View()))
	if err != nil {
		return err
	}
	fetched := s.fetchRuns(c, ids, s.waits.data)
	err = fetched.blocking(c, true)
	if len(fetched.failures) > 0 && route.Params == "runId" && !s.needsWriter(err) {
		status, message := s.explain(c, err)
		return &api.Error{Status: status, Message: fmt.Sprintf("GitHub API error for runId %s: %s", fetched.failures[0].id, message)}
	}
	// These answers have no place for a notice, and a gate must not pass on an old attempt.
	return cmp.Or(err, fetched.outdated)
}
