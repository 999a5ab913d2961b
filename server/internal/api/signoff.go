package api

import (
	"context"
	"errors"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/query"
)

func signedOffRun(r Request) (query.Needs, error) {
	_, err := reviewedRuns(r)
	return query.Needs{Runs: []string{r.ID}, PullOf: r.ID}, err
}

func runSignoff(ctx context.Context, r Request) (Response, error) {
	q, err := link.Parse(r.Params)
	if err == nil && q.Format == "csv" {
		err = &link.Error{Param: "format", Cause: errors.New("a sign-off is json, text or markdown")}
	}
	if err != nil {
		return Response{}, err
	}
	checked, err := query.AskSignoff(ctx, r.Source, r.ID)
	if err != nil {
		return Response{}, err
	}
	response := JSON(checked.Signoff)
	switch q.Format {
	case "text":
		response = plainText("", checked.Text())
	case "markdown":
		response = plainText("", checked.Markdown(checked.Site))
	}
	return response.asFarAs(checked.Progress), nil
}
