// Package heap keeps a server's memory close to what it has in use.
//
// Left alone, Go lets the heap double between collections, and is slow to give back
// what one heavy request needed. A soft limit cures both, but a fixed one would have a
// warehouse that outgrew it do little but collect. So the limit follows the live heap.
package heap

import (
	"context"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// leastRoom keeps a small heap from being collected too often.
const leastRoom = 40 << 20

// KeepTight sets Go's soft limit after each collection, and lifts it at the first one after ctx has ended.
func KeepTight(ctx context.Context) {
	if ctx.Err() != nil {
		debug.SetMemoryLimit(math.MaxInt64)
		return
	}
	debug.SetMemoryLimit(limit())
	// The next collection finds this object unreachable. It holds a pointer, or Go could pack it beside a living one.
	runtime.AddCleanup(new(*byte), KeepTight, ctx)
}

func limit() int64 {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	bytes := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	live, total, objects, free, released := bytes(0), bytes(1), bytes(2), bytes(3), bytes(4)
	// Stacks and the gaps in spans count against the limit too, and a crowd has many stacks.
	overhead := total - objects - free - released
	return overhead + live + max(live/4, leastRoom)
}
