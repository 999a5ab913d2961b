package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/internal/panics"
	"github.com/curvehouse/curvehouse/server/internal/admit"
	"github.com/curvehouse/curvehouse/server/internal/api"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/page"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/views"
)

// statuses maps each kind of error to its status. The first match wins.
var statuses = []struct {
	kind   error
	status int
}{
	{kind: store.ErrNotFound, status: http.StatusNotFound},
	{kind: github.ErrNotFound, status: http.StatusNotFound},
	{kind: github.ErrExpired, status: http.StatusGone},
	{kind: ingest.ErrInvalid, status: http.StatusBadRequest},
	{kind: ingest.ErrConflict, status: http.StatusConflict},
	{kind: ingest.ErrLimited, status: http.StatusTooManyRequests},
	{kind: github.ErrTooLarge, status: http.StatusRequestEntityTooLarge},
	{kind: github.ErrNoToken, status: http.StatusServiceUnavailable},
	{kind: ingest.ErrReplica, status: http.StatusServiceUnavailable},
	{kind: github.ErrBadToken, status: http.StatusBadGateway},
	{kind: github.ErrForbidden, status: http.StatusBadGateway},
	{kind: github.ErrUnavailable, status: http.StatusBadGateway},
	{kind: admit.ErrBusy, status: http.StatusServiceUnavailable},
	{kind: context.DeadlineExceeded, status: http.StatusServiceUnavailable},
	{kind: context.Canceled, status: http.StatusServiceUnavailable},
}

// explain is describe for an error that is the request's answer, and says when to ask again.
func (s *Server) explain(c echo.Context, err error) (status int, message string) {
	if limited, ok := errors.AsType[*github.RateLimitError](err); ok {
		c.Response().Header().Set("Retry-After", strconv.Itoa(max(int(time.Until(limited.Until).Seconds()), 1)))
	}
	if _, ok := errors.AsType[*stillReading](err); ok {
		c.Response().Header().Set("Retry-After", "1")
		return http.StatusServiceUnavailable, err.Error()
	}
	if isBusy(err) {
		c.Response().Header().Set("Retry-After", strconv.Itoa(retryBusy))
	}
	return s.describe(c, err)
}

func isBusy(err error) bool {
	return errors.Is(err, admit.ErrBusy) || errors.Is(err, context.DeadlineExceeded)
}

// describe gives an error's status, and its text as far as the caller may see it.
func (s *Server) describe(c echo.Context, err error) (status int, message string) {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal.Status, refusal.Message
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return http.StatusRequestEntityTooLarge, fmt.Sprintf("the request passes the limit of %d KiB", tooLarge.Limit>>10)
	}
	if plain, ok := errors.AsType[*echo.HTTPError](err); ok {
		return plain.Code, fmt.Sprint(plain.Message)
	}
	if _, ok := errors.AsType[*link.Error](err); ok {
		return http.StatusBadRequest, err.Error()
	}
	if _, ok := errors.AsType[*github.RateLimitError](err); ok {
		return http.StatusTooManyRequests, err.Error()
	}
	for _, known := range statuses {
		if errors.Is(err, known.kind) {
			return known.status, err.Error()
		}
	}
	s.opts.Log.Error("request failed", "path", c.Request().URL.Path, "error", err, panics.Stack(err))
	if callerOf(c).admin {
		return http.StatusInternalServerError, err.Error()
	}
	return http.StatusInternalServerError, "Internal server error"
}

// wantsJSON tells a program's request from a browser's.
func wantsJSON(c echo.Context) bool {
	r := c.Request()
	if isPress(c) {
		return false
	}
	return strings.HasPrefix(r.URL.Path+"/", "/api/") || strings.HasPrefix(r.URL.Path, "/webhooks/") ||
		r.URL.Path == "/metrics" || r.URL.Path == agentsPath ||
		slices.Contains([]string{"json", "csv", "svg", "png"}, c.QueryParam("format"))
}

// fail is the one place where an error becomes an answer.
func (s *Server) fail(err error, c echo.Context) {
	if c.Response().Committed {
		return
	}
	if errors.Is(c.Request().Context().Err(), context.Canceled) {
		c.Response().WriteHeader(statusClientLeft)
		return
	}
	if s.needsWriter(err) {
		err = s.handOver(c)
		if err == nil {
			return
		}
	}
	if err := s.sendFailure(c, err); err != nil {
		s.opts.Log.Debug("the error could not be sent", "error", err)
	}
}

func (s *Server) sendFailure(c echo.Context, err error) error {
	status, message := s.explain(c, err)
	if wantsJSON(c) {
		return c.JSON(status, api.Failure{Error: message})
	}
	back := views.Link{Text: "Published results", Href: link.Inference.URL()}
	if id := c.Param("id"); s.mayRead(c) && s.opts.Store.View().Run(id) != nil && c.Path() != "/runs/:id" {
		back = views.Link{Text: "Back to run " + id, Href: link.Run(id).URL()}
	}
	allRuns := views.Link{Text: "All runs", Href: link.Runs.URL()}
	if refused, ok := errors.AsType[*link.Error](err); ok {
		return s.sendPage(c, status, page.Refused(http.StatusText(status), refused, back, allRuns), liveness{})
	}
	var live liveness
	if isBusy(err) && c.Request().Method == http.MethodGet {
		live.refresh = retryBusy
	}
	return s.sendPage(c, status, page.Message(http.StatusText(status), message, back, allRuns), live)
}
