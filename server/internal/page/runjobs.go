package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

var jobOutcomes = map[string]string{"success": "succeeded", "failure": "failed"}

func jobOutcome(job result.Job) string {
	return cmp.Or(jobOutcomes[job.Conclusion], spaced(cmp.Or(job.Conclusion, job.Status)))
}

// jobCounts gives "1 failed, 7 succeeded".
func jobCounts(jobs []result.Job) string {
	return strings.Join(lists.Map(lists.Distinct(jobs, jobOutcome), func(outcome string) string {
		return fmt.Sprint(lists.Count(jobs, func(j result.Job) bool { return jobOutcome(j) == outcome }), " ", outcome)
	}), ", ")
}

func jobsSection(r *query.Run) views.Section {
	if len(r.Detail.Jobs) == 0 {
		return views.Section{}
	}
	section := views.Section{Title: "Jobs"}
	newestFirst := lists.Sorted(r.Detail.Jobs, func(a, b result.Job) int { return b.Attempt - a.Attempt })
	for _, jobs := range lists.Groups(newestFirst, func(j result.Job) int { return j.Attempt }) {
		section.Sections = append(section.Sections, attemptSection(r.Run, jobs))
	}
	return section
}

// attemptSection shows the failed jobs of one attempt, and folds the rest.
func attemptSection(run *result.Run, jobs []result.Job) views.Section {
	attempt := jobs[0].Attempt
	section := views.Section{Title: fmt.Sprint("Attempt ", attempt), Text: jobCounts(jobs) + "."}
	noun := "job"
	if failed := lists.Keep(jobs, result.Job.Failed); len(failed) > 0 {
		slices.SortStableFunc(failed, func(a, b result.Job) int { return cmp.Compare(jobOutcome(b), jobOutcome(a)) })
		section.Table = jobTable(run, failed)
		noun = "other job"
	}
	if rest := lists.Keep(jobs, func(j result.Job) bool { return !j.Failed() }); len(rest) > 0 {
		folded := views.Section{
			ID:     fmt.Sprint("jobs-", attempt),
			Title:  words.Plural(len(rest), noun),
			Folded: true,
			Table:  jobTable(run, rest),
		}
		section.Sections = []views.Section{folded}
	}
	return section
}

func jobTable(run *result.Run, jobs []result.Job) *views.Table {
	return tabulate(jobs,
		cellColumn("Outcome", func(j result.Job) views.Cell { return pill(jobOutcome(j), jobTone(j)) }),
		cellColumn("Job, on GitHub", func(j result.Job) views.Cell { return views.Cell{Text: j.Name, Href: j.URL, Wrap: true} }),
		textColumn("Took", func(j result.Job) string {
			if j.EndedAt.IsZero() || j.StartedAt.IsZero() {
				return dash
			}
			return j.EndedAt.Sub(j.StartedAt).Round(time.Second).String()
		}),
		cellColumn("Log", func(j result.Job) views.Cell {
			if !j.Failed() {
				return views.Cell{}
			}
			return views.Cell{Text: "Show the error", Href: link.JobLog(run.ID, j.ID).URL()}
		}),
	)
}

func jobTone(j result.Job) views.Tone {
	switch {
	case j.Failed():
		return views.Bad
	case j.Conclusion == "success":
		return views.Good
	}
	return views.Quiet
}
