package github

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"
)

func wantLimit(t *testing.T, err error) time.Time {
	t.Helper()
	limit, ok := errors.AsType[*RateLimitError](err)
	if !ok {
		t.Fatalf("got %v, want a rate limit", err)
	}
	return limit.Until
}

func TestQuotaFollowsTheLastAnswer(t *testing.T) {
	server, client := start(t)
	wantEqual(t, client.Quota(), Quota{})
	reset := time.Now().Add(time.Hour).Truncate(time.Second)
	server.SetQuota(1000, 10, reset)
	for range 2 { // the second is a free 304
		wantError(t, lookUp(t, client), nil)
		wantEqual(t, client.Quota(), Quota{Limit: 1000, Remaining: 9, Reset: reset})
	}
}

func TestPrimaryLimitStopsRequests(t *testing.T) {
	server, client := start(t)
	reset := time.Now().Add(time.Hour).Truncate(time.Second)
	server.RateLimit(reset)
	for range 3 {
		wantEqual(t, wantLimit(t, lookUp(t, client)), reset)
	}
	wantStatuses(t, server, "", 403)

	err := lookUp(t, connect(t, Options{BaseURL: server.URL}))
	wantEqual(t, wantLimit(t, err), reset)
	wantEqual(t, strings.Contains(err.Error(), "set GITHUB_TOKEN"), true)
}

func TestSecondaryLimit(t *testing.T) {
	server, client := start(t)
	server.SecondaryRateLimit(time.Second, 1)
	wantError(t, lookUp(t, client), nil)
	server.SecondaryRateLimit(0, 1)
	wantLimit(t, lookUp(t, client))
	wantLimit(t, lookUp(t, client))
	wantStatuses(t, server, "", 403, 200, 403)
}

func TestLimitsWithoutATimeBackOff(t *testing.T) {
	var l limits
	now := noon
	for _, minutes := range []time.Duration{1, 2, 4, 8, 16, 16} {
		want := now.Add(minutes * time.Minute)
		for range 2 { // as parallel calls are refused together
			wantEqual(t, wantLimit(t, l.observe(http.StatusTooManyRequests, nil, nil, now)), want)
		}
		now = want
	}
	wantError(t, l.observe(http.StatusOK, nil, nil, now), nil)
	wantEqual(t, wantLimit(t, l.observe(http.StatusTooManyRequests, nil, nil, now)), now.Add(time.Minute))
	wantEqual(t, wantLimit(t, l.observe(http.StatusForbidden, http.Header{"Retry-After": {"90"}}, nil, now)), now.Add(90*time.Second))
}
