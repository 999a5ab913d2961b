package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/curvehouse/curvehouse/cmd/curvehouse/internal/demo"
	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/views"
)

// demoSite is a stand-in GitHub full of generated runs.
type demoSite struct {
	github *standin.Server
	script demo.Script
	dir    string
}

// startDemo points the app at a stand-in GitHub and a temporary folder, so that
// the demo can touch neither real data nor the network.
func (a *app) startDemo() (*demoSite, error) {
	gh, err := standin.Start()
	if err != nil {
		return nil, err
	}
	generated := &demoSite{github: gh, script: demo.Populate(gh, time.Now())}
	generated.dir, err = os.MkdirTemp("", "curvehouse-demo-")
	if err != nil {
		gh.Close()
		return nil, err
	}
	a.data = generated.dir
	a.archive = ""
	a.githubURL = gh.URL
	a.repos = []string{demo.Repo}
	a.policy = ingest.Policy{}
	a.officialWorkflows = nil
	a.sweepWorkflows = nil
	a.getenv = func(name string) string { return map[string]string{"GITHUB_TOKEN": gh.Token}[name] }
	fmt.Fprintln(a.stderr, "Generating runs, and ingesting them from a stand-in GitHub on loopback")
	return generated, nil
}

func (d *demoSite) stop() {
	d.github.Close()
	_ = os.RemoveAll(d.dir) // it holds nothing of value
}

func (d *demoSite) links() []views.Link {
	links := make([]views.Link, len(d.script.Links))
	for i, l := range d.script.Links {
		links[i] = views.Link{Text: l.Title, Href: l.Path}
	}
	return links
}

// play takes the generated runs through the real ingester.
func (d *demoSite) play(ctx context.Context, in *ingest.Ingester) error {
	for _, step := range d.script.Steps {
		var err error
		switch r := (ingest.Request{RunID: step.RunID, Actor: step.Actor, Reason: step.Reason}); step.Action {
		case demo.Ingest:
			_, err = in.Ingest(ctx, r.RunID, "sync", nil)
		case demo.Stage:
			_, err = in.Stage(ctx, r)
		case demo.Retract:
			_, err = in.Retract(ctx, r)
		case demo.Rerun:
			step.Do()
		case demo.Comment:
			err = deliver(ctx, in, step.Webhook)
		}
		if err != nil {
			return fmt.Errorf("demo: %s %s: %w", step.Action, step.RunID, err)
		}
	}
	return nil
}

// deliver hands over a webhook, and works the queue until it is empty.
func deliver(ctx context.Context, in *ingest.Ingester, hook standin.Webhook) error {
	if _, err := in.Webhook(ctx, hook.Kind, hook.Body); err != nil {
		return err
	}
	working, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		defer stop()
		for working.Err() == nil && in.Status().Queued > 0 {
			time.Sleep(time.Millisecond)
		}
	}()
	in.Run(working, 0)
	return ctx.Err()
}
