// Package parallel bounds how much work goes on at once.
package parallel

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/curvehouse/curvehouse/internal/panics"
)

// Width is how many objects or artifacts are moved at once.
const Width = 8

// Each calls do for 0 to n-1, Width at a time, and stops at the first error or panic.
func Each(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Width)
	for i := range n {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return panics.Catch(func() error { return do(ctx, i) })
		})
	}
	return group.Wait()
}

// Locks has a lock for every name. The zero value is ready to use.
type Locks struct{ held sync.Map }

// Lock waits until nobody else holds a name, or until ctx ends.
func (l *Locks) Lock(ctx context.Context, name string) (unlock func(), err error) {
	mine := make(chan struct{})
	for {
		other, taken := l.held.LoadOrStore(name, mine)
		if !taken {
			return func() {
				l.held.Delete(name)
				close(mine)
			}, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
