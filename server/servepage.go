package server

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/server/internal/api"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/page"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// pageCall is one request for a page.
type pageCall struct {
	reply replier
	// text, if set, gives the page's text form as a download that may be too large to cache.
	text replier
	// run is the run that the path names, if it names one.
	run string
	// withPull says that the page shows that run's pull request too. pull is the one that the path names, if it names one.
	withPull bool
	pull     int
	// varies holds what the page shows beside the warehouse and the date.
	varies string
}

func (call pageCall) needs(q link.Query) query.Needs {
	switch {
	case call.pull != 0:
		return query.Needs{Pull: query.PullRef{Repo: q.Repo, Number: call.pull}}
	case call.run == "":
		return query.Needs{Runs: q.ChartedRuns()}
	}
	needs := query.Needs{Runs: link.Query{Runs: []string{call.run}, Baseline: q.Baseline}.NamedRuns()}
	if call.withPull && q.Format == "" && !q.Embed {
		needs.PullOf = call.run
	}
	return needs
}

// servePage parses the link, fetches the runs that it names, asks its question
// of the current view, and sends the reply.
func (s *Server) servePage(c echo.Context, call pageCall) error {
	q, err := parseLink(c)
	if err != nil {
		return err
	}
	needs := call.needs(q)
	wait := s.waits.page
	if q.Format != "" || q.Embed {
		wait = s.waits.data
	}
	fetched := s.fetch(c, needs, wait)
	if at := slices.IndexFunc(fetched.failures, func(f runFailure) bool { return s.needsWriter(f.err) }); at >= 0 {
		err := s.handOver(c)
		if err == nil {
			return nil
		}
		fetched.failures[at].err = err // without its writer, a replica still shows the runs that it has
	}
	// A page that asks more than a run has a chart without it, as when an ID is mistyped in its form.
	standsAlone := q.NamesDay() || q.Format == "" && len(q.Runs) > 0 && len(q.Pairs()) > 1
	needsThem := call.run != "" || call.pull == 0 && len(fetched.failures) == len(needs.Runs) && !standsAlone
	if err := fetched.blocking(c, needsThem); err != nil {
		return err
	}
	if len(fetched.pending) > 0 {
		waiting := page.Page{Title: "Fetching", Content: views.ProgressPage(fetched.pending), Link: q}
		return s.sendPage(c, http.StatusOK, waiting, liveness{refresh: fetched.refresh, busy: true})
	}
	q.Notices = slices.Concat(q.Notices, s.failureNotices(c, fetched.failures), fetched.stale)
	if call.text != nil && q.Format == "text" {
		view := s.opts.Store.View()
		return s.sendStream(c, view, func(ctx context.Context) (api.Response, error) {
			r, err := call.text(ctx, s.sourceAfter(c, view, fetched), q)
			return r.data, err
		})
	}

	varies := fmt.Sprint(call.varies, result.Day(time.Now()), fetched.refresh, q.Notices, fetched.pullVersion())
	return s.sendCached(c, varies, func(ctx context.Context, view *store.View) (*answer, error) {
		r, err := call.reply(ctx, s.sourceAfter(c, view, fetched), q)
		if err != nil {
			return nil, err
		}
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case r.page == nil:
			return s.dataAnswer(ctx, r.data)
		case q.IsPicture():
			return s.pictureAnswer(ctx, view, *r.page, q)
		case q.Embed:
			return s.embedAnswer(c, view, *r.page, q)
		}
		r.page.Place(pathOf(c), q)
		live := liveness{refresh: fetched.refresh, version: strconv.FormatInt(view.Seq(), 10) + fetched.pullVersion()}
		if r.page.Awaiting != "" {
			live = liveness{refresh: refreshSoon, version: r.page.Awaiting}
		}
		return s.pageAnswer(c, http.StatusOK, *r.page, live)
	})
}

func parseLink(c echo.Context) (link.Query, error) { return link.Parse(c.QueryParams()) }

func pathOf(c echo.Context) link.Page { return link.Page(c.Request().URL.EscapedPath()) }

func (s *Server) failureNotices(c echo.Context, failures []runFailure) []string {
	var notices []string
	for _, failure := range failures {
		_, message := s.explain(c, failure.err)
		if !strings.Contains(message, failure.id) {
			message = "run " + failure.id + ": " + message
		}
		notices = append(notices, words.Sentence(message))
	}
	return notices
}

func (s *Server) dataAnswer(ctx context.Context, response api.Response) (*answer, error) {
	write := response.Write
	response.Write = func(w io.Writer) error {
		return write(writerFunc(func(p []byte) (int, error) {
			if err := ctx.Err(); err != nil {
				return 0, err
			}
			return w.Write(p)
		}))
	}
	a, err := makeAnswer(http.StatusOK, response)
	if err == nil && response.FileName != "" {
		a.fileName = s.filePrefix() + response.FileName
	}
	if err == nil && response.Fleeting {
		a.cacheControl = "no-store"
	}
	return a, err
}

func (s *Server) filePrefix() string {
	if s.opts.Demo != nil {
		return "generated-demo_"
	}
	return "curvehouse_"
}

// liveness tells a page's script when to look for changes.
type liveness struct {
	// refresh is the seconds after which the page may change, and busy says that it is only waiting.
	refresh int
	busy    bool
	// version is the journal entry that the page was made from, or what it awaits.
	version string
}

func (s *Server) pageAnswer(c echo.Context, status int, p page.Page, live liveness) (*answer, error) {
	a, err := makeAnswer(status, rendered(echo.MIMETextHTMLCharsetUTF8, views.Page(s.frame(c, p, live), p.Content)))
	if err == nil && p.Fleeting {
		a.cacheControl = "no-store"
	}
	return a, err
}

func rendered(contentType string, component templ.Component) api.Response {
	return api.Response{ContentType: contentType, Write: func(w io.Writer) error { return component.Render(context.Background(), w) }}
}

// sendPage sends a page that is not worth caching.
func (s *Server) sendPage(c echo.Context, status int, p page.Page, live liveness) error {
	p.Fleeting = true
	a, err := s.pageAnswer(c, status, p, live)
	if err != nil {
		return err
	}
	return s.send(c, a)
}
