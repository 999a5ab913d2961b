package link

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// param binds one URL parameter to a field of a Query, in both directions.
type param struct {
	name string
	// read takes the parameter's values, of which there is at least one.
	read  func(values []string) error
	write func() string
	// These give its [Shape]. field points to the Query's, and is nil for text of a form of its own.
	field   any
	choices []string
	isDay   bool
}

var (
	decisionNames = Names(review.Decisions())
	verdictNames  = Names(review.Verdicts())
	stateNames    = Names([]result.State{result.Official, result.Staged, result.Unofficial, result.Retracted})
	statNames     = catalog.Stats()
	basisNames    = []string{"all", "pool"}
)

// params is the one table of parameters, in the order that links spell them.
func (q *Query) params() []param {
	return []param{
		{name: "unofficialRun", field: &q.Runs, read: q.readRuns, write: func() string { return strings.Join(q.Runs, ",") }},
		onOff("staged", &q.Staged),
		single("g_model", &q.Model, anyText),
		{name: "i_seq", read: q.readScenario, write: q.writeScenario},
		list("i_prec", &q.Precisions, lowered),
		day("g_rundate", &q.RunDate),
		single("g_runid", &q.AsOfRun, result.ParseRunRef),
		list("i_dates", &q.Dates, parseWhen),
		day("i_dstart", &q.From),
		day("i_dend", &q.To),
		onOff("i_merge", &q.Merge),

		list("i_gpus", &q.Series, lowered),
		list("i_vendor", &q.Vendors, anyText),
		list("i_hw", &q.Hardware, lowered),
		list("i_framework", &q.Frameworks, lowered),
		list("i_fw", &q.FrameworkParts, lowered),
		choices("i_disagg", &q.Deployments, "single-node", "multi-node", "disagg", "agg"),
		choices("i_spec", &q.Speculation, "mtp", "stp"),
		setup("i_overview_current", &q.Current),
		setup("i_overview_baseline", &q.Compared),

		single("i_metric", &q.Metric, parseMetric),
		choice("i_xmode", &q.XMode, axisModes()...),
		single("i_pctl", &q.Stat, parseStat).among(statNames),
		single("i_xmetric", &q.XMetric, parseAxisField),
		{name: "basis", choices: basisNames, read: q.readBasis, write: q.writeBasis},
		figures("gpu_price", &q.Price),
		figures("gpu_kw", &q.KW),
		list("i_active", &q.Active, lowered),
		list("i_hide", &q.Hidden, lowered),
		flag("i_best", &q.Best),
		flag("i_optimal", &q.FrontierOnly),
		flag("i_legend", &q.Legend),
		flag("i_label", &q.Labels),
		flag("i_advlabel", &q.SetupLabels),
		flag("i_linelabel", &q.LineLabels),
		onOff("i_log", &q.LogY),
		onOff("i_hc", &q.HighContrast),
		choice("i_scale", &q.XScale, "auto", "linear", "log"),
		{name: "zoom", field: &q.Zoom, read: q.readZoom, write: func() string { return join(q.Zoom) }},
		single("sort", &q.Sort, lowered),

		single("e_bench", &q.Task, lowered),
		day("e_rundate", &q.EvalDate),
		choice("e_view", &q.EvalView, "scores", "concurrency", "time"),
		list("e_active", &q.EvalActive, lowered),
		single("eval", &q.EvalID, PositiveInt),
		{name: "sample", read: q.readSample, write: q.writeSample},
		choice("filter", &q.SampleFilter, "all", "passed", "failed"),

		list("target", &q.Targets, positive),
		choice("by", &q.SplitBy, "precision", "spec"),
		single("ref", &q.Reference, lowered),
		choice("engine", &q.Engine, "community", "all"),
		choice("compare", &q.ChangeOver, "hardware", "7d", "30d", "60d", "90d"),
		single("c_tier", &q.Tier, lowered),
		single("c_mw", &q.Megawatts, positive),
		single("c_costcap", &q.CostCap, positive),
		single("max_ttft", &q.TTFTLimit, positive),

		choice("r_range", &q.Window, "last-3-days", "last-7-days", "last-month", "last-3-months", "all-time"),
		list("r_active", &q.ReliableHardware, lowered),

		single("state", &q.State, result.ParseState).among(stateNames),
		choices("decision", &q.Decisions, decisionNames...),
		choices("verdict", &q.Verdicts, verdictNames...),
		single("branch", &q.Branch, anyText),
		single("pr", &q.PR, PositiveInt),
		single("repo", &q.Repo, anyText),
		single("q", &q.Search, anyText),
		single("page", &q.PageNumber, PositiveInt),
		onOff("all", &q.AllPages),
		single("baseline", &q.Baseline, ParseBaseline),
		single("curve", &q.Curve, PositiveInt),
		single("attempt", &q.Attempt, PositiveInt),

		single("over", &q.Over, PositiveInt),
		{name: "span", field: &q.Span, read: q.readSpan, write: func() string { return join(q.Span) }},
		single("panel", &q.Panel, lowered),
		single("samples", &q.Samples, PositiveInt),
		onOff("evidence", &q.AllEvidence),
		single("back", &q.Back, parseBack),
		onOff("embed", &q.Embed),
		choice("theme", &q.Theme, "light", "dark"),
		choice("format", &q.Format, "json", "csv", "markdown", "text", "svg", "png"),
	}
}

