package api

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// ofPoint makes the route of a question about a point's evidence, which has one other format beside JSON.
func ofPoint[Body, Result any](
	name, summary, params string,
	ask func(context.Context, query.Source, query.Subject, link.Query) (Result, error),
	asJSON func(Result) Response, otherFormat string, asOther func(Result) Response,
) Route {
	handle := func(ctx context.Context, r Request) (Response, error) {
		q, err := linkIn(r, otherFormat)
		if err != nil {
			return Response{}, err
		}
		id, _ := link.PositiveInt(r.ID) // 0 names no point
		subject, err := query.FindPoint(ctx, r.Source, id)
		if err != nil {
			return Response{}, err
		}
		result, err := ask(ctx, r.Source, subject, q)
		if err != nil {
			return Response{}, err
		}
		if q.Format == otherFormat {
			return asOther(result), nil
		}
		return asJSON(result), nil
	}
	return Route{
		Path:          "/api/v1/points/{id}/" + name,
		Summary:       summary,
		Params:        params + " format=json|" + otherFormat,
		Body:          reflect.TypeFor[Body](),
		Handle:        handle,
		ReadsEvidence: true,
	}
}

// linkIn parses the parameters of a route that has JSON and one other format.
func linkIn(r Request, otherFormat string) (link.Query, error) {
	q, err := link.Parse(r.Params)
	if err == nil && q.Format != "" && q.Format != "json" && q.Format != otherFormat {
		err = &link.Error{Param: "format", Cause: fmt.Errorf("this is json or %s", otherFormat)}
	}
	return q, err
}

// asFarAs keeps an answer out of the cache while more of its evidence may be had.
func (r Response) asFarAs(progress query.Progress) Response {
	r.Fleeting = !progress.Settled()
	return r
}

// subjectName says what an answer is about: a point, or else a job.
type subjectName struct {
	RunID   string  `json:"run_id"`
	PointID *string `json:"point_id"`
	Job     *string `json:"job"`
	// Missing says what could not be read.
	Missing []string `json:"missing"`
}

func subjectNameOf(r query.Read) subjectName {
	name := subjectName{RunID: r.Run.ID, Job: null(r.Origin.Name), Missing: r.Missing()}
	if r.Point != nil {
		name.PointID = new(r.FileName())
	}
	return name
}

type pointDiagnosis struct {
	subjectName
	Findings  []finding                `json:"findings"`
	Server    diagnosis.Server         `json:"server"`
	Engines   []diagnosis.Engine       `json:"engines"`
	Requests  *diagnosis.RequestCounts `json:"requests"`
	GPUs      []diagnosis.GPU          `json:"gpus"`
	TimeSpent diagnosis.TimeSpent      `json:"time_spent"`
	// Launch is the first of Launches, which has one for each role.
	Launch   *launch  `json:"launch"`
	Launches []launch `json:"launches"`
	// LaunchChanges are against the baseline's nearest point.
	BaselinePointID *string                 `json:"baseline_point_id"`
	LaunchChanges   diagnosis.LaunchChanges `json:"launch_changes"`
	Files           []string                `json:"files"`
}

type finding struct {
	diagnosis.Finding
	// Link is the path of the chart that shows it.
	Link string `json:"link"`
}

type launch struct {
	Role    *string           `json:"role"`
	Engine  string            `json:"engine"`
	Command string            `json:"command"`
	Flags   map[string]string `json:"flags"`
	Env     map[string]string `json:"env"`
	// FromLog says that the job left no command file, so the command is put together from the log.
	FromLog bool `json:"from_log"`
}

func launchOf(l diagnosis.Launch) launch {
	return launch{
		Role:    null(l.Role),
		Engine:  l.Engine,
		Command: strings.Join(l.Command, " "),
		Flags:   l.Flags(),
		Env:     l.Env(),
		FromLog: len(l.Typed) == 0,
	}
}

