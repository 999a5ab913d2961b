package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// pointRef is a point's ID or the address of its page.
var pointRef = regexp.MustCompile(`^(?:(\d+)|.*/points/(\d+)(?:[/?#].*)?)$`)

func (a *app) explainCommand() *cobra.Command {
	var baseline, format string
	cmd := &cobra.Command{
		Use:   "explain RUN|POINT",
		Short: "Say why a run's curves bend, and what changed in their launch",
		Long: "Say why a run's curves bend and what changed in their launch, or the same of one point.\n" +
			"POINT is a point's ID or the address of its page. This fetches the traces and logs that are not archived yet.",
		Args: cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&baseline, "baseline", "", "another `RUN or DATE` to compare a run with")
	cmd.Flags().StringVar(&format, "format", "text", "text or json")
	var runID, pointID string
	cmd.RunE = a.remote(func(args []string) (err error) {
		match := pointRef.FindStringSubmatch(args[0])
		if match != nil {
			pointID = match[1] + match[2]
		}
		if match == nil || match[1] != "" {
			runID, err = result.ParseRunRef(args[0])
		}
		if pointID != "" {
			err = nil
		}
		return errors.Join(err, oneOf("format", format, "text", "json"), checkBaseline(&baseline))
	}, func(ctx context.Context, c *client, _ []string) error {
		// A bare number may be either. An unknown point costs nothing, while an unknown run is looked for on GitHub.
		if pointID != "" && (baseline == "" || runID == "") {
			if baseline != "" {
				return usage("--baseline goes with a run; a point is compared with what its run replaces")
			}
			err := a.printWhenRead(ctx, c, "/api/v1/points/"+pointID+"/diagnosis?evidence=1&format="+format)
			if refused, ok := errors.AsType[*refusal](err); runID == "" || !ok || refused.status != http.StatusNotFound {
				return err
			}
		}
		return a.printWhenRead(ctx, c, "/api/v1/runs/"+runID+"/explanation?baseline="+baseline+"&format="+format)
	})
	return cmd
}

// printWhenRead prints an answer that rests on evidence.
func (a *app) printWhenRead(ctx context.Context, c *client, path string) error {
	return a.whileBusy(func() error { return c.copy(ctx, a.stdout, path) })
}

// whileBusy asks for as long as the server says that it is still at work.
func (a *app) whileBusy(ask func() error) error {
	for {
		err := ask()
		if refused, ok := errors.AsType[*refusal](err); !ok || !refused.isBusy {
			return err
		}
		fmt.Fprintln(a.stderr, review.Printable(strings.TrimSuffix(err.Error(), "; ask again")))
	}
}
