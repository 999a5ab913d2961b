package main

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/server"
	"github.com/curvehouse/curvehouse/store/review"
)

func (a *app) syncCommand() *cobra.Command {
	var since string
	cmd := &cobra.Command{Use: "sync", Short: "Catch up with GitHub's official runs once", Args: cobra.NoArgs}
	cmd.Flags().StringVar(&since, "since", "", "look at runs created from this `DATE` on (default: all at first, then the last 30 days)")
	cmd.RunE = a.remote(func([]string) error { return checkDay("since", since) }, func(ctx context.Context, c *client, _ []string) error {
		list, err := post[server.RunList](ctx, c, "/api/v1/sync", url.Values{"since": {since}})
		for _, run := range list.Runs {
			a.printRun(c, run)
		}
		if err != nil {
			return err
		}
		for _, drift := range list.Drift {
			fmt.Fprintln(a.stderr, "Warning:", review.Printable(drift.Message))
		}
		changed := review.Plural(len(list.Runs), "run")
		if len(list.Drift) == 0 {
			fmt.Fprintf(a.stderr, "In sync; %s changed.\n", changed)
		} else {
			fmt.Fprintf(a.stderr, "Synced with %s; %s changed.\n", review.Plural(len(list.Drift), "warning"), changed)
		}
		return nil
	})
	return cmd
}

func (a *app) mirrorCommand() *cobra.Command {
	return &cobra.Command{Use: "mirror URL", Short: "Copy published history from a dashboard's public API", Args: cobra.ExactArgs(1),
		Example: "  curvehouse mirror https://inferencex.semianalysis.com",
		RunE: a.remote(func(args []string) error {
			_, err := parseURL("mirror", args[0])
			return err
		}, func(ctx context.Context, c *client, args []string) error {
			m, err := post[ingest.Mirrored](ctx, c, "/api/v1/mirror", url.Values{"url": {args[0]}})
			if err != nil {
				return err
			}
			fmt.Fprintf(a.stdout, "Mirrored %s: %s added or changed, in %s.\n",
				args[0], review.Plural(m.Runs, "run"), review.Plural(m.Requests, "request"))
			for _, change := range slices.Concat(m.Withdrawn, m.Corrected) {
				fmt.Fprintln(a.stdout, review.Printable(change))
			}
			for _, skipped := range m.Skipped {
				fmt.Fprintln(a.stderr, "Skipped:", review.Printable(skipped))
			}
			if len(m.Missing) > 0 {
				fmt.Fprintln(a.stdout, "These runs are official here and missing there. To withdraw them:")
				fmt.Fprintf(a.stdout, "  curvehouse retract %s --reason \"Withdrawn by the source\"\n", strings.Join(m.Missing, " "))
			}
			return nil
		})}
}
