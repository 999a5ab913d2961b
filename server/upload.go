package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/server/internal/api"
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
	var errs [4]error
	r.As, errs[0] = parsed("as", u.values.Get("as"), result.ParseState)
	r.RunID, errs[1] = parsed("run_id", u.values.Get("run_id"), result.ParseRunRef)
	r.Date, errs[2] = parsed("date", u.values.Get("date"), result.ParseDay)
	r.FromName, r.Decimal = u.values.Get("from_name"), u.values.Get("decimal")
	r.Set, r.SetFor, r.Columns = map[string]string{}, map[string]map[string]string{}, map[string]string{}
	errs[3] = addSettings(r.Set, "", slices.Concat(u.values["set"], strings.Fields(u.values.Get(page.MoreField))))
	for _, mapping := range u.values["map"] {
		at := strings.LastIndex(mapping, "=") // a heading may hold one too
		if at < 0 {
			return r, &ingest.InputError{Input: "map", Field: mapping, Cause: errors.New("it is not COLUMN=FIELD, as in Users=conc")}
		}
		r.Columns[mapping[:at]] = mapping[at+1:]
	}
	for _, name := range slices.Sorted(maps.Keys(u.values)) {
		errs[3] = cmp.Or(errs[3], addControl(&r, name, u.values.Get(name)))
	}
	return r, cmp.Or(errs[:]...)
}

// addControl takes in one of the page's controls for a field, a file's field or a column.
func addControl(r *ingest.ImportRequest, name, value string) error {
	if value == "" {
		return nil
	}
	if field, ok := strings.CutPrefix(name, page.SetPrefix); ok {
		r.Set[field] = value
	}
	if escaped, ok := strings.CutPrefix(name, page.MapPrefix); ok {
		column, err := url.QueryUnescape(escaped)
		r.Columns[column] = strings.TrimPrefix(value, page.LeaveOut)
		if err != nil {
			return &ingest.InputError{Input: "map", Field: escaped, Cause: err}
		}
	}
	rest, isOfFile := strings.CutPrefix(name, page.ForPrefix)
	path, field, ok := page.ParseFileField(rest)
	if !isOfFile || !ok {
		return nil
	}
	if r.SetFor[path] == nil {
		r.SetFor[path] = map[string]string{}
	}
	if field == page.MoreField {
		return addSettings(r.SetFor[path], path, strings.Fields(value))
	}
	r.SetFor[path][field] = value
	return nil
}

func addSettings(set map[string]string, file string, settings []string) error {
	for _, setting := range settings {
		field, value, ok := strings.Cut(setting, "=")
		if !ok {
			return &ingest.InputError{Input: "set", File: file, Cause: fmt.Errorf("%.40q is not FIELD=VALUE, as in hw=b200", setting)}
		}
		set[strings.ToLower(strings.TrimSpace(field))] = strings.TrimSpace(value)
	}
	return nil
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
