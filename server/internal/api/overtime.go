package api

import (
	"cmp"
	"time"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// clock says what the seconds of an answer count from.
type clock struct {
	// Origin is the start of the measurement or, if Duration is null, of the first sample.
	Origin   *string  `json:"origin"`
	Duration *float64 `json:"duration"`
}

func clockOf(record *diagnosis.Record) clock {
	return clock{Origin: timestamp(record.Origin, time.RFC3339Nano), Duration: null(record.Duration)}
}

type timeSeries struct {
	subjectName
	clock
	// Samples is how many a series may have before it is thinned.
	Samples int         `json:"samples"`
	Series  []oneSeries `json:"series"`
}

type oneSeries struct {
	Name   diagnosis.Quantity `json:"name"`
	Part   *string            `json:"part"`
	Source diagnosis.Source   `json:"source"`
	Unit   string             `json:"unit"`
	T      []float64          `json:"t"`
	Values []float64          `json:"values"`
}

// SeriesJSON writes time series.
func SeriesJSON(r *query.Series) Response {
	series := lists.Map(r.Series, func(s query.Sampled) oneSeries {
		return oneSeries{
			Name:   s.Name,
			Part:   null(s.Part),
			Source: s.Source,
			Unit:   s.Name.Unit(),
			T:      lists.Map(s.Samples, func(at diagnosis.Sample) float64 { return at.T }),
			Values: lists.Map(s.Samples, func(at diagnosis.Sample) float64 { return at.Value }),
		}
	})
	out := timeSeries{subjectName: subjectNameOf(r.Read), clock: clockOf(r.Record), Samples: r.Limit, Series: series}
	return JSON(out).asFarAs(r.Progress)
}

// SeriesCSV writes time series, a sample a row.
func SeriesCSV(r *query.Series) Response {
	type row struct {
		*diagnosis.Series
		diagnosis.Sample
	}
	var rows []row
	for _, s := range r.Series {
		for _, at := range s.Samples {
			rows = append(rows, row{Series: &s.Series, Sample: at})
		}
	}
	return csvTable(cmp.Or(r.Panel, "series")+"-"+r.FileName()+".csv", rows, []csvColumn[row]{
		column("name", func(r row) any { return string(r.Name) }),
		column("part", func(r row) any { return r.Part }),
		column("source", func(r row) any { return string(r.Source) }),
		column("unit", func(r row) any { return r.Name.Unit() }),
		column("t", func(r row) any { return r.T }),
		column("value", func(r row) any { return r.Value }),
	}).asFarAs(r.Progress)
}

type trace struct {
	subjectName
	clock
	Requests []request `json:"requests"`
}

// request has the names of the SQL view.
type request struct {
	Conversation  string   `json:"conversation"`
	Session       string   `json:"session"`
	ParentSession *string  `json:"parent_session"`
	Turn          int      `json:"turn"`
	Depth         int      `json:"depth"`
	Warmup        bool     `json:"warmup"`
	Cancelled     bool     `json:"cancelled"`
	Error         *string  `json:"error"`
	Start         float64  `json:"start_s"`
	End           float64  `json:"end_s"`
	TTFT          *float64 `json:"ttft"`
	ITL           *float64 `json:"itl"`
	InputTokens   *float64 `json:"input_tokens"`
	OutputTokens  *float64 `json:"output_tokens"`
}

// RequestsJSON writes a trace.
func RequestsJSON(r *query.Requests) Response {
	requests := lists.Map(r.Requests, func(r diagnosis.Request) request {
		return request{
			Conversation: r.Conversation, Session: r.Session, ParentSession: null(r.Parent), Turn: r.Turn, Depth: r.Depth,
			Warmup: r.Warmup, Cancelled: r.Cancelled, Error: null(r.Error), Start: r.Start, End: r.End,
			TTFT: r.TTFT, ITL: r.ITL, InputTokens: r.InputTokens, OutputTokens: r.OutputTokens,
		}
	})
	return JSON(trace{subjectName: subjectNameOf(r.Read), clock: clockOf(r.Record), Requests: requests}).asFarAs(r.Progress)
}

// RequestsCSV writes a trace.
func RequestsCSV(r *query.Requests) Response {
	type row = diagnosis.Request
	return csvTable("requests-"+r.FileName()+".csv", r.Requests, []csvColumn[row]{
		column("conversation", func(r row) any { return r.Conversation }),
		column("session", func(r row) any { return r.Session }),
		column("parent_session", func(r row) any { return r.Parent }),
		column("turn", func(r row) any { return r.Turn }),
		column("depth", func(r row) any { return r.Depth }),
		column("warmup", func(r row) any { return r.Warmup }),
		column("cancelled", func(r row) any { return r.Cancelled }),
		column("error", func(r row) any { return r.Error }),
		column("start_s", func(r row) any { return r.Start }),
		column("end_s", func(r row) any { return r.End }),
		column("ttft", func(r row) any { return r.TTFT }),
		column("itl", func(r row) any { return r.ITL }),
		column("input_tokens", func(r row) any { return r.InputTokens }),
		column("output_tokens", func(r row) any { return r.OutputTokens }),
	}).asFarAs(r.Progress)
}

type distributions struct {
	subjectName
	// Meeting counts those of Requests that met both limits. A limit that is not given is null.
	Requests    int          `json:"requests"`
	Meeting     int          `json:"meeting"`
	MaxTTFT     *float64     `json:"max_ttft"`
	Target      *float64     `json:"target"`
	Percentiles []percentile `json:"percentiles"`
}

type percentile struct {
	Percentile    int      `json:"percentile"`
	TTFT          *float64 `json:"ttft"`
	Interactivity *float64 `json:"intvty"`
	InputTokens   *float64 `json:"input_tokens"`
	OutputTokens  *float64 `json:"output_tokens"`
}

func percentilesOf(r *query.Distributions) []percentile {
	rows := []percentile{}
	for i := range max(len(r.TTFT), len(r.Interactivity), len(r.InputTokens), len(r.OutputTokens)) {
		at := func(values []float64) *float64 {
			if len(values) == 0 {
				return nil
			}
			return &values[i]
		}
		rows = append(rows, percentile{
			Percentile:    i,
			TTFT:          at(r.TTFT),
			Interactivity: at(r.Interactivity),
			InputTokens:   at(r.InputTokens),
			OutputTokens:  at(r.OutputTokens),
		})
	}
	return rows
}

// DistributionsJSON writes the percentiles of a trace's measured requests.
func DistributionsJSON(r *query.Distributions) Response {
	return JSON(distributions{
		subjectName: subjectNameOf(r.Read),
		Requests:    r.Sent(),
		Meeting:     r.Meeting,
		MaxTTFT:     null(r.MaxTTFT),
		Target:      null(r.MinSpeed),
		Percentiles: percentilesOf(r),
	}).asFarAs(r.Progress)
}

// DistributionsCSV writes the percentiles of a trace's measured requests.
func DistributionsCSV(r *query.Distributions) Response {
	return csvTable("distributions-"+r.FileName()+".csv", percentilesOf(r), []csvColumn[percentile]{
		column("percentile", func(p percentile) any { return p.Percentile }),
		column("ttft", func(p percentile) any { return p.TTFT }),
		column("intvty", func(p percentile) any { return p.Interactivity }),
		column("input_tokens", func(p percentile) any { return p.InputTokens }),
		column("output_tokens", func(p percentile) any { return p.OutputTokens }),
	}).asFarAs(r.Progress)
}
