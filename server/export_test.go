package server

import (
	"fmt"
	"time"
)

// Waiting sets how long a program's request waits for a first fetch, and for a check.
func (s *Server) Waiting(data, check time.Duration) *Server {
	s.waits.data, s.waits.check, s.waits.adminCheck = data, check, check
	return s
}

// CookieUntil gives the cookie of a session that ends at a moment.
func (s *Server) CookieUntil(end time.Time) string {
	return sessionCookie + "=" + s.sign(fmt.Sprint(end.Unix(), "."))
}
