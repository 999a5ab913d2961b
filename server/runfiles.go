package server

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"strconv"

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
	allowTime(c, transferTime)
	var a result.Artifact
	var file io.ReadSeekCloser
	err := s.gateOf(c).Do(c.Request().Context(), func(ctx context.Context) (err error) {
		a, file, err = s.openArtifact(ctx, c, id)
		return err
	})
	if file != nil {
		defer file.Close()
	}
	if err != nil {
		return err
	}
	name := cmp.Or(a.Name, "artifact")
	if start, _ := bufio.NewReader(file).Peek(2); a.ID != 0 && string(start) == "PK" {
		name += ".zip"
	}
	return s.sendFile(c, file, func() {
		attachment(c, name)
		h := c.Response().Header()
		h.Set("Content-Type", echo.MIMEOctetStream)
		h.Set("Cache-Control", cacheControl(c, ""))
		h.Set("ETag", strconv.Quote(link.ArtifactKey(a))) // the bytes of an ID or a hash never change
	})
}

func (s *Server) openArtifact(ctx context.Context, c echo.Context, runID string) (a result.Artifact, _ io.ReadSeekCloser, err error) {
	view := s.opts.Store.View()
	run, err := query.FindRun(view, runID)
	if err != nil {
		return a, nil, err
	}
	detail, err := view.Detail(ctx, runID)
	if err != nil {
		return a, nil, err
	}
	at := slices.IndexFunc(detail.Artifacts, func(a result.Artifact) bool { return link.ArtifactKey(a) == c.Param("key") })
	if at < 0 {
		return a, nil, echo.NewHTTPError(http.StatusNotFound, "run "+runID+" has no such artifact")
	}
	file, err := s.opts.Ingester.OpenArtifact(ctx, run, detail.Artifacts[at], visitor(c))
	return detail.Artifacts[at], file, err
}
