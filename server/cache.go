package server

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"

	"github.com/curvehouse/curvehouse/store"
)

const (
	cacheBytes   = 12 << 20
	buildTimeout = 90 * time.Second
)

// cache holds answers by the version of the warehouse that they were made
// from, so a change leaves none of them reachable.
type cache struct {
	answers *otter.Cache[string, *answer]
	making  singleflight.Group
}

func newCache() *cache {
	return &cache{answers: otter.Must(&otter.Options[string, *answer]{
		MaximumWeight: cacheBytes,
		Weigher:       func(key string, a *answer) uint32 { return uint32(min(len(key)+len(a.gzipped)+200, 1<<30)) },
	})}
}

func answerKey(c echo.Context, view *store.View, varies string) string {
	u := c.Request().URL
	version := strconv.FormatUint(view.Version(), 10)
	admin := strconv.FormatBool(callerOf(c).admin)
	return strings.Join([]string{version, admin, varies, u.EscapedPath(), u.RawQuery}, "\n")
}

// builder makes an answer of a view. It may be stopped and called again.
type builder func(context.Context, *store.View) (*answer, error)

// sendCached sends what build makes of the current view. varies holds whatever
// else, beside the view and the URL, the answer depends on.
func (s *Server) sendCached(c echo.Context, varies string, build builder) error {
	view := s.opts.Store.View()
	key := answerKey(c, view, varies)
	for {
		if a, ok := s.cache.answers.GetIfPresent(key); ok {
			return s.send(c, a)
		}
		made, err, _ := s.cache.making.Do(key, func() (any, error) { return s.buildAndCache(c, view, key, build) })
		switch {
		case err == nil:
			return s.send(c, made.(*answer))
		case !errors.Is(err, errClientLeft) || c.Request().Context().Err() != nil:
			return err
		}
		// The first to ask has left, and the work stopped. This client still wants it.
	}
}

var errClientLeft = errors.New("the client left")

func (s *Server) buildAndCache(c echo.Context, view *store.View, key string, build builder) (a *answer, err error) {
	ctx, cancel := context.WithTimeout(c.Request().Context(), buildTimeout)
	defer cancel()
	err = s.gateOf(c).Do(ctx, func(ctx context.Context) (err error) {
		a, err = build(ctx, view)
		return err
	})
	if c.Request().Context().Err() != nil {
		return nil, errClientLeft
	}
	if err != nil {
		return nil, err
	}
	a.credit = s.credit(view)
	if a.cacheControl != "no-store" && a.spooled == nil {
		s.cache.answers.Set(key, a)
	}
	return a, nil
}
