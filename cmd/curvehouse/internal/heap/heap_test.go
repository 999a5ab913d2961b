package heap

import (
	"context"
	"math"
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

func TestTheLimitFollowsTheLiveHeap(t *testing.T) {
	// The limit is set some time after a collection.
	await := func(least, most int64) {
		t.Helper()
		for range 500 {
			runtime.GC()
			if limit := debug.SetMemoryLimit(-1); least <= limit && limit <= most {
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
		t.Fatalf("the limit is %d, and not from %d to %d", debug.SetMemoryLimit(-1), least, most)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	KeepTight(ctx)
	await(40<<20, 80<<20)

	held := make([]byte, 400<<20)
	await(500<<20, 540<<20)
	runtime.KeepAlive(held)
	await(40<<20, 80<<20)

	stop()
	await(math.MaxInt64, math.MaxInt64)
}
