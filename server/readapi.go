package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/server/internal/api"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/page"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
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
		s.get(route.Path, func(c echo.Context) error { return s.serveAPI(c, route) }, s.readers)
	}
	export := api.Route{Path: "/api/v1/export", Summary: "Points or evals as CSV, JSON or Parquet", Params: "table format model hardware framework run state from to"}
	slots := make(chan struct{}, maxExports)
	s.get(export.Path, func(c echo.Context) error {
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
			return s.export(c)
		default:
			c.Response().Header().Set("Retry-After", "10")
			return echo.NewHTTPError(http.StatusTooManyRequests, fmt.Sprintf("%d exports are running, which is the limit; try again shortly", maxExports))
		}
	}, s.readers)
	s.get("/api/openapi.json", func(c echo.Context) error {
		return s.sendCached(c, "", func(context.Context, *store.View) (*answer, error) {
			return makeAnswer(http.StatusOK, api.JSON(api.Describe(append(slices.Clone(routes), export), s.adminRoutes())))
		})
	}, s.readers)
}

func (s *Server) serveAPI(c echo.Context, route api.Route) error {
	request := func(view *store.View) api.Request {
		return api.Request{Request: s.pageRequest(c, view, link.Query{}), Params: c.QueryParams(), ID: c.Param("id"), Origin: s.opts.PublicURL}
	}
	if route.Runs != nil {
		ids, err := route.Runs(request(s.opts.Store.View()))
		if err != nil {
			return err
		}
		n := s.fetchRuns(c, ids, s.waits.data)
		if err = n.blocking(c, true); len(n.missing) > 0 && route.Params == "runId" && !s.needsWriter(err) {
			status, message := s.explain(c, err)
			err = &api.Error{Status: status, Message: fmt.Sprintf("GitHub API error for runId %s: %s", n.missing[0], message)}
		}
		// These answers have no place for a notice, and a gate must not pass on an old attempt.
		if err = cmp.Or(err, n.outdated); err != nil {
			return err
		}
	}
	return s.sendCached(c, "", func(ctx context.Context, view *store.View) (*answer, error) {
		response, err := route.Handle(ctx, request(view))
		if err != nil {
			return nil, err
		}
		return makeAnswer(http.StatusOK, response)
	})
}

func exportFilter(c echo.Context, view *store.View) (f store.ExportFilter, err error) {
	// names reads a list, and the first bad item's error into err.
	names := func(param string, keys func(string) ([]string, error)) (all []string) {
		for item := range strings.SplitSeq(strings.Join(c.QueryParams()[param], ","), ",") {
			if item = strings.TrimSpace(item); item != "" {
				found, bad := keys(item)
				if all = append(all, found...); bad != nil && err == nil {
					err = &link.Error{Param: param, Cause: bad}
				}
			}
		}
		return all
	}
	one := func(param string, parse func(string) (string, error)) string {
		values := names(param, func(text string) ([]string, error) { value, err := parse(text); return []string{value}, err })
		if len(values) > 1 && err == nil {
			err = &link.Error{Param: param, Cause: errors.New("it takes one value")}
		}
		return cmp.Or(values...)
	}
	known := view.Catalog()
	// stored refuses a name that neither the catalog nor any row has, as an empty file would hide the slip.
	stored := func(inCatalog bool, of func(*curve.Track) string, keys ...string) ([]string, error) {
		if inCatalog || slices.ContainsFunc(slices.Concat(view.Tracks(nil), view.EvalTracks(nil)), func(t *curve.Track) bool { return slices.Contains(keys, of(t)) }) {
			return keys, nil
		}
		return nil, fmt.Errorf("nothing stored matches %.80q", keys[0])
	}
	f.Models = names("model", func(name string) ([]string, error) {
		return stored(len(known.ModelKeys(name)) > 0, func(t *curve.Track) string { return t.Model }, page.ModelKeys(known, name)...)
	})
	f.Hardware = names("hardware", func(name string) ([]string, error) {
		hardware, inCatalog := known.LookupHardware(known.HardwareKey(name))
		return stored(inCatalog, func(t *curve.Track) string { return t.Hardware }, hardware.Key)
	})
	f.Frameworks = names("framework", func(name string) ([]string, error) {
		key, _ := known.FrameworkKey(name)
		return stored(known.FrameworkLabel(key) != key, func(t *curve.Track) string { return t.Framework }, key)
	})
	f.Runs = names("run", func(ref string) ([]string, error) {
		id, err := result.ParseRunRef(ref)
		if err != nil {
			return nil, err
		}
		run, err := page.FindResults(view, id)
		if err != nil {
			return nil, err
		}
		return []string{run.ID}, nil
	})
	f.From, f.To = one("from", result.ParseDay), one("to", result.ParseDay)
	if f.To != "" && f.From > f.To && err == nil {
		err = &link.Error{Param: "from", Cause: fmt.Errorf("the range starts on %s, after its end on %s", f.From, f.To)}
	}
	f.Evals = one("table", link.OneOf("points", "evals")) == "evals"
	state := one("state", link.OneOf("official", "staged", "unofficial", "retracted", "all"))
	if state == "" && f.Runs == nil {
		state = string(result.Official)
	}
	f.State = result.State(strings.TrimPrefix(state, "all"))
	return f, err
}

// export streams rows, so its memory does not grow with their number.
func (s *Server) export(c echo.Context) error {
	view := s.opts.Store.View()
	filter, err := exportFilter(c, view)
	if err != nil {
		return err
	}
	format, err := link.OneOf("csv", "json", "parquet")(cmp.Or(c.QueryParam("format"), "csv"))
	if err != nil {
		return &link.Error{Param: "format", Cause: err}
	}
	write, contentType := view.ExportCSV, "text/csv; charset=utf-8"
	switch format {
	case "json":
		write, contentType = view.ExportJSON, echo.MIMEApplicationJSON
	case "parquet":
		write, contentType = view.ExportParquet, "application/vnd.apache.parquet"
	}
	allowTime(c, 30*time.Minute)
	h := c.Response().Header()
	h.Set("Content-Type", contentType)
	h.Set("Vary", "Accept-Encoding")
	h.Set(creditHeader, s.credit(view))
	attachment(c, s.filePrefix()+cmp.Or(c.QueryParam("table"), "points")+"."+format)

	var out io.Writer = c.Response()
	finish := func() error { return nil }
	if format != "parquet" && !isLocal(c) && acceptsGzip(c.Request()) {
		h.Set("Content-Encoding", "gzip")
		compressor := gzip.NewWriter(out)
		out, finish = compressor, compressor.Close
	}
	if err = write(c.Request().Context(), out, filter); err == nil {
		err = finish()
	}
	if err != nil && c.Response().Committed {
		s.opts.Log.Warn("an export was cut short", "error", err)
		panic(http.ErrAbortHandler) // a clean end would pass for a whole file
	}
	if err != nil {
		h.Del("Content-Encoding")
		h.Del("Content-Disposition")
		h.Del("Content-Type")
	}
	return err
}
