package page

import (
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/views"
)

// Chart is a figure with what must be said beside it when it stands alone.
type Chart struct {
	*views.Figure
	Notes []string
}

func hasThinStretch(f *views.Figure) bool {
	return f != nil && slices.ContainsFunc(f.Series, func(s views.Series) bool { return len(s.Thin) > 0 && !s.Hidden })
}

// Charts lists the page's figures and its panels over time, the main one first.
func (p Page) Charts() []Chart {
	var charts []Chart
	add := func(f views.Figure, notes ...string) {
		if f.Subtitle == "" {
			f.Subtitle = p.subject
		}
		if f.Stamp == "" {
			f.Stamp = p.stamp
		}
		notes = lists.Keep(slices.Concat(p.caveats, notes), isSaid)
		if hasThinStretch(&f) {
			notes = lists.AppendNew(notes, query.ThinNote)
		}
		charts = append(charts, Chart{Figure: &f, Notes: notes})
	}
	if p.main != nil {
		add(*p.main)
	}
	eachSection(p.sections, func(s *views.Section) {
		for _, panel := range s.Panels {
			add(panelFigure(panel, p.clock), panel.Note, s.Text)
		}
		for _, f := range s.Figures {
			add(*f)
		}
	})
	return charts
}

// HasChart reports whether Charts would list any.
func (p Page) HasChart() bool {
	has := p.main != nil
	eachSection(p.sections, func(s *views.Section) { has = has || len(s.Panels)+len(s.Figures) > 0 })
	return has
}

func isSaid(text string) bool { return text != "" }

func eachSection(sections []views.Section, visit func(*views.Section)) {
	for i := range sections {
		visit(&sections[i])
		eachSection(sections[i].Sections, visit)
	}
}

// panelFigure draws a panel over the span that its page shows.
func panelFigure(panel views.Panel, clock *views.Clock) views.Figure {
	f := views.Figure{
		ID:    panel.ID,
		Title: panel.Title,
		X:     views.Axis{Title: "Seconds from the start of the measurement", Tight: true},
		Y:     views.Axis{Title: panel.Unit, Top: panel.Top, Tight: panel.Tight},
	}
	if len(clock.Shades) == 0 {
		f.X.Title = "Seconds"
	}
	isShown := func(t float64) bool { return t >= clock.Shown[0] && t <= clock.Shown[1] }
	for _, line := range panel.Lines {
		s := views.Series{ID: line.Name, Name: line.Name, Style: line.Style}
		s.Line = lists.Keep(line.Samples, func(at [2]float64) bool { return isShown(at[0]) })
		f.Series = append(f.Series, s)
	}
	if panel.Level != 0 {
		f.Guides = append(f.Guides, views.Guide{Value: panel.Level, Label: "cap " + words.Number(panel.Level)})
	}
	for _, shade := range clock.Shades {
		if shade.Span[1] == 0 && isShown(0) {
			f.Guides = append(f.Guides, views.Guide{Vertical: true, Label: "measurement starts"})
		} else if shade.Span[0] > 0 && isShown(shade.Span[0]) {
			f.Guides = append(f.Guides, views.Guide{Vertical: true, Value: shade.Span[0], Label: "ends"})
		}
	}
	return f
}

func pictureLinks(q link.Query, path link.Page, formats ...string) []views.Link {
	return lists.Map(formats, func(format string) views.Link {
		return views.Link{Text: strings.ToUpper(format), Href: q.As(format).URL(path)}
	})
}

// Place ties a page to the address that it was asked for at: each chart gets the
// links to its picture, and each point, sample and log the way back.
func (p Page) Place(path link.Page, q link.Query) {
	view := q.Back
	q.Back = ""
	if view == "" && !link.IsDetail(q.URL(path)) {
		view = q.URL(path)
	}
	leadBack := func(links []views.Link) {
		for i := range links {
			links[i].Href = link.LeadingBack(links[i].Href, view)
		}
	}
	leadBack(p.links)
	eachSection(p.sections, func(s *views.Section) {
		leadBack(s.Links)
		for _, f := range s.Figures {
			q.Panel = f.ID
			f.Pictures = pictureLinks(q, path, "png", "svg")
		}
		for i, panel := range s.Panels {
			q.Panel = panel.ID
			s.Panels[i].Links = append(panel.Links, pictureLinks(q, path, "png")...)
		}
		if s.Table == nil {
			return
		}
		for _, row := range s.Table.Rows {
			for i := range row.Cells {
				row.Cells[i].Href = link.LeadingBack(row.Cells[i].Href, view)
			}
		}
	})
}

// MainTable gives the ID of the page's main table: the one so marked, or else the first.
func (p Page) MainTable() string {
	var main *views.Table
	for _, s := range p.sections {
		if s.Table != nil && !s.Folded && (main == nil || s.Table.ID != "") {
			main = s.Table
		}
	}
	if main == nil {
		return ""
	}
	main.ID = mainTable
	return main.ID
}

const mainTable = "table"
