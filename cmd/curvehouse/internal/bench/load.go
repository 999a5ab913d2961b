package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/curvehouse/curvehouse/cmd/curvehouse/internal/rig"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

const (
	crowdSize = 64
	crowdTime = time.Minute
	capBytes  = 600_000_000
)

// tally counts how the crowd's requests ended.
type tally struct {
	sync.Mutex
	served, refused map[string]int
	faults          []error
}

func newTally() *tally { return &tally{served: map[string]int{}, refused: map[string]int{}} }

// measureLoad sets a crowd of anonymous clients on the costliest URLs, with the server under a memory cap.
// Meanwhile one visitor keeps opening a cached page, and the owner imports and exports.
func (b *bench) measureLoad() {
	if b.beside != nil {
		b.beside.stop()
	}
	alone := &bench{binary: b.binary, data: b.data, github: b.github, server: b.server}
	requests := alone.costlyRequests()
	file := filepath.Join(b.data, "import.json")
	check(os.WriteFile(file, standin.RowsJSON(manySeries(1000, 10)...), 0o600))
	b.stop()
	wrapper, lift, err := memoryCap(capBytes)
	if err != nil {
		b.report("Under load: the memory cap", "none (%v)", err)
	} else {
		b.report("Under load: the memory cap", "%d MB", capBytes/1_000_000)
		defer lift()
	}
	b.start(wrapper...)
	defer b.stop()
	b.checkAlone(requests)
	b.get("/inference")

	ctx, hangUp := context.WithTimeout(context.Background(), crowdTime)
	defer hangUp()
	t := newTally()
	var clients sync.WaitGroup
	for i := range crowdSize {
		clients.Go(func() {
			for n := i; ctx.Err() == nil; n += crowdSize + 1 {
				t.send(ctx, b.server.URL, requests[n%len(requests)])
			}
		})
	}
	var imported, exported float64
	var ownerErr error
	clients.Go(func() {
		time.Sleep(crowdTime / 3)
		imported = timed(func() { ownerErr = b.command("import", file) })
		exported = timed(func() {
			ownerErr = errors.Join(ownerErr, b.command("export", "--from", time.Now().AddDate(0, 0, -3).Format(time.DateOnly)))
		})
	})
	var cached []float64
	for ctx.Err() == nil {
		cached = append(cached, timed(func() { b.get("/inference") }))
		time.Sleep(50 * time.Millisecond)
	}
	clients.Wait()
	time.Sleep(time.Second)
	before := b.cpuSeconds()
	time.Sleep(2 * time.Second)

	served, refused := 0, 0
	for _, r := range requests {
		log.Printf("%4d served, %4d refused: %s", t.served[r.name], t.refused[r.name], r.name)
		served, refused = served+t.served[r.name], refused+t.refused[r.name]
	}
	b.report("Under load: requests served, refused with 503, failed", "%d, %d, %d", served, refused, len(t.faults))
	b.report("Under load: peak memory", "%d MB", b.peakMegabytes())
	b.report("Under load: a cached page: median, p95", "%.0f, %.0f ms", median(cached), quantile(cached, 0.95))
	b.report("Under load: the owner's import of 10,000 rows, and export of three nights", "%.1f, %.1f s", imported/1000, exported/1000)
	b.report("Under load: cores in use from a second after the crowd hangs up", "%.2f", (b.cpuSeconds()-before)/2)
	check(errors.Join(append(t.faults, ownerErr)...))
}

// checkAlone makes sure that each request is served when nothing else is asked, so that a refusal means load.
func (b *bench) checkAlone(requests []costly) {
	for _, r := range requests {
		t := newTally()
		r.stalls = false
		r.most = 1 << 20
		took := timed(func() { t.send(context.Background(), b.server.URL, r) })
		log.Printf("%6.0f ms alone, to its first megabyte: %s", took, r.name)
		if t.served[r.name] == 0 {
			check(fmt.Errorf("%s was not served: %v", r.name, t.faults))
		}
	}
}

// command runs one of the owner's commands beside the server.
func (b *bench) command(args ...string) error {
	var stderr strings.Builder
	cmd := exec.Command(b.binary, append(args, "--server", b.server.URL, "--github-url", b.github.URL)...)
	cmd.Env, cmd.Stderr = []string{"CURVEHOUSE_ADMIN_TOKEN=" + rig.AdminToken}, &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w: %s", args[0], err, &stderr)
	}
	return nil
}

// send makes one request. A client that is refused comes back sooner than it was told to.
func (t *tally) send(ctx context.Context, site string, r costly) {
	request := must(http.NewRequestWithContext(ctx, http.MethodGet, site+unseen(r.path), nil))
	request.Header.Set("Accept-Encoding", "gzip")
	if r.toolCall != "" {
		request = must(http.NewRequestWithContext(ctx, http.MethodPost, site+"/mcp", strings.NewReader(r.toolCall)))
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Accept", "application/json, text/event-stream")
	}
	var toolAnswer strings.Builder
	response, err := client.Do(request)
	if err == nil {
		defer response.Body.Close()
		switch {
		case r.stalls && response.StatusCode == http.StatusOK:
			sleep(ctx, 20*time.Second)
		case r.toolCall != "":
			_, err = io.Copy(&toolAnswer, response.Body)
		default:
			_, err = io.Copy(io.Discard, io.LimitReader(response.Body, cmp.Or(r.most, math.MaxInt64)))
		}
	}
	if err == nil && response.StatusCode != http.StatusOK {
		defer sleep(ctx, 100*time.Millisecond)
	}
	t.Lock()
	defer t.Unlock()
	switch {
	case ctx.Err() != nil:
	case err != nil:
		t.faults = append(t.faults, fmt.Errorf("%s: %w", r.name, err))
	case strings.Contains(toolAnswer.String(), "try again shortly"):
		t.refused[r.name]++
	case strings.Contains(toolAnswer.String(), `"isError":true`):
		t.faults = append(t.faults, fmt.Errorf("%s: %s", r.name, &toolAnswer))
	case response.StatusCode == http.StatusOK:
		t.served[r.name]++
	case response.StatusCode == http.StatusServiceUnavailable && response.Header.Get("Retry-After") != "":
		t.refused[r.name]++
	default:
		t.faults = append(t.faults, fmt.Errorf("%s: %s", r.name, response.Status))
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
