package server

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/server/internal/api"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/page"
	"github.com/curvehouse/curvehouse/server/internal/picture"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/budget"
	"github.com/curvehouse/curvehouse/views"
)

// About what it takes to draw a picture.
const (
	pngBytes = 48 << 20
	svgBytes = 8 << 20
)

// chartOf gives the chart that a link names by its panel, or else the page's first.
func chartOf(p page.Page, q link.Query) (page.Chart, error) {
	charts := p.Charts()
	if len(charts) == 0 {
		return page.Chart{}, echo.NewHTTPError(http.StatusNotFound, words.Join(" ", "This page has no chart.", p.Description))
	}
	at := slices.IndexFunc(charts, func(c page.Chart) bool { return q.Panel == "" || c.ID == q.Panel })
	if at < 0 {
		ids := strings.Join(lists.Map(charts, func(c page.Chart) string { return c.ID }), ", ")
		return page.Chart{}, &link.Error{Param: "panel", Cause: fmt.Errorf("%.40q is not among this page's charts: %s", q.Panel, ids)}
	}
	return charts[at], nil
}

// pictureAnswer draws one of a page's charts as SVG or PNG.
func (s *Server) pictureAnswer(ctx context.Context, view *store.View, p page.Page, q link.Query) (*answer, error) {
	chart, err := chartOf(p, q)
	if err != nil {
		return nil, err
	}
	needs := int64(pngBytes)
	if q.Format == "svg" {
		needs = svgBytes
	}
	if err := budget.Spend(ctx, needs); err != nil {
		return nil, err
	}
	drawn := picture.Picture{Figure: chart.Figure, Notes: chart.Notes, Credit: s.credit(view), Dark: q.Theme == "dark"}
	response := api.Response{ContentType: "image/png", Write: drawn.PNG}
	if q.Format == "svg" {
		response = api.Response{ContentType: "image/svg+xml", Write: drawn.SVG}
	}
	response.FileName = strings.Join(strings.Fields(strings.ReplaceAll(chart.Subtitle+" "+chart.Title, "·", "")), "-")
	response.FileName = fmt.Sprintf("%.120s.%s", response.FileName, q.Format)
	response.Fleeting = p.Fleeting
	a, err := s.dataAnswer(ctx, response)
	if err == nil {
		a.inline, a.policy = true, picturePolicy
	}
	return a, err
}

// embedAnswer gives one of a page's charts alone, for another site to frame. Without one it says why, as a refusal could not be framed.
func (s *Server) embedAnswer(c echo.Context, view *store.View, p page.Page, q link.Query) (*answer, error) {
	chart, err := chartOf(p, q)
	notes := chart.Notes
	if err != nil {
		_, message := s.describe(c, err)
		notes = []string{message}
	} else {
		notes = append([]string{chart.Stamp}, notes...)
	}
	q.Embed, q.Panel = false, ""
	frame := views.Frame{Title: p.Title, Assets: assetsPath(), Credit: s.credit(view), URL: q.URL(pathOf(c))}
	a, err := makeAnswer(http.StatusOK, rendered(echo.MIMETextHTMLCharsetUTF8, views.EmbedPage(frame, chart.Figure, notes)))
	if err != nil {
		return nil, err
	}
	a.policy = embedPolicy
	if p.Fleeting {
		a.cacheControl = "no-store"
	}
	return a, nil
}
