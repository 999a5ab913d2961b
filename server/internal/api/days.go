package api

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/budget"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// measuredLine is a line, without its offload mode, that an official run has points on.
type measuredLine struct {
	result.Line
	run *result.Run
}

// measuredLines lists them by date and line, from the index alone.
func measuredLines(view *store.View, keep func(*result.Run) bool) []measuredLine {
	found := map[measuredLine]bool{}
	for _, track := range view.Tracks(nil) {
		for _, e := range track.Entries {
			if !isOfficial(e.Run) || e.Run.EvalsOnly || !keep(e.Run) {
				continue
			}
			for _, l := range e.Lines {
				l.Offload = ""
				found[measuredLine{Line: track.Line(l), run: e.Run}] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b measuredLine) int {
		if a.run.Date != b.run.Date {
			return cmp.Compare(a.run.Date, b.run.Date)
		}
		return cmp.Or(compareLines(a.Line, b.Line), curve.Rank(a.run, b.run))
	})
}

type available struct {
	base
	lengths
	Type string `json:"benchmark_type"`
	Date string `json:"date"`
}

func availability(ctx context.Context, r Request) ([]available, error) {
	const bytesPerLine = 700
	entries := 0
	for _, track := range r.View.Tracks(nil) {
		entries += len(track.Entries)
	}
	if err := budget.Spend(ctx, int64(entries)*bytesPerLine); err != nil {
		return nil, err
	}
	lines := slices.CompactFunc(measuredLines(r.View, isOfficial), func(a, b measuredLine) bool {
		return a.Line == b.Line && a.run.Date == b.run.Date
	})
	return lists.Map(lines, func(l measuredLine) available {
		return available{base: baseOf(l.Line), lengths: lengthsOf(l.Scenario), Type: l.BenchmarkType(), Date: l.run.Date}
	}), nil
}

type dayRun struct {
	ID         string  `json:"github_run_id"`
	Name       string  `json:"name"`
	Conclusion string  `json:"conclusion"`
	Attempt    int     `json:"run_attempt"`
	URL        *string `json:"html_url"`
	CreatedAt  string  `json:"created_at"`
	Date       string  `json:"date"`
}

type dayChangelog struct {
	RunID       string   `json:"workflow_run_id"`
	Date        string   `json:"date"`
	BaseRef     string   `json:"base_ref"`
	HeadRef     string   `json:"head_ref"`
	ConfigKeys  []string `json:"config_keys"`
	Description string   `json:"description"`
	PRLink      *string  `json:"pr_link"`
	AppendOnly  bool     `json:"append_only,omitempty"`
}

type dayConfig struct {
	base
	lengths
}

type dayRunConfig struct {
	base
	RunID     string  `json:"github_run_id"`
	StartedAt *string `json:"run_started_at"`
	URL       *string `json:"html_url"`
	SHA       *string `json:"head_sha"`
}

type day struct {
	Runs       []dayRun       `json:"runs"`
	Changelogs []dayChangelog `json:"changelogs"`
	Configs    []dayConfig    `json:"configs"`
	RunConfigs []dayRunConfig `json:"runConfigs"`
}

func workflowInfo(_ context.Context, r Request) (day, error) {
	out := day{Runs: []dayRun{}, Changelogs: []dayChangelog{}, Configs: []dayConfig{}, RunConfigs: []dayRunConfig{}}
	date, err := r.date()
	if err != nil || date == "" {
		return out, errBadDate
	}
	kind := r.Params.Get("benchmarkType")
	lines := slices.DeleteFunc(measuredLines(r.View, func(run *result.Run) bool { return run.Date == date }), func(l measuredLine) bool {
		return kind != "" && l.BenchmarkType() != kind
	})
	for i, l := range lines {
		if i == 0 || lines[i-1].Line != l.Line {
			out.Configs = append(out.Configs, dayConfig{base: baseOf(l.Line), lengths: lengthsOf(l.Scenario)})
		}
		if !slices.ContainsFunc(out.RunConfigs, func(c dayRunConfig) bool { return c.RunID == l.run.ID && c.base == baseOf(l.Line) }) {
			out.RunConfigs = append(out.RunConfigs, dayRunConfig{
				base:      baseOf(l.Line),
				RunID:     l.run.ID,
				StartedAt: timestamp(l.run.StartedAt, time.RFC3339),
				URL:       null(l.run.URL),
				SHA:       null(l.run.SHA),
			})
		}
	}
	for _, run := range slices.Backward(r.View.Runs()) {
		if run.Date != date || !isOfficial(run) || run.Empty() {
			continue
		}
		if kind != "" && !slices.ContainsFunc(lines, func(l measuredLine) bool { return l.run == run }) {
			continue
		}
		out.Runs = append(out.Runs, dayRun{
			ID:         run.ID,
			Name:       run.Title,
			Conclusion: cmp.Or(run.Conclusion, "success"),
			Attempt:    max(run.Attempt, 1),
			URL:        null(run.URL),
			CreatedAt:  createdAt(run),
			Date:       date,
		})
		for _, e := range run.Changelog.Entries {
			out.Changelogs = append(out.Changelogs, dayChangelog{
				RunID:       run.ID,
				Date:        date,
				BaseRef:     run.Changelog.BaseRef,
				HeadRef:     run.Changelog.HeadRef,
				ConfigKeys:  list(e.ConfigKeys),
				Description: e.Description,
				PRLink:      null(e.PRLink),
				AppendOnly:  e.AppendOnly,
			})
		}
	}
	return out, nil
}

func reliability(_ context.Context, r Request) ([]result.JobStats, error) {
	counts := slices.AppendSeq([]result.JobStats{}, r.View.JobStats(isOfficial))
	slices.SortStableFunc(counts, func(a, b result.JobStats) int { return cmp.Compare(b.Date, a.Date) })
	return counts, nil
}

type submitted struct {
	Summary []store.Submission `json:"summary"`
	Volume  []volume           `json:"volume"`
}

type volume struct {
	Date     string `json:"date"`
	Hardware string `json:"hardware"`
	Points   int    `json:"datapoints"`
}

func submissions(ctx context.Context, r Request) (Response, error) {
	summary, err := r.View.Submissions(ctx)
	counts := map[[2]string]int{}
	for _, s := range summary {
		counts[[2]string{s.Date, s.Hardware}] += s.Points
	}
	out := submitted{Summary: summary, Volume: []volume{}}
	for _, key := range slices.SortedFunc(maps.Keys(counts), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		out.Volume = append(out.Volume, volume{Date: key[0], Hardware: key[1], Points: counts[key]})
	}
	return Response{ContentType: jsonType, Write: func(w io.Writer) error {
		return writeAll(w, verbatim(`{"summary":`), eachItem(out.Summary), verbatim(`,"volume":`), eachItem(out.Volume), verbatim("}\n"))
	}}, err
}
