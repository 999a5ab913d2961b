package page

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

// FindRun gives a stored run, or an error that says it is not.
func FindRun(view *store.View, id string) (*result.Run, error) {
	if run := view.Run(id); run != nil {
		return run, nil
	}
	return nil, fmt.Errorf("run %.40s: %w in this warehouse", id, store.ErrNotFound)
}

// FindResults is FindRun, but for a merge it gives the run that it published.
func FindResults(view *store.View, id string) (*result.Run, error) {
	run, err := FindRun(view, id)
	if err == nil && run.ReusedRunID != "" {
		return FindRun(view, run.ReusedRunID)
	}
	return run, err
}

// Review judges a run against the baseline that the link names, if it names one.
func Review(ctx context.Context, r Request, id string) (*review.Review, error) {
	run, err := FindRun(r.View, id)
	if err != nil {
		return nil, err
	}
	opts := store.ReviewOptions{Band: r.Band}
	if !result.ValidRunID(r.Query.Baseline) {
		opts.BaselineDate = r.Query.Baseline
	} else if opts.BaselineRun, err = FindResults(r.View, r.Query.Baseline); err != nil {
		return nil, err
	}
	return r.View.Review(ctx, run, opts)
}

// runPage is a run's review with everything else that is known of the run.
type runPage struct {
	Request
	run    *result.Run
	review *review.Review
	detail result.Detail
	// detailed says which of the review's curves get charts.
	detailed []int
}

// Run builds /runs/{id}.
func Run(id string) Builder {
	return func(ctx context.Context, r Request) (Output, error) {
		verdict, err := Review(ctx, r, id)
		if err != nil || r.Query.Format == "json" {
			return Output{JSON: verdict}, err
		}
		v := &runPage{Request: r, run: verdict.Run, review: verdict}
		if v.detail, err = r.View.Detail(ctx, id); err != nil {
			return Output{}, err
		}
		v.chooseDetailed()
		doc := v.heading()
		doc.Sections = keep([]views.Section{v.curves(), v.effect(), v.evals(), v.corrections(), v.jobs(), v.changelog(), v.source()}, func(s views.Section) bool { return s.Title != "" })
		carried := link.Query{Runs: choose(v.run.State == result.Official, nil, []string{id})}
		return Output{Title: "Run " + id + ": " + verdict.Verdict.Title(), Content: views.DocumentPage(doc), Query: carried}, nil
	}
}

func (v *runPage) url(change func(*link.Query)) string {
	return link.Query{Baseline: v.Query.Baseline}.With(change).URL(link.Page(v.run.Path()))
}

func (v *runPage) heading() views.Document {
	run := v.run
	doc := views.Document{Heading: cmp.Or(run.Title, "Run "+run.ID), Badges: []views.Cell{stateCell(run)}, Contents: true,
		Lead: v.review.Summary, LeadTone: verdictTone(v.review.Verdict), Warnings: v.warnings()}
	if len(v.review.Blockers()) > 0 && doc.LeadTone != views.Bad {
		doc.LeadTone = views.Warn
	}
	if run.Partial() {
		doc.Badges = append(doc.Badges, views.Cell{Text: "partial", Tone: views.Warn, Badge: true})
	}
	doc.Byline = joinPresent(" · ", "Run "+run.ID, choose(run.Attempt > 0, fmt.Sprint("attempt ", run.Attempt), ""), run.Date,
		choose(run.PR > 0, fmt.Sprint("PR ", run.PR), ""), run.Branch, plural(run.Points, "point"), plural(run.Evals, "eval"))
	if run.ReusedRunID != "" {
		doc.Lead, doc.LeadTone = "This merge published run "+run.ReusedRunID+", whose results stand under their own ID.", views.Info
		doc.Links = append(doc.Links, views.Link{Text: "Review of run " + run.ReusedRunID, Href: "/runs/" + run.ReusedRunID})
	}
	if run.Points > 0 {
		doc.Links = append(doc.Links, views.Link{Text: "Explore the curves", Href: run.ChartPath()})
		doc.Form = new(makeForm(link.Query{Baseline: v.Query.Baseline}, link.Page(run.Path()), input(views.Text, "baseline", "Against another run or date", "run ID or YYYY-MM-DD")))
	}
	if run.Evals > 0 {
		doc.Links = append(doc.Links, views.Link{Text: "Explore the evals", Href: run.EvalsPath()})
	}
	if run.URL != "" {
		doc.Links = append(doc.Links, views.Link{Text: "Open on GitHub", Href: run.AttemptURL()})
	}
	api := link.Page("/api/v1" + run.Path() + "/review")
	doc.Links = append(doc.Links, views.Link{Text: "JSON", Href: link.Query{Baseline: v.Query.Baseline}.URL(api)},
		views.Link{Text: "Markdown", Href: link.Query{Baseline: v.Query.Baseline, Format: "markdown"}.URL(api)}, views.Link{Text: "Badge", Href: run.Path() + "/badge.svg"})
	if v.Visitor.Trusted {
		doc.Actions = v.actions()
	}
	return doc
}

