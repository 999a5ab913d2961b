package server

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/maypok86/otter/v2"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/server/internal/api"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/query"
)

const (
	nudgeEvery = 3 * time.Second
	// handedHeader stops two replicas that follow each other from passing a request for ever.
	handedHeader = "X-Curvehouse-Replica"
)

// replica is a follower's way to its writer.
type replica struct {
	writer *url.URL
	log    *slog.Logger
	nudged *otter.Cache[string, bool]
	// pulls holds the writer's answers for pages, for as long as one waits to refresh.
	pulls *otter.Cache[query.PullRef, pullLook]

	word       atomic.Pointer[writerWord]
	consulting sync.Mutex
}

func newReplica(writer *url.URL, log *slog.Logger) *replica {
	r := &replica{
		writer: writer,
		log:    log,
		nudged: otter.Must(&otter.Options[string, bool]{
			MaximumSize:      1000,
			ExpiryCalculator: otter.ExpiryCreating[string, bool](nudgeEvery),
		}),
		pulls: otter.Must(&otter.Options[query.PullRef, pullLook]{
			MaximumSize:      1000,
			ExpiryCalculator: otter.ExpiryWriting[query.PullRef, pullLook](refreshSoon * time.Second),
		}),
	}
	r.word.Store(&writerWord{})
	return r
}

// toWriter makes a replica hand a request over. The writer checks who sent it.
func (s *Server) toWriter(next echo.HandlerFunc) echo.HandlerFunc {
	if s.replica == nil {
		return next
	}
	return func(c echo.Context) error {
		if isPress(c) && !callerOf(c).admin && s.opts.AdminToken != "" {
			return s.signInAndBack(c)
		}
		return s.handOver(c)
	}
}

// handOver lets the writer answer. After an error, nothing has been sent.
func (s *Server) handOver(c echo.Context) (failure error) {
	if c.Request().Header.Get(handedHeader) != "" {
		return c.JSON(http.StatusLoopDetected, api.Failure{Error: "--follow must name the writer, and this server is a replica too"})
	}
	allowTime(c, time.Hour)
	proxy := httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(s.replica.writer)
			r.Out.Header.Set("X-Forwarded-For", c.RealIP())
			r.Out.Header.Set(handedHeader, "1")
			if isLocal(c) {
				r.Out.Header.Set("Authorization", "Bearer "+s.opts.AdminToken)
			} else if callerOf(c).browser && s.sameSite(c) == nil {
				r.Out.Header.Del("Origin") // checked here, where the browser's own host is known
			} else if _, signed := s.sessionOf(c); signed && !callerOf(c).admin {
				r.Out.Header.Del("Cookie") // the writer may not have heard that it was signed out
			}
		},
		ModifyResponse: func(response *http.Response) error {
			for name := range response.Header {
				c.Response().Header().Del(name)
			}
			// Whoever made a change should see it here at once; failing that, the next poll brings it.
			if err := s.opts.Ingester.CatchUp(c.Request().Context()); err != nil {
				s.opts.Log.Warn("catching up with the archive failed", "error", err)
			}
			s.audience() // has the writer speak for what is new, while it is known to be there
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) {
			s.opts.Log.Warn("the writer cannot be reached", "error", err)
			failure = echo.NewHTTPError(http.StatusBadGateway,
				"this replica cannot reach its writer, which changes and first fetches need; stored pages still work")
		},
	}
	proxy.ServeHTTP(c.Response(), c.Request())
	return failure
}

// needsWriter reports whether an error is one that handing the request over would cure.
func (s *Server) needsWriter(err error) bool {
	return s.replica != nil && errors.Is(err, ingest.ErrReplica)
}

// nudge asks the writer, now and then, to check a run that is being looked at.
func (r *replica) nudge(id, token string) {
	if _, first := r.nudged.SetIfAbsent(id, true); !first {
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.writer.JoinPath("api/v1/runs", id, "check").String(), nil)
		if err != nil {
			return
		}
		request.Header.Set("Authorization", "Bearer "+token)
		if response, err := http.DefaultClient.Do(request); err != nil {
			r.log.Debug("the writer cannot be reached", "error", err)
		} else {
			_ = response.Body.Close() // it has none
		}
	}()
}

// askPull has the writer look at a pull request. A page waits for it only a moment.
func (r *replica) askPull(ctx context.Context, ref query.PullRef, who ingest.Visitor, forProgram bool, token string) pullLook {
	if look, ok := r.pulls.GetIfPresent(ref); ok && !forProgram {
		return look
	}
	address := r.writer.JoinPath("api/v1", link.Pull(ref.Number).URL(), "check")
	params, patience := url.Values{"repo": {ref.Repo}}, defaultWaits.page
	if forProgram {
		params.Set("wait", "1")
		patience += defaultWaits.data
	}
	address.RawQuery = params.Encode()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var look pullLook
	if err := r.getJSON(ctx, address, who, token, &look); err != nil {
		r.log.Debug("the writer cannot be reached", "error", err)
		const fault = "this replica cannot reach its writer, which alone asks GitHub"
		look = pullLook{PullState: query.PullState{PullRef: ref, Fault: fault}, Status: http.StatusBadGateway}
	}
	r.pulls.Set(ref, look)
	return look
}

func (r *replica) getJSON(ctx context.Context, address *url.URL, who ingest.Visitor, token string, into *pullLook) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("X-Forwarded-For", strings.TrimSuffix(who.Address, "/64"))
	request.Header.Set(handedHeader, "1")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return json.NewDecoder(response.Body).Decode(into)
}
