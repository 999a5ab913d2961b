package server

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/internal/panics"
	"github.com/curvehouse/curvehouse/server/internal/mcp"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/budget"
)

const agentsPath = "/mcp"

func (s *Server) routeAgents() {
	s.echo.Match([]string{http.MethodPost, http.MethodGet, http.MethodDelete}, agentsPath, s.serveAgent, s.readers)
}

func (s *Server) serveAgent(c echo.Context) error {
	if err := s.sameSite(c); err != nil {
		return err
	}
	r := c.Request()
	body, err := io.ReadAll(http.MaxBytesReader(c.Response(), r.Body, mcp.MaxRequestBytes))
	if err != nil {
		return err
	}
	// Any tool may need GitHub, so a replica answers only while its writer is away.
	if s.replica != nil {
		r.Body = io.NopCloser(bytes.NewReader(body))
		if s.handOver(c) == nil {
			return nil
		}
	}
	if isLocal(c) {
		allowTime(c, time.Hour)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	mcp.Serve(c.Response(), r, s.agentCaller(r, callerOf(c)))
	return nil
}

// agentCaller runs tool calls as the sender of a request. A call may outlast the request,
// whose context Echo then reuses, so each has one of its own.
func (s *Server) agentCaller(r *http.Request, who caller) mcp.Caller {
	return func(ctx context.Context, call func(context.Context, mcp.Fetch) error) (err error) {
		// The SDK ends a call with its request only under the newest protocol.
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(r.Context(), cancel)()
		c := s.echo.NewContext(r.Clone(ctx), unsent{header: http.Header{}})
		c.Set(callerKey, who)
		defer func() {
			if err != nil {
				_, message := s.explain(c, err)
				err = errors.New(message)
			}
		}()
		work := func(ctx context.Context) error {
			return call(ctx, func(needs query.Needs) (query.Source, []string, error) {
				var fetched fetchReport
				err := budget.Idle(ctx, func(context.Context) (err error) {
					fetched, err = s.fetchForProgram(c, needs)
					return err
				})
				notices := slices.Concat(s.failureNotices(c, fetched.failures), fetched.stale)
				return s.sourceAfter(c, s.opts.Store.View(), fetched), notices, err
			})
		}
		for {
			err = panics.Catch(func() error { return s.gateOf(c).Do(ctx, work) })
			_, isReading := errors.AsType[*stillReading](err)
			// A command's own server ends with the call, and with it the work that asking again would wait for.
			if !isLocal(c) || !isReading && !errors.Is(err, errStillFetching) || ctx.Err() != nil {
				return err
			}
		}
	}
}

// unsent is a response that goes nowhere.
type unsent struct{ header http.Header }

func (u unsent) Header() http.Header       { return u.header }
func (unsent) Write(p []byte) (int, error) { return len(p), nil }
func (unsent) WriteHeader(int)             {}
