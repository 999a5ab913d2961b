package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/server/internal/api"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/page"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// explorers are the pages of charts, in the order of the navigation bar.
var explorers = []struct {
	name  string
	path  link.Page
	build page.Builder
}{
	{"Inference", link.Inference, page.Inference},
	{"Evaluation", link.Evaluation, page.Evaluation},
	{"Compare", link.Compare, page.Compare},
	{"Calculator", link.Calculator, page.Calculator},
	{"History", link.Historical, page.Historical},
	{"Reliability", link.Reliability, page.Reliability},
}

func (s *Server) routePages() {
	for _, e := range explorers {
		s.get(string(e.path), func(c echo.Context) error { return s.servePage(c, pageCall{build: e.build}) }, s.readers)
	}
	s.get("/runs", func(c echo.Context) error {
		status, drift := s.opts.Ingester.Status(), s.opts.Ingester.Drift()
		return s.servePage(c, pageCall{build: page.Runs(status, drift), varies: fmt.Sprint(status.LastSync, status.SyncFault, status.Queued, drift)})
	}, s.readers)
	s.get("/staging", func(c echo.Context) error {
		return s.servePage(c, pageCall{build: page.Staging, varies: time.Now().Format("15:04")})
	}, s.readers)
	s.get("/runs/:id", s.withRun(func(c echo.Context, id string) error {
		return s.servePage(c, pageCall{build: page.Run(id), run: id})
	}), s.readers)
	s.get("/runs/:id/jobs/:number", s.withRun(func(c echo.Context, id string) error {
		return s.servePage(c, pageCall{build: page.JobLog(id, numberParam(c))})
	}), s.readers)
	s.get("/runs/:id/badge.svg", s.withRun(s.badge), s.readers)
	s.get("/runs/:id/artifacts/:key", s.withRun(s.download), s.readers)
	s.get("/points/:number", func(c echo.Context) error { return s.servePage(c, pageCall{build: page.Point(numberParam(c))}) }, s.readers)
	s.get("/points/:number/log", func(c echo.Context) error { return s.servePage(c, pageCall{build: page.ServerLog(numberParam(c))}) }, s.readers)
	s.echo.Match([]string{http.MethodGet, http.MethodPost}, "/login", s.login)
	s.echo.POST("/logout", s.logout)
	s.routeOldLinks()
}

// numberParam gives 0, which names nothing, for what is not a number.
func numberParam(c echo.Context) int64 {
	n, _ := strconv.ParseInt(c.Param("number"), 10, 54)
	return n
}

func (s *Server) withRun(handle func(c echo.Context, id string) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		id, err := result.ParseRunRef(c.Param("id"))
		if err != nil {
			return echo.NewHTTPError(http.StatusNotFound, err.Error())
		}
		return handle(c, id)
	}
}

// pageCall is one request for a page.
type pageCall struct {
	build page.Builder
	// run is the run that the path names, if it names one.
	run string
	// varies holds what the page shows beside the warehouse and the date.
	varies string
}

func (s *Server) pageRequest(c echo.Context, view *store.View, q link.Query) page.Request {
	return page.Request{View: view, Query: q, Ingester: s.opts.Ingester, Visitor: visitor(c), Band: s.opts.Band, Now: time.Now()}
}

// servePage parses the link, fetches the runs that it names, and sends the
// page in the format asked for.
func (s *Server) servePage(c echo.Context, call pageCall) error {
	q, err := parseLink(c)
	if err != nil {
		return err
	}
	named := q.ChartedRuns()
	if call.run != "" {
		named = link.Query{Runs: []string{call.run}, Baseline: q.Baseline}.NamedRuns()
	}
	wait := s.waits.page
	if q.Format != "" {
		wait = s.waits.data
	}
	n := s.fetchRuns(c, named, wait)
	if at := slices.IndexFunc(n.failures, s.needsWriter); at >= 0 {
		// Without its writer, a replica still shows the runs that it has.
		if n.failures[at] = s.handOver(c); n.failures[at] == nil {
			return nil
		}
	}
	if err := n.blocking(c, call.run != "" || len(n.failures) == len(named) && !q.NamesDay()); err != nil {
		return err
	}
	if len(n.pending) > 0 {
		return s.sendPage(c, http.StatusOK, page.Output{Title: "Fetching", Content: views.ProgressPage(n.pending), Query: q}, n)
	}
	for i, failure := range n.failures {
		_, message := s.explain(c, failure)
		if !strings.Contains(message, n.missing[i]) {
			message = "run " + n.missing[i] + ": " + message
		}
		q.Notices = append(q.Notices, page.Sentence(errors.New(message)))
	}
	q.Notices = append(q.Notices, n.stale...)

	varies := fmt.Sprint(call.varies, result.Day(time.Now()), n.refresh, q.Notices)
	return s.sendCached(c, varies, func(ctx context.Context, view *store.View) (*answer, error) {
		out, err := call.build(ctx, s.pageRequest(c, view, q))
		if err != nil {
			return nil, err
		}
		n.version = strconv.FormatInt(view.Seq(), 10)
		response, ending := s.html(c, out, n), ""
		switch {
		case out.JSON != nil:
			response = api.JSON(out.JSON)
		case out.CSV != nil:
			response, ending = api.CSV(out.CSV), ".csv"
		case out.Content == nil:
			response, ending = api.Text(out.Text), ".log"
		case q.Format != "":
			return nil, &link.Error{Param: "format", Cause: fmt.Errorf("this page has no %s form", q.Format)}
		}
		a, err := makeAnswer(http.StatusOK, response)
		if err == nil && ending != "" {
			a.fileName = s.filePrefix() + out.Name + ending
		}
		if err == nil && out.Fleeting {
			a.cacheControl = "no-store"
		}
		return a, err
	})
}

