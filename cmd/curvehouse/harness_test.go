package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/server"
)

const (
	adminToken = "made-up-admin-token"
	// patience only bounds a test that has already failed.
	patience = 2 * time.Minute
	// sweepPoints is how many points a sweep has.
	sweepPoints = 4
)

// world is a user's shell: a data folder, and an environment that leads to a stand-in GitHub.
type world struct {
	t   *testing.T
	gh  *standin.Server
	env map[string]string
	// binary is the program that start runs, if it is not this version.
	binary string
}

func newWorld(t *testing.T) *world {
	t.Helper()
	gh, err := standin.Start()
	must(t, err)
	t.Cleanup(gh.Close)
	return &world{t: t, gh: gh, env: map[string]string{
		"CURVEHOUSE_DATA": filepath.Join(t.TempDir(), "data"), "CURVEHOUSE_GITHUB_URL": gh.URL, "GITHUB_TOKEN": gh.Token,
		"CURVEHOUSE_ADDR": "127.0.0.1:0", "CURVEHOUSE_SYNC": "0", "CURVEHOUSE_ADMIN_TOKEN": adminToken,
	}}
}

// with gives the same world under more NAME=value settings.
func (w *world) with(settings ...string) *world {
	env := maps.Clone(w.env)
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		env[name] = value
	}
	return &world{t: w.t, gh: w.gh, env: env, binary: w.binary}
}

// elsewhere gives the same world with a data folder of its own.
func (w *world) elsewhere() *world {
	return w.with("CURVEHOUSE_DATA=" + filepath.Join(w.t.TempDir(), "data"))
}

func (w *world) data() string { return w.env["CURVEHOUSE_DATA"] }

func (w *world) getenv(name string) string { return w.env[name] }

// sweepRows gives a curve whose throughput is scale times the usual.
func sweepRows(scale float64) []standin.Row {
	rows := make([]standin.Row, sweepPoints)
	for i := range rows {
		rows[i] = standin.FixedRow(4<<i, scale*float64(1000*(i+1)), float64(100-20*i))
	}
	return rows
}

// sweep makes a pull request's run. Higher IDs are later, and all are in the past.
func sweep(id int64, scale float64) standin.Run {
	return standin.Run{ID: id, PR: int(id), CreatedAt: time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC).Add(time.Duration(id) * 3 * time.Hour),
		Artifacts: []standin.Artifact{standin.Results(sweepRows(scale)...), standin.EvalResults(standin.EvalRow(4, 0.96))}}
}

func official(id int64, scale float64) standin.Run {
	run := sweep(id, scale)
	run.PR = 0
	return standin.Official(run)
}

// ingest adds runs to GitHub and fetches them.
func (w *world) ingest(runs ...standin.Run) {
	w.t.Helper()
	args := []string{"ingest"}
	for _, run := range runs {
		args = append(args, fmt.Sprint(w.gh.AddRun(run).ID))
	}
	w.ok(args...)
}

// outcome is what a command left behind.
type outcome struct {
	args           []string
	code           int
	stdout, stderr string
}

func (o outcome) String() string {
	return fmt.Sprintf("curvehouse %q exited with %d\nstdout: %.2000s\nstderr: %.2000s", o.args, o.code, o.stdout, o.stderr)
}

func (o outcome) expect(t *testing.T, code int) outcome {
	t.Helper()
	if o.code != code {
		t.Fatalf("want exit code %d: %v", code, o)
	}
	return o
}

func (w *world) run(args ...string) outcome {
	ctx, cancel := context.WithTimeout(w.t.Context(), patience)
	defer cancel()
	var stdout, stderr output
	code := run(ctx, args, w.getenv, &stdout, &stderr)
	return outcome{args: args, code: code, stdout: stdout.String(), stderr: stderr.String()}
}

// ok gives the stdout of a command that must succeed.
func (w *world) ok(args ...string) string {
	w.t.Helper()
	return w.run(args...).expect(w.t, 0).stdout
}

