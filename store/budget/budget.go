// Package budget lets code that is about to hold much memory, or to wait, say so to
// whoever admitted its request. Outside such a request, it only checks the context.
package budget

import (
	"context"
	"errors"
)

// ErrDone is for a wait to return when no work follows it, so that it need not queue for its turn again.
var ErrDone = errors.New("the work is done")

// Meter is one request's share of the server.
type Meter interface {
	// Spend fails if the request may not hold so many more bytes just now.
	Spend(bytes int64) error
	// Idle lends the request's turn to others while wait runs.
	Idle(wait func() error) error
}

type meterKey struct{}

// With gives a context whose work is counted by a meter.
func With(ctx context.Context, m Meter) context.Context { return context.WithValue(ctx, meterKey{}, m) }

// Spend is called before taking about so many bytes for the rest of a request.
func Spend(ctx context.Context, bytes int64) error {
	if m, ok := ctx.Value(meterKey{}).(Meter); ok && ctx.Err() == nil {
		return m.Spend(bytes)
	}
	return ctx.Err()
}

// Idle runs a wait for the network or for other work. What that does is not counted.
func Idle(ctx context.Context, wait func(context.Context) error) error {
	if m, ok := ctx.Value(meterKey{}).(Meter); ok {
		return m.Idle(func() error { return wait(With(ctx, nil)) })
	}
	return wait(ctx)
}