func parseLink(c echo.Context) (link.Query, error) { return link.Parse(c.QueryParams()) }

func (s *Server) filePrefix() string {
	if s.opts.Demo != nil {
		return "generated-demo_"
	}
	return "curvehouse_"
}

func (s *Server) html(c echo.Context, out page.Output, n news) api.Response {
	return api.Response{ContentType: echo.MIMETextHTMLCharsetUTF8, Write: func(w io.Writer) error {
		return views.Page(s.frame(c, out, n), out.Content).Render(context.Background(), w)
	}}
}

// sendPage sends a page that is not worth caching.
func (s *Server) sendPage(c echo.Context, status int, out page.Output, n news) error {
	a, err := makeAnswer(status, s.html(c, out, n))
	if err != nil {
		return err
	}
	a.cacheControl = "no-store"
	return s.send(c, a)
}

func (s *Server) frame(c echo.Context, out page.Output, n news) views.Frame {
	who, path := callerOf(c), c.Request().URL.Path
	f := views.Frame{Title: out.Title, Alerts: out.Alerts, Assets: assetsPath(), Demo: s.opts.Demo != nil, DemoLinks: s.opts.Demo,
		SignedIn: who.admin, CanSignIn: s.opts.AdminToken != "", Refresh: n.refresh, Version: n.version, Busy: len(n.pending) > 0}
	if s.mayRead(c) {
		f.Credit = s.credit(s.opts.Store.View())
	}
	if q, err := parseLink(c); err == nil && len(q.Notices) == 0 && path != "/login" {
		f.URL = q.URL(link.Page(c.Request().URL.EscapedPath()))
	}
	carried := out.Query.Carried()
	for _, e := range explorers {
		f.Nav = append(f.Nav, views.Link{Text: e.name, Href: carried.URL(e.path), Current: path == string(e.path)})
	}
	for _, l := range []views.Link{{Text: "Runs", Href: "/runs"}, {Text: "Staging", Href: "/staging"}, {Text: "Import", Href: "/import"}} {
		l.Current = strings.HasPrefix(path, l.Href)
		f.Nav = append(f.Nav, l)
	}
	return f
}

func (s *Server) badge(c echo.Context, id string) error {
	n := s.fetchRuns(c, []string{id}, s.waits.badge)
	if err := n.blocking(c, true); err != nil {
		return err
	}
	return s.sendCached(c, "", func(ctx context.Context, view *store.View) (*answer, error) {
		badge := views.Badge("fetching", views.Quiet)
		if view.Run(id) != nil {
			verdict, err := page.Review(ctx, s.pageRequest(c, view, link.Query{}), id)
			if err != nil {
				return nil, err
			}
			badge = page.VerdictBadge(verdict)
		}
		return makeAnswer(http.StatusOK, api.Response{ContentType: "image/svg+xml", Write: func(w io.Writer) error { return badge.Render(ctx, w) }})
	})
}

// download sends an artifact's original bytes, always as an attachment.
func (s *Server) download(c echo.Context, id string) error {
	ctx, view := c.Request().Context(), s.opts.Store.View()
	run, err := page.FindRun(view, id)
	if err != nil {
		return err
	}
	detail, err := view.Detail(ctx, id)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(detail.Artifacts, func(a result.Artifact) bool { return page.ArtifactKey(a) == c.Param("key") })
	if at < 0 {
		return echo.NewHTTPError(http.StatusNotFound, "run "+id+" has no such artifact")
	}
	allowTime(c, 15*time.Minute)
	file, err := s.opts.Ingester.Artifact(ctx, run, detail.Artifacts[at], visitor(c))
	if err != nil {
		return err
	}
	name := cmp.Or(file.Name, "artifact")
	if file.ID != 0 && bytes.HasPrefix(file.Data, []byte("PK")) {
		name += ".zip"
	}
	attachment(c, name)
	return c.Blob(http.StatusOK, echo.MIMEOctetStream, file.Data)
}
