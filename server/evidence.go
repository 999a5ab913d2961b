package server

import (
	"context"
	"fmt"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/budget"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
)

// writerFailureKey holds, in a request to a replica, why its writer did not answer it.
const writerFailureKey = "writerFailure"

// visitorEvidence reads traces, logs and telemetry within one visitor's limits.
type visitorEvidence struct {
	s *Server
	c echo.Context
	// forProgram is set for an answer that cannot show progress, and so must wait.
	// isChart is set for a chart alone, which waits only for evidence that it draws.
	forProgram, isChart bool
}

func (s *Server) evidenceFor(c echo.Context) visitorEvidence {
	q, _ := parseLink(c) // a bad link is refused before any question is asked
	return visitorEvidence{s: s, c: c, forProgram: q.Format != "" || q.Embed || wantsJSON(c), isChart: q.IsPicture() || q.Embed}
}

func (e visitorEvidence) Jobs(ctx context.Context, run *result.Run) ([]diagnosis.Job, error) {
	return e.s.opts.Ingester.EvidenceJobs(ctx, run)
}

func (e visitorEvidence) Stored(ctx context.Context, of []diagnosis.Subject) (map[string]*diagnosis.Record, []diagnosis.Subject, error) {
	return e.s.opts.Ingester.Evidence(ctx, of)
}

func (e visitorEvidence) Cost(ctx context.Context, subjects []diagnosis.Subject) (jobs int, bytes int64, err error) {
	return e.s.opts.Ingester.EvidenceCost(ctx, subjects)
}

func (e visitorEvidence) Keeps() bool { return e.s.opts.Ingester.KeepsEvidence() }

func (e visitorEvidence) Read(ctx context.Context, name string, subjects []diagnosis.Subject, needed bool) (query.Progress, error) {
	fetch := e.s.opts.Ingester.WantEvidence(name, subjects, visitor(e.c))
	var wait time.Duration
	mustWait := e.forProgram && (needed || !e.isChart)
	if mustWait {
		wait = e.s.waits.data
	} else if needed {
		wait = e.s.waits.page
	}
	if wait > 0 {
		err := budget.Idle(ctx, func(ctx context.Context) error {
			select {
			case <-fetch.Done():
			case <-time.After(wait):
			case <-ctx.Done():
			}
			return nil
		})
		if err != nil {
			return query.Progress{}, err
		}
	}
	step, ended, err := fetch.State()
	switch {
	case !ended && mustWait:
		return query.Progress{}, &stillReading{done: step.Done, total: step.Total}
	case !ended:
		return query.Progress{Pending: true, Message: step.Message, Done: step.Done, Total: step.Total}, nil
	case err == nil:
		return query.Progress{}, nil
	case e.s.needsWriter(err):
		failure, asked := e.c.Get(writerFailureKey).(error)
		if !asked {
			return query.Progress{}, err
		}
		err = failure
	}
	_, cause := e.s.describe(e.c, err)
	return query.Progress{Failure: words.Sentence("some evidence could not be had just now: " + cause)}, nil
}

// stillReading is the answer to a program whose wait for evidence has run out. The work goes on.
type stillReading struct{ done, total int }

func (e *stillReading) Error() string {
	return fmt.Sprintf("traces, logs and telemetry are still being read (%d of %d); ask again", e.done, e.total)
}

// orFromWriter lets a replica's writer fetch the evidence that an answer lacks.
// If the writer is away, the replica answers with what it has.
func (s *Server) orFromWriter(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		err := next(c)
		if !s.needsWriter(err) {
			return err
		}
		if err = s.handOver(c); err == nil {
			return nil
		}
		c.Set(writerFailureKey, err)
		return next(c)
	}
}

// evidenceVersion is what an answer that reads evidence varies by.
func (s *Server) evidenceVersion() string { return fmt.Sprint(s.opts.Store.EvidenceVersion()) }
