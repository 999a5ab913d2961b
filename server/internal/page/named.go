package page

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

// runNotices says what anyone who looks at a run must know.
func runNotices(run *result.Run) []string {
	var said []string
	say := func(format string, args ...any) { said = append(said, "Run "+run.ID+fmt.Sprintf(format, args...)) }
	switch {
	case run.State == result.Retracted:
		say(" is retracted: %s", run.Reason)
	case !run.Finished() && run.Empty():
		say(" is in progress and has no results yet. This page follows it.")
	case !run.Finished():
		say(" is in progress, so more results may come. This page follows it.")
	case run.Partial():
		say(" ended in %s, so its results are partial.", cmp.Or(strings.TrimPrefix(run.Conclusion, "success"), "unreadable or missing artifacts"))
	case run.Alert != "":
		say(": %s", run.Alert)
	case run.Empty() && run.ReusedRunID == "" && run.NothingToPublish == "" && len(run.Problems) == 0 && len(run.Stats) == 0 && len(run.FailedEvals) == 0:
		say(" has no results. Its jobs may have been skipped or have failed.")
	}
	if run.NewerAttempt > 0 {
		say(" is pinned to attempt %d, and a newer attempt, %d, exists. Stage or publish it again to take that.", run.Attempt, run.NewerAttempt)
	}
	if notice := correctionNotice(run); notice != "" {
		said = append(said, notice)
	}
	if run.RetractedPoints > 0 {
		say(" has %s, left out of every chart.", plural(run.RetractedPoints, "retracted point"))
	}
	if rows := run.Rows; rows.Failed+rows.Rejected > 0 {
		say(": of %s read, %d kept, %d duplicate, %d failed and %d rejected. Its review gives each reason.", plural(rows.Read, "row"), rows.Kept, rows.Duplicate, rows.Failed, rows.Rejected)
	}
	for _, problem := range run.Problems {
		say(": %s", problem)
	}
	return said
}

// noteNamedRuns reports on the named runs, and on any with nothing on these tracks.
func (s *selection) noteNamedRuns(tracks []*curve.Track, what string) {
	for _, run := range s.named {
		for _, notice := range runNotices(run) {
			s.alert("%s", notice)
		}
		if !run.Empty() && !slices.ContainsFunc(tracks, func(t *curve.Track) bool { return hasRun(t, run) }) {
			s.alert("Run %s has no %s. It has %s and %s in all.", run.ID, what, plural(run.Points, "point"), plural(run.Evals, "eval"))
		}
	}
}

func runName(run *result.Run) string {
	name := "Run " + run.ID + " · " + string(run.State)
	if run.PR > 0 {
		name += fmt.Sprintf(" · PR %d", run.PR)
	}
	return name
}

// verdicts gives each named run's one-line verdict, which leads to its review.
func (s *selection) verdicts(ctx context.Context) ([]views.Alert, error) {
	var alerts []views.Alert
	for _, run := range s.named {
		r, err := s.review(ctx, run)
		if err != nil {
			return nil, err
		}
		_, sentence, _ := strings.Cut(r.Summary, ": ")
		alert := views.Alert{Tone: verdictTone(r.Verdict), Badge: r.Verdict.Title(), Text: runName(run) + ": " + sentence}
		if len(r.Blockers()) > 0 && alert.Tone != views.Bad {
			alert.Tone = views.Warn
		}
		if len(r.Warnings) > 0 {
			kinds := slices.Compact(mapped(r.Warnings, func(w review.Warning) string { return strings.ReplaceAll(string(w.Kind), "_", " ") }))
			alert.Text += " Check: " + strings.Join(kinds, ", ") + "."
		}
		alert.Links = []views.Link{{Text: "Read the review", Href: run.Path()}}
		alerts = append(alerts, alert)
	}
	return alerts, nil
}

// elsewhere links to each other model and scenario that a run has curves of.
func (s *selection) elsewhere(run *result.Run, page link.Page) []views.Link {
	var links []views.Link
	for _, t := range s.offered {
		if !hasRun(t, run) || slices.Contains(s.tracks, t) {
			continue
		}
		model, _ := s.catalog().LookupModel(t.Model)
		q := link.Query{Runs: s.q.Runs, Dates: s.q.Dates, Staged: s.q.Staged, Model: t.Model}
		text := model.Release
		if page != link.Evaluation {
			q.Scenario, text = &t.Scenario, text+" "+t.Name()
		}
		links = addNew(links, views.Link{Text: text, Href: q.URL(page)})
	}
	return links
}

