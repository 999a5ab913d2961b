//go:build compat

package main

import (
	"database/sql"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/curvehouse/curvehouse/cmd/curvehouse/internal/demo"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/server"
)

const (
	dispatchToken = "made-up-dispatch-token"
	// loggedRun is a run of the demo that has server logs and eval samples, and failedRun one that has failed jobs.
	loggedRun = "9000000115"
	failedRun = "9000000108"
)

// surveyor finds a program's surface from outside, so it works on any version.
type surveyor struct {
	t     *testing.T
	w     *world
	site  site
	found surface
	// placeholders fills in the IDs and addresses that requests.txt cannot know.
	placeholders *strings.Replacer
}

func survey(w *world, routes, pageParameters []string) surface {
	w = w.with("CURVEHOUSE_REPO="+demo.Repo+","+standin.Repo, "CURVEHOUSE_LOG_LEVEL=warn",
		"CURVEHOUSE_DISPATCH_TOKEN="+dispatchToken, "CURVEHOUSE_WEBHOOK_SECRET="+webhookSecret)
	s := &surveyor{t: w.t, w: w, found: surface{}}
	s.surveyCommands()
	_, s.site = w.startServer()
	s.addRuns()
	s.surveyRoutes(routes)
	s.surveyParameters(pageParametersSubject, "GET /reliability?r_range=all-time", pageParameters)
	s.surveyViews()
	s.surveyMetrics()
	declared := s.surveyOpenAPI()
	for line := range strings.Lines(readFile(s.t, releasedFolder+"/requests.txt")) {
		line = strings.TrimSpace(line)
		switch verb, rest, _ := strings.Cut(line, " "); verb {
		case "", "#":
		case "curvehouse":
			s.surveyOutput(line, rest)
		case "PARAMETERS":
			_, address, _ := strings.Cut(rest, " ")
			path, _, _ := strings.Cut(address, "?")
			s.surveyParameters("parameters of "+rest, rest, declared[strings.Replace(path, loggedRun, "{id}", 1)])
		default:
			s.surveyAnswer(line)
		}
	}
	return s.found
}

func (s *surveyor) run(args ...string) string {
	s.t.Helper()
	return s.w.start(args...).wait().expect(s.t, 0).stdout
}

var (
	listedCommand = regexp.MustCompile(`(?m)^  ([a-z-]+)  +[A-Z]`)
	listedFlag    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[a-z-]+)( \S)?.*?(?:\(default (.*)\))?$`)
	listedMetric  = regexp.MustCompile(`(?m)^# TYPE (curvehouse_\w+) (\w+)`)
)

func (s *surveyor) surveyCommands() {
	for _, listed := range listedCommand.FindAllStringSubmatch(s.run("--help"), -1) {
		name := listed[1]
		if name == "help" || name == "completion" {
			s.found.add("curvehouse", name, "command")
			continue
		}
		for _, m := range listedFlag.FindAllStringSubmatch(s.run(name, "--help"), -1) {
			short := m[1]
			long := m[2]
			value := m[3]
			kind := "switch"
			if value != "" {
				kind = "takes a value"
			}
			s.found.add("curvehouse "+name, long, kind)
			// Item by item, as a default that is a list may grow.
			for item := range strings.FieldsFuncSeq(m[4], func(r rune) bool { return strings.ContainsRune(`"[],`, r) }) {
				s.found.add("defaults of "+name, long+"="+item, "default")
			}
			if short != "" {
				s.found.add("curvehouse "+name, short, kind)
			}
		}
	}
}

// addRuns fetches the demo's runs as of a fixed day, and adds what the demo lacks: rare fields, and a dashboard to mirror.
func (s *surveyor) addRuns() {
	ingest := []string{"ingest", "9000000116"}
	for _, step := range demo.Populate(s.w.gh, time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)).Steps {
		switch step.Action {
		case demo.Ingest:
			ingest = append(ingest, step.RunID)
		case demo.Rerun:
			step.Do()
		}
	}
	s.run(ingest...)
	s.run("stage", loggedRun)
	s.run("retract", "9000000103", "--reason", "wrong clocks")
	rare := tempFile(s.t, "rows.json", []byte(readFile(s.t, releasedFolder+"/rare-fields.json")))
	s.run("import", rare, "--run-id", "100", "--as", "official", "--date", "2026-05-01")
	s.w.gh.AddRun(sweep(200, 1))

	mirrored := readFile(s.t, releasedFolder+"/mirrored.json")
	dashboard := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "benchmarks") || strings.HasSuffix(r.URL.Path, "availability") {
			fmt.Fprint(out, mirrored)
		} else {
			http.NotFound(out, r)
		}
	}))
	s.t.Cleanup(dashboard.Close)

	firstID := func(table string) string {
		return strings.Fields(s.run("sql", "--format", "csv", "SELECT min(id) AS id FROM "+table+" WHERE run_id = '"+loggedRun+"'"))[1]
	}
	firstLinked := func(run, what string) string {
		link := regexp.MustCompile("/runs/" + run + "/" + what + `/(\w+)`).FindStringSubmatch(s.site.get("/runs/" + run))
		if link == nil {
			s.t.Fatalf("the page of run %s links no %s", run, what)
		}
		return link[1]
	}
	s.placeholders = strings.NewReplacer("{point}", firstID("points"), "{eval}", firstID("evals"), "{dashboard}", dashboard.URL,
		"{artifact}", firstLinked(loggedRun, "artifacts"), "{job}", firstLinked(failedRun, "jobs"), "{token}", adminToken)
}

