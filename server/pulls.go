package server

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/server/internal/api"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/page"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/views"
)

func (s *Server) routePulls() {
	s.get("/pulls", func(c echo.Context) error { return c.Redirect(http.StatusSeeOther, link.Runs.URL()) })
	s.get("/pulls/:number", withPull(s.pullPage), s.readers, s.orFromWriter)
	// A replica calls this, as only its writer asks GitHub.
	s.get("/api/v1/pulls/:number/check", withPull(func(c echo.Context, number int) error {
		var wait time.Duration
		if c.QueryParam("wait") != "" {
			wait = s.waits.data
		}
		ref := query.PullRef{Repo: c.QueryParam("repo"), Number: number}
		return c.JSON(http.StatusOK, s.lookAtPull(c, ingest.Visitor{Address: visitor(c).Address}, ref, wait))
	}), s.toWriter, s.readers)
}

func withPull(handle func(c echo.Context, number int) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		number, err := api.PullNumber(c.Param("number"))
		if err != nil {
			return err
		}
		return handle(c, number)
	}
}

func (s *Server) pullPage(c echo.Context, number int) error {
	pull := question[*query.Pull]{
		ask: func(ctx context.Context, source query.Source, q link.Query) (*query.Pull, error) {
			r, err := query.AskPull(ctx, source, q)
			if err != nil || q.IsData() {
				return r, err
			}
			return r, r.Explain(ctx, source)
		},
		page: page.Pull,
		json: api.PullJSON,
	}
	return s.servePage(c, pageCall{reply: pull.reply, pull: number, varies: s.evidenceVersion()})
}

// pullLook is how a look at a pull request stands. Status goes with its fault.
type pullLook struct {
	query.PullState
	Status int
}

// lookAtPull sees that GitHub is being asked about a pull request. A page waits only for a first answer.
func (s *Server) lookAtPull(c echo.Context, who ingest.Visitor, ref query.PullRef, wait time.Duration) pullLook {
	ctx, in := c.Request().Context(), s.opts.Ingester
	look := pullLook{PullState: query.PullState{PullRef: ref}}
	repo, ok := in.Repo(ref.Repo)
	if !ok {
		look.Status, look.Fault = http.StatusNotFound, fmt.Sprintf("%.100s is not among this server's repositories", ref.Repo)
		return look
	}
	look.Repo = repo
	forProgram := wait == s.waits.data
	if s.replica != nil {
		return s.replica.askPull(ctx, look.PullRef, who, forProgram, s.opts.AdminToken)
	}
	fetch := in.WantPull(ctx, repo, ref.Number, who, forProgram && who.Trusted)
	if known, _ := in.Pull(ctx, repo, ref.Number); known == nil || forProgram {
		fetch.Await(ctx, wait, wait)
	}
	_, ended, err := fetch.State()
	var readErr error
	look.Known, readErr = in.Pull(ctx, repo, ref.Number)
	switch {
	case err != nil || readErr != nil:
		look.Status, look.Fault = s.describe(c, cmp.Or(err, readErr))
	case !ended && forProgram:
		look.Status, look.Fault = http.StatusServiceUnavailable, "GitHub has not answered yet"
	}
	look.Asking = !ended
	return look
}

// addPull adds a pull request, if there is one, to a report.
func (s *Server) addPull(c echo.Context, report *fetchReport, ref query.PullRef, wait time.Duration) (status int) {
	if ref.Number == 0 {
		return 0
	}
	look := s.lookAtPull(c, visitor(c), ref, wait)
	report.pull = look.PullState
	if look.Asking {
		report.refresh = refreshSoon
	}
	return look.Status
}

// fetchPull finds a pull request's sweeps, and fetches the newest.
func (s *Server) fetchPull(c echo.Context, ref query.PullRef, wait time.Duration) fetchReport {
	var found fetchReport
	status := s.addPull(c, &found, ref, wait)
	source := s.sourceAfter(c, s.opts.Store.View(), found)
	switch pull := found.pull; {
	case pull.Known != nil:
	case pull.Fault == "":
		found.pending = []views.Progress{{Message: fmt.Sprintf("Looking for the sweeps of PR %d on GitHub", ref.Number)}}
	case !source.HasRunsOfPull():
		found.refused = echo.NewHTTPError(status, pull.Fault)
	}
	report := s.fetchRuns(c, source.TriesToFetch(), wait)
	report.pull, report.refused = found.pull, found.refused
	report.pending = append(report.pending, found.pending...)
	report.refresh = cmp.Or(found.refresh, report.refresh)
	return report
}

// pullVersion changes with all that an answer may say of the report's pull request.
func (r fetchReport) pullVersion() string {
	if r.pull.Number == 0 {
		return ""
	}
	state := r.pull
	state.Asking = state.Asking && state.Known == nil
	text, _ := json.Marshal(state) // it holds only strings, numbers and times
	return fmt.Sprintf("-%x", xxhash.Sum64(text))
}
