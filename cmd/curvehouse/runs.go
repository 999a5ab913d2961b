package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/curvehouse/curvehouse/server"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// remote makes a command's RunE of a function that needs a server. prepare,
// which may be nil, checks the arguments before anything is opened.
func (a *app) remote(prepare func(args []string) error, do func(context.Context, *client, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if prepare != nil {
			if err := prepare(args); err != nil {
				return usageError{err}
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

func checkDays(flagsAndDays ...string) error {
	for pair := range slices.Chunk(flagsAndDays, 2) {
		if _, err := result.ParseDay(pair[1]); pair[1] != "" && err != nil {
			return fmt.Errorf("--%s: %w", pair[0], err)
		}
	}
	return nil
}

func text[T any](value *T) string {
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
		state += ", publishes run " + *run.ReusedRunID
	}
	rows := run.Rows
	fmt.Fprintf(a.stdout, "%s %s: %s, %s; %s read, %d kept, %d duplicate, %d failed, %d rejected\n%s%s\n", run.ID, state, review.Plural(run.Points, "point"),
		review.Plural(run.Evals, "eval"), review.Plural(rows.Read, "row"), rows.Kept, rows.Duplicate, rows.Failed, rows.Rejected, c.site, run.Link)
	notes := run.Problems
	if run.Origin != nil && *run.Origin == result.FromGitHub && run.State == result.Unofficial {
		notes = append(notes, "Not official. "+text(run.Reason))
	}
	switch status := text(run.Status); {
	case status != "" && status != "completed":
		notes = append(notes, "The run is "+strings.ReplaceAll(status, "_", " ")+map[bool]string{true: " and has no results yet"}[rows.Read == 0]+". Ingest it again when it has finished.")
	case run.NothingToPublish != nil:
		notes = append(notes, "This merge has nothing to publish, as "+*run.NothingToPublish+".")
	case rows.Read == 0 && run.Origin != nil && run.ReusedRunID == nil && len(run.Problems) == 0:
		notes = append(notes, "The run has no results.")
	case rows.Failed+rows.Rejected > 0:
		notes = append(notes, "Each failed or rejected row has its reason at "+c.site+"/runs/"+run.ID+"#rows")
	}
	if n := len(run.FailedEvals); n > 0 {
		notes = append(notes, fmt.Sprintf("%s could not run, such as %s: %s", review.Plural(n, "eval"), run.FailedEvals[0].Task, run.FailedEvals[0].Error))
	}
	if made := run.Corrections; made != nil && made.Followed > 0 {
		notes = append(notes, fmt.Sprintf("It follows %s, and not its artifacts, in %s: %s/runs/%s#corrections", made.Source, review.Plural(made.Followed, "place"), c.site, run.ID))
	}
	if run.NewerAttempt != nil {
		notes = append(notes, fmt.Sprintf("It is pinned to attempt %s; stage or publish it again to take attempt %d.", text(run.Attempt), *run.NewerAttempt))
	}
	for _, note := range notes {
		fmt.Fprintf(a.stderr, "%s: %s\n", run.ID, review.Printable(note))
	}
}

func (a *app) decisionCommands() []*cobra.Command {
	var commands []*cobra.Command
	for _, d := range []struct{ use, short, flags string }{
		{"ingest RUN...", "Fetch runs from GitHub; the policy gives their state", ""},
		{"stage RUN", "Keep a run for review, or update it to its newest attempt", "reason"},
		{"unstage RUN", "Make a staged run unofficial again", "reason"},
		{"publish RUN", "Make a run official", "reason merge-run force"},
		{"retract RUN...", "Withdraw runs, or one point", "reason point"},
		{"restore RUN", "Undo a retraction, or a mirrored dashboard's purge of one point", "reason point"},
		{"use-artifacts RUN", "Show a mirrored run as its artifacts have it, without the source's corrections", "reason"},
		{"use-source RUN", "Follow the source's corrections of a mirrored run again", "reason"},
	} {
		cmd := &cobra.Command{Use: d.use, Short: d.short, Args: cobra.ExactArgs(1)}
		if strings.HasSuffix(d.use, "...") {
			cmd.Args = cobra.MinimumNArgs(1)
		}
		var reason, mergeRun string
		var point uint64
		if strings.Contains(d.flags, "reason") {
			cmd.Flags().StringVar(&reason, "reason", "", "why, for the journal")
		}
		if strings.Contains(d.flags, "point") {
			cmd.Flags().Uint64Var(&point, "point", 0, "the `ID` of one point of the run")
		}
		if strings.Contains(d.flags, "force") {
			cmd.Flags().StringVar(&mergeRun, "merge-run", "", "take the date and changelog of this merge `RUN`")
			cmd.Flags().Bool("force", false, "publish despite a coverage or eval_failed warning")
		}
		cmd.RunE = a.remote(func(args []string) error {
			if cmd.Name() == "retract" && strings.TrimSpace(reason) == "" {
				return errors.New("a retraction needs --reason")
			}
			// A script's unset variable must not turn one point into the whole run.
			if cmd.Flags().Changed("point") && (point == 0 || len(args) > 1) {
				return errors.New("--point is the ID of one point, and goes with one run")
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
			if verb == "ingest" && run.Rows.Read == 0 && run.Incomplete && text(run.Status) == "completed" {
				err = fmt.Errorf("run %s gave no rows, as its artifacts have expired or cannot be read", id)
			}
		}
		if errs = append(errs, err); ctx.Err() != nil {
			break
		}
	}
	return errors.Join(errs...)
}

func (a *app) printRuns(runs []server.Run) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUN\tSTATE\tDATE\tPOINTS\tEVALS\tPR\tTITLE")
	for _, run := range runs {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%s\t%s\n", run.ID, run.State, cmp.Or(text(run.Date), "-"), run.Points, run.Evals, cmp.Or(text(run.PR), "-"), text(run.Title))
	}
	return table.Flush()
}

func (a *app) runsCommand() *cobra.Command {
	var state, format string
	cmd := &cobra.Command{Use: "runs", Short: "List the stored runs, newest first", Args: cobra.NoArgs}
	cmd.Flags().StringVar(&state, "state", "", "official, staged, unofficial or retracted")
	cmd.Flags().StringVar(&format, "format", "text", "text or json")
	cmd.RunE = a.remote(func([]string) error {
		return errors.Join(oneOf("format", format, "text", "json"), oneOf("state", state, "", "official", "staged", "unofficial", "retracted"))
	}, func(ctx context.Context, c *client, _ []string) error {
		all := server.RunList{Runs: []server.Run{}, Next: new("/api/v1/runs?state=" + state)}
		for all.Next != nil {
			list, err := get[server.RunList](ctx, c, *all.Next)
			if err != nil {
				return err
			}
			all.Runs, all.Next = append(all.Runs, list.Runs...), list.Next
		}
		if format == "json" {
			return json.NewEncoder(a.stdout).Encode(all)
		}
		return a.printRuns(all.Runs)
	})
	return cmd
}
