package query

import (
	"fmt"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store"
)

// Empty says why a result has nothing to show.
type Empty struct {
	Title, Text string
	// Offers are the nearest links that have something.
	Offers []Offer
	// NoChoices says that no other model, date or filter would help, and
	// NeedsData that the warehouse has yet to be filled.
	NoChoices, NeedsData bool
}

// Offer is a link with its text.
type Offer struct{ Text, URL string }

func nothingToShow(text, offer, url string) *Empty {
	return &Empty{Title: "Nothing to show", Text: text, Offers: []Offer{{Text: offer, URL: url}}}
}

// whyEmpty names the first choice of the link that leaves nothing, and offers to undo it.
func (s *Selection) whyEmpty(page link.Page, loaded Loaded) *Empty {
	q := s.asked
	switch {
	case len(s.offered) == 0 && len(s.named) > 0:
		empty := nothingToShow("The run has nothing for this page, and nothing is published yet.", "Read its review", s.named[0].Path())
		empty.Offers = append(empty.Offers, Offer{Text: "Its curves", URL: s.named[0].ChartPath()})
		empty.NoChoices = true
		return empty
	case len(s.offered) == 0:
		return noData(s.source.View)
	case len(s.OfModel()) == 0:
		what := "curves"
		if s.ofEvals {
			what = "evals"
		}
		q.Model = s.defaultModel(s.offered)
		text := fmt.Sprintf("There are no %s for the model %q.", what, s.ModelName())
		return nothingToShow(text, "Show a model that has results", q.URL(page))
	case len(s.tracks) == 0:
		q.Precisions = PrecisionsOf(s.ofScenario)
		text := fmt.Sprintf("%s has no results in %s.", s.ModelName(), strings.ToUpper(strings.Join(s.q.Precisions, " or ")))
		return nothingToShow(text, "Show "+strings.ToUpper(strings.Join(q.Precisions, " and ")), q.URL(page))
	case len(loaded.Curves) > 0 && page == link.Compare:
		return nothingToShow("None of the chosen sides has a curve here.", "Show the overview", OverviewOf(q).URL(page))
	case len(loaded.Curves) > 0:
		q.Metric, q.XMode, q.XMetric, q.Stat = "", "", "", ""
		return nothingToShow("No point here has a value on both of these axes.", "Show throughput against interactivity", q.URL(page))
	case loaded.hiddenCurves+loaded.hiddenPoints > 0:
		return nothingToShow("The filters hide every result.", "Clear the filters", q.Unfiltered().URL(page))
	}
	text := "Nothing was published for this selection on the chosen dates."
	if days := s.PublishedDays(); len(days) > 0 {
		text += fmt.Sprintf(" Its results run from %s to %s.", days[len(days)-1], days[0])
	}
	return nothingToShow(text, "Show the latest", q.Undated().URL(page))
}

// noData tells a new installation how to get some.
func noData(view *store.View) *Empty {
	empty := &Empty{
		Title: "No published results yet",
		Text: "Copy the public history, fetch runs from GitHub, import your own files, or look at generated data first. " +
			"These commands work while the server runs.",
		NoChoices: true,
		NeedsData: true,
	}
	if n := len(view.Runs()); n > 0 {
		empty.Offers = []Offer{{Text: "See the " + words.Plural(n, "stored run"), URL: link.Runs.URL()}}
	}
	return empty
}
