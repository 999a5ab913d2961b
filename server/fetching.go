package server

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

const (
	// A page waits a moment for a fetch before it shows progress; data waits longer.
	pageWait = 700 * time.Millisecond
	dataWait = 30 * time.Second
	// checkWait is shorter, as what is stored can answer while GitHub is slow.
	checkWait = 2 * time.Second

	refreshSoon    = 1
	refreshRunning = 5
)

// news is how things stand with the runs that a request names.
type news struct {
	// pending are the first fetches still under way.
	pending []views.Progress
	// failures say why runs cannot be had, and missing are their IDs.
	failures []error
	missing  []string
	// stale says why unfinished runs could not be refreshed.
	stale []string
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
	for i, id := range ids {
		run := s.opts.Store.View().Run(id)
		if (run == nil || run.Origin == "") && fetches[i] != nil {
			select {
			case <-fetches[i].Done():
			case <-ctx.Done():
			}
		} else if fetches[i] != nil && wait == dataWait && run.State == result.Unofficial {
			// A program will not ask again as a page does, and the run may have ended or been re-run.
			fetches[i].Await(ctx, checkWait, dataWait)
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
			if err != nil && !run.Finished() {
				_, cause := s.explain(c, err)
				n.stale = append(n.stale, "Run "+id+" is shown as it was last fetched: "+cause)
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

// blocking gives the error that stops a request. A bad run does so only if the
// request cannot do without it.
func (n news) blocking(c echo.Context, needed bool) error {
	if len(n.failures) > 0 && needed {
		return n.failures[0]
	}
	if len(n.pending) > 0 && wantsJSON(c) {
		c.Response().Header().Set("Retry-After", "5")
		return echo.NewHTTPError(http.StatusServiceUnavailable, fmt.Sprintf("the run is still being fetched after %v; ask again", dataWait))
	}
	return nil
}
