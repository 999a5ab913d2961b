package server

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/store/review"
)

const (
	// ActorHeader lets an admin's program say whom it acts for, in the journal.
	ActorHeader = "X-Curvehouse-Actor"
	callerKey   = "caller"
)

// caller is who sent a request.
type caller struct {
	admin bool
	// browser is set when a cookie, which any site can make a browser send, is the proof.
	browser bool
	name    string
}

func callerOf(c echo.Context) caller {
	who, _ := c.Get(callerKey).(caller)
	return who
}

func (who caller) actor() string {
	name := []rune(strings.TrimSpace(review.Printable(who.name)))
	return cmp.Or(string(name[:min(len(name), 60)]), "admin")
}

func visitor(c echo.Context) ingest.Visitor {
	address := c.RealIP()
	// One IPv6 client holds a whole /64.
	if ip, err := netip.ParseAddr(address); err == nil && ip.Unmap().Is6() {
		address = netip.PrefixFrom(ip, 64).Masked().String()
	}
	return ingest.Visitor{Address: address, Trusted: callerOf(c).admin}
}

// sameSecret compares hashes, so that not even the length shows in the timing.
func sameSecret(given, secret string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(secret))
	return hmac.Equal(a[:], b[:]) && secret != ""
}

func bearer(c echo.Context) string {
	scheme, token, _ := strings.Cut(c.Request().Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

func (s *Server) identify(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if token := bearer(c); isLocal(c) || token != "" && sameSecret(token, s.opts.AdminToken) {
			name, _ := url.QueryUnescape(c.Request().Header.Get(ActorHeader)) // a garbled name is no name
			c.Set(callerKey, caller{admin: true, name: name})
		} else if who, ok := s.signedIn(c); ok {
			c.Set(callerKey, who)
		}
		return next(c)
	}
}

var crossOrigin = http.NewCrossOriginProtection()

// sameSite refuses a change that another site's page made a browser ask for.
func (s *Server) sameSite(c echo.Context) error {
	if crossOrigin.Check(c.Request()) != nil && c.Request().Header.Get("Origin") != cmp.Or(s.opts.PublicURL, "no origin") {
		return echo.NewHTTPError(http.StatusForbidden, "this request came from another site, so it was refused")
	}
	return nil
}

// admins guards every change.
func (s *Server) admins(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Header().Set("Cache-Control", "private, no-cache") // for the answers that say nothing of their own
		switch who := callerOf(c); {
		case who.browser:
			if err := s.sameSite(c); err != nil {
				return err
			}
		case who.admin:
		case s.opts.AdminToken == "":
			return echo.NewHTTPError(http.StatusForbidden, "remote changes are off: start the server with CURVEHOUSE_ADMIN_TOKEN set")
		case c.Request().Method == http.MethodGet && !wantsJSON(c):
			return c.Redirect(http.StatusSeeOther, link.SignIn(c.Request().URL.RequestURI()))
		case isPress(c):
			return s.signInAndBack(c)
		default:
			c.Response().Header().Set("WWW-Authenticate", "Bearer")
			return echo.NewHTTPError(http.StatusUnauthorized,
				"this needs the admin token: sign in, or send it as a bearer token (CURVEHOUSE_ADMIN_TOKEN for the command line)")
		}
		return next(c)
	}
}
