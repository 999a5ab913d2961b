package dashboard

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/curvehouse/curvehouse/internal/spool"
)

// answers stands in for the network, and gives each status in turn with a Retry-After.
type answers struct {
	statuses   []int
	retryAfter string
	asked      int
}

func (a *answers) RoundTrip(*http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	answer.Header().Set("Retry-After", a.retryAfter)
	answer.WriteHeader(a.statuses[a.asked])
	a.asked++
	return answer.Result(), nil
}

func TestGetTriesAgainOnlyWhereThatMayHelp(t *testing.T) {
	for name, c := range map[string]struct {
		answers
		says   string
		waited time.Duration
	}{
		"a short limit": {answers: answers{statuses: []int{429, 429, 200}, retryAfter: "60"}, waited: 2 * time.Minute},
		"a long limit":  {answers: answers{statuses: []int{429}, retryAfter: "61"}, says: "429 Too Many Requests; run the mirror again"},
		"a lasting fault": {
			answers: answers{statuses: []int{500, 502, 502, 503}},
			says:    "503 Service Unavailable",
			waited:  1750 * time.Millisecond,
		},
		"no such route": {answers: answers{statuses: []int{404}}, says: "the source refused evaluations with 404"},
	} {
		synctest.Test(t, func(t *testing.T) {
			client := &Client{Site: "http://127.0.0.1", http: &http.Client{Transport: &c.answers}}
			began := time.Now()
			_, err := client.Get(t.Context(), "evaluations", new(spool.Spool))
			if (err == nil) != (c.says == "") || !strings.Contains(fmt.Sprint(err), c.says) {
				t.Errorf("%s: got error %v, want %q", name, err, c.says)
			}
			if waited := time.Since(began); c.asked != len(c.statuses) || waited < c.waited || waited > c.waited*3/2 {
				t.Errorf("%s: asked %d times in %v, want %d times in about %v", name, c.asked, waited, len(c.statuses), c.waited)
			}
		})
	}
}
