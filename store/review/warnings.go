package review

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// Kind is the sort of a warning.
type Kind string

// The kinds of warning.
const (
	EvalFailed         Kind = "eval_failed"
	Coverage           Kind = "coverage"
	Incomplete         Kind = "incomplete"
	EvalDropped        Kind = "eval_dropped"
	AppendBroken       Kind = "append_broken"
	JobsFailed         Kind = "jobs_failed"
	RowsRejected       Kind = "rows_rejected"
	RequestErrors      Kind = "request_errors"
	UnknownName        Kind = "unknown_name"
	ChangelogLink      Kind = "changelog_link"
	ChangelogUnmatched Kind = "changelog_unmatched"
	EvalMissing        Kind = "eval_missing"
)

// Kinds lists every kind of warning, gravest first.
func Kinds() []Kind {
	return []Kind{
		EvalFailed, Coverage, Incomplete, EvalDropped, AppendBroken, JobsFailed,
		RowsRejected, RequestErrors, UnknownName, ChangelogLink, ChangelogUnmatched, EvalMissing,
	}
}

// Blocks reports whether a manual publish needs to be forced past the warning.
func (k Kind) Blocks() bool { return k == Coverage || k == EvalFailed }

// Warning is something that a reviewer should look at.
type Warning struct {
	Kind    Kind   `json:"kind"`
	Message string `json:"message"`
	// Curve is the index of the curve that it is about, or -1.
	Curve int `json:"-"`
}

type warningList []Warning

func (l *warningList) add(kind Kind, curve int, format string, args ...any) {
	w := Warning{Kind: kind, Message: fmt.Sprintf(format, args...), Curve: curve}
	if !slices.ContainsFunc(*l, func(known Warning) bool { return known.Message == w.Message }) {
		*l = append(*l, w)
	}
}

func warnings(in Input, r *Review) []Warning {
	list := warningList{}
	for _, e := range r.FailedEvals {
		list.add(EvalFailed, -1, "%s", e.Sentence())
	}
	for _, e := range r.Evals {
		if !e.Passed {
			list.add(EvalFailed, -1, "%s fails: %s.", e.Where(), e.Text)
		}
		if e.Dropped {
			list.add(EvalDropped, -1, "%s: %s falls from %.4f to %.4f, over twice the joint standard error.",
				e.Where(), e.Task, *e.BaselineScore, e.Score)
		}
	}
	lines := measuredLines(in)
	list.addCurves(in, r)
	list.addRun(in, lines)
	// A merge's changelog is checked on the run that it published.
	if in.Run.ReusedRunID == "" && in.Run.NothingToPublish == "" {
		list.addChangelog(in, lines)
	}
	slices.SortStableFunc(list, func(a, b Warning) int { return slices.Index(Kinds(), a.Kind) - slices.Index(Kinds(), b.Kind) })
	return list
}

// measuredLines lists the lines on which the run itself has a point or an eval.
func measuredLines(in Input) []result.Line {
	var lines []result.Line
	note := func(line result.Line) {
		if len(lines) == 0 || lines[len(lines)-1] != line {
			lines = append(lines, line)
		}
	}
	for _, pair := range in.Pairs {
		for _, p := range pair.Run.Points {
			if p.Run == in.Run {
				note(p.Line())
			}
		}
	}
	for _, e := range in.Evals {
		note((&result.Identity{Config: e.Config, Scenario: e.Scenario}).Line())
	}
	return lines
}