// explorer starts a page with what the link's runs need said.
func (s *selection) explorer(ctx context.Context, heading string, page link.Page) (p views.Explorer, err error) {
	p.Heading = heading
	if p.Runs, err = s.verdicts(ctx); err != nil {
		return p, err
	}
	for i, run := range s.named {
		links := s.elsewhere(run, page)
		if len(links) == 0 {
			continue
		}
		id := "other-" + run.ID
		p.Runs[i].Links = append(p.Runs[i].Links, views.Link{Text: "Its other results (" + number(float64(len(links))) + ")", Href: "#" + id})
		p.Sections = append(p.Sections, views.Section{ID: id, Title: "Other results of run " + run.ID, Links: links})
	}
	// Only the first few show without scrolling, so trouble goes first.
	gravity := map[views.Tone]int{views.Bad: 2, views.Warn: 1}
	slices.SortStableFunc(p.Runs, func(a, b views.Alert) int { return gravity[b.Tone] - gravity[a.Tone] })
	return p, nil
}

// finish gives a built page its notices and wraps it up.
func (s *selection) finish(p views.Explorer, title string) Output {
	p.Notes, p.LegendNote = s.notes, s.legend
	if p.Empty != nil && len(s.offered) == 0 {
		p.Form = views.Form{}
	}
	return Output{Title: title, Content: views.ExplorerPage(p), Alerts: s.views(), Query: s.q}
}

// emptiness says why a page has nothing to draw, and offers the nearest link that has.
func (s *selection) emptiness(page link.Page, tally *loaded) *views.Empty {
	empty := &views.Empty{Title: "Nothing to show"}
	offer := func(text string, change func(*link.Query)) {
		empty.Links = append(empty.Links, views.Link{Text: text, Href: s.Query.With(func(q *link.Query) { q.Format = ""; change(q) }).URL(page)})
	}
	switch {
	case len(s.offered) == 0 && len(s.named) > 0:
		empty.Text = "The run has nothing for this page, and nothing is published yet."
		empty.Links = []views.Link{{Text: "Read its review", Href: s.named[0].Path()}, {Text: "Its curves", Href: s.named[0].ChartPath()}}
	case len(s.offered) == 0:
		return s.noData()
	case len(s.ofModel()) == 0:
		empty.Text = fmt.Sprintf("There are no %s for the model %q (g_model).", choose(s.ofEvals, "evals", "curves"), s.Query.Model)
		offer("Show a model that has results", func(q *link.Query) { q.Model = "" })
	case len(s.tracks) == 0:
		empty.Text = fmt.Sprintf("%s has no results in %s (i_prec).", s.modelName(), strings.ToUpper(strings.Join(s.q.Precisions, " or ")))
		offer("Show "+strings.ToUpper(strings.Join(distinct(s.ofScenario, precisionOf), " and ")), func(q *link.Query) { q.Precisions = distinct(s.ofScenario, precisionOf) })
	case len(tally.curves) > 0 && page == link.Compare:
		empty.Text = "None of the chosen sides has a curve here."
		offer("Show the overview", func(q *link.Query) { *q = link.Query{} })
	case len(tally.curves) > 0:
		empty.Text = "No point here has a value on both of these axes."
		offer("Show throughput against interactivity", func(q *link.Query) { q.Metric, q.XMode, q.XMetric, q.Stat = "", "", "", "" })
	case tally.hiddenCurves+tally.hiddenPoints > 0:
		empty.Text = "The filters hide every result."
		offer("Clear the filters", func(q *link.Query) {
			q.Series, q.Vendors, q.Hardware, q.Frameworks, q.Deployments, q.Speculation = nil, nil, nil, nil, nil, nil
			q.Current, q.Compared, q.Engine, q.TTFTLimit = nil, nil, "", 0
		})
	default:
		empty.Text = "Nothing was published for this selection on the chosen dates."
		if days := s.publishedDays(s.tracks); len(days) > 0 {
			empty.Text += fmt.Sprintf(" Its results run from %s to %s.", days[len(days)-1], days[0])
		}
		offer("Show the latest", func(q *link.Query) { q.RunDate, q.EvalDate, q.AsOfRun, q.Dates, q.From, q.To = "", "", "", nil, "", "" })
	}
	return empty
}

// noData tells a new installation how to get some.
func (r Request) noData() *views.Empty {
	empty := &views.Empty{
		Title: "No published results yet",
		Text:  "Copy the public history, fetch runs from GitHub, import your own files, or look at generated data first. These commands work while the server runs.",
		Commands: []string{
			"curvehouse mirror https://inferencex.semianalysis.com",
			"GITHUB_TOKEN=… curvehouse sync",
			"curvehouse import results_bmk.zip --as official",
			"curvehouse serve --demo",
		},
	}
	if n := len(r.View.Runs()); n > 0 {
		empty.Links = []views.Link{{Text: "See the " + plural(n, "stored run"), Href: string(link.Runs)}}
	}
	return empty
}

// explain adds the reason for an empty page to its notices, for the JSON.
func (s *selection) explain(empty *views.Empty) {
	if empty != nil && s.Query.Format != "" {
		s.alert("%s: %s", empty.Title, empty.Text)
	}
}
