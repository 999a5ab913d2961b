package server

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/static"
)

func (s *Server) routeAssets() {
	s.get("/static/:version/*", func(c echo.Context) error {
		file, ok := static.Find(c.Param("*"))
		if !ok {
			return echo.ErrNotFound
		}
		answer := &answer{status: http.StatusOK, contentType: file.ContentType, gzipped: file.Gzipped, etag: `W/"` + static.Version() + `"`}
		if "/static/"+c.Param("version") == assetsPath() {
			answer.cacheControl = "public, max-age=31536000, immutable"
		}
		return s.send(c, answer)
	})
}

func assetsPath() string { return "/static/" + static.Version() }
