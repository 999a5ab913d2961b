package query

import (
	"context"
	"fmt"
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
	// Pull leads to the pull request that the search or the filter names, if one does.
	Pull *Offer
	// Empty says why no run passes the filters of /runs.
	Empty *Empty
}

// ListedRun is a run with its decision and verdict.
type ListedRun struct {
	*result.Run
	*store.Outline
	// Sweep is the run that a merge reuses, or nil.
	Sweep *result.Run
	// PullURL is the page of its pull request, if it has one.
	PullURL string
}

// AskRuns lists the runs that pass a link's filters, newest first.
func AskRuns(ctx context.Context, source Source, q link.Query) (*Runs, error) {
	matching, err := MatchingRuns(ctx, source, q)
	if err != nil {
		return nil, err
	}
	r, err := listRuns(ctx, source, q, matching)
	if err != nil {
		return nil, err
	}
	ref, isNamed := PullNamedBy(q, matching)
	if url := source.pullURL(ref); isNamed && url != "" {
		r.Pull = &Offer{Text: fmt.Sprint("Open PR ", ref.Number), URL: url}
	}
	switch {
	case r.Total > 0:
	case r.Pull != nil:
		title := fmt.Sprintf("No stored run of PR %d matches", ref.Number)
		r.Empty = &Empty{Title: title, Text: "Its page finds its sweeps on GitHub.", Offers: []Offer{*r.Pull}}
	case isNamed:
		r.Empty = &Empty{Title: "No run matches", Text: ref.Repo + " is not among this server's repositories."}
	default:
		r.Empty = whyNoRuns(source, q)
	}
	return r, nil
}

// PullNamedBy gives the pull request that a list's search or filter names. A bare number does so if a matching run is of that one.
func PullNamedBy(q link.Query, matching []*result.Run) (ref PullRef, ok bool) {
	id, err := result.ParseRunRef(q.Search)
	switch {
	case q.PR != 0:
		ref = PullRef{Repo: q.Repo, Number: int(q.PR)}
	case err != nil:
		ref.Repo, ref.Number = result.ParsePullRef(q.Search)
	case len(matching) > 0 && strconv.Itoa(matching[0].PR) == id:
		ref.Number = matching[0].PR
	}
	if ref.Repo == "" && len(matching) > 0 {
		ref.Repo = matching[0].Repo
	}
	return ref, ref.Number != 0
}

// AskStaged lists the staged runs, the last to be staged first.
func AskStaged(ctx context.Context, source Source, q link.Query) (*Runs, error) {
	staged := stagedRuns(source.View)
	slices.SortStableFunc(staged, func(a, b *result.Run) int { return b.StagedAt.Compare(a.StagedAt) })
	return listRuns(ctx, source, link.Query{PageNumber: q.PageNumber, AllPages: q.AllPages}, staged)
}

func stagedRuns(view *store.View) []*result.Run {
	return described(view, link.Query{State: result.Staged})
}

func listRuns(ctx context.Context, source Source, q link.Query, runs []*result.Run) (*Runs, error) {
	shown, paging := paged(runs, runsPerPage, q.PageNumber)
	if q.AllPages {
		shown, paging = runs, Paging{Number: 1, Last: 1}
	}
	outlines, err := source.View.Outlines(ctx, shown, source.Band)
	if err != nil {
		return nil, err
	}
	r := &Runs{Catalog: source.View.Catalog(), Link: q, Now: source.Now, Paging: paging, Total: len(runs), Stored: source.View.Runs()}
	for i, run := range shown {
		sweep := source.View.Run(run.ReusedRunID)
		r.Rows = append(r.Rows, ListedRun{Run: run, Outline: outlines[i], Sweep: sweep, PullURL: source.PullURL(run)})
	}
	return r, nil
}

func whyNoRuns(source Source, q link.Query) *Empty {
	view := source.View
	if id, err := result.ParseRunRef(q.Search); err == nil && view.Run(id) == nil {
		empty := &Empty{
			Title:  "Run " + id + " is not stored yet",
			Text:   "Opening it fetches it from GitHub.",
			Offers: []Offer{{Text: "Open run " + id, URL: link.Run(id).URL()}},
		}
		// Runs have far longer numbers than pull requests.
		if number, err := strconv.ParseInt(q.Search, 10, 21); err == nil {
			empty.Offers = append(empty.Offers, Offer{Text: "Open PR " + id, URL: link.Pull(int(number)).URL()})
		}
		return empty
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
			(q.PR == 0 || int64(run.PR) == q.PR) && (q.Repo == "" || strings.EqualFold(run.Repo, q.Repo)) &&
			found(run)
	})
}

func allowsAny(list, values []string) bool {
	return len(list) == 0 || slices.ContainsFunc(values, func(value string) bool { return slices.Contains(list, value) })
}

// searchFor takes a run, its merge or its pull request by number or address, and anything else as text.
func searchFor(text string) func(*result.Run) bool {
	if id, err := result.ParseRunRef(text); err == nil {
		return func(run *result.Run) bool { return run.ID == id || run.MergeRunID == id || strconv.Itoa(run.PR) == id }
	}
	if repo, number := result.ParsePullRef(text); number != 0 {
		return func(run *result.Run) bool {
			return run.PR == number && (repo == "" || strings.EqualFold(run.Repo, repo))
		}
	}
	text = strings.ToLower(text)
	return func(run *result.Run) bool {
		return text == "" || strings.Contains(strings.ToLower(run.Title+"\n"+run.Branch+"\n"+run.SHA), text)
	}
}
