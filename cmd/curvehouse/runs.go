package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/curvehouse/curvehouse/server"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// remote makes a command's RunE of a function that needs a server. prepare,
// which may be nil, checks the arguments before anything is opened.
func (a *app) remote(
	prepare func(args []string) error,
	do func(context.Context, *client, []string) error,
) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if prepare != nil {
			if err := prepare(args); err != nil {
				return usageError{error: err}
			}
		}
		return a.withClient(cmd.Context(), func(c *client) error { return do(cmd.Context(), c, args) })
	}
}

// parseRuns replaces each reference that is given with its run's ID.
func parseRuns(refs ...*string) (err error) {
	for _, ref := range refs {
		if *ref != "" && err == nil {
			*ref, err = result.ParseRunRef(*ref)
		}
	}
	return err
}

// checkDay accepts a date, or none.
func checkDay(flag, day string) error {
	if _, err := result.ParseDay(day); day != "" && err != nil {
		return fmt.Errorf("--%s: %w", flag, err)
	}
	return nil
}

// printable gives an optional value as text that is safe in a terminal.
func printable[T any](value *T) string {
	if value == nil {
		return ""
	}
	return review.Printable(fmt.Sprint(*value))
}

// printRun writes a run's outcome and link to stdout, and its troubles to stderr.
func (a *app) printRun(c *client, run server.Run) {
	state := string(run.State)
	if run.Partial {
		state += ", partial"
	}
	if run.ReusedRunID != nil {
		state += ", " + mergeOutcome(run)
	}
	if run.Held != nil {
		state += ", held"
	}
	rows := run.Rows
	fmt.Fprintf(a.stdout, "%s %s: %s, %s; ", run.ID, state, review.Plural(run.Points, "point"), review.Plural(run.Evals, "eval"))
	fmt.Fprintf(a.stdout, "%s read, %d kept, %d duplicate, %d failed, %d rejected\n",
		review.Plural(rows.Read, "row"), rows.Kept, rows.Duplicate, rows.Failed, rows.Rejected)
	fmt.Fprintln(a.stdout, c.site+run.Link)
	for _, note := range runNotes(run, c.site) {
		fmt.Fprintf(a.stderr, "%s: %s\n", run.ID, review.Printable(note))
	}
}

// mergeOutcome says what a merge did with its sweep. An older server gives no state.
func mergeOutcome(merge server.Run) string {
	return review.MergeOutcome(*merge.ReusedRunID, *cmp.Or(merge.ReusedRunState, new(result.Official)))
}

// runNotes gives what a person should know of a run beyond its counts.
func runNotes(run server.Run, site string) []string {
	rows := run.Rows
	notes := run.Problems
	if run.Origin != nil && *run.Origin == result.FromGitHub && run.State == result.Unofficial {
		notes = append(notes, "Not official. "+printable(run.Reason))
	}
	if run.Held != nil {
		notes = append(notes, *run.Held)
	}
	switch status := printable(run.Status); {
	case status != "" && status != "completed":
		note := "The run is " + strings.ReplaceAll(status, "_", " ")
		if rows.Read == 0 {
			note += " and has no results yet"
		}
		notes = append(notes, note+". Ingest it again when it has finished.")
	case run.NothingToPublish != nil:
		notes = append(notes, "This merge has nothing to publish, as "+*run.NothingToPublish+".")
	case rows.Read == 0 && run.Origin != nil && run.ReusedRunID == nil && len(run.Problems) == 0:
		notes = append(notes, "The run has no results.")
	case rows.Failed+rows.Rejected > 0:
		notes = append(notes, "Each failed or rejected row has its reason at "+site+"/runs/"+run.ID+"#rows")
	}
	if n := len(run.FailedEvals); n > 0 {
		first := run.FailedEvals[0]
		notes = append(notes, fmt.Sprintf("%s could not run, such as %s: %s", review.Plural(n, "eval"), first.Task, first.Error))
	}
	if made := run.Corrections; made != nil && made.Followed > 0 {
		notes = append(notes, fmt.Sprintf("It follows %s, and not its artifacts, in %s: %s/runs/%s#corrections",
			made.Source, review.Plural(made.Followed, "place"), site, run.ID))
	}
	if run.NewerAttempt != nil {
		notes = append(notes, fmt.Sprintf("It is pinned to attempt %s; stage or publish it again to take attempt %d.",
			printable(run.Attempt), *run.NewerAttempt))
	}
	return notes
}

