package main

import (
	"cmp"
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

// exportFlags are named as the parameters of /api/v1/export are, but for out.
type exportFlags struct {
	models, hardware, frameworks, runs []string
	state, table, from, to, format     string
	out                                string
}

func (a *app) exportCommand() *cobra.Command {
	var f exportFlags
	cmd := &cobra.Command{Use: "export", Short: "Write points or evals as CSV, JSON or Parquet", Args: cobra.NoArgs}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.models, "model", nil, "only this model, or these")
	flags.StringSliceVar(&f.hardware, "hardware", nil, "only this hardware, or these")
	flags.StringSliceVar(&f.frameworks, "framework", nil, "only this framework, or these")
	flags.StringSliceVar(&f.runs, "run", nil, "only this run, or these")
	flags.StringVar(&f.state, "state", "", "official, staged, unofficial, retracted or all (default: official, or any with --run)")
	flags.StringVar(&f.table, "table", "points", "points or evals")
	flags.StringVar(&f.from, "from", "", "the first `DATE`")
	flags.StringVar(&f.to, "to", "", "the last `DATE`")
	flags.StringVar(&f.format, "format", "", "csv, json or parquet (default: by the ending of --out, else csv)")
	flags.StringVar(&f.out, "out", "",
		"a file; for Parquet also a folder or s3://bucket/prefix, which gets a lake partitioned by month (default: stdout)")
	cmd.RunE = a.remote(
		func([]string) error { return f.prepare() },
		func(ctx context.Context, c *client, _ []string) error { return a.export(ctx, c, f) },
	)
	return cmd
}

// prepare checks the flags, settles the format, and turns pasted runs into IDs.
func (f *exportFlags) prepare() error {
	ending := strings.TrimPrefix(filepath.Ext(f.out), ".")
	if f.format == "" && (ending == "json" || ending == "parquet") {
		f.format = ending
	}
	var errs []error
	for i := range f.runs {
		errs = append(errs, parseRuns(&f.runs[i]))
	}
	bucketAndKey, inS3 := strings.CutPrefix(f.out, "s3://")
	namesObject := strings.Contains(bucketAndKey, "/") && !strings.HasSuffix(bucketAndKey, "/")
	if inS3 && !namesObject && !isLake(f.format, f.out) {
		errs = append(errs, errors.New("--out needs an object's name, as in s3://bucket/points.csv, or --format parquet for a lake"))
	}
	return errors.Join(
		errors.Join(errs...),
		oneOf("format", f.format, "", "csv", "json", "parquet"),
		oneOf("table", f.table, "points", "evals"),
		oneOf("state", f.state, "", "official", "staged", "unofficial", "retracted", "all"),
		cmp.Or(checkDay("from", f.from), checkDay("to", f.to)),
	)
}

func (a *app) export(ctx context.Context, c *client, f exportFlags) error {
	query := url.Values{
		"model": f.models, "hardware": f.hardware, "framework": f.frameworks, "run": f.runs,
		"state": {f.state}, "table": {f.table}, "from": {f.from}, "to": {f.to}, "format": {f.format},
	}
	write := func(w io.Writer) error { return c.copy(ctx, w, "/api/v1/export?"+query.Encode()) }
	lake := isLake(f.format, f.out)
	var err error
	switch {
	case f.out == "" || f.out == "-":
		return write(a.stdout)
	case lake || strings.HasPrefix(f.out, "s3://"):
		err = withScratchFile(write, func(file string) error { return upload(ctx, file, f.out, lake) })
	default:
		err = writeWhole(f.out, write)
	}
	if err == nil {
		fmt.Fprintln(a.stderr, "Wrote", f.out)
	}
	return err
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
		objects[location[at+1:]] = file
		location = location[:at]
	}
	target, err := archive.Open(ctx, location)
	if err != nil {
		return err
	}
	existing, err := target.List(ctx, "month=", "")
	if err != nil {
		return err
	}
	if lake && len(existing) > 0 {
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
