package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/curvehouse/curvehouse/cmd/curvehouse/internal/heap"
	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/server"
)

const (
	defaultAddress = "127.0.0.1:8080"
	drainTime      = 20 * time.Second
)

type serveFlags struct {
	address, follow string
	demo            bool
	sync            time.Duration
	stageLabels     []string
	reviewComments  bool
	anonymousMiB    int64
	archiveEvidence bool
	evidenceMiB     int64
	workMiB         int64
	trustedProxies  []string
}

func (a *app) serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{Use: "serve", Short: "Serve the pages and the API", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context(), f) }}
	flags := cmd.Flags()
	flags.StringVar(&f.address, "addr", defaultAddress, "the `address` to listen on")
	flags.BoolVar(&f.demo, "demo", false, "serve generated runs from a temporary folder; needs no token or network")
	flags.DurationVar(&f.sync, "sync", 5*time.Minute, "how often to poll GitHub when there is a token; 0 for never")
	flags.StringVar(&f.follow, "follow", "", "be a read-only replica of the writer at this `URL`, on the same --archive")
	flags.StringSliceVar(&f.stageLabels, "stage-labels", []string{
		"full-sweep-enabled",
		"non-canary-full-sweep-enabled",
		"full-sweep-fail-fast",
		"full-sweep-fail-fast-no-canary",
	},
		"/use and /stage-results take only sweeps started under one of these labels; empty for any")
	flags.BoolVar(&f.reviewComments, "review-comments", false,
		"keep one comment on each PR, with the review and sign-off of its newest sweep")
	flags.Int64Var(&f.anonymousMiB, "anonymous-mib", ingest.DefaultAnonymousBytes>>20,
		"how many `MiB` anonymous visitors may have fetched from GitHub in a day")
	flags.BoolVar(&f.archiveEvidence, "archive-evidence", true,
		"archive the traces, logs and telemetry of staged and official runs before GitHub deletes them")
	flags.Int64Var(&f.evidenceMiB, "evidence-mib", ingest.DefaultEvidenceBytes>>20, "how many `MiB` --archive-evidence may fetch in a day")
	flags.Int64Var(&f.workMiB, "work-mib", server.DefaultWorkBytes>>20,
		"about how many `MiB` visitors' requests may hold at once; more lets more be answered side by side")
	flags.StringSliceVar(&f.trustedProxies, "trusted-proxies", nil, "addresses or CIDR ranges whose X-Forwarded-For is believed")
	return cmd
}

// serverOptions checks the flags that only the server needs.
func (a *app) serverOptions(f serveFlags) (opts server.Options, err error) {
	opts = server.Options{
		Band:          a.band,
		Private:       a.private,
		WorkBytes:     f.workMiB << 20,
		Log:           a.logger(),
		AdminToken:    a.getenv("CURVEHOUSE_ADMIN_TOKEN"),
		DispatchToken: a.getenv("CURVEHOUSE_DISPATCH_TOKEN"),
		WebhookSecret: a.getenv("CURVEHOUSE_WEBHOOK_SECRET"),
	}
	for _, proxy := range f.trustedProxies {
		if ip := net.ParseIP(proxy); ip.To4() != nil {
			proxy += "/32"
		} else if ip != nil {
			proxy += "/128"
		}
		_, network, err := net.ParseCIDR(proxy)
		if err != nil {
			return opts, usage("--trusted-proxies: %v", err)
		}
		opts.TrustedProxies = append(opts.TrustedProxies, network)
	}
	switch {
	case f.sync < 0 || f.anonymousMiB < 0 || f.evidenceMiB < 0:
		return opts, usage("--sync, --anonymous-mib and --evidence-mib cannot be negative")
	case f.workMiB < 1 || f.workMiB > 1<<20:
		return opts, usage("--work-mib is between 1 and 1048576")
	case f.follow != "" && (a.archive == "" || f.demo):
		return opts, usage("--follow needs the writer's --archive, and cannot go with --demo")
	case f.follow != "":
		opts.Writer, err = parseURL("--follow", f.follow)
	}
	return opts, err
}

