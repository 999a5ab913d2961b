package retry

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

var errFault = errors.New("a fault")

// tryAll runs Do on some outcomes, and gives the wait before each later try.
func tryAll(ctx context.Context, outcomes ...error) (waits []time.Duration, err error) {
	var last time.Time
	err = Do(ctx, Policy{Tries: 3, Delay: time.Second}, func() error {
		if !last.IsZero() {
			waits = append(waits, time.Since(last))
		}
		last = time.Now()
		return outcomes[len(waits)]
	})
	return waits, err
}

func TestDelaysDoubleUntilTheTriesAreUsedUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		waits, err := tryAll(t.Context(), errFault, errFault, errFault)
		rt.Same(t, errFault.Error(), err.Error())
		rt.Same(t, 2, len(waits))
		for i, least := range []time.Duration{time.Second, 2 * time.Second} {
			if waits[i] < least || waits[i] > least*3/2 {
				t.Errorf("wait %d is %v, want from %v to half as much again", i, waits[i], least)
			}
		}
	})
}

func TestMarksSteerTheTriesAndLeaveTheErrorAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		waits, err := tryAll(t.Context(), Stop(errFault))
		rt.Same(t, nil, waits)
		rt.Same(t, true, errors.Is(err, errFault))

		waits, err = tryAll(t.Context(), After(time.Hour, errFault), After(0, errFault), After(time.Hour, errFault))
		rt.Same(t, []time.Duration{time.Hour, 0}, waits)
		rt.Same(t, true, errors.Is(err, errFault))

		_, err = tryAll(t.Context(), errFault, nil)
		rt.OK(t, err)
	})
}

func TestAWaitEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		waits, err := tryAll(ctx, After(time.Hour, errFault))
		rt.Same(t, nil, waits)
		rt.Same(t, true, errors.Is(err, context.DeadlineExceeded))
	})
}
