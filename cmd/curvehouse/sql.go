package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

func (a *app) sqlCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{Use: "sql QUERY", Short: "Run read-only SQL over runs, points, evals and latest_points", Args: cobra.ExactArgs(1),
		Example: `  curvehouse sql "SELECT hardware, max(metrics['tput_per_gpu']) FROM latest_points GROUP BY ALL"`}
	cmd.Flags().StringVar(&format, "format", "text", "text, csv or json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if a.server != "" {
			return usage("sql is for the local user and is not offered on the network: export Parquet from --server and query that")
		}
		if err := oneOf("format", format, "text", "csv", "json"); err != nil {
			return err
		}
		// The database is let go before the query, which may be long, begins.
		ctx := cmd.Context()
		return withScratchFile(func(w io.Writer) error {
			return a.withClient(ctx, func(c *client) error { return c.copy(ctx, w, "/api/v1/snapshot") })
		}, func(snapshot string) error {
			table := newTableWriter(a.stdout, format)
			if err := store.QuerySnapshot(ctx, snapshot, args[0], table.header, table.row); err != nil {
				return err
			}
			return table.close()
		})
	}
	return cmd
}

// tableWriter prints a query's result in one format.
type tableWriter struct {
	header func(columns []string) error
	row    func(values []any) error
	close  func() error
}

func newTableWriter(out io.Writer, format string) tableWriter {
	if format == "json" {
		return newJSONTable(out)
	}
	records := csv.NewWriter(out)
	write, cell := records.Write, result.Cell
	flush := func() error { records.Flush(); return records.Error() }
	if format == "text" {
		aligned := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		write = func(cells []string) error { _, err := fmt.Fprintln(aligned, strings.Join(cells, "\t")); return err }
		flush, cell = aligned.Flush, func(value any) string {
			if text, ok := value.(string); ok {
				return review.Printable(text)
			}
			return result.Cell(value)
		}
	}
	return tableWriter{write, func(values []any) error {
		cells := make([]string, len(values))
		for i, value := range values {
			switch value.(type) {
			case map[string]any, []any:
				nested, _ := json.Marshal(value) // the store gives only what JSON can write
				value = string(nested)
			}
			cells[i] = cell(value)
		}
		return write(cells)
	}, flush}
}

func newJSONTable(out io.Writer) tableWriter {
	var columns []string
	separator := ""
	return tableWriter{func(names []string) error {
		columns = names
		_, err := fmt.Fprint(out, "[")
		return err
	}, func(values []any) error {
		members := make([]string, len(values))
		for i, value := range values {
			encoded, err := json.Marshal(value)
			if err != nil {
				return err
			}
			members[i] = string(result.AppendJSONString(nil, columns[i])) + ":" + string(encoded)
		}
		_, err := fmt.Fprintf(out, "%s\n{%s}", separator, strings.Join(members, ","))
		separator = ","
		return err
	}, func() error {
		_, err := fmt.Fprintln(out, "\n]")
		return err
	}}
}
