package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/server/internal/api"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// exportParams reads the parameters of an export, and keeps the first error.
type exportParams struct {
	values url.Values
	view   *store.View
	err    error
}

func (p *exportParams) refuse(param string, cause error) {
	if p.err == nil && cause != nil {
		p.err = &link.Error{Param: param, Cause: cause}
	}
}

// list gives the keys that a parameter's items stand for.
func (p *exportParams) list(param string, keysOf func(string) ([]string, error)) []string {
	var all []string
	for _, item := range link.Split(p.values[param]) {
		keys, err := keysOf(item)
		p.refuse(param, err)
		all = append(all, keys...)
	}
	return all
}

func (p *exportParams) one(param string, parse func(string) (string, error)) string {
	values := p.list(param, func(text string) ([]string, error) {
		value, err := parse(text)
		return []string{value}, err
	})
	if len(values) > 1 {
		p.refuse(param, errors.New("it takes one value"))
	}
	return cmp.Or(values...)
}

// stored refuses a name that neither the catalog nor any row has, as an empty file would hide the slip.
func (p *exportParams) stored(inCatalog bool, of func(*curve.Track) string, keys ...string) ([]string, error) {
	has := func(t *curve.Track) bool { return slices.Contains(keys, of(t)) }
	if inCatalog || slices.ContainsFunc(p.view.Tracks(nil), has) || slices.ContainsFunc(p.view.EvalTracks(nil), has) {
		return keys, nil
	}
	return nil, fmt.Errorf("nothing stored matches %.80q", keys[0])
}

func (p *exportParams) model(name string) ([]string, error) {
	known := p.view.Catalog()
	return p.stored(len(known.ModelKeys(name)) > 0, func(t *curve.Track) string { return t.Model }, query.ModelKeys(known, name)...)
}

func (p *exportParams) hardware(name string) ([]string, error) {
	known := p.view.Catalog()
	hardware, inCatalog := known.LookupHardware(known.HardwareKey(name))
	return p.stored(inCatalog, func(t *curve.Track) string { return t.Hardware }, hardware.Key)
}

func (p *exportParams) framework(name string) ([]string, error) {
	known := p.view.Catalog()
	key, _ := known.FrameworkKey(name)
	return p.stored(known.FrameworkLabel(key) != key, func(t *curve.Track) string { return t.Framework }, key)
}

func (p *exportParams) run(ref string) ([]string, error) {
	id, err := result.ParseRunRef(ref)
	if err != nil {
		return nil, err
	}
	run, err := query.FindResults(p.view, id)
	if err != nil {
		return nil, err
	}
	return []string{run.ID}, nil
}

func exportFilter(c echo.Context, view *store.View) (store.ExportFilter, error) {
	p := &exportParams{values: c.QueryParams(), view: view}
	f := store.ExportFilter{
		Models:     p.list("model", p.model),
		Hardware:   p.list("hardware", p.hardware),
		Frameworks: p.list("framework", p.framework),
		Runs:       p.list("run", p.run),
		From:       p.one("from", result.ParseDay),
		To:         p.one("to", result.ParseDay),
	}
	if f.To != "" && f.From > f.To {
		p.refuse("from", fmt.Errorf("the range starts on %s, after its end on %s", f.From, f.To))
	}
	f.Evals = p.one("table", link.OneOf("points", "evals")) == "evals"
	state := p.one("state", link.OneOf("official", "staged", "unofficial", "retracted", "all"))
	if state == "" && f.Runs == nil {
		f.State = result.Official
	} else if state != "all" {
		f.State = result.State(state)
	}
	return f, p.err
}

// export streams rows, so its memory does not grow with their number.
func (s *Server) export(c echo.Context) error {
	view := s.opts.Store.View()
	filter, err := exportFilter(c, view)
	if err != nil {
		return err
	}
	format, err := link.OneOf("csv", "json", "parquet")(cmp.Or(c.QueryParam("format"), "csv"))
	if err != nil {
		return &link.Error{Param: "format", Cause: err}
	}
	write, contentType := view.ExportCSV, "text/csv; charset=utf-8"
	switch format {
	case "json":
		write, contentType = view.ExportJSON, echo.MIMEApplicationJSON
	case "parquet":
		write, contentType = view.ExportParquet, "application/vnd.apache.parquet"
	}
	return s.sendStream(c, view, func(ctx context.Context) (api.Response, error) {
		return api.Response{
			ContentType: contentType,
			FileName:    cmp.Or(c.QueryParam("table"), "points") + "." + format,
			Packed:      format == "parquet",
			Write:       func(w io.Writer) error { return write(ctx, w, filter) },
		}, nil
	})
}
