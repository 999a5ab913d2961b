package server

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/page"
	"github.com/curvehouse/curvehouse/views"
)

// pressedParam tells the sign-in page that a change was asked for and not made.
const pressedParam = "pressed"

// onSite gives an address on this site, whatever it is given.
func onSite(address string) string {
	u, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(u.Path, "/") || strings.HasPrefix(u.Path, "//") || strings.HasPrefix(u.Path, "/login") {
		return link.Inference.URL()
	}
	return u.RequestURI()
}

// isPress tells a browser's form from a program's call, whether or not the browser is still signed in.
func isPress(c echo.Context) bool {
	r := c.Request()
	// The import page's script sends its form, and asks for no type. A browser names its origin in every POST.
	fromPage := strings.Contains(r.Header.Get("Accept"), "text/html") || r.URL.Path == link.Import.URL() && r.Header.Get("Origin") != ""
	if r.Method != http.MethodPost || !fromPage {
		return false
	}
	if who := callerOf(c); who.admin {
		return who.browser
	}
	forPrograms := r.URL.Path == agentsPath || r.URL.Path == dispatchesPath || strings.HasPrefix(r.URL.Path, "/webhooks/")
	return !forPrograms && bearer(c) == ""
}

// signInAndBack answers a signed-out browser's press. The form is dropped, so the change needs a fresh press.
func (s *Server) signInAndBack(c echo.Context) error {
	if err := s.sameSite(c); err != nil {
		return err
	}
	// A browser reads no answer until it has sent its files.
	_, _ = io.CopyN(io.Discard, c.Request().Body, MaxUploadBytes)
	from := c.Request().Referer()
	if id := c.Param("id"); from == "" && id != "" {
		from = link.Run(url.PathEscape(id)).URL()
	} else if from == "" && c.Path() == link.Import.URL() {
		from = link.Import.URL()
	}
	return c.Redirect(http.StatusSeeOther, link.SignIn(onSite(from))+"&"+pressedParam+"=1")
}

// login takes the token from the form, or from the link that serve prints.
func (s *Server) login(c echo.Context) error {
	c.Request().Body = http.MaxBytesReader(c.Response(), c.Request().Body, 16<<10)
	if err := s.sameSite(c); err != nil {
		return err
	}
	form := views.Login{
		Next:           onSite(cmp.Or(c.FormValue("next"), c.Request().Referer())),
		IsOff:          s.opts.AdminToken == "",
		IsTokenPrinted: s.opts.AdminTokenPrinted,
		IsReplica:      s.replica != nil,
	}
	token := strings.TrimSpace(c.FormValue("token"))
	if sameSecret(token, s.opts.AdminToken) {
		if err := s.beginSession(c, caller{name: c.FormValue("name")}.actor()); err != nil {
			return err
		}
		return c.Redirect(http.StatusSeeOther, form.Next)
	}
	out := page.Page{Title: "Sign in", Content: views.SignInPage(form)}
	status := http.StatusOK
	if token != "" && !form.IsOff {
		out.Alerts = []views.Alert{{Tone: views.Bad, Text: "That is not this server's admin token."}}
		status = http.StatusUnauthorized
	} else if c.QueryParam(pressedParam) != "" {
		const text = "You are signed out, so nothing was changed. Sign in to go back to the page, and do it again there."
		out.Alerts = []views.Alert{{Tone: views.Warn, Text: text}}
	}
	return s.sendPage(c, status, out, liveness{})
}

func (s *Server) logout(c echo.Context) error {
	if err := s.sameSite(c); err != nil {
		return err
	}
	caveat := s.endSession(c)
	if caveat == "" {
		return c.Redirect(http.StatusSeeOther, link.Inference.URL())
	}
	c.Set(callerKey, caller{})
	text := "This browser is signed out, but " + caveat + ". Changing CURVEHOUSE_ADMIN_TOKEN ends every session"
	home := views.Link{Text: "Published results", Href: link.Inference.URL()}
	return s.sendPage(c, http.StatusOK, page.Message("Signed out", text, home), liveness{})
}
