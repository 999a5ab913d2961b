package api

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

func benchmarks(ctx context.Context, r Request) (Response, error) {
	models, err := r.models("")
	if err != nil {
		return Response{}, err
	}
	date, err := r.date()
	if err != nil {
		return Response{}, err
	}
	scope := curve.Scope{Date: date, Exact: r.Params.Get("exact") == "true"}
	power := r.Params.Get("powerValid")
	if power != "" && power != "strictV2" {
		return Response{}, badRequest("Unknown powerValid filter")
	}
	wanted := ofModels(models)
	var writer rowWriter
	if r.Params.Get("view") == "calculator" {
		scenario, err := result.ParseScenario(r.Params.Get("sequence"))
		if err != nil {
			return Response{}, badRequest("Unknown calculator sequence")
		}
		wanted = ofScenario(models, scenario)
		writer = rowWriter{keep: forCalculator, brief: true}
	}

	var picks []curve.Pick
	tracks := r.View.Tracks(wanted)
	runID := r.Params.Get("runId")
	run := r.View.Run(runID)
	if !result.ValidRunID(runID) || r.Params.Get("exactRun") != "true" {
		if scope.Date != "" {
			scope.AsOf = run
		}
		picks = curve.Latest(tracks, scope)
	} else if run != nil && isOfficial(run) && !run.EvalsOnly {
		picks = curve.OfRun(tracks, run, curve.Scope{})
	}
	curves, err := r.View.Curves(ctx, picks)
	points := byConfig(curves)
	if power != "" {
		points = lists.Keep(points, hasValidPower)
	}
	return writer.respond(points), err
}

func hasValidPower(p curve.Point) bool {
	valid, _ := p.Metrics.Get("power_valid")
	version, _ := p.Metrics.Get(catalog.PowerSchema)
	return valid == 1 && version == 2
}

// forCalculator keeps the rates, and the statistics that a calculator reads.
func forCalculator(name string) bool {
	stat, family, _ := strings.Cut(name, "_")
	return strings.HasSuffix(name, catalog.TotalRate) || slices.Contains([]string{"median", "p75", "p90"}, stat) &&
		slices.Contains([]string{"intvty", "e2el", "ttlt", "itl", "full_response_itl"}, family)
}

// forHistory drops the mean and deviation of the five latency families.
func forHistory(name string) bool {
	stat, family, _ := strings.Cut(name, "_")
	return stat != "mean" && stat != "std" || !slices.Contains([]string{"ttft", "tpot", "itl", "e2el", "intvty"}, family)
}

func history(ctx context.Context, r Request) (Response, error) {
	var scenario result.Scenario
	agentic := r.Params.Get("benchmarkType") == scenario.BenchmarkType()
	if !agentic {
		scenario.ISL, _ = strconv.Atoi(r.Params.Get("isl")) // what is not a number is refused below
		scenario.OSL, _ = strconv.Atoi(r.Params.Get("osl"))
	}
	if r.Params.Get("model") == "" || !agentic && (scenario.ISL <= 0 || scenario.OSL <= 0) {
		return Response{}, badRequest("model, isl, and osl are required")
	}
	models, err := r.models("")
	if err != nil {
		return Response{}, err
	}
	var picks []curve.Pick
	for _, track := range r.View.Tracks(ofScenario(models, scenario)) {
		picks = append(picks, curve.History([]*curve.Track{track}, curve.Scope{}, "")...)
	}
	slices.SortStableFunc(picks, func(a, b curve.Pick) int { return cmp.Compare(a.Run.Date, b.Run.Date) })

	// A day at a time, so that a long history needs little memory.
	return Response{ContentType: jsonType, Write: func(out io.Writer) error {
		writer := &rowWriter{out: out, keep: forHistory}
		for _, day := range lists.Groups(picks, func(p curve.Pick) string { return p.Run.Date }) {
			curves, err := r.View.Curves(ctx, day)
			if err != nil {
				return err
			}
			if err := writer.write(byConfig(curves)); err != nil {
				return err
			}
		}
		return writer.close()
	}}, nil
}

type latestImage struct {
	base
	lengths
	Image string `json:"image"`
	Date  string `json:"date"`
	Type  string `json:"benchmark_type"`
}

func latestImages(ctx context.Context, r Request) ([]latestImage, error) {
	curves, err := r.View.Curves(ctx, curve.Latest(r.View.Tracks(nil), curve.Scope{}))
	newest := map[result.Line]curve.Point{}
	for _, p := range byConfig(curves) {
		key := p.Line()
		key.Disagg, key.Offload = false, ""
		if known, ok := newest[key]; p.Image != "" && (!ok || curve.Rank(p.Run, known.Run) > 0) {
			newest[key] = p
		}
	}
	images := []latestImage{}
	for _, key := range slices.SortedFunc(maps.Keys(newest), compareLines) {
		p := newest[key]
		images = append(images, latestImage{
			base:    baseOf(p.Line()),
			lengths: lengthsOf(p.Scenario),
			Image:   p.Image,
			Date:    p.Run.Date,
			Type:    p.BenchmarkType(),
		})
	}
	return images, err
}

func compareLines(a, b result.Line) int {
	return cmp.Or(baseOf(a).compare(baseOf(b)), a.ISL-b.ISL, a.OSL-b.OSL)
}
