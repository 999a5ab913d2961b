package server

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/page"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

func exportFilter(c echo.Context, view *store.View) (f store.ExportFilter, err error) {
	// names reads a list, and the first bad item's error into err.
	names := func(param string, keys func(string) ([]string, error)) (all []string) {
		for item := range strings.SplitSeq(strings.Join(c.QueryParams()[param], ","), ",") {
			if item = strings.TrimSpace(item); item != "" {
				found, bad := keys(item)
				if all = append(all, found...); bad != nil && err == nil {
					err = &link.Error{Param: param, Cause: bad}
				}
			}
		}
		return all
	}
	one := func(param string, parse func(string) (string, error)) string {
		values := names(param, func(text string) ([]string, error) { value, err := parse(text); return []string{value}, err })
		if len(values) > 1 && err == nil {
			err = &link.Error{Param: param, Cause: errors.New("it takes one value")}
		}
		return cmp.Or(values...)
	}
	known := view.Catalog()
	// stored refuses a name that neither the catalog nor any row has, as an empty file would hide the slip.
	stored := func(inCatalog bool, of func(*curve.Track) string, keys ...string) ([]string, error) {
		if inCatalog || slices.ContainsFunc(slices.Concat(view.Tracks(nil), view.EvalTracks(nil)), func(t *curve.Track) bool { return slices.Contains(keys, of(t)) }) {
			return keys, nil
		}
		return nil, fmt.Errorf("nothing stored matches %.80q", keys[0])
	}
	f.Models = names("model", func(name string) ([]string, error) {
		return stored(len(known.ModelKeys(name)) > 0, func(t *curve.Track) string { return t.Model }, page.ModelKeys(known, name)...)
	})
	f.Hardware = names("hardware", func(name string) ([]string, error) {
		hardware, inCatalog := known.LookupHardware(known.HardwareKey(name))
		return stored(inCatalog, func(t *curve.Track) string { return t.Hardware }, hardware.Key)
	})
	f.Frameworks = names("framework", func(name string) ([]string, error) {
		key, _ := known.FrameworkKey(name)
		return stored(known.FrameworkLabel(key) != key, func(t *curve.Track) string { return t.Framework }, key)
	})
	f.Runs = names("run", func(ref string) ([]string, error) {
		id, err := result.ParseRunRef(ref)
		if err != nil {
			return nil, err
		}
		run, err := page.FindResults(view, id)
		if err != nil {
			return nil, err
		}
		return []string{run.ID}, nil
	})
	f.From, f.To = one("from", result.ParseDay), one("to", result.ParseDay)
	if f.To != "" && f.From > f.To && err == nil {
		err = &link.Error{Param: "from", Cause: fmt.Errorf("the range starts on %s, after its end on %s", f.From, f.To)}
	}
	f.Evals = one("table", link.OneOf("points", "evals")) == "evals"
	state := one("state", link.OneOf("official", "staged", "unofficial", "retracted", "all"))
	if state == "" && f.Runs == nil {
		state = string(result.Official)
	}
	f.State = result.State(strings.TrimPrefix(state, "all"))
	return f, err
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
	allowTime(c, 30*time.Minute)
	h := c.Response().Header()
	h.Set("Content-Type", contentType)
	h.Set("Vary", "Accept-Encoding")
	h.Set(creditHeader, s.credit(view))
	attachment(c, s.filePrefix()+cmp.Or(c.QueryParam("table"), "points")+"."+format)

	var out io.Writer = c.Response()
	finish := func() error { return nil }
	if format != "parquet" && !isLocal(c) && acceptsGzip(c.Request()) {
		h.Set("Content-Encoding", "gzip")
		compressor := gzip.NewWriter(out)
		out, finish = compressor, compressor.Close
	}
	if err = write(c.Request().Context(), out, filter); err == nil {
		err = finish()
	}
	if err != nil && c.Response().Committed {
		s.opts.Log.Warn("an export was cut short", "error", err)
		panic(http.ErrAbortHandler) // a clean end would pass for a whole file
	}
	if err != nil {
		h.Del("Content-Encoding")
		h.Del("Content-Disposition")
		h.Del("Content-Type")
	}
	return err
}
