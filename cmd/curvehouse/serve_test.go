package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/cmd/curvehouse/internal/demo"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/store/result"
)

func TestServeOwnsItsFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("CURVEHOUSE_ADMIN_TOKEN=")
	p, s := w.startServer()
	socket := filepath.Join(w.data(), socketName)
	info, err := os.Stat(socket)
	must(t, err)
	same(t, info.Mode(), os.ModeSocket|0o600)
	eventually(t, "a sign-in link is printed", func() bool { return strings.Contains(p.stdout.String(), s.url+"/login?token=") })

	contains(t, w.fails("serve"), "is another `curvehouse serve`")
	contains(t, w.fails("rebuild"), "stop `curvehouse serve`")
	contains(t, w.elsewhere().fails("serve", "--addr", strings.TrimPrefix(s.url, "http://")), "choose another with --addr")
	same(t, len(w.runs()), 0)
	p.stop()
	absent(t, socket)
}

func TestTheAnnouncedAddressCanBeOpened(t *testing.T) {
	t.Parallel()
	for ip, want := range map[string]string{"0.0.0.0": "http://localhost:80", "::": "http://localhost:80", "::1": "http://[::1]:80"} {
		same(t, localURL(&net.TCPAddr{IP: net.ParseIP(ip), Port: 80}), want)
	}
}

func TestServeRefusesToShowAPrivateRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.gh.SetPrivate(standin.Repo, true)
	w.with("CURVEHOUSE_PRIVATE=true").ingest(sweep(1, 1))
	contains(t, w.with("GITHUB_TOKEN=").fails("serve"), "pass --private")
	s, _, _ := w.serve("--private")
	status, _ := s.try("/api/v1/runs")
	same(t, status, http.StatusUnauthorized)
	same(t, len(w.with("CURVEHOUSE_SERVER="+s.url).runs()), 1)
}

func TestCommandsAtOnceTakeTurns(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var commands []*process
	for id := range int64(4) {
		w.gh.AddRun(sweep(id+1, 1))
		commands = append(commands, w.start("stage", fmt.Sprint(id+1)))
	}
	for _, p := range commands {
		p.wait().expect(t, 0)
	}
	same(t, w.sql("SELECT count(*) FROM runs WHERE state = 'staged'"), "4")
	w.ok("verify")
}

// holdDatabase starts a command that keeps the database until it is released.
func (w *world) holdDatabase() (holder *process, release func()) {
	w.t.Helper()
	w.gh.AddRun(sweep(1, 1))
	github := newRelay(w.t, w.gh.URL)
	arrived, release := github.hold("/runs/1")
	holder = w.with("CURVEHOUSE_GITHUB_URL="+github.url).start("stage", "1")
	eventually(w.t, "the command has the database", arrived)
	return holder, release
}

func (w *world) startWaiting(args ...string) *process {
	w.t.Helper()
	p := w.start(args...)
	eventually(w.t, "it waits", func() bool { return strings.Contains(p.stderr.String(), "curvehouse") })
	contains(w.t, p.stderr.String(), "Waiting for another curvehouse process")
	return p
}

func TestServeWaitsForACommand(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	holder, release := w.holdDatabase()
	contains(t, w.startWaiting("serve").signal(syscall.SIGINT).expect(t, 1).stderr, "stopped waiting", "interrupt")
	p := w.startWaiting("serve")
	release()
	holder.wait().expect(t, 0)
	s := awaitSite(t, &p.stdout, &p.stderr, p.ended)
	contains(t, s.get("/api/v1/runs/1"), `"state":"staged"`)

	for _, address := range []string{"127.0.0.1:0", strings.TrimPrefix(s.url, "http://")} {
		refusal := w.fails("serve", "--addr", address)
		contains(t, refusal, "is another `curvehouse serve`")
		same(t, strings.Contains(refusal, "Waiting"), false)
	}
}

func TestSIGTERMDrainsARequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.gh.AddRun(sweep(1, 1))
	github := newRelay(t, w.gh.URL)
	p, s := w.with("CURVEHOUSE_GITHUB_URL=" + github.url).startServer()
	arrived, release := github.hold("/runs/1")
	staging := w.start("stage", "1", "--server", s.url)
	eventually(t, "the request is under way", arrived)

	must(t, p.cmd.Process.Signal(syscall.SIGTERM))
	eventually(t, "new requests are refused", func() bool {
		status, _ := s.try("/healthz")
		return status == 0
	})
	release()
	contains(t, staging.wait().expect(t, 0).stdout, "1 staged")
	p.wait().expect(t, 0)
	same(t, w.runs()["1"].State, "staged")
}

func TestInterruptEndsACommand(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	github := newRelay(t, w.gh.URL)
	arrived, _ := github.hold("/runs/1")
	p := w.with("CURVEHOUSE_GITHUB_URL="+github.url).start("ingest", "1", "2", "3")
	eventually(t, "the fetch is under way", arrived)
	got := p.signal(syscall.SIGINT).expect(t, 1)
	same(t, strings.Count(got.stderr, "interrupt"), 1)
	contains(t, w.ok("verify"), "OK: 0 runs")
}

func TestDemoHoldsItsStories(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out slow tests")
	}
	t.Parallel()
	w := newWorld(t)
	s, stdout, stop := w.serve("--demo")
	folder := regexp.MustCompile(`--data (.+)\n`).FindStringSubmatch(stdout.String())[1]
	inDemo := w.with("CURVEHOUSE_DATA=" + folder)
	same(t, inDemo.sql("SELECT DISTINCT state FROM runs ORDER BY 1"), "official\nretracted\nstaged\nunofficial")

	var reviews strings.Builder
	for _, link := range demo.Populate(w.gh, time.Now()).Links {
		s.get(link.Path)
		if id, err := result.ParseRunRef(s.url + link.Path); err == nil {
			reviews.WriteString(inDemo.ok("review", id, "--format", "json"))
		}
	}
	contains(t, reviews.String(), `"better"`, `"mixed"`, `"new"`, `"eval_failed"`, `"coverage"`, `"jobs_failed"`, `"changelog_link"`)
	contains(t, s.get("/inference"), "generated")

	contains(t, s.get("/runs/9000000113"), "<p>Look first: top interactivity falls from 77 to 64 tok/s/user")
	contains(t, s.get("/runs/9000000108?baseline=9000000112"), "Publishing this run drops 2 points", "loses coverage")
	contains(t, s.get("/runs/9000000103/badge.svg"), "curvehouse: retracted: ")
	contains(t, s.get("/inference?staged=1&format=json"), `"state":"staged"`)

	wantTheDemosSignoffs(t, s)

	const used = "9000000117"
	contains(t, s.get("/runs/"+used), "/use on PR", "Published by merge")
	contains(t, s.get("/inference?format=csv"), used)
	contains(t, s.get("/points/"+inDemo.sql("SELECT id FROM latest_points WHERE conc = 96 AND run_id = '"+used+"'")+"/log"),
		"96 running requests")
	same(t, s.sampleCount(inDemo.sql("SELECT id FROM evals WHERE isl IS NULL AND run_id = '"+used+"'")), 1319)
	contains(t, s.get("/metrics"), "\ncurvehouse_drift 0\n")
	stop()
	absent(t, folder)
	absent(t, w.data())
	same(t, len(w.gh.Requests("")), 0)
}
