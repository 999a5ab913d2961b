package github

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const cacheBytes = 32 << 20

// cachedAnswer is what a 304 stands for.
type cachedAnswer struct {
	etag, link string
	body       []byte
}

func (a cachedAnswer) size(key string) int { return len(key) + len(a.etag) + len(a.link) + cap(a.body) }

// etagCache keeps the answers last used, up to a total size.
type etagCache struct {
	mu      sync.Mutex
	answers *simplelru.LRU[string, cachedAnswer]
	free    int
}

func newETagCache(capacity int) *etagCache {
	c := &etagCache{free: capacity}
	// NewLRU fails only on a count below one.
	c.answers, _ = simplelru.NewLRU(math.MaxInt, func(key string, evicted cachedAnswer) { c.free += evicted.size(key) })
	return c
}

func (c *etagCache) get(key string) (cachedAnswer, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.answers.Get(key)
}

func (c *etagCache) add(key string, answer cachedAnswer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.answers.Remove(key)
	c.answers.Add(key, answer)
	for c.free -= answer.size(key); c.free < 0; {
		c.answers.RemoveOldest()
	}
}
