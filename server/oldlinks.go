package server

import (
	"cmp"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/result"
)

// routeOldLinks leads the old dashboard's paths to the pages that replace them.
func (s *Server) routeOldLinks() {
	lead := func(from string, to link.Page, adapt func(echo.Context, link.Query) (link.Query, error)) {
		if adapt == nil {
			s.get(from, func(c echo.Context) error {
				return c.Redirect(http.StatusFound, (&url.URL{Path: string(to), RawQuery: c.QueryString()}).String())
			})
			return
		}
		// Adapting may read the catalog, whose names can be private.
		s.get(from, func(c echo.Context) error {
			q, err := parseLink(c)
			if err == nil {
				q, err = adapt(c, q)
			}
			if err != nil {
				return err
			}
			return c.Redirect(http.StatusPermanentRedirect, q.URL(to))
		}, s.readers)
	}
	lead("/", link.Inference, nil)
	lead("/overview", link.Compare, nil)
	lead("/submissions", link.Runs, nil)
	for _, kind := range []string{"compare", "compare-per-dollar", "compare-precision", "compare-spec-decode"} {
		if kind != "compare" {
			lead("/"+kind, link.Compare, nil)
		}
		lead("/"+kind+"/:slug", link.Compare, func(c echo.Context, q link.Query) (link.Query, error) {
			return q.ComparePath(s.opts.Store.View().Catalog(), kind, c.Param("slug"))
		})
	}
	for _, to := range []link.Page{link.Inference, link.Calculator, link.Historical} {
		lead(string(to)+"/:slug", to, func(c echo.Context, q link.Query) (link.Query, error) {
			q.Model = c.Param("slug")
			return q, nil
		})
	}
	s.get("/gpu-metrics", func(c echo.Context) error {
		if c.QueryParam("gm_runId") == "" {
			return c.Redirect(http.StatusFound, link.Runs.URL())
		}
		id, err := result.ParseRunRef(c.QueryParam("gm_runId"))
		if err != nil {
			return &link.Error{Param: "gm_runId", Cause: err}
		}
		telemetry := link.Query{Search: cmp.Or(c.QueryParam("gm_artifact"), "gpu_metrics"), Panel: "power"}
		return c.Redirect(http.StatusFound, telemetry.URL(link.Evidence(id)))
	})
	s.get("/inference/agentic/:number", func(c echo.Context) error {
		return c.Redirect(http.StatusFound, link.Point(numberParam(c)).URL())
	})
	s.get("/inference/logs/:number", func(c echo.Context) error {
		return c.Redirect(http.StatusFound, link.ServerLog(numberParam(c)).URL())
	})
}
