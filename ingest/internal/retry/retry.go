// Package retry is the one way in which ingestion tries something again.
package retry

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v6"
)

// Policy bounds the tries of one operation.
type Policy struct {
	Tries uint
	// Delay is the least wait before the second try, and doubles with each. Up to
	// half as much again is added at random, so parallel calls do not come back together.
	Delay time.Duration
}

// Do calls try until it succeeds, gives an error marked with Stop, or has used
// up its tries. It gives the last error as try made it, or that of ctx if ctx has ended.
func Do(ctx context.Context, policy Policy, try func() error) error {
	// A fifth on either side of 1.25 spans 1 to 1.5.
	delays := &backoff.ExponentialBackOff{
		InitialInterval:     policy.Delay * 5 / 4,
		RandomizationFactor: 0.2,
		Multiplier:          2,
		MaxInterval:         time.Hour,
	}
	operation := func() (struct{}, error) { return struct{}{}, try() }
	_, err := backoff.Retry(ctx, operation, backoff.WithBackOff(delays), backoff.WithMaxTries(policy.Tries), backoff.WithMaxElapsedTime(0))
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	last := backoff.AsRetryError(err).LastErr
	if delayed, ok := errors.AsType[*delayedError](last); ok {
		return delayed.cause
	}
	return last
}

// Stop marks an error that another try would meet again.
func Stop(err error) error { return backoff.Permanent(err) }

// After marks an error whose sender has said how long to wait. That takes the place of the policy's delay.
func After(wait time.Duration, err error) error { return &delayedError{cause: err, wait: wait} }

type delayedError struct {
	cause error
	wait  time.Duration
}

func (e *delayedError) Error() string { return e.cause.Error() }
func (e *delayedError) Unwrap() error { return &backoff.RetryAfterError{Duration: e.wait} }

// Delays gives the waits of work that is put off, where Do would block. Each is
// half as long again as the last, up to longest.
func Delays(first, longest time.Duration) (next func() time.Duration) {
	delays := &backoff.ExponentialBackOff{InitialInterval: first, Multiplier: 1.5, MaxInterval: longest}
	return delays.NextBackOff
}
