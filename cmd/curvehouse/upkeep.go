package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/server"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{Use: "verify", Short: "Check the archive's hashes, and that the database agrees with it", Args: cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if a.startsEmpty() {
				return fmt.Errorf("%s does not exist, so there is nothing to verify: check --data and --archive", a.data)
			}
			return nil
		},
		RunE: a.remote(nil, func(ctx context.Context, c *client, _ []string) error {
			v, err := post[ingest.Verification](ctx, c, "/api/v1/verify", nil)
			if err != nil {
				return err
			}
			for _, fault := range v.Faults {
				fmt.Fprintln(a.stdout, review.Printable(fault))
			}
			if len(v.Faults) > 0 {
				return fmt.Errorf("verification found %s", review.Plural(len(v.Faults), "fault"))
			}
			fmt.Fprintf(a.stdout, "OK: %s, %s and the journal up to entry %d agree.\n",
				review.Plural(v.Runs, "run"), review.Plural(v.Blobs, "file"), v.Entries)
			return nil
		})}
}

func (a *app) rebuildCommand() *cobra.Command {
	var skipDamaged bool
	cmd := &cobra.Command{Use: "rebuild", Short: "Make a fresh database from the archive alone, and swap it in", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.server != "" {
				return usage("rebuild works on the data folder itself, so it cannot go through --server")
			}
			if a.startsEmpty() {
				return fmt.Errorf("%s does not exist, so there is nothing to rebuild from: check --data and --archive", a.data)
			}
			start := time.Now()
			opts, err := a.ingestOptions(cmd.Context())
			if err != nil {
				return err
			}
			opts.SkipDamaged = skipDamaged
			opts.OnLoss = func(sentence string) { fmt.Fprintln(a.stderr, review.Printable(sentence)) }
			defer debug.SetGCPercent(debug.SetGCPercent(400)) // its heap is small and short-lived, so collecting less often is nearly free
			var runs []*result.Run
			err = a.inTurn(cmd.Context(), func() (err error) {
				runs, err = ingest.Rebuild(cmd.Context(), a.databasePath(), opts)
				return err
			})
			if errors.Is(err, errServed) {
				return fmt.Errorf("%w: stop `curvehouse serve` before a rebuild", err)
			} else if errors.Is(err, archive.ErrCorrupt) || errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%w; without a backup, --skip-damaged rebuilds the other runs", err)
			} else if err != nil {
				return err
			}
			points := 0
			for _, run := range runs {
				points += run.Points
				if run.Damaged {
					fmt.Fprintf(a.stderr, "Run %s: %s\n", run.ID, review.Printable(run.Problems[0]))
				}
			}
			fmt.Fprintf(a.stdout, "Rebuilt %s with %s in %.1f s.\n",
				review.Plural(len(runs), "run"), review.Plural(points, "point"), time.Since(start).Seconds())
			return nil
		}}
	cmd.Flags().BoolVar(&skipDamaged, "skip-damaged", false, "go past damaged or missing files and journal entries, and list what is lost")
	return cmd
}

func (a *app) pruneCommand() *cobra.Command {
	var before string
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "prune --before DATE",
		Short: "List, then remove for good, old runs that were never staged or published",
		Args:  cobra.NoArgs,
	}
	cmd.Flags().StringVar(&before, "before", "", "runs dated before this `DATE`")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only list them")
	cmd.RunE = a.remote(func([]string) error {
		if before == "" {
			return errors.New("prune needs --before DATE")
		}
		return checkDay("before", before)
	}, func(ctx context.Context, c *client, _ []string) error {
		list, err := post[server.RunList](ctx, c, "/api/v1/prune", url.Values{"before": {before}})
		if err == nil {
			err = a.printRuns(list.Runs)
		}
		if err != nil || dryRun {
			return err
		}
		ids := make([]string, len(list.Runs))
		for i, run := range list.Runs {
			ids[i] = run.ID
		}
		list, err = post[server.RunList](ctx, c, "/api/v1/prune", url.Values{"before": {before}, "runs": {strings.Join(ids, ",")}})
		if err == nil {
			fmt.Fprintf(a.stderr, "Removed %s.\n", review.Plural(len(list.Runs), "run"))
		}
		return err
	})
	return cmd
}