// DiagnosisJSON writes the findings of a point or a job, with the figures behind them.
func DiagnosisJSON(r *query.Diagnosis) Response {
	out := pointDiagnosis{
		subjectName: subjectNameOf(r.Read),
		Findings: lists.Map(r.Findings, func(f diagnosis.Finding) finding {
			return finding{Finding: f, Link: r.Path.URL() + "#" + r.ShownBy(f)}
		}),
		Server:        r.Record.Server,
		Engines:       list(r.Record.Engines),
		Requests:      r.Record.Requests,
		GPUs:          list(r.Record.GPUs),
		TimeSpent:     r.TimeSpent,
		Launches:      lists.Map(r.Record.Launches, launchOf),
		LaunchChanges: r.Launch,
		Files:         list(r.Record.Files),
	}
	if len(out.Launches) > 0 {
		out.Launch = &out.Launches[0]
	}
	if r.Baseline != nil {
		out.BaselinePointID = new(fmt.Sprint(r.Baseline.ID))
	}
	return JSON(out).asFarAs(r.Progress)
}

type neighbours struct {
	subjectName
	Points []explainedPoint `json:"points"`
}

// explainedPoint is a point among others of its curve.
type explainedPoint struct {
	ID    int64  `json:"id,string"`
	Conc  int    `json:"conc"`
	Setup string `json:"setup"`
	// HasEvidence says that some file of its job has been read.
	HasEvidence bool                `json:"has_evidence"`
	Throughput  *float64            `json:"tput_per_gpu"`
	TimeSpent   diagnosis.TimeSpent `json:"time_spent"`
	KVPeak      *float64            `json:"kv_peak"`
	GPUHitRate  *float64            `json:"gpu_cache_hit_rate"`
	Findings    []diagnosis.Finding `json:"findings"`
}

func explainedPointOf(p query.Explained) explainedPoint {
	m := p.Measured()
	hits, _, hasHits := m.GPUHitRate()
	return explainedPoint{
		ID:          p.ID,
		Conc:        p.Conc,
		Setup:       p.Setup(),
		HasEvidence: p.Summary != nil,
		Throughput:  query.Optional(p.Metrics.Get(catalog.TotalRate)),
		TimeSpent:   m.TimeSpent(),
		KVPeak:      query.Optional(m.KVPeak()),
		GPUHitRate:  query.Optional(hits, hasHits),
		Findings:    list(p.Findings),
	}
}

// TimeSpentJSON writes where the time went at a point and at its neighbours.
func TimeSpentJSON(r *query.Diagnosis) Response {
	return JSON(neighbours{subjectName: subjectNameOf(r.Read), Points: lists.Map(r.Neighbours, explainedPointOf)}).asFarAs(r.Progress)
}

// TimeSpentCSV writes where the time went at a point and at its neighbours.
func TimeSpentCSV(r *query.Diagnosis) Response {
	return csvTable("time-"+r.FileName()+".csv", lists.Map(r.Neighbours, explainedPointOf), []csvColumn[explainedPoint]{
		column("point_id", func(p explainedPoint) any { return p.ID }),
		column("conc", func(p explainedPoint) any { return p.Conc }),
		column("setup", func(p explainedPoint) any { return p.Setup }),
		column("queued", func(p explainedPoint) any { return p.TimeSpent.Queued }),
		column("prefill", func(p explainedPoint) any { return p.TimeSpent.Prefill }),
		column("first_token", func(p explainedPoint) any { return p.TimeSpent.FirstToken }),
		column("decode", func(p explainedPoint) any { return p.TimeSpent.Decode }),
		column("tput_per_gpu", func(p explainedPoint) any { return p.Throughput }),
		column("kv_peak", func(p explainedPoint) any { return p.KVPeak }),
		column("gpu_cache_hit_rate", func(p explainedPoint) any { return p.GPUHitRate }),
		column("findings", func(p explainedPoint) any {
			return strings.Join(lists.Map(p.Findings, func(f diagnosis.Finding) string { return string(f.Kind) }), " ")
		}),
	}).asFarAs(r.Progress)
}
