package mcp

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// selecting is the input that says which results count. What it leaves out is taken from the runs, and then from the data.
type selecting struct {
	Model     string   `json:"model,omitempty" jsonschema:"such as dsv4 or DeepSeek-V4-Pro"`
	Precision []string `json:"precisions,omitempty" jsonschema:"such as fp4 or fp8"`
	Hardware  []string `json:"hardware,omitempty" jsonschema:"such as b200 or mi355x"`
	Runs      []string `json:"runs,omitempty" jsonschema:"runs of any state to set beside the published results"`
	Date      string   `json:"date,omitempty" jsonschema:"what was published on this day, YYYY-MM-DD; the default is now"`
}

// ofScenario is the input that names a workload.
type ofScenario struct {
	Scenario string `json:"scenario,omitempty" jsonschema:"input and output lengths, such as 8k/1k, or agentic-traces"`
}

// needSelected reads a selection with more inputs, and fetches its runs.
func (c *call) needSelected(in selecting, more ...input) (link.Query, error) {
	q, err := parse(append(more,
		input{name: "model", param: "g_model", value: in.Model},
		input{name: "precisions", param: "i_prec", value: strings.Join(in.Precision, ",")},
		input{name: "hardware", param: "i_hw", value: strings.Join(in.Hardware, ",")},
		input{name: "runs", param: "unofficialRun", value: strings.Join(in.Runs, ",")},
		input{name: "date", param: "g_rundate", value: in.Date},
	)...)
	if err != nil {
		return q, err
	}
	return q, c.need(query.Needs{Runs: q.ChartedRuns()})
}

// beginSelected starts an answer with all that its page says around the chart.
func (c *call) beginSelected(r *query.Common, page link.Page, asked paged) {
	const shown = 12
	c.begin(r.Link.URL(page), asked)
	c.notice(onPage(c, r.AllNotices(), shown)...)
}

// selected is what an answer turned out to be about.
type selected struct {
	Model      foreign   `json:"model"`
	Scenario   string    `json:"scenario,omitempty"`
	Precisions []foreign `json:"precisions"`
}

func selectedOf(r *query.Common) selected {
	return selected{Model: quote(r.ModelKey()), Scenario: r.Scenario().Name(), Precisions: quoteAll(r.Link.Precisions)}
}

// origin names a curve and the run that it comes from.
type origin struct {
	Model     foreign      `json:"model"`
	Series    foreign      `json:"series"`
	Precision foreign      `json:"precision"`
	RunID     string       `json:"run_id"`
	State     result.State `json:"state"`
	Date      string       `json:"date"`
}

func originOf(t *curve.Trace) origin {
	return origin{
		Model: quote(t.Model), Series: quote(t.Series()), Precision: quote(t.Precision),
		RunID: t.Run.ID, State: t.Run.State, Date: t.Run.Date,
	}
}

var curvesTool = tool{
	name: "curves",
	description: "Give the measured points of a model's curves, by default throughput per GPU against interactivity. " +
		"To read curves at one speed, use compare, and do not interpolate.",
	choices: map[string]string{"x": "i_xmode"},
}

type curvesInput struct {
	selecting
	ofScenario
	Series    []string `json:"series,omitempty" jsonschema:"such as b200_sglang or mi355x_sglang_mtp"`
	X         string   `json:"x,omitempty"`
	Y         string   `json:"y,omitempty" jsonschema:"y_tpPerGpu, y_outputTputPerGpu, y_costh, y_tpPerMw, or another i_metric of the page"`
	AllPoints bool     `json:"all_points,omitempty" jsonschema:"also the points that are not on a frontier"`
	paged
}

type chartedCurves struct {
	about
	Selection selected       `json:"selection"`
	X         string         `json:"x" jsonschema:"what x measures, with its unit"`
	Y         string         `json:"y" jsonschema:"what y measures, with its unit"`
	Curves    []chartedCurve `json:"curves" jsonschema:"a curve's points may go on on the next page"`
}

type chartedCurve struct {
	origin
	Points []chartedPoint `json:"points"`
}

type chartedPoint struct {
	ID       string  `json:"id"`
	X        float64 `json:"x"`
	Y        float64 `json:"y"`
	Conc     int     `json:"concurrency"`
	GPUs     int     `json:"gpus"`
	Setup    foreign `json:"setup"`
	Frontier bool    `json:"frontier"`
}

