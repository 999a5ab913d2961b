package main

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

func (a *app) exportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "export", Short: "Write points or evals as CSV, JSON or Parquet", Args: cobra.NoArgs}
	lists, values := map[string]*[]string{}, map[string]*string{}
	for _, name := range []string{"model", "hardware", "framework", "run"} {
		lists[name] = cmd.Flags().StringSlice(name, nil, "only this "+name+", or these")
	}
	for _, flag := range [][3]string{
		{"state", "", "official, staged, unofficial, retracted or all (default: official, or any with --run)"}, {"table", "points", "points or evals"},
		{"from", "", "the first `DATE`"}, {"to", "", "the last `DATE`"}, {"format", "", "csv, json or parquet (default: by the ending of --out, else csv)"},
	} {
		values[flag[0]] = cmd.Flags().String(flag[0], flag[1], flag[2])
	}
	out := cmd.Flags().String("out", "", "a file; for Parquet also a folder or s3://bucket/prefix, which gets a lake partitioned by month (default: stdout)")
	format := values["format"]
	cmd.RunE = a.remote(func([]string) error {
		if ending := strings.TrimPrefix(filepath.Ext(*out), "."); *format == "" && (ending == "json" || ending == "parquet") {
			*format = ending
		}
		return errors.Join(oneOf("format", *format, "", "csv", "json", "parquet"), oneOf("table", *values["table"], "points", "evals"),
			oneOf("state", *values["state"], "", "official", "staged", "unofficial", "retracted", "all"), checkDays("from", *values["from"], "to", *values["to"]))
	}, func(ctx context.Context, c *client, _ []string) error {
		query := url.Values{}
		for name, list := range lists {
			query[name] = *list
		}
		for name, value := range values {
			query.Set(name, *value)
		}
		write := func(w io.Writer) error { return c.copy(ctx, w, "/api/v1/export?"+query.Encode()) }
		lake := *format == "parquet" && filepath.Ext(*out) != ".parquet"
		switch {
		case *out == "" || *out == "-":
			return write(a.stdout)
		case lake || strings.HasPrefix(*out, "s3://"):
			return withScratchFile(write, func(file string) error { return upload(ctx, file, *out, lake) })
		}
		return writeWhole(*out, write)
	})
	return cmd
}

// writeWhole leaves a whole file at path, or what was there before.
func writeWhole(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return writeFile(path, write) // a pipe or a device cannot be replaced
	}
	partial := path + ".partial"
	if err := writeFile(partial, write); err != nil {
		_ = os.Remove(partial)
		return err
	}
	return os.Rename(partial, path)
}

func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

func withScratchFile(write func(io.Writer) error, use func(path string) error) error {
	dir, err := os.MkdirTemp("", "curvehouse-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "scratch")
	if err := writeFile(path, write); err != nil {
		return err
	}
	return use(path)
}

// upload copies a file to S3, or splits it into a lake there or in a folder.
func upload(ctx context.Context, file, location string, lake bool) error {
	objects := map[string]string{}
	if lake {
		dir := file + "-lake"
		if err := store.PartitionParquet(ctx, file, dir); err != nil {
			return err
		}
		parts, _ := fs.Glob(os.DirFS(dir), "*/*.parquet") // the pattern is sound
		for _, key := range parts {
			objects[key] = filepath.Join(dir, key)
		}
	} else {
		at := strings.LastIndex(location, "/")
		location, objects[location[at+1:]] = location[:at], file
	}
	target, err := archive.Open(ctx, location)
	if err != nil {
		return err
	}
	if existing, err := target.List(ctx, "month=", ""); err != nil {
		return err
	} else if lake && len(existing) > 0 {
		return fmt.Errorf("%s holds a lake already, whose rows would mix with these: choose an empty place", location)
	}
	for key, path := range objects {
		source, err := os.Open(path)
		if err == nil {
			err = errors.Join(target.Create(ctx, key, source), source.Close())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *app) sqlCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{Use: "sql QUERY", Short: "Run read-only SQL over runs, points, evals and latest_points", Args: cobra.ExactArgs(1),
		Example: `  curvehouse sql "SELECT hardware, max(metrics['tput_per_gpu']) FROM latest_points GROUP BY ALL"`}
	cmd.Flags().StringVar(&format, "format", "text", "text, csv or json")
	cmd.RunE = a.remote(func([]string) error {
		if a.server != "" {
			return errors.New("sql is for the local user and is not offered on the network: export Parquet from --server and query that")
		}
		return oneOf("format", format, "text", "csv", "json")
	}, func(ctx context.Context, c *client, args []string) error {
		return withScratchFile(func(w io.Writer) error { return c.copy(ctx, w, "/api/v1/snapshot") }, func(snapshot string) error {
			table := newTableWriter(a.stdout, format)
			if err := store.QuerySnapshot(ctx, snapshot, args[0], table.header, table.row); err != nil {
				return err
			}
			return table.close()
		})
	})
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