// fails gives the stderr of a command that must exit with 1.
func (w *world) fails(args ...string) string {
	w.t.Helper()
	return w.run(args...).expect(w.t, 1).stderr
}

func (w *world) runs() map[string]server.Run {
	w.t.Helper()
	runs := map[string]server.Run{}
	for _, run := range decode[server.RunList](w.t, w.ok("runs", "--format", "json")).Runs {
		runs[run.ID] = run
	}
	return runs
}

// sql gives a query's rows as CSV, without the header.
func (w *world) sql(query string) string {
	w.t.Helper()
	_, rows, _ := strings.Cut(w.ok("sql", "--format", "csv", query), "\n")
	return strings.TrimSpace(rows)
}

// site is a running server's address.
type site struct {
	t   *testing.T
	url string
}

var announcement = regexp.MustCompile(`Curvehouse is at (\S+)\n`)

func awaitSite(t *testing.T, stdout, stderr *output, ended <-chan struct{}) site {
	t.Helper()
	eventually(t, "the server starts", func() bool {
		select {
		case <-ended:
			t.Fatalf("the server ended: %s", stderr)
		default:
		}
		return announcement.MatchString(stdout.String())
	})
	s := site{t: t, url: announcement.FindStringSubmatch(stdout.String())[1]}
	s.get("/readyz")
	return s
}

// serve runs a server in this process until stop is called or the test ends.
func (w *world) serve(args ...string) (s site, stdout *output, stop func()) {
	w.t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	stdout = new(output)
	stderr := new(output)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if code := run(ctx, append([]string{"serve"}, args...), w.getenv, stdout, stderr); code != 0 {
			w.t.Errorf("serve exited with %d: %s", code, stderr)
		}
	}()
	stop = func() {
		cancel()
		<-ended
	}
	w.t.Cleanup(stop)
	return awaitSite(w.t, stdout, stderr, ended), stdout, stop
}

// browser keeps no connection, which a server that is stopping would wait for.
var browser = &http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}

// try gives status 0, and the error's text, when there is no whole answer.
func (s site) try(path string) (status int, body string) {
	response, err := browser.Get(s.url + path)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(data)
}

func (s site) get(path string) string {
	s.t.Helper()
	status, body := s.try(path)
	if status != http.StatusOK {
		s.t.Fatalf("GET %s answered %d: %.1000s", path, status, body)
	}
	return body
}

// answers gives what the API says of the warehouse and of each of its runs.
func (s site) answers() map[string]string {
	s.t.Helper()
	paths := []string{
		"/api/v1/runs",
		"/api/v1/benchmarks?model=dsr1",
		"/api/v1/benchmarks/history?model=dsr1&isl=8192&osl=1024",
		"/api/v1/evaluations",
		"/api/v1/availability",
		"/api/v1/export?state=all",
		"/inference?format=json",
		"/inference?format=json&staged=1",
	}
	for _, run := range decode[server.RunList](s.t, s.get("/api/v1/runs")).Runs {
		paths = append(paths, "/api/v1/runs/"+run.ID+"/points", "/api/v1/runs/"+run.ID+"/review")
	}
	answers := map[string]string{}
	for _, path := range paths {
		answers[path] = s.get(path)
	}
	return answers
}

// history makes one of each decision: 100 and 400 are official, 400 has lost a
// point, 300 is retracted, 500 is staged and 600 is unofficial.
func (w *world) history() {
	w.t.Helper()
	w.ingest(official(100, 1), official(300, 3), official(400, 1.1), sweep(500, 1.5), sweep(600, 0.5))
	w.ok("stage", "500")
	w.ok("retract", "300", "--reason", "wrong clocks")
	w.ok("retract", "400", "--point", w.sql("SELECT id FROM points WHERE run_id = '400' AND conc = 8"), "--reason", "a noisy neighbour")
}

// output is a buffer that one goroutine may read while others write.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%.4000s", diff)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%.2000s", part, text)
		}
	}
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%.1000s", err, text)
	}
	return value
}

func tempFile(t *testing.T, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func absent(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Lstat(path); err == nil {
		t.Errorf("%s exists", path)
	}
}