// synonyms maps other spellings to the parameter that they stand in for when it is absent.
var synonyms = [][2]string{
	{"unofficialruns", "unofficialrun"},
	{"model", "g_model"},
	{"from", "i_dstart"},
	{"to", "i_dend"},
	{"hardware", "i_hw"},
	{"tier", "target"},
	{"e_labels", "i_label"},
	{"r_pct", "i_label"},
	{"e_hc", "i_hc"},
	{"r_hc", "i_hc"},
	{"e_legend", "i_legend"},
	{"r_legend", "i_legend"},
}

// Error is a parameter that cannot be read.
type Error struct {
	Param string
	Cause error
}

func (e *Error) Error() string { return fmt.Sprintf("bad parameter %s: %v", e.Param, e.Cause) }

// Parse reads a query string. Names match in any letter case, and unknown ones
// are ignored, so the old dashboard's decorations do no harm.
func Parse(raw url.Values) (Query, error) {
	values := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(raw)) {
		for _, value := range raw[name] {
			if given := strings.TrimSpace(value); given != "" {
				values[strings.ToLower(name)] = append(values[strings.ToLower(name)], given)
			}
		}
	}
	spelled := map[string]string{}
	for _, pair := range synonyms {
		if values[pair[1]] == nil && values[pair[0]] != nil {
			values[pair[1]], spelled[pair[1]] = values[pair[0]], pair[0]
		}
	}
	if values["i_label"] == nil && slices.Contains(values["i_nolabel"], "1") {
		values["i_label"] = []string{"0"}
	}
	if err := gatherFigures(values); err != nil {
		return Query{}, err
	}

	t := tables.Get().(*boundTable)
	defer tables.Put(t)
	q := &t.query
	*q = Query{}
	if names := values["preset"]; names != nil {
		q.applyPreset(names[0])
	}
	for _, p := range t.params {
		if given := values[strings.ToLower(p.name)]; given != nil {
			if err := p.read(given); err != nil {
				return Query{}, &Error{Param: cmp.Or(spelled[p.name], p.name), Cause: err}
			}
		}
	}
	return *q, q.check()
}

func (q *Query) check() error {
	switch {
	case len(q.With(func(q *Query) { q.AsOfRun, q.Baseline = "", "" }).NamedRuns()) > MaxRuns:
		return &Error{Param: "unofficialRun", Cause: fmt.Errorf("a link may name at most %d runs in all", MaxRuns)}
	case len(q.Dates) > MaxDates:
		return &Error{
			Param: "i_dates",
			Cause: fmt.Errorf("a link may list at most %d dates; a range takes more", MaxDates),
		}
	case len(q.Targets) > MaxTargets:
		return &Error{Param: "target", Cause: fmt.Errorf("a link may list at most %d targets", MaxTargets)}
	case q.To != "" && q.From > q.To:
		return &Error{Param: "i_dstart", Cause: fmt.Errorf("the range starts on %s, after its end on %s", q.From, q.To)}
	}
	return nil
}

// Pair is one parameter with its value.
type Pair struct{ Name, Value string }

// boundTable is the table of parameters with the Query that it reads and writes.
type boundTable struct {
	query  Query
	params []param
}

// tables are used again, as a page has hundreds of links, and making the table takes longer than writing one.
var tables = sync.Pool{New: func() any {
	t := new(boundTable)
	t.params = t.query.params()
	return t
}}

// Pairs lists the parameters that are set.
func (q Query) Pairs() []Pair {
	t := tables.Get().(*boundTable)
	defer tables.Put(t)
	t.query = q
	pairs := make([]Pair, 0, 8)
	for i := range t.params {
		if value := t.params[i].write(); value != "" {
			pairs = append(pairs, Pair{Name: t.params[i].name, Value: value})
		}
	}
	return pairs
}

// These need no escaping in a query, and links read better without it.
var readable = strings.NewReplacer("%2C", ",", "%2F", "/", "%3A", ":")

// URL gives the link to a page in this state.
func (q Query) URL(page Page) string {
	var out strings.Builder
	out.WriteString(string(page))
	separator := "?"
	for _, pair := range q.Pairs() {
		value := url.QueryEscape(pair.Value)
		if value != pair.Value {
			value = readable.Replace(value)
		}
		out.WriteString(separator + pair.Name + "=" + value)
		separator = "&"
	}
	return out.String()
}

func axisModes() []string {
	var modes []string
	for _, family := range catalog.ChartFamilies() {
		modes = append(modes, family.Mode)
	}
	return modes
}

// Names gives some values as a link spells them.
func Names[T ~string](values []T) []string {
	return lists.Map(values, func(value T) string { return string(value) })
}
