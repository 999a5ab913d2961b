package server_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"io"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/google/go-cmp/cmp"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/server"
	"github.com/curvehouse/curvehouse/store"
)

const (
	adminToken    = "dummy-admin-token"
	dispatchToken = "dummy-dispatch-token"
	webhookSecret = "dummy-webhook-secret"
)

// backend is a warehouse with its stand-in GitHub.
type backend struct {
	github  *standin.Server
	archive archive.Archive
	options server.Options
	log     *logBuffer
	close   func()
}

// site is one test's way to a server.
type site struct {
	*backend
	t      *testing.T
	server http.Handler
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openBackend(dir string, changes ...func(*ingest.Options)) *backend {
	ctx := context.Background()
	b := &backend{github: must(standin.Start()), log: &logBuffer{}}
	log := slog.New(slog.NewTextHandler(b.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	options := ingest.Options{
		Store: must(store.Open(ctx, filepath.Join(dir, store.FileName))), Archive: must(archive.Open(ctx, filepath.Join(dir, "archive"))),
		GitHub: client(b.github.URL, b.github.Token), Repos: []string{standin.Repo}, Log: log, AnonymousBytes: ingest.DefaultAnonymousBytes,
		Policy: ingest.Policy{Workflow: "run-sweep.yml", Branch: "main", Event: "push"},
	}
	for _, change := range changes {
		change(&options)
	}
	in := must(ingest.Open(ctx, options))
	b.archive = options.Archive
	b.options = server.Options{
		Store:         options.Store,
		Ingester:      in,
		Log:           log,
		AdminToken:    adminToken,
		DispatchToken: dispatchToken,
		WebhookSecret: webhookSecret,
	}
	b.close = func() {
		in.Close()
		b.github.Close()
		must(0, options.Store.Close())
	}
	return b
}

func client(address, token string) *github.Client {
	return must(github.New(github.Options{BaseURL: address, Token: token, Backoff: time.Millisecond, MaxWait: time.Millisecond}))
}

// newServer waits so long for GitHub that a busy machine changes no answer.
func newServer(options server.Options) *server.Server {
	return server.New(options).Waiting(2*time.Minute, time.Minute)
}

// newSite gives an empty warehouse that the test may change.
func newSite(t *testing.T, changes ...func(*ingest.Options)) *site {
	b := openBackend(t.TempDir(), changes...)
	t.Cleanup(b.close)
	return &site{backend: b, t: t, server: newServer(b.options)}
}

// with gives another server on the same warehouse.
func (s *site) with(change func(*server.Options)) *site {
	options := s.options
	change(&options)
	return &site{backend: s.backend, t: s.t, server: newServer(options)}
}

// add puts runs on GitHub and ingests them.
func (s *site) add(runs ...standin.Run) {
	s.t.Helper()
	for _, run := range runs {
		s.admin("/api/v1/runs/" + text(s.github.AddRun(run).ID) + "/ingest").is(http.StatusOK)
	}
}

type reply struct {
	*httptest.ResponseRecorder
	t    *testing.T
	path string
}

// send makes a request with headers given as name, value, name, value.
func (s *site) send(method, path string, body io.Reader, headers ...string) reply {
	request := httptest.NewRequest(method, path, body)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	return s.serve(request)
}

func (s *site) serve(request *http.Request) reply {
	r := reply{ResponseRecorder: httptest.NewRecorder(), t: s.t, path: request.URL.RequestURI()}
	s.server.ServeHTTP(r.ResponseRecorder, request)
	return r
}

func (s *site) get(path string, headers ...string) reply {
	return s.send(http.MethodGet, path, nil, headers...)
}

func (s *site) post(path, form string, headers ...string) reply {
	return s.send(
		http.MethodPost,
		path,
		strings.NewReader(form),
		append([]string{"Content-Type", "application/x-www-form-urlencoded"}, headers...)...)
}

func (s *site) admin(path string) reply {
	return s.post(path, "", "Authorization", "Bearer "+adminToken)
}

func (s *site) upload(query string, data []byte) reply {
	return s.send(http.MethodPost, "/api/v1/imports?"+query, bytes.NewReader(data), "Authorization", "Bearer "+adminToken)
}

func (r reply) is(status int) reply {
	r.t.Helper()
	if r.Code != status {
		r.t.Fatalf("%s: status %d, want %d: %.600s", r.path, r.Code, status, r.words())
	}
	return r
}

// words gives what a person reads of an answer.
func (r reply) words() string {
	if strings.HasPrefix(r.Header().Get("Content-Type"), "text/html") {
		main := r.html().Find("main")
		main.Find("script").Remove()
		return main.Text()
	}
	return r.Body.String()
}

func (r reply) says(phrases ...string) reply {
	r.t.Helper()
	for _, phrase := range phrases {
		if words := r.words(); !strings.Contains(words, phrase) {
			r.t.Errorf("%s does not say %q: %.900s", r.path, phrase, words)
		}
	}
	return r
}

func (r reply) omits(phrases ...string) reply {
	r.t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(r.words(), phrase) {
			r.t.Errorf("%s says %q", r.path, phrase)
		}
	}
	return r
}

func (r reply) html() *goquery.Document {
	return must(goquery.NewDocumentFromReader(bytes.NewReader(r.Body.Bytes())))
}

// href gives the address of the first link with some text.
func (r reply) href(label string) string {
	r.t.Helper()
	address, ok := r.html().Find("a").FilterFunction(func(_ int, a *goquery.Selection) bool {
		return strings.HasPrefix(strings.TrimSpace(a.Text()), label)
	}).Attr("href")
	if !ok {
		r.t.Fatalf("%s has no link %q", r.path, label)
	}
	return address
}

// csv reads the answer strictly, and gives each row by its column names.
func (r reply) csv() (rows []map[string]string) {
	r.t.Helper()
	records := must(csv.NewReader(bytes.NewReader(r.is(http.StatusOK).Body.Bytes())).ReadAll())
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

type object = map[string]any

func decode[T any](r reply) (value T) {
	r.t.Helper()
	if err := json.Unmarshal(r.is(http.StatusOK).Body.Bytes(), &value); err != nil {
		r.t.Fatalf("%s: %v", r.path, err)
	}
	return value
}

// pageData is the JSON of any data page.
type pageData struct {
	Selection           object
	Notices             []string
	Curves, Rows, Evals []dataItem
}

type dataItem struct {
	Series, Precision, State, Date, Side, Reach, Task, Hardware string
	RunID                                                       string `json:"run_id"`
	Points                                                      []dataPoint
	Target, Score                                               float64
	Value, Bound                                                *float64
	Tput                                                        *float64 `json:"tput_per_gpu"`
	TputBound                                                   *float64 `json:"tput_per_gpu_lower_bound"`
	Cost                                                        *float64 `json:"cost_per_mtok"`
	ChangePct                                                   *float64 `json:"change_pct"`
	Thin                                                        bool
	Rank                                                        *int
}

type dataPoint struct {
	ID         string
	X, Y       float64
	Conc, GPUs int
	Setup      string
	Frontier   bool
}

func as(format, path string) string {
	u := must(url.Parse(path))
	u.RawQuery, u.Fragment = strings.TrimPrefix(u.RawQuery+"&format="+format, "&"), ""
	return u.String()
}

func (s *site) data(path string) pageData {
	s.t.Helper()
	return decode[pageData](s.get(as("json", path)))
}

func (d pageData) items() []dataItem { return slices.Concat(d.Curves, d.Rows, d.Evals) }

// shown names what a page shows, in sorted order, as series/precision@run.
func (d pageData) shown() string {
	var names []string
	for _, item := range d.items() {
		names = append(names, item.Series+"/"+item.Precision+"@"+item.RunID)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func (s *site) shows(path, want string) {
	s.t.Helper()
	if d := s.data(path); d.shown() != want {
		s.t.Errorf("%s shows\n%s, want\n%s\nnotices: %q", path, d.shown(), want, d.Notices)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%.1500s", what, diff)
	}
}

func near(t *testing.T, what string, got *float64, want float64) {
	t.Helper()
	if got == nil {
		t.Errorf("%s is null, want %v", what, want)
	} else if math.Abs(*got-want) > 1e-9*math.Abs(want) {
		t.Errorf("%s is %v, want %v", what, *got, want)
	}
}

func text(value any) string { return strings.Trim(string(must(json.Marshal(value))), `"`) }

func column(rows []object, name string) string {
	values := make([]string, len(rows))
	for i, row := range rows {
		values[i] = text(row[name])
	}
	return strings.Join(values, " ")
}