func (l *warningList) addCurves(in Input, r *Review) {
	var unevaluated []string
	for i := range r.Curves {
		c := &r.Curves[i]
		if c.Coverage != "" {
			l.add(Coverage, i, "%s loses coverage: %s.", c.Label, c.Coverage)
		}
		if slices.ContainsFunc(in.Pairs, func(p Pair) bool { return p.AppendBroken && p.Run.CurveKey == c.Run.CurveKey }) {
			l.add(AppendBroken, i, "%s is append-only, but its image is not the curve's, so it replaces the curve.", c.Label)
		}
		if !slices.ContainsFunc(in.Evals, func(e curve.Eval) bool { return e.Covers(c.Run.CurveKey) }) {
			unevaluated = append(unevaluated, c.Label)
		}
		for _, p := range c.Run.Points {
			if p.Run != in.Run {
				continue
			}
			if failed, measured := RequestFailures(p.Metrics); failed > measured/20 {
				l.add(RequestErrors, i, "%s, %s concurrency %d: %.0f of %.0f measured requests failed.",
					c.Label, p.Setup(), p.Conc, failed, measured)
			}
		}
	}
	if n := len(unevaluated); n > 3 {
		l.add(EvalMissing, -1, "No eval in this run covers %s; and %d more curves.", strings.Join(unevaluated[:2], "; "), n-2)
	} else if n > 0 {
		l.add(EvalMissing, -1, "No eval in this run covers %s.", strings.Join(unevaluated, "; "))
	}
}

// RequestFailures gives how many of a point's requests failed, and of how
// many, leaving out the warm-up. Both are 0 when the row does not say.
func RequestFailures(m result.Metrics) (failed, measured float64) {
	total, ok := m.Get("request_accounting_records_total")
	if !ok {
		measured, _ = m.Get("benchmark_outcome_requested")
		failed, _ = m.Get("benchmark_outcome_failed")
		return min(failed, measured), measured
	}
	warmup, _ := m.Get("request_accounting_records_warmup_dropped")
	measured = max(total-warmup, 0)
	// The error count includes warm-up errors, so it is only an upper bound.
	failed, hasErrors := m.Get("request_accounting_records_error_dropped")
	if profiled, ok := m.Get("request_accounting_records_profiled"); ok && (!hasErrors || measured-profiled < failed) {
		failed = measured - profiled
	}
	return max(min(failed, measured), 0), measured
}

// quotedProblems gives the first few problems of a finished run that lacks results.
func quotedProblems(run *result.Run) []string {
	if !run.Finished() || !run.LacksResults() {
		return nil
	}
	return run.Problems[:min(len(run.Problems), 3)]
}

func (l *warningList) addRun(in Input, lines []result.Line) {
	if !in.Run.Finished() {
		l.add(Incomplete, -1, "The run is still in progress, so this covers a part of it.")
	} else if in.Run.LacksResults() {
		l.add(Incomplete, -1, "Some of the run's results are missing. %s", strings.Join(quotedProblems(in.Run), " "))
	}
	if n := in.Run.FailedJobs; n > 0 {
		l.add(JobsFailed, -1, "%s failed, timed out or %s cancelled.", Plural(n, "job"), agreeing(n, "was", "were"))
	}
	if rows := in.Run.Rows; rows.Failed+rows.Rejected > 0 {
		l.add(RowsRejected, -1, "Of %s read, %d failed and %d %s rejected.",
			Plural(rows.Read, "row"), rows.Failed, rows.Rejected, agreeing(rows.Rejected, "was", "were"))
	}
	for _, line := range lines {
		if _, known := in.Catalog.LookupHardware(line.Hardware); !known {
			l.add(UnknownName, -1, "Hardware %q is not in the catalog, so it has no price or power.", line.Hardware)
		}
		if _, known := in.Catalog.LookupModel(line.Model); !known {
			l.add(UnknownName, -1, "Model %q is not in the catalog; it stands under that name.", line.Model)
		}
	}
}

var pullNumber = regexp.MustCompile(`/pull/(\d+)`)

func (l *warningList) addChangelog(in Input, lines []result.Line) {
	for _, entry := range in.Run.Changelog.Entries {
		match := pullNumber.FindStringSubmatch(entry.PRLink)
		if match != nil && in.Run.PR != 0 && match[1] != strconv.Itoa(in.Run.PR) {
			l.add(ChangelogLink, -1, "The changelog's pr-link names PR %s, but this run belongs to PR %d.", match[1], in.Run.PR)
		}
		for _, key := range entry.ConfigKeys {
			if !entry.Retired && !slices.ContainsFunc(lines, func(line result.Line) bool { return in.Catalog.MatchesKey(key, line) }) {
				l.add(ChangelogUnmatched, -1, "The changelog names %s, which has no results in this run.", key)
			}
		}
	}
}
