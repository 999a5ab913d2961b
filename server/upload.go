package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/server/internal/api"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/page"
	"github.com/curvehouse/curvehouse/store/result"
)

const importsPath = "/api/v1/imports"

// Imported is the answer to an import.
type Imported struct {
	Runs []Run `json:"runs"`
	// Notes say where runs are not as the request may expect.
	Notes []string `json:"notes"`
}

func (u upload) request(c echo.Context) (ingest.ImportRequest, error) {
	r := ingest.ImportRequest{Files: u.results, Evidence: u.evidence, Label: u.values.Get("label"), Actor: callerOf(c).actor()}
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
	defer u.discard()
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
	isNew := len(u.names()) > 0
	keep := !isNew && u.values.Get("step") == "keep"
	held := s.uploads.take(u.values.Get("ticket"))
	if isNew {
		held.files.discard()
	} else {
		u.uploadedFiles = held.files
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
		u.discard()
		if len(imported) > 1 {
			return c.Redirect(http.StatusSeeOther, link.Runs.URL())
		}
		return c.Redirect(http.StatusSeeOther, imported[0].Run.ChartPath())
	}
	form.Preview = lists.Map(imported, func(i ingest.Imported) page.PreviewedRun {
		return page.PreviewedRun{Run: i.Run, Review: i.Review, Points: i.Points, Evals: len(i.Evals), Skipped: i.Skipped}
	})
	form.Ticket = s.uploads.hold(u.uploadedFiles, choices)
	form.Files = u.names()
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