func (a *app) serve(ctx context.Context, f serveFlags) (err error) {
	opts, err := a.serverOptions(f)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", f.address)
	if err != nil && !f.demo && a.isServed(ctx) {
		return a.servedAlready() // another address would not help
	} else if err != nil {
		return fmt.Errorf("%w; choose another with --addr", err)
	}
	defer listener.Close()
	opts.PublicURL = cmp.Or(a.publicURL, localURL(listener.Addr().(*net.TCPAddr)))
	opts.AdminTokenPrinted = opts.AdminToken == "" && listener.Addr().(*net.TCPAddr).IP.IsLoopback() && opts.Writer == nil
	if opts.AdminTokenPrinted {
		opts.AdminToken = server.NewToken()
	} else if opts.AdminToken == "" && a.private {
		return usage("--private needs CURVEHOUSE_ADMIN_TOKEN here, or nobody could sign in")
	}

	var generated *demoSite
	if f.demo {
		generated, err = a.startDemo()
		if err != nil {
			return err
		}
		defer generated.stop()
		opts.Demo = generated.links()
		f.sync = 0
	}
	w, err := a.openForServing(ctx, f, opts.PublicURL)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.close()) }()
	if generated != nil {
		if err := generated.play(ctx, w.ingester); err != nil {
			return err
		}
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50) // most of the heap is caches, which Go's default would double
		if os.Getenv("GOMEMLIMIT") == "" {
			heap.KeepTight(ctx)
		}
	}
	opts.Store = w.store
	opts.Ingester = w.ingester
	site := server.New(opts)
	site.Warm(ctx)
	socket, err := listenSocket(a.data)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(filepath.Join(a.data, socketName)) }()

	fmt.Fprintf(a.stdout, "Curvehouse is at %s\n", opts.PublicURL)
	if generated != nil {
		fmt.Fprintf(a.stdout, "Every number is generated. Open a pull request's run: %s%s\n", opts.PublicURL, opts.Demo[0].Href)
		fmt.Fprintf(a.stdout, "Other commands reach the demo with: --data %s\n", a.data)
	}
	if opts.AdminTokenPrinted {
		fmt.Fprintf(a.stdout, "To stage, publish or import, sign in: %s/login?token=%s\n", opts.PublicURL, url.QueryEscape(opts.AdminToken))
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return serveUntil(ctx, listener, site) })
	group.Go(func() error { return serveUntil(ctx, socket, site.Local()) })
	group.Go(func() error {
		w.ingester.Run(ctx, f.sync)
		return nil
	})
	group.Go(func() error {
		site.Follow(ctx)
		return nil
	})
	return group.Wait()
}

// localURL gives an address that a browser can open, which 0.0.0.0 and [::] are not.
func localURL(address *net.TCPAddr) string {
	if address.IP.IsUnspecified() {
		return fmt.Sprint("http://localhost:", address.Port)
	}
	return "http://" + address.String()
}

func (a *app) openForServing(ctx context.Context, f serveFlags, publicURL string) (warehouse, error) {
	opts, err := a.ingestOptions(ctx)
	if err != nil {
		return warehouse{}, err
	}
	opts.Replica = f.follow != ""
	opts.PublicURL = publicURL
	opts.ReviewComments = f.reviewComments
	opts.AnonymousBytes = f.anonymousMiB << 20
	if f.archiveEvidence {
		opts.EvidenceBytes = f.evidenceMiB << 20
	}
	opts.StageLabels = withoutBlanks(f.stageLabels)
	if err := refusePrivateRepos(ctx, opts); err != nil {
		return warehouse{}, err
	}
	var w warehouse
	err = a.inTurn(ctx, func() (err error) {
		w, err = a.openWarehouse(ctx, opts)
		return err
	})
	if errors.Is(err, errServed) {
		return w, a.servedAlready()
	}
	// A replica takes its privacy from the warehouse, where a writer must be told it.
	if err != nil || a.private || opts.Replica {
		return w, err
	}
	for _, run := range w.store.View().Runs() {
		if run.Private {
			err := fmt.Errorf("run %s is from the private repository %s: pass --private, so that reading it needs sign-in",
				run.ID, run.Repo)
			return w, errors.Join(err, w.close())
		}
	}
	return w, nil
}

func (a *app) servedAlready() error {
	return fmt.Errorf("there is another `curvehouse serve` on %s: stop it, or give this one its own --data", a.data)
}

// refusePrivateRepos says at the start what every fetch from them would say.
func refusePrivateRepos(ctx context.Context, opts ingest.Options) error {
	if opts.AllowPrivate || opts.Replica || !opts.GitHub.HasToken() {
		return nil
	}
	// GitHub being slow must not delay the start; every fetch checks again.
	ctx, cancel := context.WithTimeout(ctx, 400*time.Millisecond)
	defer cancel()
	for _, repo := range opts.Repos {
		if private, _ := opts.GitHub.Private(ctx, repo); private {
			return fmt.Errorf("%s is a private repository: pass --private, so that reading its results needs sign-in", repo)
		}
	}
	return nil
}

// serveUntil serves until ctx ends, then lets the requests under way finish.
func serveUntil(ctx context.Context, listener net.Listener, handler http.Handler) error {
	s := server.HTTP(handler)
	failed := make(chan error, 1)
	go func() { failed <- s.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	if s.Shutdown(drain) != nil {
		return s.Close()
	}
	return nil
}