// reply is an answer, with no redirect followed.
type reply struct {
	status                      int
	contentType, location, body string
	// headers names those that a program may read, separated by spaces.
	headers string
}

func (r reply) String() string {
	if r.location != "" {
		return fmt.Sprintf("%d to %s", r.status, r.location)
	}
	return strings.TrimSpace(fmt.Sprint(r.status, " ", r.contentType))
}

// send makes a request of a line such as "GET /runs". POST and STREAM, which asks for progress, are an admin's.
func (s *surveyor) send(line string) reply {
	s.t.Helper()
	method, address, _ := strings.Cut(line, " ")
	address = s.site.url + s.placeholders.Replace(address)
	request, err := http.NewRequestWithContext(s.t.Context(), method, address, nil)
	must(s.t, err)
	if method == "STREAM" {
		request.Method = http.MethodPost
		request.Header.Set("Accept", server.ProgressType)
	}
	if request.Method == http.MethodPost {
		request.Header.Set("Authorization", "Bearer "+adminToken)
		switch request.URL.Path {
		case "/api/v1/imports":
			request.Body = io.NopCloser(strings.NewReader(readFile(s.t, releasedFolder+"/rare-fields.json")))
		case "/api/v1/dispatches":
			request.Header.Set("Authorization", "Bearer "+dispatchToken)
			request.Body = io.NopCloser(strings.NewReader(`{"event_type":"ingest-results","client_payload":{"run-id":"9000000101"}}`))
		case "/webhooks/github":
			request, err = s.w.gh.RunWebhook(200, "completed").Request(s.t.Context(), address, webhookSecret)
			must(s.t, err)
		}
	}
	return s.do(request)
}

