package server

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/static"
)

func assetsPath() string { return "/static/" + static.Version() }

func (s *Server) routeAssets() {
	version := static.Version() // this compresses the files, so no request waits for that
	etag := `W/"` + version + `"`
	s.get("/static/:version/*", func(c echo.Context) error {
		file, ok := static.Find(c.Param("*"))
		if !ok {
			return echo.ErrNotFound
		}
		cacheControl := "no-cache"
		if c.Param("version") == version {
			cacheControl = "public, max-age=31536000, immutable"
		}
		isCached := strings.Contains(c.Request().Header.Get("If-None-Match"), version)
		if file.Brotli == nil || isCached || !acceptsEncoding(c.Request(), "br") {
			return s.send(c, &answer{
				status:       http.StatusOK,
				contentType:  file.ContentType,
				gzipped:      file.Gzipped,
				etag:         etag,
				cacheControl: cacheControl,
			})
		}
		header := c.Response().Header()
		header.Set("Vary", "Accept-Encoding")
		header.Set("Cache-Control", cacheControl)
		header.Set("ETag", etag)
		header.Set("Content-Encoding", "br")
		header.Set("Content-Length", strconv.Itoa(len(file.Brotli)))
		return c.Blob(http.StatusOK, file.ContentType, file.Brotli)
	})
}
