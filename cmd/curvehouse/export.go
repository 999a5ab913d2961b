package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/store"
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
		var errs []error
		for i := range *lists["run"] {
			errs = append(errs, parseRuns(&(*lists["run"])[i]))
		}
		if rest, ok := strings.CutPrefix(*out, "s3://"); ok && !isLake(*format, *out) && (!strings.Contains(rest, "/") || strings.HasSuffix(rest, "/")) {
			errs = append(errs, errors.New("--out needs an object's name, as in s3://bucket/points.csv, or --format parquet for a lake"))
		}
		return errors.Join(errors.Join(errs...), oneOf("format", *format, "", "csv", "json", "parquet"), oneOf("table", *values["table"], "points", "evals"),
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
		lake := isLake(*format, *out)
		var err error
		switch {
		case *out == "" || *out == "-":
			return write(a.stdout)
		case lake || strings.HasPrefix(*out, "s3://"):
			err = withScratchFile(write, func(file string) error { return upload(ctx, file, *out, lake) })
		default:
			err = writeWhole(*out, write)
		}
		if err == nil {
			fmt.Fprintln(a.stderr, "Wrote", *out)
		}
		return err
	})
	return cmd
}

func isLake(format, out string) bool { return format == "parquet" && filepath.Ext(out) != ".parquet" }

// writeWhole leaves a whole file at path, or what was there before.
func writeWhole(path string, write func(io.Writer) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return writeFile(path, write) // a pipe, a device or a link to one, as /dev/stdout is, must not be replaced
	}
	partial := fmt.Sprintf("%s.%s.partial", path, rand.Text()[:8])
	if err := writeFile(partial, write); err != nil {
		_ = os.Remove(partial)
		if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == partial {
			failed.Path = path
		}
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
		if len(parts) == 0 {
			return errors.New("no rows match, so no lake was written; --state all takes the runs that are not official too")
		}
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
		if err := put(ctx, target, location, key, path); err != nil {
			if lake { // half a lake would be read as a whole one
				for key := range objects {
					_ = target.Delete(context.WithoutCancel(ctx), key)
				}
			}
			return err
		}
	}
	return nil
}

// put copies the file at path to a key. In a folder it makes an ordinary file,
// since an archive's own can be read by their owner alone.
func put(ctx context.Context, target archive.Archive, location, key, path string) error {
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer source.Close()
	if strings.HasPrefix(location, "s3://") {
		return target.Create(ctx, key, source)
	}
	path = filepath.Join(location, key)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return writeWhole(path, func(w io.Writer) error {
		_, err := io.Copy(w, source)
		return err
	})
}
