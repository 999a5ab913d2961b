package server

import (
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

// audience is who may read the warehouse.
type audience int

const (
	// unsettled is a replica's audience until its writer has spoken for all that it holds.
	unsettled audience = iota
	anyone
	adminsOnly
)

const (
	unsettledText = "this replica cannot reach its writer, so it does not know whether its runs are private"
	noReadersText = "this site is private, and nobody can sign in here: start the server with CURVEHOUSE_ADMIN_TOKEN set"
)

// privateRuns remembers whether a version of the warehouse holds a run of a private repository.
type privateRuns struct {
	version uint64
	found   bool
}

func (s *Server) holdsPrivateRun(view *store.View) bool {
	known := s.privateRuns.Load()
	if known == nil || known.version != view.Version() {
		found := slices.ContainsFunc(view.Runs(), func(run *result.Run) bool { return run.Private })
		known = &privateRuns{version: view.Version(), found: found}
		s.privateRuns.Store(known)
	}
	return known.found
}

// audienceOf goes by what is known already. A writer that was public may since have been
// restarted as private, so its word holds only for what the replica had when it asked.
func (s *Server) audienceOf(view *store.View) audience {
	if s.opts.Private || s.holdsPrivateRun(view) {
		return adminsOnly
	}
	if s.replica == nil {
		return anyone
	}
	word := s.replica.word.Load()
	if word.audience == anyone && word.version < view.Version() {
		return unsettled
	}
	return word.audience
}

// audience has a replica ask its writer if need be.
func (s *Server) audience() audience {
	view := s.opts.Store.View()
	if s.replica != nil && (s.audienceOf(view) == unsettled || s.replica.isOutOfTouch()) {
		s.consultWriter(time.Now())
	}
	return s.audienceOf(view)
}

func (s *Server) mayRead(c echo.Context) bool { return callerOf(c).admin || s.audience() == anyone }

// readers guards what anyone may read, unless the warehouse is private.
func (s *Server) readers(next echo.HandlerFunc) echo.HandlerFunc {
	forAdmins := s.admins(next)
	return func(c echo.Context) error {
		isAdmin := callerOf(c).admin
		switch audience := s.audience(); {
		case audience == anyone:
			if !isAdmin {
				c.Response().Before(func() { s.withholdIfOvertaken(c) })
			}
			return next(c)
		case audience == unsettled && !isAdmin:
			c.Response().Header().Set("Retry-After", "2")
			return echo.NewHTTPError(http.StatusServiceUnavailable, unsettledText)
		case s.opts.AdminToken == "" && !isAdmin:
			return echo.NewHTTPError(http.StatusForbidden, noReadersText)
		}
		return forAdmins(c)
	}
}

// withholdIfOvertaken looks again as an answer starts, since a private run may have arrived while it was made.
func (s *Server) withholdIfOvertaken(c echo.Context) {
	if s.audience() == anyone {
		return
	}
	response := c.Response()
	clear(response.Header())
	response.Header().Set("Content-Type", echo.MIMEApplicationJSON)
	response.Header().Set("Retry-After", "1")
	response.Status = http.StatusServiceUnavailable
	response.Writer.WriteHeader(response.Status)
	_, _ = response.Writer.Write([]byte(`{"error":"this site may have just become private; ask again"}`)) // the client may have left
	response.Writer = withheld{unsent: unsent{header: http.Header{}}}
}

// withheld takes the rest of an answer that must not be sent.
type withheld struct{ unsent }

func (withheld) Flush() {}

// whyNobodyReads gives "" if the server can answer its readers.
func (s *Server) whyNobodyReads() string {
	switch audience := s.audience(); {
	case audience == unsettled:
		return unsettledText
	case audience == adminsOnly && s.opts.AdminToken == "":
		return noReadersText
	}
	return ""
}
