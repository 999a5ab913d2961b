package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/signoff"
)

func (a *app) signoffCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "signoff RUN",
		Short: "Answer the merge checklist from a run's own data",
		Long: "Answer the merge checklist from a run's own data. It exits 1 if a check fails, and signs nothing.\n" +
			"This fetches the launch commands and logs that are not archived yet.",
		Args: cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&format, "format", "text", "text, markdown or json")
	cmd.RunE = a.remote(func(args []string) (err error) {
		args[0], err = result.ParseRunRef(args[0])
		return errors.Join(err, oneOf("format", format, "text", "markdown", "json"))
	}, func(ctx context.Context, c *client, args []string) error {
		// One answer gives both the output and the exit code, as a comment may change the next.
		var checked signoff.Signoff
		err := a.whileBusy(func() (err error) {
			checked, err = get[signoff.Signoff](ctx, c, "/api/v1/runs/"+args[0]+"/signoff")
			return err
		})
		if err != nil {
			return err
		}
		if checked.RunID != args[0] {
			fmt.Fprintf(a.stderr, "Run %s is a merge that reuses run %s. That run is checked in its place.\n", args[0], checked.RunID)
		}
		return a.printSignoff(&checked, format, c.site)
	})
	return cmd
}

func (a *app) printSignoff(checked *signoff.Signoff, format, site string) (err error) {
	switch format {
	case "json":
		err = json.NewEncoder(a.stdout).Encode(checked)
	case "markdown":
		_, err = fmt.Fprint(a.stdout, checked.Markdown(site))
	default:
		_, err = fmt.Fprint(a.stdout, checked.Text())
	}
	var failing []string
	for _, check := range checked.With(signoff.Fail) {
		failing = append(failing, check.ID)
	}
	if err == nil && len(failing) > 0 {
		err = errors.New("the sign-off fails: " + strings.Join(failing, ", "))
	}
	return err
}
