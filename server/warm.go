package server

import (
	"context"
	"time"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/query"
)

// Warm reviews the newest runs, so that the first view of their list need not. It gives up after a moment.
func (s *Server) Warm(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	source := query.Source{View: s.opts.Store.View(), Repo: s.opts.Ingester.Repo, Band: s.opts.Band, Now: time.Now()}
	_, _ = query.AskRuns(ctx, source, link.Query{}) // whoever asks next meets any fault again
}