func curves(ctx context.Context, c *call, in curvesInput) (out chartedCurves, err error) {
	const perPage = 50
	q, err := c.needSelected(in.selecting,
		input{name: "scenario", param: "i_seq", value: in.Scenario},
		input{name: "series", param: "i_gpus", value: strings.Join(in.Series, ",")},
		input{name: "x", param: "i_xmode", value: in.X},
		input{name: "y", param: "i_metric", value: in.Y},
	)
	if err != nil {
		return out, err
	}
	q.Best, q.FrontierOnly = link.Off, link.FlagOf(!in.AllPoints)
	r, err := query.AskCurves(ctx, c.source, q)
	if err != nil {
		return out, err
	}
	c.beginSelected(&r.Common, link.Inference, in.paged)
	type placed struct {
		of *query.Curve
		curve.Placed
	}
	var points []placed
	for _, each := range r.Visible() {
		points = append(points, lists.Map(each.Shown, func(p curve.Placed) placed { return placed{of: each, Placed: p} })...)
	}
	out = chartedCurves{Selection: selectedOf(&r.Common), X: r.Axes.X.Title(), Y: r.Axes.Y.Title()}
	byCurve := lists.Groups(onPage(c, points, perPage), func(p placed) *query.Curve { return p.of })
	out.Curves = lists.Map(byCurve, func(same []placed) chartedCurve {
		return chartedCurve{origin: originOf(same[0].of.Trace), Points: lists.Map(same, func(p placed) chartedPoint {
			return chartedPoint{
				ID: strconv.FormatInt(p.ID, 10), X: rounded(p.X), Y: rounded(p.Y),
				Conc: p.Conc, GPUs: p.GPUs, Setup: quote(p.Setup()), Frontier: p.Frontier,
			}
		})}
	})
	return out, nil
}

var compareTool = tool{
	name: "compare",
	description: "Read curves at one interactivity: throughput per GPU, and cost per million tokens. With sides or runs it sets " +
		"those against each other, and otherwise ranks every series. Nothing is extrapolated.",
}

type compareInput struct {
	Target float64  `json:"target" jsonschema:"the interactivity, in tokens a second for each user"`
	Sides  []string `json:"sides,omitempty" jsonschema:"hardware such as b200, or series such as mi355x_sglang"`
	selecting
	ofScenario
	Tier string `json:"price_tier,omitempty" jsonschema:"costh for owning, or costr for renting"`
	paged
}

type compared struct {
	about
	Selection  selected  `json:"selection"`
	Target     float64   `json:"target"`
	Units      string    `json:"units"`
	PriceBasis string    `json:"price_basis"`
	Rows       []reading `json:"rows"`
}

type reading struct {
	Side foreign `json:"side,omitempty"`
	origin
	Reach     curve.Reach `json:"reach" jsonschema:"whether the curve spans the target, is faster all along, or never reaches it"`
	Tput      *float64    `json:"tput_per_gpu" jsonschema:"null unless the curve spans the target"`
	Cost      *float64    `json:"cost_per_mtok"`
	TputBound *float64    `json:"tput_per_gpu_at_least,omitempty" jsonschema:"measured at a higher interactivity than the target"`
	CostBound *float64    `json:"cost_per_mtok_at_most,omitempty"`
	Between   []float64   `json:"measured_at" jsonschema:"the interactivities of the nearest measured points"`
	Thin      bool        `json:"thin" jsonschema:"those points are over 2× apart, so the figure is rough"`
}

func readingOf(r *query.Reading, side string) reading {
	out := reading{
		Side: quote(side), origin: originOf(r.Trace), Reach: r.Reach,
		Tput: roundedOrNil(r.Tput), Cost: roundedOrNil(r.Cost), TputBound: roundedOrNil(r.TputBound), CostBound: roundedOrNil(r.CostBound),
		Between: []float64{}, Thin: r.Thin,
	}
	for _, p := range []*curve.Placed{r.Below, r.Above} {
		if p != nil {
			out.Between = lists.AppendNew(out.Between, rounded(p.X))
		}
	}
	return out
}