func (s *surveyor) do(request *http.Request) reply {
	s.t.Helper()
	response, err := browser.Transport.RoundTrip(request)
	must(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(s.t, err)
	contentType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return reply{
		status:      response.StatusCode,
		contentType: contentType,
		location:    response.Header.Get("Location"),
		body:        string(body),
		headers:     strings.Join(slices.DeleteFunc(slices.Sorted(maps.Keys(response.Header)), isTransportHeader), " "),
	}
}

func isTransportHeader(name string) bool { return name == "Content-Length" || name == "Date" }

// examplePaths turns a route into an address that exists. The first match wins.
var examplePaths = strings.NewReplacer(
	"/runs/:id/jobs/:number", "/runs/"+failedRun+"/jobs/{job}",
	"/compare-precision/:slug", "/compare-precision/dsr1-b200-fp4-vs-fp8",
	"/compare-spec-decode/:slug", "/compare-spec-decode/dsr1-b200-fp4-mtp-vs-none",
	"/compare-per-dollar/:slug", "/compare-per-dollar/dsr1-b200-vs-mi355x",
	"/compare/:slug", "/compare/dsr1-b200-vs-mi355x",
	":slug", "dsv4", ":id", loggedRun, ":number", "{point}", ":key", "{artifact}", ":version/*", "any/app.css",
)

// surveyRoutes calls each route as a stranger, which changes nothing.
func (s *surveyor) surveyRoutes(routes []string) {
	for _, route := range routes {
		method, path, _ := strings.Cut(route, " ")
		address := s.site.url + s.placeholders.Replace(examplePaths.Replace(path))
		request, err := http.NewRequestWithContext(s.t.Context(), method, address, nil)
		must(s.t, err)
		got := s.do(request)
		// A 404 could not tell a route from its absence.
		if got.status == http.StatusNotFound && !strings.Contains(got.body, "for the local user") && method != http.MethodHead {
			s.t.Errorf("%s is gone: %s answers 404", route, request.URL.Path)
		}
		s.found.add(routesSubject, route, got.String())
	}
}

// surveyParameters keeps the names for which some value changes the answer to a request.
func (s *surveyor) surveyParameters(subject, request string, names []string) {
	without := s.send(request)
	base, query, _ := strings.Cut(request, "?")
	for _, name := range names {
		others := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
		for _, value := range []string{"zzz", "1", "true", "2026-01-01", "agentic_traces"} {
			if s.send(base+"?"+strings.Join(append(others, name+"="+value), "&")) != without {
				s.found.add(subject, name, "read")
				break
			}
		}
	}
	if without.status != http.StatusOK || s.send(request+"&no_such_parameter=1") != without {
		s.t.Fatalf("%s must answer 200, and the same twice, to show which parameters it reads: %v %.300s", request, without, without.body)
	}
}

func (s *surveyor) surveyViews() {
	const query = "SELECT table_name, column_name, data_type FROM information_schema.columns WHERE table_catalog = current_database()"
	rows, err := csv.NewReader(strings.NewReader(s.run("sql", "--format", "csv", query))).ReadAll()
	must(s.t, err)
	for _, row := range rows[1:] {
		s.found.add("SQL view "+row[0], row[1], row[2])
	}
}

func (s *surveyor) surveyMetrics() {
	for _, m := range listedMetric.FindAllStringSubmatch(s.site.get("/metrics"), -1) {
		s.found.add("metrics", m[1], m[2])
	}
}

// surveyOpenAPI covers the fields that no example happens to have. It gives each path's query parameters.
func (s *surveyor) surveyOpenAPI() map[string][]string {
	type document struct {
		Paths map[string]map[string]struct {
			Parameters []struct{ Name, In string }
			Responses  map[string]struct {
				Content map[string]struct{ Schema *jsonschema.Schema }
			}
		}
	}
	declared := map[string][]string{}
	for path, operations := range decode[document](s.t, s.site.get("/api/openapi.json")).Paths {
		for method, operation := range operations {
			subject := "OpenAPI " + method + " " + path
			for _, parameter := range operation.Parameters {
				s.found.add(subject, "?"+parameter.Name, parameter.In)
				if parameter.In == "query" {
					declared[path] = append(declared[path], parameter.Name)
				}
			}
			for status, response := range operation.Responses {
				for _, content := range response.Content {
					s.addSchema(subject, status+" $", content.Schema)
				}
			}
		}
	}
	return declared
}

// addSchema leaves nulls to the answers themselves.
func (s *surveyor) addSchema(subject, path string, schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	for _, kind := range append(schema.Types, schema.Type) {
		if kind != "" && kind != "null" {
			s.found.add(subject, path, kind)
		}
	}
	for _, choice := range schema.AnyOf {
		s.addSchema(subject, path, choice)
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		s.addSchema(subject, path+"."+name, schema.Properties[name])
	}
	s.addSchema(subject, path+"[]", schema.Items)
	s.addSchema(subject, path+".*", schema.AdditionalProperties)
}

func (s *surveyor) surveyAnswer(request string) {
	got := s.send(request)
	if got.status >= http.StatusBadRequest && !strings.Contains(request, "=wrong") {
		s.t.Errorf("%s answers %v: %.300s", request, got, got.body)
	}
	s.found.add(request, "status", got.String())
	for name := range strings.FieldsSeq(got.headers) {
		s.found.add(request, "header "+name, "text")
	}
	switch got.contentType {
	case "application/json", server.ProgressType:
		s.addJSON(request, got.body)
	case "text/csv":
		s.addCSV(request, got.body)
	case "application/vnd.apache.parquet":
		s.addParquet(request, got.body)
	}
}

// surveyOutput runs a command whose last argument is its format. Double quotes hold an argument together.
func (s *surveyor) surveyOutput(line, arguments string) {
	words := csv.NewReader(strings.NewReader(arguments))
	words.Comma = ' '
	args, err := words.Read()
	must(s.t, err)
	subject := "output of " + line
	switch format := args[len(args)-1]; format {
	case "json":
		s.addJSON(subject, s.run(args...))
	case "csv":
		s.addCSV(subject, s.run(args...))
	default:
		s.t.Fatalf("%q does not end in json or csv", line)
	}
}

func (s *surveyor) addJSON(subject, text string) {
	values := json.NewDecoder(strings.NewReader(text))
	for {
		var value any
		err := values.Decode(&value)
		if errors.Is(err, io.EOF) {
			return
		}
		must(s.t, err)
		s.addValue(subject, "$", value)
	}
}

func (s *surveyor) addValue(subject, path string, value any) {
	switch value := value.(type) {
	case nil:
		s.found.add(subject, path, "null")
	case bool:
		s.found.add(subject, path, "boolean")
	case float64:
		s.found.add(subject, path, "number")
	case string:
		s.found.add(subject, path, "string")
	case []any:
		s.found.add(subject, path, "array")
		for _, item := range value {
			s.addValue(subject, path+"[]", item)
		}
	case map[string]any:
		s.found.add(subject, path, "object")
		for name, member := range value {
			s.addValue(subject, path+"."+name, member)
		}
	}
}

func (s *surveyor) addCSV(subject, text string) {
	header, err := csv.NewReader(strings.NewReader(text)).Read()
	must(s.t, err)
	for _, name := range header {
		s.found.add(subject, "column "+name, "text")
	}
}

func (s *surveyor) addParquet(subject, data string) {
	db, err := sql.Open("duckdb", "")
	must(s.t, err)
	defer db.Close()
	rows, err := db.Query("SELECT column_name, column_type FROM (DESCRIBE FROM '" + tempFile(s.t, "export.parquet", []byte(data)) + "')")
	must(s.t, err)
	defer rows.Close()
	for rows.Next() {
		var name, kind string
		must(s.t, rows.Scan(&name, &kind))
		s.found.add(subject, "column "+name, kind)
	}
	must(s.t, rows.Err())
}
