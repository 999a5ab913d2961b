package review

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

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
	Gap                Kind = "gap"
	Latency            Kind = "latency"
	Workload           Kind = "workload"
	Contradiction      Kind = "contradiction"
)

// Kinds lists every kind of warning, gravest first.
func Kinds() []Kind {
	return []Kind{
		EvalFailed, Incomplete, AppendBroken, Coverage, Contradiction, Workload, Latency, Gap, EvalDropped, JobsFailed,
		RowsRejected, RequestErrors, UnknownName, ChangelogLink, ChangelogUnmatched, EvalMissing,
	}
}

// Blocks reports whether a manual publish needs to be forced past the warning.
// Those are the kinds that make the decision Blocked, and Coverage, which takes published results away.
func (k Kind) Blocks() bool { return k.decision() == Blocked || k == Coverage }

func (k Kind) decision() Decision {
	if k == EvalFailed || k == Incomplete || k == AppendBroken {
		return Blocked
	}
	return Look
}

// Warning is something that a reviewer should look at.
type Warning struct {
	Kind    Kind   `json:"kind"`
	Message string `json:"message"`
	// Curve is the index of the curve that it is about, or -1.
	Curve int `json:"-"`
}

func concernsOf(in Input, r *Review) concernList {
	var list concernList
	list.addFailedEvals(r)
	list.addComparisons(r)
	list.addCurves(in, r)
	list.addRun(in, measuredLines(in))
	// A merge's changelog is checked on the run that it published.
	if in.Run.ReusedRunID == "" && in.Run.NothingToPublish == "" {
		list.addChangelog(in, r)
	}
	slices.SortStableFunc(list, func(a, b concern) int { return graverFirst(a.Warning, b.Warning) })
	return list
}

func (l *concernList) addFailedEvals(r *Review) {
	for _, e := range r.FailedEvals {
		l.add(EvalFailed, noCurve, reason{words: "an eval could not run", quoted: e.Task}, "%s", e.Sentence())
	}
	for _, e := range r.Evals {
		if !e.Passed {
			words := fmt.Sprintf("an eval scores %.4f, under its threshold of %g", e.Source.Lowest().Value, e.Threshold)
			l.add(EvalFailed, noCurve, reason{words: words, quoted: e.Task}, "%s fails: %s.", e.Where(), e.Text)
		}
	}
}