func runAction(run *result.Run, label, verb string) views.Action {
	return views.Action{Label: label, URL: "/api/v1" + run.Path() + "/" + verb, NeedsReason: verb == "retract" || verb == "use-artifacts"}
}

func (v *runPage) actions() []views.Action {
	run := v.run
	if run.State == result.Retracted {
		return []views.Action{runAction(run, "Restore", "restore")}
	}
	publish := runAction(run, choose(run.State == result.Official, "Publish the newer attempt", "Publish"), "publish")
	publish.Force = len(v.review.Blockers()) > 0
	var actions []views.Action
	switch {
	case run.ReusedRunID != "":
		return nil
	case run.State == result.Staged:
		actions = []views.Action{runAction(run, "Stage again", "stage"), runAction(run, "Unstage", "unstage"), publish}
	case run.State == result.Unofficial && !run.Empty():
		actions = []views.Action{runAction(run, "Stage", "stage"), publish}
	case run.NewerAttempt > 0:
		actions = []views.Action{publish}
	}
	return slices.Concat(actions, v.correctionActions(), []views.Action{runAction(run, "Retract", "retract")})
}

// warnings shows the first few of each kind, so that a large run still reads at a glance.
func (v *runPage) warnings() []views.Alert {
	const perKind = 2
	anchors := map[review.Kind]string{review.EvalFailed: "#evals", review.EvalDropped: "#evals", review.JobsFailed: "#jobs",
		review.RowsRejected: "#rows", review.ChangelogLink: "#changelog", review.ChangelogUnmatched: "#changelog", review.Coverage: "#effect"}
	var alerts []views.Alert
	for _, kind := range review.Kinds() {
		same := keep(v.review.Warnings, func(w review.Warning) bool { return w.Kind == kind })
		for i, w := range same[:min(len(same), perKind)] {
			alert := views.Alert{Tone: choose(kind.Blocks(), views.Bad, choose(kind == review.EvalMissing, views.Quiet, views.Warn)), Badge: strings.ReplaceAll(string(kind), "_", " "), Text: w.Message}
			if more := len(same) - perKind; i == perKind-1 && more > 0 {
				alert.Text += fmt.Sprintf(" And %d more like it.", more)
			}
			if anchors[kind] != "" {
				alert.Links = []views.Link{{Text: "Details", Href: anchors[kind]}}
			}
			alerts = append(alerts, alert)
		}
	}
	for _, notice := range runNotices(v.run) {
		_, cause, _ := strings.Cut(notice, ": ")
		told := cause != "" && slices.ContainsFunc(alerts, func(a views.Alert) bool { return strings.Contains(a.Text, cause) })
		if !told && !strings.Contains(notice, "Its review gives") {
			alert := views.Alert{Tone: views.Warn, Badge: "run", Text: notice}
			if notice == correctionNotice(v.run) {
				alert.Links = []views.Link{{Text: "Details", Href: "#corrections"}}
			}
			alerts = append(alerts, alert)
		}
	}
	return alerts
}

func (v *runPage) evals() views.Section {
	section := views.Section{Title: "Evals"}
	switch {
	case len(v.review.Evals) > 0:
		section.Table = v.evalTable()
	case len(v.review.FailedEvals) > 0:
		section.Text = "No eval of this run has a score."
	case v.run.Points > 0:
		section.Text = "This run has no evals."
	default:
		return views.Section{}
	}
	if len(v.review.FailedEvals) > 0 {
		section.Sections = []views.Section{failedEvalsSection(v.review.FailedEvals)}
	}
	return section
}

func (v *runPage) evalTable() *views.Table {
	return tabulate(v.review.Evals,
		column[review.Eval]{label: "Result", cell: func(e review.Eval) views.Cell { return passCell(&e) }},
		column[review.Eval]{label: "Score against threshold", cell: func(e review.Eval) views.Cell {
			return views.Cell{Text: e.Text, Tone: choose(e.Passed, views.Plain, views.Bad)}
		}},
		column[review.Eval]{label: "Configuration", cell: func(e review.Eval) views.Cell {
			model, _ := v.catalog().LookupModel(e.Model)
			return views.Cell{Text: e.Where(), Sub: model.Release, Wrap: true}
		}},
		column[review.Eval]{label: "Baseline", cell: func(e review.Eval) views.Cell {
			if e.Baseline == nil {
				return views.Cell{Text: "none", Tone: views.Quiet}
			}
			same := e.Baseline.Config == e.Source.Config && e.Baseline.Conc == e.Source.Conc
			return views.Cell{Text: fmt.Sprintf("%.4f (%+.4f%s)", *e.BaselineScore, e.Score-*e.BaselineScore, choose(e.Dropped, ", dropped", "")), Tone: choose(e.Dropped, views.Bad, views.Plain),
				Sub: fmt.Sprintf("run %s%s", *e.BaselineRunID, choose(same, "", fmt.Sprintf(", nearest: %s concurrency %d", e.Baseline.Topology(), e.Baseline.Conc)))}
		}},
		column[review.Eval]{label: "Samples", cell: func(e review.Eval) views.Cell { return views.Cell{Text: "View", Href: samplesPath(e.ID)} }})
}

