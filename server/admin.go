package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/server/internal/api"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/result"
)

const (
	maxFormBytes = 1 << 20
	// ProgressType asks for a stream of Events, in an admin call's Accept header.
	ProgressType = "application/x-ndjson"
)

// Event is one line of a stream: progress, and at last a result or an error.
type Event struct {
	Progress *ingest.Step    `json:"progress,omitempty"`
	Result   json.RawMessage `json:"result,omitempty"`
	Error    string          `json:"error,omitempty"`
}

// adminCall is one request to change something.
type adminCall struct {
	echo.Context
	progress ingest.Progress
}

// adminRoute is a route with its handler, whose result is written as JSON.
type adminRoute struct {
	api.Route
	handle func(context.Context, adminCall) (any, error)
}

func admin[T any](path, summary, params string, handle func(context.Context, adminCall) (T, error)) adminRoute {
	return adminRoute{
		Route:  api.Route{Path: path, Summary: summary, Params: params, Body: reflect.TypeFor[T]()},
		handle: func(ctx context.Context, call adminCall) (any, error) { return handle(ctx, call) },
	}
}

func (s *Server) adminTable() []adminRoute {
	in := s.opts.Ingester
	fetch := func(ctx context.Context, r ingest.Request) (*result.Run, error) {
		return in.Ingest(ctx, r.RunID, r.Actor, r.Progress)
	}
	return []adminRoute{
		s.decision("ingest", "Fetch a run; the policy gives its state", "", fetch),
		s.decision("stage", "Stage a run, or stage it again", "reason attempt", in.Stage),
		s.decision("unstage", "Make a staged run unofficial", "reason", in.Unstage),
		s.decision("publish", "Make a run official", "reason attempt merge_run force", in.Publish),
		s.decision("retract", "Withdraw a run or one point", "reason point", in.Retract),
		s.decision("restore", "Undo a retraction, or a mirrored dashboard's purge of one point", "reason point", in.Restore),
		s.decision("redate", "Correct the date of an official import", "reason date", in.Redate),
		s.decision("use-artifacts", "Show a mirrored run as its artifacts have it", "reason", in.UseArtifacts),
		s.decision("use-source", "Follow the source's corrections of a mirrored run again", "reason", in.UseSource),
		admin("/api/v1/sync", "Catch up with GitHub once", "since", s.sync),
		admin("/api/v1/mirror", "Copy another dashboard's published history", "url", s.mirror),
		admin("/api/v1/verify", "Check the archive and the database", "", s.verify),
		admin("/api/v1/prune", "List old runs that were never staged or published; with runs, remove those", "before runs", s.prune),
		admin(importsPath, "Import the files of a multipart body, or the body itself",
			"as=unofficial|staged|official run_id date label set from_name map decimal=point|comma preview name", s.importFiles),
	}
}

// adminRoutes describes every POST route.
func (s *Server) adminRoutes() []api.Route {
	routes := []api.Route{{
		Path:    dispatchesPath,
		Summary: "Queue a repository_dispatch body. The dispatch token is enough",
		Body:    reflect.TypeFor[api.Accepted](),
		Sent:    api.DispatchBody(),
	}}
	for _, route := range s.adminTable() {
		if route.Path == importsPath {
			route.Sent = api.FilesBody()
		}
		routes = append(routes, route.Route)
	}
	return routes
}

const dispatchesPath = "/api/v1/dispatches"

func (s *Server) routeAdmin() {
	for _, route := range s.adminTable() {
		serve := func(c echo.Context) error { return s.serveAdmin(c, route) }
		s.echo.POST(strings.Replace(route.Path, "{id}", ":id", 1), serve, s.toWriter, s.admins)
	}
	s.echo.POST(dispatchesPath, s.dispatch, s.toWriter)
	s.echo.POST("/webhooks/github", s.webhook, s.toWriter)
	s.get("/import", s.importPage, s.admins)
	s.echo.POST("/import", s.importPage, s.toWriter, s.admins)
	// A replica calls this when its visitors look at a run, so that the writer checks for changes.
	s.get("/api/v1/runs/:id/check", withRun(func(c echo.Context, id string) error {
		if s.opts.Store.View().Run(id) != nil {
			s.opts.Ingester.Want(id, ingest.Visitor{Address: c.RealIP()})
		}
		return c.NoContent(http.StatusNoContent)
	}), s.readers)
	s.get("/api/v1/snapshot", func(c echo.Context) error {
		if !isLocal(c) {
			return echo.NewHTTPError(http.StatusNotFound, "SQL is for the local user and is not offered on the network; use /api/v1/export")
		}
		allowTime(c, time.Hour)
		ctx := c.Request().Context()
		if c.QueryParam("requests") == "" {
			return s.opts.Store.WriteSnapshot(ctx, c.Response())
		}
		traced, err := s.opts.Ingester.ReadTraces(ctx)
		if err != nil {
			return err
		}
		return s.opts.Store.WriteSnapshotWith(ctx, c.Response(), traced)
	})
}

