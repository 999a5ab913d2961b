package github

import "github.com/maypok86/otter/v2"

const cacheBytes = 32 << 20

// cachedAnswer is what a 304 stands for.
type cachedAnswer struct {
	etag, link string
	body       []byte
}

// newETagCache gives a cache of answers, by request, that holds up to so many bytes.
func newETagCache(capacity uint64) *otter.Cache[string, cachedAnswer] {
	return otter.Must(&otter.Options[string, cachedAnswer]{
		MaximumWeight: capacity,
		Weigher: func(key string, a cachedAnswer) uint32 {
			return uint32(len(key) + len(a.etag) + len(a.link) + cap(a.body))
		},
		// Evicting in the call that adds keeps a burst of answers from running ahead of the bound.
		Executor: func(evict func()) { evict() },
	})
}
