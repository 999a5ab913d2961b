package query

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
)

const runsPerPage = 25

// Runs is one page of a list of runs: the result behind /runs and /staging.
type Runs struct {
	Catalog *catalog.Catalog
	Link    link.Query
	Now     time.Time
	Rows    []ListedRun
	Paging  Paging
	// Total counts the runs on all of the list's pages.
	Total int
	// Stored lists every run, whatever the filters say.
	Stored []*result.Run
	// Empty says why no run passes the filters of /runs.
	Empty *Empty
}

// ListedRun is a run with its decision and verdict.
type ListedRun struct {
	*result.Run
	*store.Outline
	// Sweep is the run that a merge reuses, or nil.
	Sweep *result.Run
}

// AskRuns lists the runs that pass a link's filters, newest first.
func AskRuns(ctx context.Context, source Source, q link.Query) (*Runs, error) {
	matching, err := MatchingRuns(ctx, source, q)
	if err != nil {
		return nil, err
	}
	r, err := listRuns(ctx, source, q, matching)
	if err == nil && r.Total == 0 {
		r.Empty = whyNoRuns(source.View, q)
	}
	return r, err
}

// AskStaged lists the staged runs, the last to be staged first.
func AskStaged(ctx context.Context, source Source, q link.Query) (*Runs, error) {
	staged := stagedRuns(source.View)
	slices.SortStableFunc(staged, func(a, b *result.Run) int { return b.StagedAt.Compare(a.StagedAt) })
	return listRuns(ctx, source, link.Query{PageNumber: q.PageNumber}, staged)
}

func stagedRuns(view *store.View) []*result.Run {
	return described(view, link.Query{State: result.Staged})
}

func listRuns(ctx context.Context, source Source, q link.Query, runs []*result.Run) (*Runs, error) {
	shown, paging := paged(runs, runsPerPage, q.PageNumber)
	outlines, err := source.View.Outlines(ctx, shown, source.Band)
	if err != nil {
		return nil, err
	}
	r := &Runs{Catalog: source.View.Catalog(), Link: q, Now: source.Now, Paging: paging, Total: len(runs), Stored: source.View.Runs()}
	for i, run := range shown {
		r.Rows = append(r.Rows, ListedRun{Run: run, Outline: outlines[i], Sweep: source.View.Run(run.ReusedRunID)})
	}
	return r, nil
}

func whyNoRuns(view *store.View, q link.Query) *Empty {
	if id, err := result.ParseRunRef(q.Search); err == nil && view.Run(id) == nil {
		return &Empty{
			Title:  "Run " + id + " is not stored yet",
			Text:   "Opening it fetches it from GitHub.",
			Offers: []Offer{{Text: "Open run " + id, URL: link.Run(id).URL()}},
		}
	}
	if len(view.Runs()) == 0 {
		return noData(view)
	}
	return &Empty{
		Title:  "No run matches",
		Text:   "None of the " + words.Plural(len(view.Runs()), "stored run") + " passes these filters.",
		Offers: []Offer{{Text: "Clear the filters", URL: link.Runs.URL()}},
	}
}

// MatchingRuns gives the runs that pass a link's filters, newest first.
func MatchingRuns(ctx context.Context, source Source, q link.Query) ([]*result.Run, error) {
	runs := described(source.View, q)
	if len(q.Decisions)+len(q.Verdicts) == 0 {
		return runs, nil
	}
	outlines, err := source.View.Outlines(ctx, runs, source.Band)
	if err != nil {
		return nil, err
	}
	var matching []*result.Run
	for i, o := range outlines {
		if allows(q.Decisions, string(o.Decision)) && allows(q.Verdicts, string(o.Verdict)) {
			matching = append(matching, runs[i])
		}
	}
	return matching, nil
}

// described gives the runs that pass those of a link's filters that need no review.
func described(view *store.View, q link.Query) []*result.Run {
	var models []string
	if q.Model != "" {
		models = ModelKeys(view.Catalog(), q.Model)
	}
	found := searchFor(q.Search)
	return lists.Keep(view.Runs(), func(run *result.Run) bool {
		return (q.State == "" || run.State == q.State) &&
			run.Date >= q.From && (q.To == "" || run.Date <= q.To) &&
			allowsAny(models, run.Models) && allowsAny(q.Hardware, run.Hardware) &&
			(q.Branch == "" || run.Branch == q.Branch) &&
			(q.PR == 0 || int64(run.PR) == q.PR) &&
			found(run)
	})
}

func allowsAny(list, values []string) bool {
	return len(list) == 0 || slices.ContainsFunc(values, func(value string) bool { return slices.Contains(list, value) })
}

// searchFor takes a run, its merge or its pull request by number, and anything else as text.
func searchFor(text string) func(*result.Run) bool {
	if id, err := result.ParseRunRef(text); err == nil {
		return func(run *result.Run) bool { return run.ID == id || run.MergeRunID == id || strconv.Itoa(run.PR) == id }
	}
	text = strings.ToLower(text)
	return func(run *result.Run) bool {
		return text == "" || strings.Contains(strings.ToLower(run.Title+"\n"+run.Branch+"\n"+run.SHA), text)
	}
}