func (s *Server) serveAdmin(c echo.Context, route adminRoute) error {
	allowTime(c, 24*time.Hour)
	ctx := c.Request().Context()
	call := adminCall{Context: c}
	if route.Path != importsPath {
		if err := readForm(c); err != nil {
			return err
		}
	}
	if c.Request().Header.Get("Accept") != ProgressType {
		value, err := route.handle(ctx, call)
		if errors.Is(err, ingest.ErrOtherAttempt) && !wantsJSON(c) {
			return showOtherAttempt(c)
		}
		if err != nil {
			return err
		}
		if run, ok := value.(Run); ok && !wantsJSON(c) {
			return c.Redirect(http.StatusSeeOther, link.Run(run.ID).URL())
		}
		return c.JSON(http.StatusOK, value)
	}

	var sending sync.Mutex
	emit := func(event Event) {
		sending.Lock()
		defer sending.Unlock()
		c.Response().Header().Set("Content-Type", ProgressType)
		if json.NewEncoder(c.Response()).Encode(event) == nil { // a caller that has left cancels ctx
			c.Response().Flush()
		}
	}
	call.progress = func(step ingest.Step) { emit(Event{Progress: &step}) }
	value, err := route.handle(ctx, call)
	var last Event
	if err == nil {
		last.Result, err = json.Marshal(value)
	}
	if err != nil {
		_, last.Error = s.explain(c, err)
	}
	emit(last)
	return nil
}

// formFields are the parameters of all the admin calls that read a form.
var formFields = []string{"reason", "point", "attempt", "merge_run", "force", "since", "url", "before", "runs", "date"}

// readForm takes an admin call's parameters from its query, and from a form or
// a flat JSON object in its body. It refuses whatever it cannot use, since a
// point that went unread would retract the whole run.
func readForm(c echo.Context) error {
	r := c.Request()
	r.Body = http.MaxBytesReader(c.Response(), r.Body, maxFormBytes)
	err := r.ParseForm()
	switch kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); {
	case err != nil || kind == echo.MIMEApplicationForm:
	case kind == echo.MIMEMultipartForm:
		err = r.ParseMultipartForm(maxFormBytes)
	default:
		err = readJSONForm(r)
	}
	if err != nil {
		return fmt.Errorf("%w: the body cannot be read as a form or a JSON object: %w", ingest.ErrInvalid, err)
	}
	for name := range r.Form {
		if !slices.Contains(formFields, name) {
			return &link.Error{
				Param: fmt.Sprintf("%.40s", name),
				Cause: errors.New("no admin call takes it; send JSON as application/json"),
			}
		}
	}
	return nil
}

func readJSONForm(r *http.Request) error {
	var fields map[string]json.RawMessage
	if err := json.NewDecoder(r.Body).Decode(&fields); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	for name, raw := range fields {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			text = string(raw)
		}
		r.Form.Set(name, text)
	}
	return nil
}

// parsed reads an optional parameter.
func parsed[T any](name, text string, parse func(string) (T, error)) (value T, err error) {
	if text == "" {
		return value, nil
	}
	value, err = parse(text)
	if err != nil {
		return value, &link.Error{Param: name, Cause: err}
	}
	return value, nil
}

func (s *Server) sync(ctx context.Context, call adminCall) (RunList, error) {
	since, err := parsed("since", call.FormValue("since"), result.ParseDay)
	if err != nil {
		return RunList{}, err
	}
	runs, err := s.opts.Ingester.Sync(ctx, result.DayStart(since), call.progress)
	list := api.ListOf(s.opts.Store.View(), runs)
	list.Drift = s.opts.Ingester.Drift()
	return list, err
}

func (s *Server) mirror(ctx context.Context, call adminCall) (ingest.Mirrored, error) {
	return s.opts.Ingester.Mirror(ctx, call.FormValue("url"), callerOf(call).actor(), call.progress)
}

func (s *Server) verify(ctx context.Context, call adminCall) (ingest.Verification, error) {
	return s.opts.Ingester.Verify(ctx, call.progress)
}

func (s *Server) prune(ctx context.Context, call adminCall) (RunList, error) {
	before, err := result.ParseDay(call.FormValue("before"))
	if err != nil {
		return RunList{}, &link.Error{Param: "before", Cause: err}
	}
	runs, err := s.opts.Ingester.Prunable(ctx, before)
	if listed := call.FormValue("runs"); listed != "" {
		runs, err = s.opts.Ingester.Prune(ctx, before, strings.Split(listed, ","), callerOf(call).actor())
	}
	return api.ListOf(s.opts.Store.View(), runs), err
}
