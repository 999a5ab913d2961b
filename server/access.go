package server

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/page"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

const (
	sessionCookie = "curvehouse_session"
	sessionLife   = 14 * 24 * time.Hour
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

// sign makes a session of "expiry.name". It holds no secret, works on every
// replica, and ends when the admin token is changed.
func (s *Server) sign(claim string) string {
	mac := hmac.New(sha256.New, []byte(s.opts.AdminToken))
	fmt.Fprint(mac, "session:", claim)
	return claim + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func (s *Server) session(c echo.Context) (caller, bool) {
	cookie, err := c.Cookie(sessionCookie)
	if err != nil || s.opts.AdminToken == "" {
		return caller{}, false
	}
	parts := strings.Split(cookie.Value, ".")
	if len(parts) != 3 || !sameSecret(cookie.Value, s.sign(parts[0]+"."+parts[1])) {
		return caller{}, false
	}
	expiry, _ := strconv.ParseInt(parts[0], 10, 64) // we signed both parts
	name, _ := base64.RawURLEncoding.DecodeString(parts[1])
	return caller{admin: true, browser: true, name: string(name)}, time.Now().Unix() < expiry
}

func (s *Server) identify(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if token := bearer(c); isLocal(c) || token != "" && sameSecret(token, s.opts.AdminToken) {
			name, _ := url.QueryUnescape(c.Request().Header.Get(ActorHeader)) // a garbled name is no name
			c.Set(callerKey, caller{admin: true, name: name})
		} else if who, ok := s.session(c); ok {
			c.Set(callerKey, who)
		}
		return next(c)
	}
}

// readers guards what anyone may read, unless the site is private.
func (s *Server) readers(next echo.HandlerFunc) echo.HandlerFunc {
	if s.opts.Private {
		return s.admins(next)
	}
	return next
}

func (s *Server) mayRead(c echo.Context) bool { return !s.opts.Private || callerOf(c).admin }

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
		default:
			c.Response().Header().Set("WWW-Authenticate", "Bearer")
			return echo.NewHTTPError(http.StatusUnauthorized,
				"this needs the admin token: sign in, or send it as a bearer token (CURVEHOUSE_ADMIN_TOKEN for the command line)")
		}
		return next(c)
	}
}

// onSite gives an address on this site, whatever it is given.
func onSite(address string) string {
	u, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(u.Path, "/") || strings.HasPrefix(u.Path, "//") || strings.HasPrefix(u.Path, "/login") {
		return link.Inference.URL()
	}
	return u.RequestURI()
}

func (s *Server) setSession(c echo.Context, value string, life time.Duration) {
	c.SetCookie(&http.Cookie{
		Name:     sessionCookie,
		Value:    value,
		Path:     "/",
		MaxAge:   int(life.Seconds()),
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
		Secure:   c.IsTLS() || strings.HasPrefix(s.opts.PublicURL, "https://"),
	})
}

// login takes the token from the form, or from the link that serve prints.
func (s *Server) login(c echo.Context) error {
	c.Request().Body = http.MaxBytesReader(c.Response(), c.Request().Body, 16<<10)
	if err := s.sameSite(c); err != nil {
		return err
	}
	next := onSite(cmp.Or(c.FormValue("next"), c.Request().Referer()))
	token := strings.TrimSpace(c.FormValue("token"))
	if sameSecret(token, s.opts.AdminToken) {
		name := base64.RawURLEncoding.EncodeToString([]byte(caller{name: c.FormValue("name")}.actor()))
		s.setSession(c, s.sign(fmt.Sprint(time.Now().Add(sessionLife).Unix(), ".", name)), sessionLife)
		return c.Redirect(http.StatusSeeOther, next)
	}
	out := page.Page{Title: "Sign in", Content: views.LoginPage(next)}
	status := http.StatusOK
	if s.opts.AdminToken == "" {
		out.Alerts = []views.Alert{{Tone: views.Warn, Text: "Sign-in is off: start the server with CURVEHOUSE_ADMIN_TOKEN set."}}
	} else if token != "" {
		out.Alerts = []views.Alert{{Tone: views.Bad, Text: "That is not this server's admin token."}}
		status = http.StatusUnauthorized
	}
	return s.sendPage(c, status, out, liveness{})
}

func (s *Server) logout(c echo.Context) error {
	if err := s.sameSite(c); err != nil {
		return err
	}
	s.setSession(c, "", -time.Second)
	return c.Redirect(http.StatusSeeOther, link.Inference.URL())
}
