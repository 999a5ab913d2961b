// Package review judges a run against its baseline: whether it may be published,
// whether each curve is better, and what publishing it would change.
// Pages, the API, the shell and pull-request comments all show one Review.
package review

import (
	"cmp"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/curvehouse/curvehouse/internal/panics"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// DefaultBand is the change, in percent, that counts as noise. Repeats of one
// image on the same points differ by 0.9% at the median and by under 2.8% in
// three cases of four.
const DefaultBand = 5.0

// Verdict says how a curve or a run compares.
type Verdict string

// The verdicts.
const (
	Mixed         Verdict = "mixed"
	Worse         Verdict = "worse"
	Better        Verdict = "better"
	Unchanged     Verdict = "unchanged"
	New           Verdict = "new"
	NotComparable Verdict = "not_comparable"
	NoResults     Verdict = "no_results"
)

// Verdicts lists every verdict, strongest first.
func Verdicts() []Verdict {
	return []Verdict{Mixed, Worse, Better, Unchanged, New, NotComparable, NoResults}
}

// Changed reports whether the verdict is a gain, a loss or both.
func (v Verdict) Changed() bool { return v == Better || v == Worse || v == Mixed }

// Pair is a curve as publishing the run makes it, with the one it replaces.
type Pair struct {
	Run curve.Curve
	// Baseline is nil for a new curve.
	Baseline *curve.Curve
	// AppendBroken says that the run is append-only and cannot be appended.
	AppendBroken bool
}

// Input is everything that a review reads.
type Input struct {
	Catalog *catalog.Catalog
	// Band is the noise band in percent; 0 means DefaultBand.
	Band float64
	Run  *result.Run
	// Against names the baseline when the user chose it, such as "run 12".
	Against string
	Pairs   []Pair
	Evals   []curve.Eval
	// BaselineEvals are the evals that stand beside the baseline curves.
	BaselineEvals []curve.Eval
	// Publishing goes with Against. It is the run's review against what is
	// published, which gives the decision, its warnings and the net effect.
	Publishing *Review
	// Sweep is the review of the run that a merge reuses, which gives the merge its decision.
	Sweep *Review
}

// Review is the judgement of one run.
type Review struct {
	Run   *result.Run `json:"-"`
	RunID string      `json:"run_id"`
	// Decision speaks of publishing now, whatever the baseline. Reasons are what keeps
	// it from Ready, gravest first, and Headline is both in one sentence.
	Decision Decision `json:"decision"`
	Reasons  []string `json:"reasons"`
	Headline string   `json:"headline"`
	Verdict  Verdict  `json:"verdict"`
	// Summary is the verdict as a plain sentence.
	Summary  string    `json:"summary"`
	Band     float64   `json:"band_pct"`
	Warnings []Warning `json:"warnings"`
	// Curves come changed ones first, and Evals failed ones first.
	Curves []Curve `json:"curves"`
	Evals  []Eval  `json:"evals"`
	// FailedEvals have no score, and so are not among Evals.
	FailedEvals []FailedEval `json:"failed_evals"`
	// EvalsOnly says that the run's changelog asks for no benchmarks.
	EvalsOnly bool `json:"evals_only"`

	// Finding is what Summary says after the verdict's name.
	Finding string `json:"-"`
	// QuotedProblems are those of the run's problems that a warning repeats.
	QuotedProblems []string `json:"-"`
	// UnmatchedKeys are the changelog's config keys that have no results.
	UnmatchedKeys []string `json:"-"`
	// Sweep is set on a merge that reuses one.
	Sweep *Review `json:"-"`

	against    string
	publishing *Review
	reasons    []reason
}

// Against names the baseline when it is a chosen one, such as "run 12".
func (r *Review) Against() string { return r.against }

// Publishing gives the review against what is published: r itself, unless its baseline is a chosen one.
func (r *Review) Publishing() *Review { return cmp.Or(r.publishing, r) }

// judgeCurves uses every core for a run of many curves, as this is a quarter of the time of its pages.
func judgeCurves(in Input) []Curve {
	const curvesPerCore = 8
	curves := make([]Curve, len(in.Pairs))
	cores := min(runtime.GOMAXPROCS(0), 1+len(curves)/curvesPerCore)
	var group errgroup.Group
	for first := range cores {
		group.Go(panics.Guard(func() error {
			for i := first; i < len(curves); i += cores {
				curves[i] = judgeCurve(in, in.Pairs[i])
			}
			return nil
		}))
	}
	if err := group.Wait(); err != nil {
		panic(err) // in the caller's goroutine, where it can be caught
	}
	return curves
}

// Judge reviews a run.
func Judge(in Input) *Review {
	in.Band = cmp.Or(in.Band, DefaultBand)
	r := &Review{Run: in.Run, RunID: in.Run.ID, Band: in.Band, Sweep: in.Sweep, against: in.Against, publishing: in.Publishing}
	r.Curves = judgeCurves(in)
	for i, pair := range in.Pairs {
		r.Curves[i].Evaluated = slices.ContainsFunc(in.Evals, func(e curve.Eval) bool { return e.Covers(pair.Run.CurveKey) })
		if in.Publishing != nil {
			r.Curves[i].takeEffectFrom(in.Publishing)
		}
	}
	slices.SortStableFunc(r.Curves, func(a, b Curve) int {
		return cmp.Or(a.priority()-b.priority(), cmp.Compare(b.size(), a.size()))
	})
	r.Evals = judgeEvals(in)
	r.FailedEvals = FailedEvals(in.Catalog, in.Run)
	r.EvalsOnly = in.Run.EvalsOnly
	r.QuotedProblems = slices.Concat(quotedProblems(in.Run), in.Run.Contradictions)
	r.UnmatchedKeys = unmatchedKeys(in)
	r.Verdict = overall(r.Curves)
	if in.Publishing == nil {
		concerns := concernsOf(in, r)
		r.Warnings = concerns.warnings()
		r.decide(concerns)
	} else {
		r.Warnings = r.warningsAgainstChosen()
		r.takeDecisionOf(in.Publishing)
	}
	r.Finding = r.finding()
	r.Summary = r.Verdict.Title() + ": " + r.Finding
	return r
}

func (r *Review) indexOf(key result.CurveKey) int {
	return slices.IndexFunc(r.Curves, func(c Curve) bool { return c.Run.CurveKey == key })
}

// takeEffectFrom keeps a chosen baseline from changing what is said of publishing the curve.
func (c *Curve) takeEffectFrom(publishing *Review) {
	at := publishing.indexOf(c.Run.CurveKey)
	if at < 0 {
		return
	}
	p := &publishing.Curves[at]
	c.publishing = p
	c.ReplacesRunID, c.Coverage = p.ReplacesRunID, p.Coverage
	c.PointsAdded, c.PointsLost = p.PointsAdded, p.PointsLost
}

// priority puts a curve that loses coverage ahead of the merely unchanged.
func (c *Curve) priority() int {
	if !c.Verdict.Changed() && c.Coverage != "" {
		return 2*slices.Index(Verdicts(), Better) + 1
	}
	return 2 * slices.Index(Verdicts(), c.Verdict)
}

func (c *Curve) size() float64 {
	if c.ChangePct == nil {
		return 0
	}
	return math.Abs(*c.ChangePct)
}

// Count gives the number of curves with a verdict.
func (r *Review) Count(v Verdict) int { return count(r.Curves, v) }

func count(curves []Curve, v Verdict) int {
	n := 0
	for i := range curves {
		if curves[i].Verdict == v {
			n++
		}
	}
	return n
}

func overall(curves []Curve) Verdict {
	if count(curves, Better) > 0 && count(curves, Worse) > 0 {
		return Mixed
	}
	for _, v := range Verdicts() {
		if count(curves, v) > 0 {
			return v
		}
	}
	return NoResults
}

// Has reports whether name is the run's decision, its verdict or the kind of one of its warnings.
func (r *Review) Has(name string) bool {
	return string(r.Decision) == name || string(r.Verdict) == name ||
		slices.ContainsFunc(r.Warnings, func(w Warning) bool { return string(w.Kind) == name })
}

// Blockers gives the warnings that a manual publish must be forced past.
func (r *Review) Blockers() []Warning {
	var blockers []Warning
	for _, w := range r.Warnings {
		if w.Kind.Blocks() {
			blockers = append(blockers, w)
		}
	}
	return blockers
}
