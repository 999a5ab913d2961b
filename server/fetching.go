package server

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// waits bound how long a request waits for GitHub, and for its client.
type waits struct {
	// A page waits a moment for a first fetch before it shows progress; data waits longer.
	page, badge, data time.Duration
	// check is short, as what is stored can answer while GitHub is slow.
	check time.Duration
	// adminCheck is for the command line, whose review may gate a merge.
	adminCheck time.Duration
	// stall is how long a visitor may take no more of a large answer.
	stall time.Duration
}

var defaultWaits = waits{
	page:       700 * time.Millisecond,
	badge:      3 * time.Second,
	data:       30 * time.Second,
	check:      2 * time.Second,
	adminCheck: 10 * time.Second,
	stall:      30 * time.Second,
}

// The seconds after which a page asks again.
const (
	refreshSoon    = 1
	refreshRunning = 5
)

// StaleHeader says, query-escaped, that a run could not be checked for a newer attempt.
const StaleHeader = "X-Curvehouse-Stale"

// fetchReport is how things stand with the runs that a request names.
type fetchReport struct {
	// pending are the first fetches still under way.
	pending  []views.Progress
	failures []runFailure
	// stale says why runs could not be refreshed, and outdated is set if one of
	// them is known to have a newer attempt.
	stale    []string
	outdated error
	// refresh is the seconds after which the page may change.
	refresh int
	// pull is the pull request that the request needs. refused is set if it asks about one of which nothing can be had.
	pull    query.PullState
	refused error
}

// runFailure says why a run cannot be had.
type runFailure struct {
	id  string
	err error
}

// fetch gets what a question needs from GitHub, as far as it can in a while.
func (s *Server) fetch(c echo.Context, needs query.Needs, wait time.Duration) fetchReport {
	if needs.Pull.Number != 0 {
		return s.fetchPull(c, needs.Pull, wait)
	}
	report := s.fetchRuns(c, needs.Runs, wait)
	view := s.opts.Store.View()
	if run := view.Run(needs.PullOf); run != nil {
		// A page shows the rest of a run meanwhile.
		if wait != s.waits.data {
			wait = 0
		}
		s.addPull(c, &report, query.PullOf(view, run), wait)
	}
	return report
}

// fetchRuns starts fetching the runs that are not stored and waits a while for
// them. Stored runs are checked for changes in the background.
func (s *Server) fetchRuns(c echo.Context, ids []string, wait time.Duration) fetchReport {
	var report fetchReport
	if len(ids) == 0 {
		return report
	}
	// A run that needs no fetch has nil.
	fetches := lists.Map(ids, func(id string) *ingest.Fetch { return s.opts.Ingester.Want(id, visitor(c)) })
	ctx, cancel := context.WithTimeout(c.Request().Context(), wait)
	defer cancel()
	for i, id := range ids {
		if fetches[i] != nil {
			s.awaitFetch(ctx, c, id, fetches[i], wait)
		}
		s.reportFetch(c, &report, id, fetches[i], wait == s.waits.data)
	}
	return report
}

func (s *Server) awaitFetch(ctx context.Context, c echo.Context, id string, fetch *ingest.Fetch, wait time.Duration) {
	run := s.opts.Store.View().Run(id)
	if run == nil || run.Origin == "" {
		select {
		case <-fetch.Done():
		case <-ctx.Done():
		}
		return
	}
	// A program will not ask again as a page does, and the run may have ended or been re-run.
	if wait == s.waits.data && run.State == result.Unofficial {
		check := s.waits.check
		if callerOf(c).admin {
			check = s.waits.adminCheck
		}
		fetch.Await(ctx, check, wait)
	}
}

func (s *Server) reportFetch(c echo.Context, report *fetchReport, id string, fetch *ingest.Fetch, forProgram bool) {
	var step ingest.Step
	var err error
	ended := true
	if fetch != nil {
		step, ended, err = fetch.State()
	}
	run := s.opts.Store.View().Run(id)
	if !ended && (run == nil || run.Origin == "") {
		report.pending = append(report.pending, views.Progress(step))
		return
	}
	if run == nil {
		if err == nil {
			err = echo.NewHTTPError(http.StatusNotFound, "run "+id+" was pruned just now; open it again in a minute")
		}
		report.failures = append(report.failures, runFailure{id: id, err: err})
		return
	}
	if s.replica != nil {
		s.replica.nudge(id, s.opts.AdminToken)
	}
	checkFailed := err != nil && !errors.Is(err, store.ErrNotFound)
	if run.State == result.Unofficial && (checkFailed || !ended && forProgram) {
		s.noteStale(c, report, run, fetch, err)
	}
	if !ended {
		report.refresh = refreshSoon
	} else if !run.Finished() && report.refresh == 0 {
		report.refresh = refreshRunning
	}
}

// noteStale tells of a run that could not be checked or refreshed in time. Only a
// header says so unless more is known to exist, so that an outage changes no answer.
func (s *Server) noteStale(c echo.Context, report *fetchReport, run *result.Run, fetch *ingest.Fetch, err error) {
	cause := "GitHub has not answered yet"
	if err != nil {
		_, cause = s.explain(c, err)
	}
	notice := "Run " + run.ID + " is shown as it was last fetched: " + cause
	c.Response().Header().Add(StaleHeader, url.QueryEscape(notice))
	if !run.Finished() || fetch.HasNews() {
		report.stale = append(report.stale, notice)
	}
	if fetch.HasNews() && !run.Incomplete {
		message := "run " + run.ID + " has a newer attempt, which could not be fetched: " + cause
		report.outdated = echo.NewHTTPError(http.StatusServiceUnavailable, message)
	}
}

// blocking gives the error that stops a request. A bad run does so only if the
// request cannot do without it.
func (r fetchReport) blocking(c echo.Context, needed bool) error {
	if r.refused != nil {
		return r.refused
	}
	if len(r.failures) > 0 && needed {
		return r.failures[0].err
	}
	if len(r.pending) > 0 && wantsJSON(c) {
		c.Response().Header().Set("Retry-After", "5")
		return errStillFetching
	}
	return nil
}

var errStillFetching = echo.NewHTTPError(http.StatusServiceUnavailable, "the run is still being fetched; ask again")