func (a *app) decisionCommands() []*cobra.Command {
	var commands []*cobra.Command
	for _, d := range []struct{ use, short, flags string }{
		{use: "ingest RUN...", short: "Fetch runs from GitHub; the policy gives their state", flags: ""},
		{use: "stage RUN", short: "Keep a run for review, or update it to its newest attempt", flags: "reason attempt"},
		{use: "unstage RUN", short: "Make a staged run unofficial again", flags: "reason"},
		{use: "publish RUN", short: "Make a run official", flags: "reason attempt merge-run force"},
		{use: "retract RUN...", short: "Withdraw runs, or one point", flags: "reason point"},
		{use: "restore RUN", short: "Undo a retraction, or a mirrored dashboard's purge of one point", flags: "reason point"},
		{use: "redate RUN", short: "Correct the date of an official import", flags: "reason date"},
		{
			use:   "use-artifacts RUN",
			short: "Show a mirrored run as its artifacts have it, without the source's corrections",
			flags: "reason",
		},
		{use: "use-source RUN", short: "Follow the source's corrections of a mirrored run again", flags: "reason"},
	} {
		cmd := &cobra.Command{Use: d.use, Short: d.short, Args: cobra.ExactArgs(1)}
		if strings.HasSuffix(d.use, "...") {
			cmd.Args = cobra.MinimumNArgs(1)
		}
		var reason, mergeRun, date string
		var point, attempt uint64
		if strings.Contains(d.flags, "reason") {
			cmd.Flags().StringVar(&reason, "reason", "", "why, for the journal")
		}
		if strings.Contains(d.flags, "point") {
			cmd.Flags().Uint64Var(&point, "point", 0, "the `ID` of one point of the run")
		}
		if strings.Contains(d.flags, "attempt") {
			cmd.Flags().Uint64Var(&attempt, "attempt", 0, "the `NUMBER` of the attempt that you reviewed; stop if it would take another")
		}
		if strings.Contains(d.flags, "date") {
			cmd.Flags().StringVar(&date, "date", "", "the right day, YYYY-MM-DD")
		}
		if strings.Contains(d.flags, "force") {
			cmd.Flags().StringVar(&mergeRun, "merge-run", "", "take the date and changelog of this merge `RUN`")
			cmd.Flags().Bool("force", false, "publish despite an eval_failed, incomplete, append_broken or coverage warning")
		}
		cmd.RunE = a.remote(func(args []string) error {
			if cmd.Name() == "retract" && strings.TrimSpace(reason) == "" {
				return errors.New("a retraction needs --reason")
			}
			if _, err := result.ParseDay(date); cmd.Name() == "redate" && err != nil {
				return fmt.Errorf("--date: %w", err)
			}
			// A script's unset variable must not turn one point into the whole run.
			if cmd.Flags().Changed("point") && (point == 0 || len(args) > 1) {
				return errors.New("--point is the ID of one point, and goes with one run")
			}
			if cmd.Flags().Changed("attempt") && attempt == 0 {
				return errors.New("--attempt counts from 1")
			}
			if _, err := result.ParseRunRef(args[0]); len(args) == 1 && err != nil {
				return err
			}
			return parseRuns(&mergeRun)
		}, func(ctx context.Context, c *client, args []string) error {
			// The server refuses a parameter that its call does not take.
			form := url.Values{}
			for flag := range strings.FieldsSeq(d.flags) {
				if cmd.Flags().Changed(flag) {
					form.Set(strings.ReplaceAll(flag, "-", "_"), cmd.Flag(flag).Value.String())
				}
			}
			return a.decide(ctx, c, cmd.Name(), args, form)
		})
		commands = append(commands, cmd)
	}
	return commands
}

// decide acts on each run in turn, so that one bad run does not stop the rest.
func (a *app) decide(ctx context.Context, c *client, verb string, refs []string, form url.Values) error {
	var errs []error
	for _, ref := range refs {
		var run server.Run
		id, err := result.ParseRunRef(ref)
		if err == nil {
			run, err = post[server.Run](ctx, c, "/api/v1/runs/"+id+"/"+verb, form)
		}
		if err == nil {
			a.printRun(c, run)
			if verb == "ingest" && run.Rows.Read == 0 && run.Incomplete && printable(run.Status) == "completed" {
				err = fmt.Errorf("run %s gave no rows, as its artifacts have expired or cannot be read", id)
			}
		}
		errs = append(errs, err)
		if ctx.Err() != nil {
			break
		}
	}
	return errors.Join(errs...)
}

func (a *app) printRuns(runs []server.Run) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUN\tSTATE\tDATE\tPOINTS\tEVALS\tPR\tTITLE")
	for _, run := range runs {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%s\t%s\n",
			run.ID, run.State, cmp.Or(printable(run.Date), "-"), run.Points, run.Evals,
			cmp.Or(printable(run.PR), "-"), printable(run.Title))
	}
	return table.Flush()
}

func (a *app) runsCommand() *cobra.Command {
	var state, format string
	cmd := &cobra.Command{Use: "runs", Short: "List the stored runs, newest first", Args: cobra.NoArgs}
	cmd.Flags().StringVar(&state, "state", "", "official, staged, unofficial or retracted")
	cmd.Flags().StringVar(&format, "format", "text", "text or json")
	cmd.RunE = a.remote(func([]string) error {
		return errors.Join(
			oneOf("format", format, "text", "json"),
			oneOf("state", state, "", "official", "staged", "unofficial", "retracted"),
		)
	}, func(ctx context.Context, c *client, _ []string) error {
		all := server.RunList{Runs: []server.Run{}, Next: new("/api/v1/runs?state=" + state)}
		for all.Next != nil {
			list, err := get[server.RunList](ctx, c, *all.Next)
			if err != nil {
				return err
			}
			all.Runs = append(all.Runs, list.Runs...)
			all.Next = list.Next
		}
		if format == "json" {
			return json.NewEncoder(a.stdout).Encode(all)
		}
		return a.printRuns(all.Runs)
	})
	return cmd
}