// addComparisons adds what makes the comparison with the baseline, whichever that is, say less than it seems to.
func (l *concernList) addComparisons(r *Review) {
	for i := range r.Curves {
		c := &r.Curves[i]
		if c.OtherDataset() {
			l.add(Workload, i, reason{words: "the dataset differs", quoted: c.datasets()},
				"%s replays another dataset: it %s.", c.Label, c.datasets())
		}
		l.addOfCurve(Workload, r, i, c.otherDurations())
		l.addOfCurve(Latency, r, i, c.slowerStart())
		if gaps := c.gaps(r.Band); len(gaps) > 0 {
			l.add(Gap, i, r.onOneCurve(gaps[0]), "%s: %s.", c.Label, strings.Join(gaps, "; "))
		}
	}
	for _, e := range r.Evals {
		if e.Dropped {
			fall := fmt.Sprintf("falls from %.4f to %.4f", *e.BaselineScore, e.Score)
			l.add(EvalDropped, noCurve, reason{words: "an eval " + fall, quoted: e.Task},
				"%s: %s %s, over twice the joint standard error.", e.Where(), e.Task, fall)
		}
	}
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

func (l *concernList) addCurves(in Input, r *Review) {
	var unevaluated []string
	for i := range r.Curves {
		c := &r.Curves[i]
		if c.Coverage != "" {
			l.add(Coverage, i, r.onOneCurve(c.losses[0]), "%s loses coverage: %s.", c.Label, c.Coverage)
		}
		if slices.ContainsFunc(in.Pairs, func(p Pair) bool { return p.AppendBroken && p.Run.CurveKey == c.Run.CurveKey }) {
			l.add(AppendBroken, i, r.onOneCurve("it would replace the curve that it means to extend, as the image differs"),
				"%s is append-only, but its image is not the curve's, so it replaces the curve.", c.Label)
		}
		if !c.Evaluated {
			unevaluated = append(unevaluated, c.Label)
		}
		for _, p := range c.Run.Points {
			if p.Run != in.Run {
				continue
			}
			if p.Metrics.HasManyFailures() {
				failed, measured := p.Metrics.RequestFailures()
				count := fmt.Sprintf("%.0f of %.0f measured requests failed", failed, measured)
				l.add(RequestErrors, i, r.onOneCurve(count+" at concurrency "+strconv.Itoa(p.Conc)),
					"%s, %s concurrency %d: %s.", c.Label, p.Setup(), p.Conc, count)
			}
		}
	}
	why := reason{words: "no eval covers " + r.someCurves(len(unevaluated))}
	if n := len(unevaluated); n > 3 {
		l.add(EvalMissing, noCurve, why, "No eval in this run covers %s; and %d more curves.", strings.Join(unevaluated[:2], "; "), n-2)
	} else if n > 0 {
		l.add(EvalMissing, noCurve, why, "No eval in this run covers %s.", strings.Join(unevaluated, "; "))
	}
}

// RequestFailures is [result.Metrics.RequestFailures].
func RequestFailures(m result.Metrics) (failed, measured float64) { return m.RequestFailures() }

// quotedProblems gives the first few problems of a finished run that lacks results.
func quotedProblems(run *result.Run) []string {
	if !run.Finished() || !run.LacksResults() {
		return nil
	}
	return run.Problems[:min(len(run.Problems), 3)]
}

func (l *concernList) addRun(in Input, lines []result.Line) {
	if !in.Run.Finished() {
		l.add(Incomplete, noCurve, reason{words: "the run is still in progress"},
			"The run is still in progress, so this covers a part of it.")
	} else if in.Run.LacksResults() {
		l.add(Incomplete, noCurve, reason{words: "some of its results are missing"},
			"Some of the run's results are missing. %s", strings.Join(quotedProblems(in.Run), " "))
	}
	if n := in.Run.FailedJobs; n > 0 {
		l.add(JobsFailed, noCurve, reason{words: Plural(n, "job") + " did not succeed"},
			"%s failed, timed out or %s cancelled.", Plural(n, "job"), agreeing(n, "was", "were"))
	}
	if rows := in.Run.Rows; rows.Failed+rows.Rejected > 0 {
		why := reason{words: fmt.Sprintf("%d of %s gave no result", rows.Failed+rows.Rejected, Plural(rows.Read, "row"))}
		l.add(RowsRejected, noCurve, why, "Of %s read, %d failed and %d %s rejected.",
			Plural(rows.Read, "row"), rows.Failed, rows.Rejected, agreeing(rows.Rejected, "was", "were"))
	}
	for _, sentence := range in.Run.Contradictions {
		l.add(Contradiction, noCurve, reason{words: "a file disagrees with itself or with what was said of it"}, "%s", sentence)
	}
	for _, line := range lines {
		if _, known := in.Catalog.LookupHardware(line.Hardware); !known {
			l.add(UnknownName, noCurve, reason{words: "the catalog lacks its hardware", quoted: line.Hardware},
				"Hardware %q is not in the catalog, so it has no price or power.", line.Hardware)
		}
		if _, known := in.Catalog.LookupModel(line.Model); !known {
			l.add(UnknownName, noCurve, reason{words: "the catalog lacks its model", quoted: line.Model},
				"Model %q is not in the catalog; it stands under that name.", line.Model)
		}
	}
}

func (l *concernList) addChangelog(in Input, r *Review) {
	for _, entry := range in.Run.Changelog.Entries {
		if linked := entry.PR(); linked != 0 && in.Run.PR != 0 && linked != in.Run.PR {
			l.add(ChangelogLink, noCurve, reason{words: "the changelog links to another pull request"},
				"The changelog's pr-link names PR %d, but this run belongs to PR %d.", linked, in.Run.PR)
		}
	}
	for _, key := range r.UnmatchedKeys {
		l.add(ChangelogUnmatched, noCurve, reason{words: "a configuration in the changelog has no results", quoted: key},
			"The changelog names %s, which has no results in this run.", key)
	}
}

func unmatchedKeys(in Input) (unmatched []string) {
	lines := measuredLines(in)
	for _, entry := range in.Run.Changelog.Entries {
		for _, key := range entry.ConfigKeys {
			if !entry.Retired && !slices.ContainsFunc(lines, func(line result.Line) bool { return in.Catalog.MatchesKey(key, line) }) {
				unmatched = append(unmatched, key)
			}
		}
	}
	return unmatched
}
