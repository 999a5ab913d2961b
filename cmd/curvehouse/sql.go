package main

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

var namesRequests = regexp.MustCompile(`(?i)\brequests\b`)

func (a *app) sqlCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:     "sql QUERY",
		Short:   "Run read-only SQL over runs, points, evals, latest_points and requests",
		Args:    cobra.ExactArgs(1),
		Example: `  curvehouse sql "SELECT hardware, max(metrics['tput_per_gpu']) FROM latest_points GROUP BY ALL"`,
	}
	cmd.Flags().StringVar(&format, "format", "text", "text, csv or json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if a.server != "" {
			return usage("sql is for the local user and is not offered on the network: export Parquet from --server and query that")
		}
		if err := oneOf("format", format, "text", "csv", "json"); err != nil {
			return err
		}
		table := newTableWriter(a.stdout, format)
		if err := querySnapshot(cmd.Context(), a.withClient, args[0], table.header, table.row); err != nil {
			return err
		}
		return table.close()
	}
	return cmd
}

// querySnapshot runs a query on a copy of the database. The database is let go before the query, which may be long, begins.
func querySnapshot(
	ctx context.Context, withClient func(context.Context, func(*client) error) error,
	query string, header func([]string) error, row func([]any) error,
) error {
	path := "/api/v1/snapshot"
	if namesRequests.MatchString(query) { // traces are large, so other queries go without them
		path += "?requests=1"
	}
	return withScratchFile(func(w io.Writer) error {
		return withClient(ctx, func(c *client) error { return c.copy(ctx, w, path) })
	}, func(snapshot string) error {
		return store.QuerySnapshot(ctx, snapshot, query, header, row)
	})
}

// tableWriter prints a query's result in one format.
type tableWriter interface {
	header(columns []string) error
	row(values []any) error
	close() error
}

func newTableWriter(out io.Writer, format string) tableWriter {
	switch format {
	case "json":
		return &jsonTable{out: out}
	case "csv":
		return csvTable{out: csv.NewWriter(out)}
	}
	return textTable{out: tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
}

// cellsOf writes lists and objects as JSON, and every piece of text through escape.
func cellsOf(values []any, escape func(string) string) []string {
	cells := make([]string, len(values))
	for i, value := range values {
		switch value := value.(type) {
		case map[string]any, []any:
			nested, _ := json.Marshal(value) // the store gives only what JSON can write
			cells[i] = escape(string(nested))
		case string:
			cells[i] = escape(value)
		default:
			cells[i] = result.Cell(value)
		}
	}
	return cells
}

// asValues lets a header be escaped like a row, as PIVOT names columns after a run's own text.
func asValues(columns []string) []any {
	values := make([]any, len(columns))
	for i, column := range columns {
		values[i] = column
	}
	return values
}

type textTable struct{ out *tabwriter.Writer }

func (t textTable) header(columns []string) error { return t.row(asValues(columns)) }
func (t textTable) close() error                  { return t.out.Flush() }

func (t textTable) row(values []any) error {
	_, err := fmt.Fprintln(t.out, strings.Join(cellsOf(values, review.Printable), "\t"))
	return err
}

type csvTable struct{ out *csv.Writer }

func (t csvTable) header(columns []string) error { return t.row(asValues(columns)) }

func (t csvTable) row(values []any) error {
	return t.out.Write(cellsOf(values, func(text string) string { return result.Cell(text) }))
}

func (t csvTable) close() error {
	t.out.Flush()
	return t.out.Error()
}

// jsonTable joins each object itself: a map would lose the order of the query's columns, and a repeated name.
type jsonTable struct {
	out       io.Writer
	columns   []string
	separator string
}

func (t *jsonTable) header(columns []string) error {
	t.columns = columns
	_, err := fmt.Fprint(t.out, "[")
	return err
}

func (t *jsonTable) row(values []any) error {
	members := make([]string, len(values))
	for i, value := range values {
		encoded, err := json.Marshal(value)
		if err != nil {
			return err
		}
		members[i] = string(result.AppendJSONString(nil, t.columns[i])) + ":" + string(encoded)
	}
	_, err := fmt.Fprintf(t.out, "%s\n{%s}", t.separator, strings.Join(members, ","))
	t.separator = ","
	return err
}

func (t *jsonTable) close() error {
	_, err := fmt.Fprintln(t.out, "\n]")
	return err
}
