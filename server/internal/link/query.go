// Package link is the one parser and the one builder of page URLs. A URL is
// parsed once into a Query; a result fills in what it leaves unset, and the
// links on its page are changed copies of that.
package link

import (
	"slices"

	"github.com/curvehouse/curvehouse/store/result"
)

// Limits on one link.
const (
	MaxRuns    = 10
	MaxDates   = 31
	MaxTargets = 20
	maxItems   = 1000
)

// Flag is a switch that a link may leave to the page.
type Flag int8

// The values of a Flag.
const (
	Unset Flag = iota
	On
	Off
)

// FlagOf spells a choice out.
func FlagOf(on bool) Flag {
	if on {
		return On
	}
	return Off
}

// Or gives the flag's value, or the page's default.
func (f Flag) Or(fallback bool) bool { return f == On || f == Unset && fallback }

// When is one entry of i_dates: a day, or a run whose date is only a label.
type When struct{ Date, RunID string }

func (w When) String() string {
	if w.RunID == "" {
		return w.Date
	}
	return w.Date + "~r" + w.RunID
}

// Setup narrows rows to one configuration, as the old overview's links do.
type Setup struct {
	Model, Hardware, Framework, Spec, Precision string
	Disagg, Multinode                           bool
	Offload                                     string
}

// Query is the whole state of a page. A zero field is unset.
type Query struct {
	// Format is empty for a page. Theme is a picture's, and Embed asks for a page's chart alone.
	Format, Theme string
	Embed         bool
	// Back is the address of the view that a point, a sample or a log was opened from.
	Back string

	// Which runs count.
	Runs     []string
	Staged   bool
	RunDate  string
	AsOfRun  string
	Dates    []When
	From, To string
	Merge    bool

	// Which curves.
	Model                         string
	Scenario                      *result.Scenario
	Precisions                    []string
	Series                        []string
	Vendors, Hardware, Frameworks []string
	// FrameworkParts match any framework whose name holds one, as the old dashboard's links expect.
	FrameworkParts           []string
	Deployments, Speculation []string
	Current, Compared        *Setup

	// How they are drawn.
	Metric, XMode, Stat, XMetric string
	AllGPUs                      bool
	Price, KW                    map[string]float64
	Active, Hidden               []string
	Best, FrontierOnly, Legend   Flag
	Labels, SetupLabels          Flag
	LineLabels                   Flag
	LogY, HighContrast           bool
	XScale                       string
	Zoom                         []float64
	Sort                         string

	// Evaluation.
	Task, EvalDate, EvalView string
	EvalActive               []string
	EvalID                   int64
	Sample                   *int64
	SampleFilter             string

	// Comparing and costing.
	Targets                       []float64
	SplitBy, Reference, Engine    string
	ChangeOver                    string
	Tier                          string
	Megawatts, CostCap, TTFTLimit float64

	// Reliability.
	Window           string
	ReliableHardware []string

	// Lists of runs, and a run's review.
	State               result.State
	Decisions, Verdicts []string
	Branch              string
	PR                  int64
	// Repo is that of a pull request, if it is not the one of the official runs.
	Repo       string
	Search     string
	PageNumber int64
	// AllPages asks an export for the whole list.
	AllPages bool
	Baseline string
	Curve    int64
	// Attempt is the one that the reader saw last.
	Attempt int64

	// Panel is one chart or table of a page, by its ID.
	Panel string
	// A point's or a job's evidence. Span is from and to, in seconds from the start of the measurement.
	Span    []float64
	Over    int64
	Samples int64
	// AllEvidence fetches also what a page would not fetch unasked.
	AllEvidence bool

	// Notices say what was wrong with the link but did not stop it.
	Notices []string
}

// NamedRuns lists every run that the link names, each once.
func (q Query) NamedRuns() []string {
	ids := append([]string(nil), q.Runs...)
	for _, when := range q.Dates {
		ids = appendSet(ids, when.RunID)
	}
	if result.ValidRunID(q.Baseline) {
		ids = appendSet(ids, q.Baseline)
	}
	return appendSet(ids, q.AsOfRun)
}

// HasRange reports whether the link gives either end of a range of dates.
func (q Query) HasRange() bool { return q.From != "" || q.To != "" }

// As gives the same question in another format.
func (q Query) As(format string) Query {
	q.Format = format
	return q
}

// IsPicture reports whether the link asks for a chart as an image.
func (q Query) IsPicture() bool { return q.Format == "svg" || q.Format == "png" }

// IsData reports whether the link asks for a file of data, and not for something drawn.
func (q Query) IsData() bool { return q.Format != "" && !q.IsPicture() }

// ChartedRuns lists the runs that a page of charts reads, which has no baseline.
func (q Query) ChartedRuns() []string {
	q.Baseline = ""
	return q.NamedRuns()
}

// NamesDay reports whether the link asks for a day, which it can show without
// any of its runs. The old dashboard's links give g_runid beside its date.
func (q Query) NamesDay() bool {
	return q.ListsDay() || q.RunDate != "" && len(q.Runs)+len(q.Dates) == 0
}

// ListsDay reports whether i_dates holds a day that is not a run's label.
func (q Query) ListsDay() bool {
	return slices.ContainsFunc(q.Dates, func(w When) bool { return w.RunID == "" })
}

// With gives a changed copy. change must replace lists and not edit them.
func (q Query) With(change func(*Query)) Query {
	change(&q)
	return q
}

// Unfiltered gives the link without its filters.
func (q Query) Unfiltered() Query {
	q.Series, q.Vendors, q.Hardware, q.Frameworks, q.Deployments, q.Speculation = nil, nil, nil, nil, nil, nil
	q.FrameworkParts, q.Current, q.Compared = nil, nil, nil
	q.Engine = ""
	q.TTFTLimit = 0
	return q
}

// Undated gives the link to the latest results.
func (q Query) Undated() Query {
	q.RunDate, q.EvalDate, q.AsOfRun, q.From, q.To = "", "", "", "", ""
	q.Dates = nil
	return q
}
