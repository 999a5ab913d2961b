package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/review"
)

// settings are the flags that every command shares. Secrets are not among them:
// they come from the environment only.
type settings struct {
	data, archive, catalog string
	server, publicURL      string
	repos                  []string
	githubURL              string
	policy                 ingest.Policy
	// The workflows that publish, and those that sweep pull requests.
	officialWorkflows, sweepWorkflows []string
	resultArtifacts, ignoredArtifacts []string
	resultSchema                      int
	private                           bool
	band                              float64
	logLevel, logFormat               string
}

func (s *settings) declare(flags *pflag.FlagSet) {
	flags.StringVar(&s.data, "data", "curvehouse-data", "the data `folder`")
	flags.StringVar(&s.archive, "archive", "", "s3://bucket/prefix, or a folder (default: archive in the data folder)")
	flags.StringVar(&s.catalog, "catalog", "", "a JSON `file` that extends the catalog; it stays in force until another is given")
	flags.StringVar(&s.server, "server", "", "the `URL` of a remote server to act on, with CURVEHOUSE_ADMIN_TOKEN")
	flags.StringVar(&s.publicURL, "public-url", "", "the site's address, for links in comments and output")
	flags.StringSliceVar(&s.repos, "repo", []string{"SemiAnalysisAI/InferenceX"},
		"the `OWNER/NAME` list to fetch from; official runs come from the first")
	flags.StringVar(&s.githubURL, "github-url", "https://api.github.com", "the base `URL` of GitHub's API")
	flags.StringSliceVar(&s.officialWorkflows, "official-workflow", nil,
		"the `list` of workflows whose runs publish (default run-sweep.yml,merge-ingest.yml)")
	flags.StringSliceVar(&s.sweepWorkflows, "sweep-workflow", nil,
		"the `list` of workflows that sweep pull requests (default run-sweep.yml,e2e-tests.yml and any --official-workflow)")
	flags.StringVar(&s.policy.Branch, "official-branch", "main", "the branch of official runs")
	flags.StringVar(&s.policy.Event, "official-event", "push", "the event of official runs")
	flags.StringSliceVar(&s.resultArtifacts, "result-artifacts", nil, "`patterns`, such as rows_*, of more artifacts to read results from")
	flags.StringSliceVar(&s.ignoredArtifacts, "ignore-artifacts", nil,
		"`patterns` of artifacts that only look like results, and should raise no warning")
	flags.IntVar(&s.resultSchema, "result-schema", 1, "the newest result_schema_version of rows that raises no warning")
	flags.BoolVar(&s.private, "private", false, "reading needs sign-in; allows private repositories")
	flags.Float64Var(&s.band, "noise-band", review.DefaultBand, "the change, in `percent`, that a review counts as noise")
	flags.StringVar(&s.logLevel, "log-level", "info", "debug, info, warn or error")
	flags.StringVar(&s.logFormat, "log-format", "text", "text or json")
}

// serverFlags are the settings of whichever process holds the database.
func serverFlags() []string {
	return []string{
		"archive", "catalog", "ignore-artifacts", "noise-band", "official-branch", "official-event", "official-workflow",
		"repo", "result-artifacts", "result-schema", "sweep-workflow",
	}
}

var repoPattern = regexp.MustCompile(`^[\w.-]+/[\w.-]+$`)

func (s *settings) check() error {
	var errs []error
	for i, repo := range s.repos {
		s.repos[i] = strings.TrimSpace(repo)
		if !repoPattern.MatchString(s.repos[i]) {
			errs = append(errs, fmt.Errorf("--repo %q is not OWNER/NAME", repo))
		}
	}
	for _, list := range []*[]string{&s.officialWorkflows, &s.sweepWorkflows, &s.resultArtifacts, &s.ignoredArtifacts} {
		*list = withoutBlanks(*list)
	}
	for _, pattern := range slices.Concat(s.resultArtifacts, s.ignoredArtifacts) {
		if _, err := path.Match(pattern, ""); err != nil {
			errs = append(errs, fmt.Errorf("%q is not a pattern of artifact names, such as rows_*", pattern))
		}
	}
	if s.data == "" || s.githubURL == "" {
		errs = append(errs, errors.New("--data and --github-url cannot be empty"))
	}
	// DuckDB would read what follows as a URL's query, and put its log elsewhere.
	if folder, _ := filepath.Abs(s.data); s.server == "" && strings.Contains(folder, "?") {
		errs = append(errs, fmt.Errorf("the data folder's path cannot hold a question mark, as %s does", folder))
	}
	if len(s.repos) == 0 {
		errs = append(errs, errors.New("--repo needs at least one OWNER/NAME"))
	}
	if !(s.band > 0 && s.band < 50) {
		errs = append(errs, errors.New("--noise-band is a percentage above 0 and under 50"))
	}
	for name, address := range map[string]*string{"server": &s.server, "public-url": &s.publicURL, "github-url": &s.githubURL} {
		*address = strings.TrimRight(*address, "/")
		if *address != "" {
			_, err := parseURL("--"+name, *address)
			errs = append(errs, err)
		}
	}
	errs = append(errs, oneOf("log-level", s.logLevel, "debug", "info", "warn", "error"))
	errs = append(errs, oneOf("log-format", s.logFormat, "text", "json"))
	return errors.Join(errs...)
}

