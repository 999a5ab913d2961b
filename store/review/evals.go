package review

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// Eval is one eval against its threshold and, in a review, its baseline.
type Eval struct {
	ID        int64    `json:"id,string"`
	Model     string   `json:"model"`
	Series    string   `json:"series"`
	Precision string   `json:"precision"`
	Label     string   `json:"label"`
	Setup     string   `json:"setup"`
	Task      string   `json:"task"`
	Conc      *int     `json:"conc"`
	GPUs      int      `json:"gpus"`
	ScoreName string   `json:"score_name"`
	Score     float64  `json:"score"`
	StdErr    *float64 `json:"score_se"`
	N         *float64 `json:"n_eff"`
	Threshold float64  `json:"threshold"`
	Passed    bool     `json:"passed"`
	// Text is the whole check: "gsm8k em_strict 0.9674 ± 0.0049 (n 1319) ≥ 0.91".
	Text string `json:"text"`

	BaselineRunID *string  `json:"baseline_run_id,omitempty"`
	BaselineScore *float64 `json:"baseline_score,omitempty"`
	// Dropped says that it is under its baseline by over twice their joint standard error.
	Dropped bool `json:"dropped,omitempty"`

	Source   curve.Eval  `json:"-"`
	Baseline *curve.Eval `json:"-"`
}

// CheckEval holds an eval against its threshold.
func CheckEval(c *catalog.Catalog, e curve.Eval) Eval {
	score, _ := e.Score()
	checked := Eval{
		ID:        e.ID,
		Model:     e.Model,
		Series:    e.Series(),
		Precision: e.Precision,
		Label:     c.SeriesLabel(e.Hardware, e.Framework, e.Spec) + " " + strings.ToUpper(e.Precision),
		Setup:     e.Topology(),
		Task:      e.Task,
		GPUs:      e.GPUs,
		ScoreName: score.Name,
		Score:     score.Value,
		Threshold: c.Threshold(e.Model, e.Task),
		Source:    e,
	}
	checked.Passed = e.Lowest().Value >= checked.Threshold
	if e.Conc > 0 {
		checked.Conc = &e.Conc
	}
	if stdErr, ok := e.Metrics.Get(score.Name + "_se"); ok {
		checked.StdErr = &stdErr
	}
	if n, ok := e.Metrics.Get("n_eff"); ok {
		checked.N = &n
	}
	checked.Text = checked.check("<")
	return checked
}

// check writes the score against its threshold, with a given word for "less than".
func (e *Eval) check(lessThan string) string {
	text := fmt.Sprintf("%s %s %.4f", e.Task, e.ScoreName, e.Score)
	if e.StdErr != nil {
		text += fmt.Sprintf(" ± %.4f", *e.StdErr)
	}
	if e.N != nil {
		text += fmt.Sprintf(" (n %.0f)", *e.N)
	}
	threshold := strconv.FormatFloat(e.Threshold, 'f', -1, 64)
	if e.Passed {
		return text + " ≥ " + threshold
	}
	if e.Score >= e.Threshold && e.Source.Eval != nil {
		lowest := e.Source.Lowest()
		text += fmt.Sprintf(", but %s %.4f", lowest.Name, lowest.Value)
	}
	return text + " " + lessThan + " " + threshold
}

// Where names the eval's configuration for people.
func (e *Eval) Where() string {
	where := e.Label + " " + e.Setup
	if e.Conc != nil {
		where += " concurrency " + strconv.Itoa(*e.Conc)
	}
	return where
}

// FailedEval is an eval that could not run.
type FailedEval struct {
	result.FailedEval
	// Where names its configuration for people.
	Where string `json:"where"`
}

// FailedEvals lists a run's evals that could not run.
func FailedEvals(c *catalog.Catalog, run *result.Run) []FailedEval {
	failed := make([]FailedEval, len(run.FailedEvals))
	for i, e := range run.FailedEvals {
		where := c.SeriesLabel(e.Hardware, e.Framework, e.Spec) + " " + strings.ToUpper(e.Precision) + " " + e.Setup
		if e.Conc > 0 {
			where += " concurrency " + strconv.Itoa(e.Conc)
		}
		failed[i] = FailedEval{FailedEval: e, Where: strings.Join(strings.Fields(where), " ")}
	}
	return failed
}

// Text gives the task and the error: "gsm8k could not run: TimeoutError: …".
func (e *FailedEval) Text() string {
	return cmp.Or(e.Task, "an eval") + " could not run: " + strings.TrimSuffix(e.Error, ".")
}

// Sentence says where, what and why.
func (e *FailedEval) Sentence() string { return strings.TrimPrefix(e.Where+": "+e.Text()+".", ": ") }

func judgeEvals(in Input) []Eval {
	evals := make([]Eval, len(in.Evals))
	for i, e := range in.Evals {
		checked := CheckEval(in.Catalog, e)
		if baseline, ok := nearest(e, in.BaselineEvals); ok {
			now, _ := e.Score()
			was, _ := baseline.Score()
			checked.Baseline, checked.BaselineRunID, checked.BaselineScore = &baseline, &baseline.RunID, &was.Value
			checked.Dropped = was.Value-now.Value > 2*math.Hypot(now.StdErr, was.StdErr)
		}
		evals[i] = checked
	}
	attention := func(e Eval) int {
		switch {
		case !e.Passed:
			return 0
		case e.Dropped:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(evals, func(a, b Eval) int {
		return cmp.Or(
			attention(a)-attention(b),
			cmp.Compare(a.Model, b.Model),
			cmp.Compare(a.Label, b.Label),
			cmp.Compare(a.Task, b.Task),
			a.Source.Conc-b.Source.Conc,
		)
	})
	return evals
}

// nearest gives the eval of the same task in the same series that is closest
// in configuration, then in concurrency, then newest.
func nearest(e curve.Eval, candidates []curve.Eval) (best curve.Eval, found bool) {
	differs := func(c curve.Eval) int {
		if c.Config == e.Config {
			return 0
		}
		return 1
	}
	distance := func(c curve.Eval) float64 {
		return math.Abs(math.Log(float64(max(c.Conc, 1)) / float64(max(e.Conc, 1))))
	}
	closer := func(a, b curve.Eval) bool {
		return cmp.Or(differs(a)-differs(b), cmp.Compare(distance(a), distance(b)), curve.Rank(b.Run, a.Run), cmp.Compare(a.ID, b.ID)) < 0
	}
	for _, c := range candidates {
		sameSeries := c.Hardware == e.Hardware && c.Framework == e.Framework && c.Spec == e.Spec
		if c.Task != e.Task || c.Model != e.Model || c.Precision != e.Precision || !sameSeries {
			continue
		}
		if !found || closer(c, best) {
			best, found = c, true
		}
	}
	return best, found
}
