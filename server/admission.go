package server

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/server/internal/admit"
)

// DefaultWorkBytes is about how much memory visitors' requests may hold at once.
const DefaultWorkBytes = 256 << 20

const (
	// queueTime is how long a visitor's work waits for its turn, and retryBusy the seconds after which to ask again.
	queueTime = 10 * time.Second
	retryBusy = 5
	// statusClientLeft is what the log and the metrics say of a request that nobody waits for any more.
	statusClientLeft = 499
)

// gates keep the owner's work apart, so that no crowd of visitors can hold it up.
type gates struct{ visitors, owner *admit.Gate }

func newGates(bytes int64) gates {
	return gates{visitors: admit.New(bytes, queueTime), owner: admit.New(bytes, 0)}
}

func (s *Server) gateOf(c echo.Context) *admit.Gate {
	if callerOf(c).admin {
		return s.gates.owner
	}
	return s.gates.visitors
}

// pace drops a visitor who stops reading a large answer. The owner may be paging through it.
func (s *Server) pace(c echo.Context) {
	if !callerOf(c).admin {
		c.Response().Writer = pacedWriter{ResponseWriter: c.Response().Writer, ctx: c.Request().Context(), stall: s.waits.stall}
	}
}

// pacedPiece is what a visitor must take before each deadline. Smaller pieces slow a cached answer, as each is a system call.
const pacedPiece = 256 << 10

type pacedWriter struct {
	http.ResponseWriter
	ctx   context.Context
	stall time.Duration
}

func (w pacedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w pacedWriter) Write(p []byte) (written int, err error) {
	for piece := range slices.Chunk(p, pacedPiece) {
		if err := w.ctx.Err(); err != nil {
			return written, err
		}
		_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(w.stall)) // a test's recorder has none
		n, err := w.ResponseWriter.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}