// withoutBlanks tidies a list that was typed with spaces or a last comma.
func withoutBlanks(list []string) (kept []string) {
	for _, item := range list {
		item = strings.TrimSpace(item)
		if item != "" {
			kept = append(kept, item)
		}
	}
	return kept
}

func parseURL(what, address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil {
		return nil, usage("%s needs an address that starts with http:// or https:// and holds no password", what)
	}
	return u, nil
}

func oneOf(flag, value string, choices ...string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return usage("--%s %q is not one of %s", flag, value, strings.Join(withoutBlanks(choices), ", "))
}

func (a *app) logger() *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(a.logLevel)) // it has been checked
	if a.logFormat == "json" {
		return slog.New(slog.NewJSONHandler(a.stderr, &slog.HandlerOptions{Level: level}))
	}
	return slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: level}))
}

func (a *app) databasePath() string { return filepath.Join(a.data, store.FileName) }

// startsEmpty reports whether there is no data yet, as after a slip in --data.
func (a *app) startsEmpty() bool {
	_, err := os.Stat(a.data)
	return a.server == "" && a.archive == "" && errors.Is(err, os.ErrNotExist)
}

// ingestOptions opens the archive and the GitHub client. It refuses an archive
// of a newer format before anything has touched the database.
func (a *app) ingestOptions(ctx context.Context) (ingest.Options, error) {
	opts := ingest.Options{
		Repos: a.repos, Policy: a.policy, OfficialWorkflows: a.officialWorkflows, SweepWorkflows: a.sweepWorkflows,
		ResultArtifacts: a.resultArtifacts, IgnoredArtifacts: a.ignoredArtifacts, ResultSchema: a.resultSchema,
		AllowPrivate: a.private, Band: a.band, PublicURL: a.publicURL, Log: a.logger(),
	}
	var err error
	if a.catalog != "" {
		opts.Catalog, err = os.ReadFile(a.catalog)
		if err != nil {
			return opts, fmt.Errorf("--catalog: %w", err)
		}
	}
	opts.GitHub, err = github.New(github.Options{BaseURL: a.githubURL, Token: cmp.Or(a.getenv("GITHUB_TOKEN"), a.getenv("GH_TOKEN"))})
	if err != nil {
		return opts, err
	}
	opts.Archive, err = archive.Open(ctx, cmp.Or(a.archive, filepath.Join(a.data, "archive")))
	if err != nil {
		return opts, err
	}
	// Any other fault is met again, and weighed, when the ingester opens.
	quick, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	if err := archive.CheckFormat(quick, opts.Archive, false); errors.Is(err, archive.ErrNewer) {
		return opts, err
	}
	return opts, nil
}

// warehouse is an open database with its ingester.
type warehouse struct {
	store    *store.Store
	ingester *ingest.Ingester
}

func (a *app) openWarehouse(ctx context.Context, opts ingest.Options) (w warehouse, err error) {
	opts.Store, err = store.Open(ctx, a.databasePath())
	if err != nil {
		_, statErr := os.Stat(a.databasePath())
		if statErr == nil && ctx.Err() == nil && !errors.Is(err, store.ErrLocked) && !errors.Is(err, store.ErrNewer) {
			err = fmt.Errorf("%w\nIf the database is damaged, `curvehouse rebuild` makes a new one from the archive", err)
		}
		return w, err
	}
	in, err := ingest.Open(ctx, opts)
	if err != nil {
		return w, errors.Join(err, opts.Store.Close())
	}
	return warehouse{store: opts.Store, ingester: in}, nil
}

func (w warehouse) close() error {
	w.ingester.Close()
	return w.store.Close()
}
