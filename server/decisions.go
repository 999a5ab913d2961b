package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/server/internal/api"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/result"
)

// decision makes the route of a call that changes one run.
func (s *Server) decision(verb, summary, params string, decide func(context.Context, ingest.Request) (*result.Run, error)) adminRoute {
	return admin("/api/v1/runs/{id}/"+verb, summary, params, func(ctx context.Context, call adminCall) (Run, error) {
		r, err := readDecision(call, strings.Fields(params))
		if err != nil {
			return Run{}, err
		}
		run, err := decide(ctx, r)
		if err != nil {
			return Run{}, err
		}
		// Restoring a run that was retracted before it was fetched leaves only its journal.
		return api.RunOf(s.opts.Store.View(), cmp.Or(run, &result.Run{ID: r.RunID, State: result.Unofficial})), nil
	})
}

func readDecision(call adminCall, params []string) (ingest.Request, error) {
	r := ingest.Request{Actor: callerOf(call).actor(), Reason: call.FormValue("reason"), Progress: call.progress}
	r.Date = call.FormValue("date")
	var attempt int64
	var errs [5]error
	r.RunID, errs[0] = parsed("id", call.Param("id"), result.ParseRunRef)
	r.MergeRunID, errs[1] = parsed("merge_run", call.FormValue("merge_run"), result.ParseRunRef)
	r.Force, errs[2] = parsed("force", call.FormValue("force"), strconv.ParseBool)
	r.PointID, errs[3] = narrowing(call, "point", params)
	attempt, errs[4] = narrowing(call, "attempt", params)
	r.Attempt = int(attempt)
	return r, cmp.Or(errs[:]...)
}

// narrowing reads a number that narrows what a call acts on. It may be left out but not
// left blank, or a script's unset variable would turn one point into the whole run.
func narrowing(call adminCall, name string, params []string) (int64, error) {
	values := call.Request().Form[name]
	taken := slices.Contains(params, name)
	given := strings.Join(values, "") != ""
	switch {
	case len(values) == 0, !taken && !given:
		return 0, nil
	case !taken:
		return 0, &link.Error{Param: name, Cause: errors.New("this call does not take it")}
	case !given:
		return 0, &link.Error{Param: name, Cause: errors.New("it is empty; give a number, or leave it out to mean the whole run")}
	case len(values) > 1:
		return 0, &link.Error{Param: name, Cause: errors.New("it is given more than once")}
	}
	return parsed(name, values[0], link.PositiveInt)
}

// showOtherAttempt leads a browser whose page was out of date to the attempt that there is now.
func showOtherAttempt(c echo.Context) error {
	id, err := result.ParseRunRef(c.Param("id"))
	if err != nil {
		return err
	}
	seen, err := link.PositiveInt(c.FormValue("attempt"))
	if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, link.Query{Attempt: seen}.URL(link.Run(id)))
}
