package server

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
)

const (
	sessionCookie = "curvehouse_session"
	sessionLife   = 14 * 24 * time.Hour
)

// session is one browser's sign-in.
type session struct {
	// began, in Unix nanoseconds, also tells it from every other.
	began  int64
	expiry time.Time
	name   string
}

// cookieOf signs "expiry.name~began". It holds no secret, works on every
// replica, and ends when the admin token is changed.
func (s *Server) cookieOf(signedIn session) string {
	// A writer of an older release reads the name as far as the ~, and keeps only whole groups of three bytes.
	name := signedIn.name + strings.Repeat(" ", (3-len(signedIn.name)%3)%3)
	return s.sign(fmt.Sprintf("%d.%s~%d", signedIn.expiry.Unix(), base64.RawURLEncoding.EncodeToString([]byte(name)), signedIn.began))
}

func (s *Server) sign(claim string) string {
	mac := hmac.New(sha256.New, []byte(s.opts.AdminToken))
	fmt.Fprint(mac, "session:", claim)
	return claim + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// sessionOf reads a cookie that this site signed and that has not expired. It may have been signed out.
func (s *Server) sessionOf(c echo.Context) (session, bool) {
	cookie, err := c.Cookie(sessionCookie)
	if err != nil || s.opts.AdminToken == "" {
		return session{}, false
	}
	parts := strings.Split(cookie.Value, ".")
	if len(parts) != 3 || !sameSecret(cookie.Value, s.sign(parts[0]+"."+parts[1])) {
		return session{}, false
	}
	seconds, _ := strconv.ParseInt(parts[0], 10, 64) // we signed both parts
	encodedName, began, _ := strings.Cut(parts[1], "~")
	name, _ := base64.RawURLEncoding.DecodeString(encodedName)
	found := session{expiry: time.Unix(seconds, 0), name: string(name)}
	found.began, err = strconv.ParseInt(began, 10, 64)
	if err != nil { // an older release signed it
		found.began = found.expiry.Add(-sessionLife).UnixNano()
	}
	return found, time.Now().Before(found.expiry)
}

var errSignOutsUnknown = echo.NewHTTPError(http.StatusServiceUnavailable,
	"this replica has not yet heard from its writer who has signed out, so nobody can sign in here; "+
		"it needs to reach the writer, and to have the same CURVEHOUSE_ADMIN_TOKEN")

// signOuts gives the sessions that have been ended, or an error if they cannot be known.
func (s *Server) signOuts(ctx context.Context) (*signOuts, error) {
	if s.replica != nil {
		if !s.replica.word.Load().knowsSignOuts || s.replica.isOutOfTouch() {
			s.consultWriter(time.Now())
		}
		if !s.replica.word.Load().knowsSignOuts {
			return nil, errSignOutsUnknown
		}
	}
	return s.sessions.current(ctx)
}

// signedIn gives the caller whom a browser's cookie proves.
func (s *Server) signedIn(c echo.Context) (caller, bool) {
	found, ok := s.sessionOf(c)
	if !ok {
		return caller{}, false
	}
	if ended, err := s.signOuts(c.Request().Context()); err != nil || ended.ends(found.began) {
		return caller{}, false
	}
	return caller{admin: true, browser: true, name: found.name}, true
}

func (s *Server) beginSession(c echo.Context, name string) error {
	ctx := c.Request().Context()
	if _, err := s.signOuts(ctx); err != nil {
		return err
	}
	// Adding nothing stores a new database's list, or the next start would end this session.
	ended, err := s.sessions.add(ctx, signOuts{})
	if ended == nil {
		return err
	}
	if err != nil {
		s.opts.Log.Warn("this sign-in may not outlast a restart", "error", err)
	}
	now := time.Now()
	// This clock may be coarse, or behind the one that ended the earlier sessions.
	began := max(now.UnixNano(), ended.Through+1) + rand.Int64N(1000)
	s.setCookie(c, s.cookieOf(session{began: began, expiry: now.Add(sessionLife), name: name}), sessionLife)
	return nil
}

// endSession signs the browser out, and says where a copy of its cookie may still work, if anywhere.
func (s *Server) endSession(c echo.Context) (caveat string) {
	s.setCookie(c, "", -time.Second)
	found, ok := s.sessionOf(c)
	if !ok {
		return ""
	}
	_, err := s.sessions.add(c.Request().Context(), signOuts{Sessions: []int64{found.began}})
	if s.replica != nil {
		s.consultWriter(time.Now())
		if err == nil && !s.replica.word.Load().hasOurSignOuts {
			return "the writer is away or of an older release, so a copy of the cookie works on the other servers until it can be told"
		}
	}
	if err != nil {
		s.opts.Log.Error("a sign-out could not be stored", "error", err)
		return "that could not be stored, so a copy of the cookie may still work"
	}
	return ""
}

func (s *Server) setCookie(c echo.Context, value string, life time.Duration) {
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
