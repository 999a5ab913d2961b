package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime/multipart"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/server"
	"github.com/curvehouse/curvehouse/store/review"
)

func (a *app) importCommand() *cobra.Command {
	var as, runID, date, label string
	var set []string
	cmd := &cobra.Command{
		Use:   "import PATH...",
		Short: "Import folders, zips, rows, client results or exports",
		Args:  cobra.MinimumNArgs(1),
		Long:  "Import files as one run. Rows from a dashboard's API or from `curvehouse export` keep their own runs and dates.",
		Example: "  curvehouse import results_bmk.zip\n" +
			"  curvehouse import bench/*.json --set hw=b200 --set tp=8 --set framework=vllm " +
			"--set precision=fp8 --set isl=8192 --set osl=1024",
	}
	flags := cmd.Flags()
	flags.StringVar(&as, "as", "unofficial", "the `state`: unofficial, staged or official")
	flags.StringVar(&runID, "run-id", "", "keep the files under this run's `ID`")
	flags.StringVar(&date, "date", "", "the run's day, YYYY-MM-DD (default: the rows', else today)")
	flags.StringVar(&label, "label", "", "the run's title")
	flags.StringArrayVar(&set, "set", nil, "`FIELD=VALUE` for a field that the rows lack, such as hw=b200; may be repeated")
	cmd.RunE = a.remote(func([]string) error {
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
		)
	}, func(ctx context.Context, c *client, paths []string) error {
		files, err := findFiles(paths)
		if err != nil {
			return err
		}
		body, sending := io.Pipe()
		defer body.Close()
		form := multipart.NewWriter(sending)
		go func() { sending.CloseWithError(writeFiles(form, files)) }()
		query := url.Values{"as": {as}, "run_id": {runID}, "date": {date}, "label": {label}, "set": set}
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

// localFile is a file to import, under the name that the decoder sees.
type localFile struct{ path, name string }

func writeFiles(form *multipart.Writer, files []localFile) error {
	for _, file := range files {
		if err := file.addTo(form); err != nil {
			return err
		}
	}
	return form.Close()
}

func (f localFile) addTo(form *multipart.Writer) error {
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer file.Close()
	part, err := form.CreateFormFile("files", f.name)
	if err == nil {
		_, err = io.Copy(part, file)
	}
	return err
}

func isWanted(name string) bool { return artifact.WantedPath(name) || artifact.IsEvidencePath(name) }

// findFiles lists the named files, and those in the named folders that may hold results or evidence.
func findFiles(paths []string) ([]localFile, error) {
	var files []localFile
	var resultBytes, evidenceBytes int64
	add := func(file localFile, size int64) {
		files = append(files, file)
		if artifact.IsEvidencePath(file.name) {
			evidenceBytes += size
		} else {
			resultBytes += size
		}
	}
	for _, given := range paths {
		root, err := filepath.Abs(given)
		if err != nil {
			return nil, err
		}
		info, err := os.Stat(given)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			// A file's folder may be its artifact, whose name can hold the lengths.
			name := filepath.Base(root)
			folder := filepath.Base(filepath.Dir(root))
			if artifact.Classify(folder) != artifact.Other && isWanted(folder+"/"+name) {
				name = folder + "/" + name
			}
			add(localFile{path: given, name: name}, info.Size())
			continue
		}
		err = fs.WalkDir(os.DirFS(root), ".", func(inner string, entry fs.DirEntry, err error) error {
			name := strings.TrimLeft(filepath.Base(root), "./") + "/" + inner
			if err != nil || entry.IsDir() || !isWanted(name) {
				return err
			}
			info, err := os.Stat(filepath.Join(root, inner))
			if err == nil && info.Mode().IsRegular() {
				add(localFile{path: filepath.Join(root, inner), name: name}, info.Size())
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", given, err)
		}
	}
	if resultBytes > server.MaxUploadBytes {
		return nil, fmt.Errorf("the files hold %d MiB, past the limit of %d MiB for one import; "+
			"traces and logs do not count once they are out of their zip", resultBytes>>20, server.MaxUploadBytes>>20)
	}
	if evidenceBytes > artifact.MaxEvidenceBytes {
		return nil, fmt.Errorf("the traces and logs hold %d GiB, past the limit of %d GiB for one import; import it in parts",
			evidenceBytes>>30, artifact.MaxEvidenceBytes>>30)
	}
	return files, nil
}

func (a *app) syncCommand() *cobra.Command {
	var since string
	cmd := &cobra.Command{Use: "sync", Short: "Catch up with GitHub's official runs once", Args: cobra.NoArgs}
	cmd.Flags().StringVar(&since, "since", "", "look at runs created from this `DATE` on (default: all at first, then the last 30 days)")
	cmd.RunE = a.remote(func([]string) error { return checkDay("since", since) }, func(ctx context.Context, c *client, _ []string) error {
		list, err := post[server.RunList](ctx, c, "/api/v1/sync", url.Values{"since": {since}})
		for _, run := range list.Runs {
			a.printRun(c, run)
		}
		if err != nil {
			return err
		}
		for _, drift := range list.Drift {
			fmt.Fprintln(a.stderr, "Warning:", review.Printable(drift.Message))
		}
		changed := review.Plural(len(list.Runs), "run")
		if len(list.Drift) == 0 {
			fmt.Fprintf(a.stderr, "In sync; %s changed.\n", changed)
		} else {
			fmt.Fprintf(a.stderr, "Synced with %s; %s changed.\n", review.Plural(len(list.Drift), "warning"), changed)
		}
		return nil
	})
	return cmd
}

func (a *app) mirrorCommand() *cobra.Command {
	return &cobra.Command{Use: "mirror URL", Short: "Copy published history from a dashboard's public API", Args: cobra.ExactArgs(1),
		Example: "  curvehouse mirror https://inferencex.semianalysis.com",
		RunE: a.remote(func(args []string) error {
			_, err := parseURL("mirror", args[0])
			return err
		}, func(ctx context.Context, c *client, args []string) error {
			m, err := post[ingest.Mirrored](ctx, c, "/api/v1/mirror", url.Values{"url": {args[0]}})
			if err != nil {
				return err
			}
			fmt.Fprintf(a.stdout, "Mirrored %s: %s added or changed, in %s.\n",
				args[0], review.Plural(m.Runs, "run"), review.Plural(m.Requests, "request"))
			for _, change := range slices.Concat(m.Withdrawn, m.Corrected) {
				fmt.Fprintln(a.stdout, review.Printable(change))
			}
			for _, skipped := range m.Skipped {
				fmt.Fprintln(a.stderr, "Skipped:", review.Printable(skipped))
			}
			if len(m.Missing) > 0 {
				fmt.Fprintln(a.stdout, "These runs are official here and missing there. To withdraw them:")
				fmt.Fprintf(a.stdout, "  curvehouse retract %s --reason \"Withdrawn by the source\"\n", strings.Join(m.Missing, " "))
			}
			return nil
		})}
}
