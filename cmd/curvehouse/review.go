package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/curvehouse/curvehouse/server"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

func (a *app) reviewCommand() *cobra.Command {
	var baseline, format string
	var failOn []string
	cmd := &cobra.Command{
		Use:   "review RUN",
		Short: "Say whether a run may be published, and whether it is better",
		Args:  cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&baseline, "baseline", "", "another `RUN or DATE` to compare with")
	cmd.Flags().StringVar(&format, "format", "text", "text, markdown or json")
	cmd.Flags().StringSliceVar(&failOn, "fail-on", nil,
		"exit 1 on any of these decisions, verdicts or kinds of warning, such as blocked,look")
	cmd.RunE = a.remote(func(args []string) error {
		var names []string
		for _, decision := range review.Decisions() {
			names = append(names, string(decision))
		}
		for _, verdict := range review.Verdicts() {
			names = append(names, string(verdict))
		}
		for _, kind := range review.Kinds() {
			names = append(names, string(kind))
		}
		var err error
		args[0], err = result.ParseRunRef(args[0])
		errs := []error{err, oneOf("format", format, "text", "markdown", "json")}
		for i := range failOn {
			failOn[i] = strings.TrimSpace(failOn[i])
			errs = append(errs, oneOf("fail-on", failOn[i], names...))
		}
		return errors.Join(append(errs, checkBaseline(&baseline))...)
	}, func(ctx context.Context, c *client, args []string) error {
		return a.review(ctx, c, args[0], baseline, format, failOn)
	})
	return cmd
}

func checkBaseline(baseline *string) error {
	if checkDay("baseline", *baseline) != nil && parseRuns(baseline) != nil {
		return errors.New("--baseline is a run, or a date written YYYY-MM-DD")
	}
	return nil
}

func (a *app) review(ctx context.Context, c *client, id, baseline, format string, failOn []string) error {
	path := func() string { return "/api/v1/runs/" + id + "/review?baseline=" + baseline }
	verdict, err := get[review.Review](ctx, c, path())
	if err != nil {
		return err
	}
	// A merge has no results of its own, and would pass every gate.
	run, err := get[server.Run](ctx, c, "/api/v1/runs/"+id)
	if err != nil {
		return err
	}
	if run.ReusedRunID != nil {
		fmt.Fprintf(a.stderr, "Run %s is a merge that %s. That run is reviewed in its place.\n", id, mergeOutcome(run))
		id = *run.ReusedRunID
		verdict, err = get[review.Review](ctx, c, path())
		if err != nil {
			return err
		}
	}
	isDecision := func(name string) bool { return slices.Contains(review.Decisions(), review.Decision(name)) }
	if verdict.Decision == "" && slices.ContainsFunc(failOn, isDecision) {
		return errors.New("the server is too old to give a decision, so --fail-on cannot test one: upgrade it")
	}
	if err := c.copy(ctx, a.stdout, path()+"&format="+format); err != nil {
		return err
	}
	if met := slices.DeleteFunc(failOn, func(name string) bool { return !verdict.Has(name) }); len(met) > 0 {
		return fmt.Errorf("the review meets --fail-on: %s", strings.Join(met, ", "))
	}
	return nil
}