func compare(ctx context.Context, c *call, in compareInput) (out compared, err error) {
	const perPage = 20
	if in.Target == 0 {
		return out, invalid("target", errors.New("it must be above 0"))
	}
	q, err := c.needSelected(in.selecting,
		input{name: "target", param: "target", value: number(in.Target)},
		input{name: "sides", param: "i_gpus", value: strings.Join(in.Sides, ",")},
		input{name: "scenario", param: "i_seq", value: in.Scenario},
		input{name: "price_tier", param: "c_tier", value: in.Tier},
	)
	if err != nil {
		return out, err
	}
	begin := func(r *query.Common, page link.Page, p query.Pricing, rows []reading) compared {
		c.beginSelected(r, page, in.paged)
		tier, _ := r.Catalog().Tier(p.Tier)
		return compared{
			Selection:  selectedOf(r),
			Target:     in.Target,
			Units:      "target and measured_at: " + p.Axes.X.Title() + ". tput: " + p.Axes.Y.Title() + ". cost: " + p.Cost().Title() + ".",
			PriceBasis: tier.Label + ", as of " + tier.AsOf,
			Rows:       append([]reading{}, onPage(c, rows, perPage)...),
		}
	}
	if query.HasSides(q) {
		r, err := query.AskComparison(ctx, c.source, q)
		if err != nil {
			return out, err
		}
		rows := lists.Map(r.Visible(), func(row *query.SideReading) reading { return readingOf(&row.Reading, row.Side.Key) })
		return begin(&r.Common, link.Compare, r.Pricing, rows), nil
	}
	r, err := query.AskRanking(ctx, c.source, q)
	if err != nil {
		return out, err
	}
	rows := lists.Map(r.Rows, func(row *query.Ranked) reading { return readingOf(&row.Reading, "") })
	return begin(&r.Common, link.Calculator, r.Pricing, rows), nil
}

var evalsTool = tool{
	name: "evals",
	description: "Give a model's accuracy evals of one task against their thresholds: " +
		"those of the named runs first, then the published ones.",
}

type evalsInput struct {
	selecting
	Task string `json:"task,omitempty" jsonschema:"such as gsm8k"`
	paged
}

type listedEvals struct {
	about
	Model foreign   `json:"model"`
	Tasks []foreign `json:"tasks" jsonschema:"every task that there are evals of"`
	Units string    `json:"units"`
	Evals []eval    `json:"evals"`
}

type eval struct {
	Where     foreign      `json:"configuration"`
	Task      foreign      `json:"task"`
	Score     float64      `json:"score"`
	StdErr    *float64     `json:"score_se"`
	Lowest    *float64     `json:"lowest_score,omitempty" jsonschema:"its flexible score, if lower; this must reach the threshold too"`
	Threshold float64      `json:"threshold"`
	Passed    bool         `json:"passed"`
	Baseline  *float64     `json:"baseline_score,omitempty"`
	RunID     string       `json:"run_id"`
	State     result.State `json:"state"`
}

func evalOf(e review.Eval) eval {
	lowest := e.Source.Lowest().Value
	return eval{
		Where:     quote(e.Where()),
		Task:      quote(e.Task),
		Score:     rounded(e.Score),
		StdErr:    roundedOrNil(e.StdErr),
		Lowest:    query.Optional(rounded(lowest), lowest < e.Score),
		Threshold: e.Threshold,
		Passed:    e.Passed,
		Baseline:  roundedOrNil(e.BaselineScore),
		RunID:     e.Source.Run.ID,
		State:     e.Source.Run.State,
	}
}

func evals(ctx context.Context, c *call, in evalsInput) (out listedEvals, err error) {
	const perPage = 25
	q, err := c.needSelected(in.selecting, input{name: "task", param: "e_bench", value: in.Task})
	if err != nil {
		return out, err
	}
	r, err := query.AskEvals(ctx, c.source, q)
	if err != nil {
		return out, err
	}
	c.beginSelected(&r.Common, link.Evaluation, in.paged)
	c.notice(lists.Map(onPage(c, r.Failed, perPage), func(e review.FailedEval) string { return e.Sentence() })...)
	return listedEvals{
		Model: quote(r.Models()[0]),
		Tasks: quoteAll(onPage(c, r.Tasks, perPage)),
		Units: "Scores run from 0 to 1, and score_se is one standard error.",
		Evals: lists.Map(onPage(c, r.Visible(), perPage), func(e *query.Eval) eval { return evalOf(e.Eval) }),
	}, nil
}
