package server

import (
	"bufio"
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/page"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

func (s *Server) badge(c echo.Context, id string) error {
	if err := s.fetchRuns(c, []string{id}, s.waits.badge).blocking(c, true); err != nil {
		return err
	}
	return s.sendCached(c, "", func(ctx context.Context, view *store.View) (*answer, error) {
		const svg = "image/svg+xml"
		if view.Run(id) == nil {
			return makeAnswer(http.StatusOK, rendered(svg, views.Badge("fetching", views.Quiet)))
		}
		judged, err := query.AskReview(ctx, s.source(c, view), id, "")
		if err != nil {
			return nil, err
		}
		return makeAnswer(http.StatusOK, rendered(svg, page.Badge(judged)))
	})
}

// download sends an artifact's original bytes, always as an attachment.
func (s *Server) download(c echo.Context, id string) error {
	ctx := c.Request().Context()
	view := s.opts.Store.View()
	run, err := query.FindRun(view, id)
	if err != nil {
		return err
	}
	detail, err := view.Detail(ctx, id)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(detail.Artifacts, func(a result.Artifact) bool { return link.ArtifactKey(a) == c.Param("key") })
	if at < 0 {
		return echo.NewHTTPError(http.StatusNotFound, "run "+id+" has no such artifact")
	}
	allowTime(c, 15*time.Minute)
	a := detail.Artifacts[at]
	file, err := s.opts.Ingester.OpenArtifact(ctx, run, a, visitor(c))
	if err != nil {
		return err
	}
	defer file.Close()
	content := bufio.NewReader(file)
	name := cmp.Or(a.Name, "artifact")
	if start, _ := content.Peek(2); a.ID != 0 && string(start) == "PK" {
		name += ".zip"
	}
	attachment(c, name)
	return c.Stream(http.StatusOK, echo.MIMEOctetStream, content)
}
