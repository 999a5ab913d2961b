package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/curvehouse/curvehouse/server/internal/api"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/page"
	"github.com/curvehouse/curvehouse/server/internal/query"
)

// question ties one question of package query to the forms that its result takes.
type question[Result any] struct {
	ask  func(context.Context, query.Source, link.Query) (Result, error)
	page func(Result) page.Page
	// A format that the result lacks is nil.
	json, csv, text func(Result) api.Response
}

// reply is a result in one format: a page, or else data.
type reply struct {
	page *page.Page
	data api.Response
}

// replier is the reply method of a question of any type.
type replier func(context.Context, query.Source, link.Query) (reply, error)

// reply asks the question, and is the one place where a page's format is chosen.
func (qn question[Result]) reply(ctx context.Context, source query.Source, q link.Query) (reply, error) {
	result, err := qn.ask(ctx, source, q)
	if missing, ok := errors.AsType[*query.NeverUploaded](err); ok && q.Format == "" {
		return reply{page: new(page.NeverUploaded(missing))}, nil
	}
	if err != nil {
		return reply{}, err
	}
	var write func(Result) api.Response
	switch q.Format {
	case "", "svg", "png": // a picture is drawn from its page
		return reply{page: new(qn.page(result))}, nil
	case "json":
		write = qn.json
	case "csv":
		write = qn.csv
	case "text":
		write = qn.text
	}
	if write == nil {
		return reply{}, &link.Error{Param: "format", Cause: fmt.Errorf("this page has no %s form", q.Format)}
	}
	return reply{data: write(result)}, nil
}

var (
	curvesQuestion = question[*query.Curves]{
		ask:  query.AskCurves,
		page: page.Inference,
		json: api.CurvesJSON,
		csv:  api.CurvesCSV,
	}
	evalsQuestion = question[*query.Evals]{
		ask:  query.AskEvals,
		page: page.Evaluation,
		json: api.EvalsJSON,
		csv:  api.EvalsCSV,
	}
	samplesQuestion = question[*query.Samples]{
		ask:  query.AskSamples,
		page: page.Samples,
	}
	comparisonQuestion = question[*query.Comparison]{
		ask:  query.AskComparison,
		page: page.Compare,
		json: api.ComparisonJSON,
		csv:  api.ComparisonCSV,
	}
	overviewQuestion = question[*query.Overview]{
		ask:  query.AskOverview,
		page: page.Overview,
		json: api.OverviewJSON,
		csv:  api.OverviewCSV,
	}
	rankingQuestion = question[*query.Ranking]{
		ask:  query.AskRanking,
		page: page.Calculator,
		json: api.RankingJSON,
		csv:  api.RankingCSV,
	}
	historyQuestion = question[*query.History]{
		ask:  askHistory,
		page: page.Historical,
		json: api.HistoryJSON,
		csv:  api.HistoryCSV,
	}
	reliabilityQuestion = question[*query.Reliability]{
		ask:  query.AskReliability,
		page: page.Reliability,
		json: api.ReliabilityJSON,
		csv:  api.ReliabilityCSV,
	}
	stagingQuestion = question[*query.Runs]{
		ask:  query.AskStaged,
		page: page.Staging,
		json: func(r *query.Runs) api.Response { return api.RunsJSON(r, nil) },
		csv:  func(r *query.Runs) api.Response { return api.RunsCSV(r, "staging.csv") },
	}
)

func evalsOrSamples(ctx context.Context, source query.Source, q link.Query) (reply, error) {
	if q.EvalID != 0 {
		return samplesQuestion.reply(ctx, source, q)
	}
	return evalsQuestion.reply(ctx, source, q)
}

func comparisonOrOverview(ctx context.Context, source query.Source, q link.Query) (reply, error) {
	if query.HasSides(q) {
		return comparisonQuestion.reply(ctx, source, q)
	}
	return overviewQuestion.reply(ctx, source, q)
}

// askHistory lets an export reach further back than a page can draw, and keep every series unless its link says otherwise.
func askHistory(ctx context.Context, source query.Source, q link.Query) (*query.History, error) {
	const onPage, inExport = 600, 12_000
	if q.IsData() {
		q.Best = link.FlagOf(q.Best == link.On)
		return query.AskHistory(ctx, source, q, inExport)
	}
	q.Sort = cmp.Or(q.Sort, "-date")
	return query.AskHistory(ctx, source, q, onPage)
}

// askRuns gives an export every page of a filtered list, unless it names one.
func askRuns(ctx context.Context, source query.Source, q link.Query) (*query.Runs, error) {
	q.AllPages = q.IsData() && q.PageNumber == 0 && (q.AllPages || len(q.InForce(link.Runs)) > 0)
	return query.AskRuns(ctx, source, q)
}
