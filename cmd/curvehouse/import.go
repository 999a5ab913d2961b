package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/url"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/server"
	"github.com/curvehouse/curvehouse/store/review"
)

func (a *app) importCommand() *cobra.Command {
	var as, runID, date, label, fromName, decimal string
	var set, columns []string
	cmd := &cobra.Command{
		Use:   "import PATH...",
		Short: "Import folders, zips, rows, client results, tables or exports",
		Args:  cobra.MinimumNArgs(1),
		Long:  "Import files as one run. Rows from a dashboard's API or from `curvehouse export` keep their own runs and dates.",
		Example: "  curvehouse import results_bmk.zip\n" +
			"  curvehouse import bench/*.json --set hw=b200 --set tp=8 --set framework=vllm " +
			"--set precision=fp8 --set isl=8192 --set osl=1024\n" +
			`  curvehouse import sweep --set hw=h200 --set framework=vllm --set precision=fp8 --from-name 'tp(?P<tp>\d+)'` + "\n" +
			"  curvehouse import mine.xlsx --map GPU=hw --map 'Total tok/s=total_token_throughput' --map 'TPOT (ms)=median_tpot'",
	}
	flags := cmd.Flags()
	flags.StringVar(&as, "as", "unofficial", "the `state`: unofficial, staged or official")
	flags.StringVar(&runID, "run-id", "", "keep the files under this run's `ID`")
	flags.StringVar(&date, "date", "", "the run's day, YYYY-MM-DD (default: the rows', else today)")
	flags.StringVar(&label, "label", "", "the run's title")
	flags.StringArrayVar(&set, "set", nil, "`FIELD=VALUE` for a field that the rows lack, such as hw=b200; may be repeated")
	flags.StringVar(&fromName, "from-name", "", "a `REGEXP` for each file's path, with groups named after the fields that they give")
	flags.StringArrayVar(&columns, "map", nil, "`COLUMN=FIELD` for a table's own column, or COLUMN= to leave it out; may be repeated")
	flags.StringVar(&decimal, "decimal", "", "the decimal `MARK`, point or comma, of a table whose numbers read in two ways")
	cmd.RunE = a.remote(func([]string) error {
		for _, column := range columns {
			if !strings.Contains(column, "=") {
				return fmt.Errorf("--map %q is not COLUMN=FIELD, as in --map Users=conc", column)
			}
		}
		fields := map[string]string{}
		for _, setting := range set {
			field, value, ok := strings.Cut(setting, "=")
			if !ok {
				return fmt.Errorf("--set %q is not FIELD=VALUE, as in --set hw=b200", setting)
			}
			fields[strings.ToLower(strings.TrimSpace(field))] = strings.TrimSpace(value)
		}
		return errors.Join(
			oneOf("as", as, "unofficial", "staged", "official"),
			parseRuns(&runID),
			checkDay("date", date),
			artifact.CheckSet(fields),
			ingest.CheckFromName(fromName),
			oneOf("decimal", decimal, "", "point", "comma"),
		)
	}, func(ctx context.Context, c *client, paths []string) error {
		var hidden []string
		pattern := regexp.MustCompile(fromName) // it has been checked
		files, err := findFiles(paths, pattern, func(name string) { hidden = append(hidden, name) })
		if err != nil {
			return err
		}
		if hidden != nil {
			fmt.Fprintf(a.stderr, "Passed over %s in folders named like artifacts without results, such as %s. Name one to import it.\n",
				review.Plural(len(hidden), "file"), review.Printable(hidden[0]))
		}
		body, sending := io.Pipe()
		defer body.Close()
		form := multipart.NewWriter(sending)
		go func() { sending.CloseWithError(writeFiles(form, files)) }()
		query := url.Values{"as": {as}, "run_id": {runID}, "date": {date}, "label": {label}, "set": set, "map": columns}
		query.Set("from_name", fromName)
		query.Set("decimal", decimal)
		imported, err := postBody[server.Imported](ctx, c, "/api/v1/imports?"+query.Encode(), form.FormDataContentType(), body)
		for _, run := range imported.Runs {
			a.printRun(c, run)
		}
		for _, note := range imported.Notes {
			fmt.Fprintln(a.stderr, review.Printable(note))
		}
		return err
	})
	return cmd
}