func jobOutcome(job result.Job) string {
	words := map[string]string{"success": "succeeded", "failure": "failed", "timed_out": "timed out"}
	return cmp.Or(words[job.Conclusion], strings.ReplaceAll(cmp.Or(job.Conclusion, job.Status), "_", " "))
}

func (v *runPage) jobs() views.Section {
	if len(v.detail.Jobs) == 0 {
		return views.Section{}
	}
	section := views.Section{Title: "Jobs"}
	for _, attempt := range slices.Backward(distinct(v.detail.Jobs, func(j result.Job) int { return j.Attempt })) {
		jobs := keep(v.detail.Jobs, func(j result.Job) bool { return j.Attempt == attempt })
		counts := mapped(distinct(jobs, jobOutcome), func(outcome string) string {
			return fmt.Sprint(len(keep(jobs, func(j result.Job) bool { return jobOutcome(j) == outcome })), " ", outcome)
		})
		part := views.Section{Title: fmt.Sprint("Attempt ", attempt), Text: strings.Join(counts, ", ") + "."}
		failed, rest := keep(jobs, result.Job.Failed), keep(jobs, func(j result.Job) bool { return !j.Failed() })
		slices.SortStableFunc(failed, func(a, b result.Job) int { return cmp.Compare(jobOutcome(b), jobOutcome(a)) })
		if len(failed) > 0 {
			part.Table = v.jobTable(failed)
		}
		if len(rest) > 0 {
			part.Sections = []views.Section{{ID: fmt.Sprint("jobs-", attempt), Title: plural(len(rest), choose(len(failed) > 0, "other job", "job")), Folded: true, Table: v.jobTable(rest)}}
		}
		section.Sections = append(section.Sections, part)
	}
	return section
}

func (v *runPage) jobTable(jobs []result.Job) *views.Table {
	return tabulate(jobs,
		column[result.Job]{label: "Outcome", cell: func(j result.Job) views.Cell {
			return views.Cell{Text: jobOutcome(j), Badge: true, Tone: choose(j.Failed(), views.Bad, choose(j.Conclusion == "success", views.Good, views.Quiet))}
		}},
		column[result.Job]{label: "Job, on GitHub", cell: func(j result.Job) views.Cell { return views.Cell{Text: j.Name, Href: j.URL, Wrap: true} }},
		textColumn("", "Took", func(j result.Job) string {
			return choose(j.EndedAt.IsZero() || j.StartedAt.IsZero(), "–", j.EndedAt.Sub(j.StartedAt).Round(time.Second).String())
		}),
		column[result.Job]{label: "Log", cell: func(j result.Job) views.Cell {
			return choose(j.Failed(), views.Cell{Text: "Show the error", Href: fmt.Sprint(v.run.Path(), "/jobs/", j.ID)}, views.Cell{})
		}})
}

func (v *runPage) changelog() views.Section {
	if len(v.run.Changelog.Entries) == 0 {
		return views.Section{}
	}
	return views.Section{Title: "Changelog", Table: tabulate(v.run.Changelog.Entries,
		column[result.ChangelogEntry]{label: "Configurations", cell: func(e result.ChangelogEntry) views.Cell {
			return views.Cell{Text: strings.Join(e.ConfigKeys, "\n"), Wrap: true, Sub: strings.TrimSpace(choose(e.AppendOnly, "append-only ", "") + choose(e.EvalsOnly, "evals-only ", "") + choose(e.Retired, "retired", ""))}
		}},
		column[result.ChangelogEntry]{label: "Change", cell: func(e result.ChangelogEntry) views.Cell { return views.Cell{Text: e.Description, Wrap: true} }},
		column[result.ChangelogEntry]{label: "Link", cell: func(e result.ChangelogEntry) views.Cell {
			return views.Cell{Text: strings.TrimPrefix(e.PRLink, "https://github.com/"), Href: choose(strings.HasPrefix(e.PRLink, "https://"), e.PRLink, "")}
		}})}
}
