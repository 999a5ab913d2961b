package server

import (
	"cmp"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/page"
	"github.com/curvehouse/curvehouse/views"
)

// frame gives what stands around a page's content.
func (s *Server) frame(c echo.Context, p page.Page, live liveness) views.Frame {
	f := views.Frame{
		Title:       p.Title,
		Description: p.Description,
		Alerts:      p.Alerts,
		Table:       p.MainTable(),
		Assets:      assetsPath(),
		Demo:        s.opts.Demo != nil,
		DemoLinks:   s.opts.Demo,
		SignedIn:    callerOf(c).admin,
		CanSignIn:   s.opts.AdminToken != "",
		Refresh:     live.refresh,
		Busy:        live.busy,
		Version:     live.version,
	}
	if s.mayRead(c) {
		f.Credit = s.credit(s.opts.Store.View())
	}
	path, question := pathOf(c), p.Link
	q, err := parseLink(c)
	if err == nil && len(q.Notices) == 0 && path != link.Login {
		f.URL = q.URL(path)
	}
	if name, origin, ok := q.Origin(); ok {
		f.Back = views.Link{Text: "Back to " + name, Href: q.Back}
		if !strings.HasPrefix(q.Back, link.Runs.URL()) && !strings.HasPrefix(q.Back, "/pulls") {
			origin.Model, origin.Scenario = cmp.Or(origin.Model, question.Model), cmp.Or(origin.Scenario, question.Scenario)
			question = origin
		}
	}
	if p.HasChart() {
		q.Back = ""
		f.Image = s.opts.PublicURL + q.As("png").URL(path)
	}
	f.Nav = navigation(path, question, p.Tabs)
	return f
}

// navigation asks each page of charts the same question, unless tabs has another for it.
func navigation(path link.Page, question link.Query, tabs map[link.Page]link.Query) []views.Link {
	var links []views.Link
	for _, e := range explorers {
		q, isOwn := tabs[e.path]
		if !isOwn {
			q = question
		}
		links = append(links, views.Link{Text: e.name, Href: q.For(e.path).URL(e.path), Current: path == e.path})
	}
	section := func(name string, p link.Page) views.Link {
		return views.Link{Text: name, Href: p.URL(), Current: strings.HasPrefix(path.URL(), p.URL())}
	}
	return append(links, section("Runs", link.Runs), section("Staging", link.Staging), section("Import", link.Import))
}
