package server

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// waits bound how long a request waits for GitHub.
type waits struct {
	// A page waits a moment for a first fetch before it shows progress; data waits longer.
	page, badge, data time.Duration
	// check is short, as what is stored can answer while GitHub is slow.
	check time.Duration
	// adminCheck is for the command line, whose review may gate a merge.
	adminCheck time.Duration
}

var defaultWaits = waits{page: 700 * time.Millisecond, badge: 3 * time.Second, data: 30 * time.Second, check: 2 * time.Second, adminCheck: 10 * time.Second}

// The seconds after which a page asks again.
const (
	refreshSoon    = 1
	refreshRunning = 5
)

// StaleHeader says, query-escaped, that a run could not be checked for a newer attempt.
const StaleHeader = "X-Curvehouse-Stale"

// news is how things stand with the runs that a request names.
type news struct {
	// pending are the first fetches still under way.
	pending []views.Progress
	// failures say why runs cannot be had, and missing are their IDs.
	failures []error
	missing  []string
	// stale says why runs could not be refreshed, and outdated is set if one of
	// them is known to have a newer attempt.
	stale    []string
	outdated error
	// refresh is the seconds after which the page may change.
	refresh int
	// version is the journal entry that the page was made from.
	version string
}

// fetchRuns starts fetching the runs that are not stored and waits a while for
// them. Stored runs are checked for news in the background.
func (s *Server) fetchRuns(c echo.Context, ids []string, wait time.Duration) (n news) {
	if len(ids) == 0 {
		return n
	}
	fetches := make([]*ingest.Fetch, len(ids))
	for i, id := range ids {
		fetches[i] = s.opts.Ingester.Want(id, visitor(c))
	}
	ctx, cancel := context.WithTimeout(c.Request().Context(), wait)
	defer cancel()
	forProgram := wait == s.waits.data
	for i, id := range ids {
		run := s.opts.Store.View().Run(id)
		if (run == nil || run.Origin == "") && fetches[i] != nil {
			select {
			case <-fetches[i].Done():
			case <-ctx.Done():
			}
		} else if fetches[i] != nil && forProgram && run.State == result.Unofficial {
			// A program will not ask again as a page does, and the run may have ended or been re-run.
			check := s.waits.check
			if callerOf(c).admin {
				check = s.waits.adminCheck
			}
			fetches[i].Await(ctx, check, wait)
		}
		var step ingest.Step
		var err error
		ended := true
		if fetches[i] != nil {
			step, ended, err = fetches[i].State()
		}
		switch run = s.opts.Store.View().Run(id); {
		case run != nil && (run.Origin != "" || ended):
			if s.replica != nil {
				s.replica.nudge(id, s.opts.AdminToken)
			}
			if fetches[i] != nil && run.State == result.Unofficial && (err != nil && !errors.Is(err, store.ErrNotFound) || !ended && forProgram) {
				s.noteStale(c, &n, run, fetches[i], err)
			}
			if !ended {
				n.refresh = refreshSoon
			} else if !run.Finished() && n.refresh == 0 {
				n.refresh = refreshRunning
			}
		case !ended:
			n.pending = append(n.pending, views.Progress(step))
		default:
			n.failures, n.missing = append(n.failures, err), append(n.missing, id)
			if err == nil {
				n.failures[len(n.failures)-1] = echo.NewHTTPError(http.StatusNotFound, "run "+id+" was pruned just now; open it again in a minute")
			}
		}
	}
	return n
}

// noteStale tells of a run that could not be checked or refreshed in time. Only a
// header says so unless more is known to exist, so that an outage changes no answer.
func (s *Server) noteStale(c echo.Context, n *news, run *result.Run, fetch *ingest.Fetch, err error) {
	cause := "GitHub has not answered yet"
	if err != nil {
		_, cause = s.explain(c, err)
	}
	notice := "Run " + run.ID + " is shown as it was last fetched: " + cause
	c.Response().Header().Add(StaleHeader, url.QueryEscape(notice))
	if !run.Finished() || fetch.HasNews() {
		n.stale = append(n.stale, notice)
	}
	if fetch.HasNews() && !run.Incomplete {
		n.outdated = echo.NewHTTPError(http.StatusServiceUnavailable, "run "+run.ID+" has a newer attempt, which could not be fetched: "+cause)
	}
}

// blocking gives the error that stops a request. A bad run does so only if the
// request cannot do without it.
func (n news) blocking(c echo.Context, needed bool) error {
	if len(n.failures) > 0 && needed {
		return n.failures[0]
	}
	if len(n.pending) > 0 && wantsJSON(c) {
		c.Response().Header().Set("Retry-After", "5")
		return echo.NewHTTPError(http.StatusServiceUnavailable, "the run is still being fetched; ask again")
	}
	return nil
}
