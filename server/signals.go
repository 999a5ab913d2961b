package server

import (
	"cmp"
	"io"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/server/internal/api"
)

const maxWebhookBytes = 25 << 20

func (s *Server) webhook(c echo.Context) error {
	r := c.Request()
	if s.opts.WebhookSecret == "" {
		return echo.NewHTTPError(http.StatusForbidden, "webhooks are off: start the server with CURVEHOUSE_WEBHOOK_SECRET set")
	}
	body, err := io.ReadAll(http.MaxBytesReader(c.Response(), r.Body, maxWebhookBytes))
	if err != nil {
		return err
	}
	if !github.ValidSignature(s.opts.WebhookSecret, body, r.Header.Get("X-Hub-Signature-256")) {
		return echo.NewHTTPError(http.StatusUnauthorized, "the signature does not match CURVEHOUSE_WEBHOOK_SECRET")
	}
	queued, err := s.opts.Ingester.Webhook(r.Context(), r.Header.Get("X-GitHub-Event"), body)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusAccepted, api.Accepted{Queued: queued})
}

func (s *Server) dispatch(c echo.Context) error {
	queue := func(c echo.Context) error {
		body, err := io.ReadAll(http.MaxBytesReader(c.Response(), c.Request().Body, maxFormBytes))
		if err == nil {
			err = s.opts.Ingester.Dispatch(c.Request().Context(), body)
		}
		if err != nil {
			return err
		}
		return c.JSON(http.StatusAccepted, api.Accepted{Queued: true})
	}
	// Workflows written for GitHub's own endpoint may say "token" for "Bearer".
	if sameSecret(cmp.Or(bearer(c), strings.TrimPrefix(c.Request().Header.Get("Authorization"), "token ")), s.opts.DispatchToken) {
		return queue(c)
	}
	return s.admins(queue)(c)
}
