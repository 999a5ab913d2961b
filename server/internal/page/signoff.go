package page

import (
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/signoff"
	"github.com/curvehouse/curvehouse/views"
)

var statusTones = map[signoff.Status]views.Tone{
	signoff.Fail:          views.Bad,
	signoff.Unknown:       views.Warn,
	signoff.Pass:          views.Good,
	signoff.NotApplicable: views.Quiet,
}

// signoffAlert stands under a decision, which the sign-off is no part of.
func signoffAlert(s *query.Signoff) views.Alert {
	text := s.Summary
	if failing := s.With(signoff.Fail); len(failing) > 0 {
		titles := lists.Map(failing, func(c signoff.Check) string { return strings.ToLower(c.Title) })
		text += " Failing: " + strings.Join(titles, ", ") + "."
	}
	details := []views.Link{{Text: "Details", Href: "#signoff"}}
	return views.Alert{Tone: statusTones[s.Status()], Badge: "sign-off", Text: text, Links: details}
}

func signoffSection(s *query.Signoff) views.Section {
	if s == nil {
		return views.Section{}
	}
	table := tabulate(s.With(signoff.Statuses()...),
		cellColumn("Check", func(c signoff.Check) views.Cell {
			if c.Status == signoff.NotApplicable {
				return views.Cell{Text: c.Title, Tone: views.Quiet, Wrap: true}
			}
			return views.Cell{Text: c.Title, Href: c.Link, Wrap: true}
		}),
		cellColumn("Status", func(c signoff.Check) views.Cell { return pill(c.Status.Title(), statusTones[c.Status]) }),
		proseColumn("What the run shows", func(c signoff.Check) string { return c.Message }),
	)
	table.Stacked = true
	return views.Section{
		ID:    "signoff",
		Title: "Sign-off",
		Text:  "Run " + s.RunID + ": " + s.Summary + " Each check's name leads to its evidence. This signs nothing.",
		Table: table,
		Sections: []views.Section{
			{ID: "signoff-people", Title: "What only a person can judge", Items: s.LeftToPeople},
			{ID: "signoff-markdown", Title: "As Markdown", Text: "to paste into the pull request", Folded: true,
				Code: s.Markdown(s.Site), Copyable: true},
		},
		Links: []views.Link{{Text: "JSON", Href: link.RunAPI(s.RunID, "signoff").URL()}},
	}
}
