package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/server/internal/api"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/page"
	"github.com/curvehouse/curvehouse/store/result"
)

const (
	importsPath = "/api/v1/imports"
	// MaxUploadBytes bounds all the files of one import together.
	MaxUploadBytes = 256 << 20
	previewLife    = 30 * time.Minute
	previewsHeld   = 4
)

// Imported is the answer to an import.
type Imported struct {
	Runs []Run `json:"runs"`
	// Notes say where runs are not as the request may expect.
	Notes []string `json:"notes"`
}

// upload is an import's files and its other fields.
type upload struct {
	files  []artifact.File
	values url.Values
}

var errUploadTooLarge = echo.NewHTTPError(http.StatusRequestEntityTooLarge,
	fmt.Sprintf("the upload passes the limit of %d MiB or %d files; leave out logs and traces, or import it in parts",
		MaxUploadBytes>>20, artifact.MaxMembers))

// readUpload reads a multipart body, or takes the whole body as one file.
func readUpload(c echo.Context) (upload, error) {
	r := c.Request()
	if r.ContentLength > MaxUploadBytes {
		return upload{}, errUploadTooLarge
	}
	allowTime(c, time.Hour)
	r.Body = http.MaxBytesReader(c.Response(), r.Body, MaxUploadBytes)
	u := upload{values: maps.Clone(c.QueryParams())}
	err := u.read(r)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge || errors.Is(err, errUploadTooLarge) {
		return u, errUploadTooLarge
	}
	if err != nil {
		return u, fmt.Errorf("%w: the upload cannot be read: %w", ingest.ErrInvalid, err)
	}
	return u, nil
}

func (u *upload) read(r *http.Request) error {
	parts, err := r.MultipartReader()
	if err != nil {
		data, err := io.ReadAll(r.Body)
		u.files = []artifact.File{{Artifact: result.Artifact{Name: cmp.Or(u.values.Get("name"), "upload")}, Data: data}}
		return err
	}
	for range artifact.MaxMembers + 1 {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := u.add(part, part.Header.Get("Content-Disposition")); err != nil {
			return err
		}
	}
	return errUploadTooLarge
}

// add keeps a file's folders, which name its artifact. They never choose a path here.
func (u *upload) add(part io.Reader, disposition string) error {
	_, params, err := mime.ParseMediaType(disposition)
	if err != nil {
		return err
	}
	data, err := io.ReadAll(part)
	if name, isFile := params["filename"]; !isFile {
		u.values.Add(params["name"], strings.TrimSpace(string(data)))
	} else if name != "" && (!strings.Contains(name, "/") || artifact.WantedPath(name)) {
		u.files = append(u.files, artifact.File{Artifact: result.Artifact{Name: name}, Data: data})
	}
	return err
}

func (u upload) request(c echo.Context) (ingest.ImportRequest, error) {
	r := ingest.ImportRequest{Files: slices.Clone(u.files), Label: u.values.Get("label"), Actor: callerOf(c).actor()}
	var errs [3]error
	r.As, errs[0] = parsed("as", u.values.Get("as"), result.ParseState)
	r.RunID, errs[1] = parsed("run_id", u.values.Get("run_id"), result.ParseRunRef)
	r.Date, errs[2] = parsed("date", u.values.Get("date"), result.ParseDay)
	settings := slices.Concat(u.values["set"], strings.Fields(u.values.Get("more")))
	for name := range u.values {
		if field, ok := strings.CutPrefix(name, page.SetPrefix); ok && u.values.Get(name) != "" {
			settings = append(settings, field+"="+u.values.Get(name))
		}
	}
	for _, setting := range settings {
		field, value, ok := strings.Cut(setting, "=")
		if !ok {
			return r, fmt.Errorf("%w: %q is not FIELD=VALUE, as in hw=b200", ingest.ErrInvalid, setting)
		}
		if r.Set == nil {
			r.Set = map[string]string{}
		}
		r.Set[strings.ToLower(strings.TrimSpace(field))] = strings.TrimSpace(value)
	}
	return r, cmp.Or(errs[:]...)
}

