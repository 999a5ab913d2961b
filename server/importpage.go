package server

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/page"
)

func (s *Server) showImport(c echo.Context, status int, form page.ImportForm) error {
	return s.sendPage(c, status, page.Import(s.opts.Store.View().Catalog(), form), liveness{})
}

// importPage previews files, and keeps only those that have been previewed.
func (s *Server) importPage(c echo.Context) error {
	if c.Request().Method != http.MethodPost {
		return s.showImport(c, http.StatusOK, page.ImportForm{})
	}
	u, err := readUpload(c)
	if err != nil {
		return err
	}
	hasNew := len(u.names()) > 0
	p := s.previews.find(u.values.Get("ticket"))
	form := page.ImportForm{Values: u.values, Expired: p == nil && u.values.Get("ticket") != ""}
	if p != nil && p.keptAt != "" && hasNew {
		p.Unlock()
		p = nil
	}
	if p == nil && !hasNew {
		if !form.Expired {
			form.Refusal = "choose some files first"
		}
		return s.showImport(c, http.StatusBadRequest, form)
	}
	if p == nil {
		p = s.previews.start()
	}
	defer p.Unlock()
	if p.keptAt != "" {
		return s.showKept(c, p)
	}
	p.files.remove(u.values.Get("remove"))
	err = p.files.add(u.uploadedFiles)
	if len(p.files.names()) == 0 {
		return s.showImport(c, http.StatusOK, form)
	}
	u.uploadedFiles = p.files
	if err == nil {
		err = s.previewOrKeep(c, p, u, &form)
	}
	if p.keptAt != "" {
		return s.showKept(c, p)
	}
	form.Ticket, form.Files = p.ticket, u.names()
	status := http.StatusOK
	if err != nil {
		status = s.refuseImport(c, err, p, &form)
	}
	form.Reports = p.reports
	return s.showImport(c, status, form)
}

func (s *Server) previewOrKeep(c echo.Context, p *preview, u upload, form *page.ImportForm) error {
	r, err := u.request(c)
	if err != nil {
		return err
	}
	choices := fmt.Sprintf("%q %q %q %q %q %q %q", u.names(), r.Set, r.SetFor, r.FromName, r.Columns, r.Decimal, r.Date)
	wantsKept := u.values.Get("step") == "keep"
	form.Changed = wantsKept && choices != p.previewed && p.previewed != ""
	r.Preview = !wantsKept || choices != p.previewed
	imported, err := s.opts.Ingester.Import(c.Request().Context(), r)
	p.previewed = choices
	if err != nil {
		return err
	}
	if r.Preview {
		p.reports = imported[len(imported)-1].Files
		form.Preview = lists.Map(imported, func(i ingest.Imported) page.PreviewedRun {
			return page.PreviewedRun{Run: i.Run, Review: i.Review, Points: i.Points, Evals: len(i.Evals), Skipped: i.Skipped, Note: i.Note}
		})
		return nil
	}
	p.files.discard()
	p.files, p.reports, p.keptAt = uploadedFiles{}, nil, imported[0].Run.ChartPath()
	if len(imported) > 1 {
		p.keptAt = link.Runs.URL()
	}
	for _, each := range imported {
		if each.Unapplied != "" && p.unapplied == "" {
			p.unapplied = "Run " + each.Run.ID + ": " + each.Unapplied
		}
	}
	return nil
}

// showKept leads to the results, unless there is something to read first.
func (s *Server) showKept(c echo.Context, p *preview) error {
	if p.unapplied == "" {
		return c.Redirect(http.StatusSeeOther, p.keptAt)
	}
	return s.showImport(c, http.StatusOK, page.ImportForm{KeptAt: p.keptAt, Unapplied: p.unapplied})
}

// refuseImport puts an error in the form's terms, and gives its status.
func (s *Server) refuseImport(c echo.Context, err error, p *preview, form *page.ImportForm) (status int) {
	status, form.Refusal = s.explain(c, err)
	if unread, ok := errors.AsType[*ingest.UnreadError](err); ok {
		p.reports, form.Refusal = unread.Files, unread.Cause.Error()
		form.Missing, form.NeedsMap, form.NeedsDecimal = unread.Missing, unread.NeedsMap, unread.NeedsDecimal
	}
	if input, ok := errors.AsType[*ingest.InputError](err); ok {
		form.RefusedFile = input.File
		form.Refusal = page.ImportControl(strings.ReplaceAll(input.Input, "-", "_"), input.Field, input.File) + ": " + input.Cause.Error()
	}
	if param, ok := errors.AsType[*link.Error](err); ok {
		form.Refusal = page.ImportControl(param.Param, "", "") + ": " + param.Cause.Error()
	}
	return status
}