func (s *Server) importFiles(ctx context.Context, call adminCall) (Imported, error) {
	out := Imported{Notes: []string{}}
	u, err := readUpload(call)
	if err != nil {
		return out, err
	}
	r, err := u.request(call)
	if err != nil {
		return out, err
	}
	r.Preview, err = parsed("preview", u.values.Get("preview"), strconv.ParseBool)
	if err != nil {
		return out, err
	}
	imported, err := s.opts.Ingester.Import(ctx, r)
	for _, each := range imported {
		out.Runs = append(out.Runs, api.RunOf(s.opts.Store.View(), each.Run))
		if each.Note != "" {
			out.Notes = append(out.Notes, "Run "+each.Run.ID+": "+each.Note)
		}
	}
	return out, err
}

// uploads holds the files of the last few previews, so that keeping one needs
// no second upload.
type uploads struct {
	mu   sync.Mutex
	held []heldUpload
}

type heldUpload struct {
	ticket string
	files  []artifact.File
	// previewed spells the choices that the preview was made with.
	previewed string
}

func (h *uploads) hold(files []artifact.File, previewed string) (ticket string) {
	ticket = rand.Text()
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.held) == previewsHeld {
		h.held = slices.Delete(h.held, 0, 1)
	}
	h.held = append(h.held, heldUpload{ticket: ticket, files: files, previewed: previewed})
	time.AfterFunc(previewLife, func() { h.take(ticket) })
	return ticket
}

func (h *uploads) take(ticket string) (held heldUpload) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if at := slices.IndexFunc(h.held, func(u heldUpload) bool { return u.ticket == ticket }); at >= 0 {
		held = h.held[at]
		h.held = slices.Delete(h.held, at, at+1)
	}
	return held
}

// importPage previews files, and keeps only those that have been previewed.
func (s *Server) importPage(c echo.Context) error {
	show := func(status int, form page.ImportForm) error {
		return s.sendPage(c, status, page.Import(s.opts.Store.View().Catalog(), form), liveness{})
	}
	if c.Request().Method != http.MethodPost {
		return show(http.StatusOK, page.ImportForm{})
	}
	u, err := readUpload(c)
	if err != nil {
		return err
	}
	keep := len(u.files) == 0 && u.values.Get("step") == "keep"
	held := s.uploads.take(u.values.Get("ticket"))
	if len(u.files) == 0 {
		u.files = held.files
	}
	r, err := u.request(c)
	choices := fmt.Sprintf("%q %q", r.Set, r.Date)
	form := page.ImportForm{Values: u.values, Changed: keep && choices != held.previewed}
	keep = keep && !form.Changed
	r.Preview = !keep
	var imported []ingest.Imported
	if err == nil {
		imported, err = s.opts.Ingester.Import(c.Request().Context(), r)
	}
	if err == nil && keep {
		if len(imported) > 1 {
			return c.Redirect(http.StatusSeeOther, link.Runs.URL())
		}
		return c.Redirect(http.StatusSeeOther, imported[0].Run.ChartPath())
	}
	form.Preview = lists.Map(imported, func(i ingest.Imported) page.PreviewedRun {
		return page.PreviewedRun{Run: i.Run, Review: i.Review, Points: i.Points, Evals: len(i.Evals), Skipped: i.Skipped}
	})
	form.Ticket = s.uploads.hold(u.files, choices)
	for _, file := range u.files {
		form.Files = append(form.Files, file.Name)
	}
	status := http.StatusOK
	if err != nil {
		if lacking, ok := errors.AsType[*ingest.MissingFieldsError](err); ok {
			form.Missing = lacking.Fields
			err = lacking.Cause
		}
		status, form.Refusal = s.explain(c, err)
	}
	return show(status, form)
}
