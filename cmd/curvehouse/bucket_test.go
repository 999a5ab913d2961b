package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/archive/archivetest"
)

// behindProxy gives a world whose bucket is reached through a handler, which reports whether it has answered.
func behindProxy(t *testing.T, meddle func(http.ResponseWriter, *http.Request) bool) *world {
	s3 := archivetest.FakeS3(t)
	target, err := url.Parse(s3.URL)
	must(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !meddle(w, r) {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	s3.URL = proxy.URL
	s3.Setenv(t)
	return newWorld(t).with("CURVEHOUSE_ARCHIVE=" + s3.Location)
}

func refuse(w http.ResponseWriter, status int, code string) bool {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>Refused.</Message></Error>", code)
	return true
}

func TestAStoreThatOverwritesIsRefused(t *testing.T) {
	var ignores, readOnly atomic.Bool
	var entries atomic.Int32
	w := behindProxy(t, func(w http.ResponseWriter, r *http.Request) bool {
		if ignores.Load() {
			r.Header.Del("If-None-Match")
		}
		if r.Method == http.MethodPut && readOnly.Load() {
			return refuse(w, http.StatusForbidden, "AccessDenied")
		}
		if r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/journal/") {
			entries.Add(1)
		}
		return false
	})
	ignores.Store(true)
	contains(t, w.fails("serve"), "s3://curvehouse/archive", "ignores If-None-Match")
	same(t, entries.Load(), 0)

	ignores.Store(false)
	w.ingest(official(100, 1))
	written := entries.Load()
	ignores.Store(true)
	for _, command := range []string{"serve", "runs", "rebuild"} {
		contains(t, w.fails(command), "ignores If-None-Match")
	}

	// Where the start cannot find out, the first change does.
	readOnly.Store(true)
	contains(t, w.ok("rebuild"), "Rebuilt 1 run")
	w.serve()
	readOnly.Store(false)
	w.fails("retract", "100", "--reason", "never journalled")
	same(t, entries.Load(), written)
}

func TestAWrongRegionNamesItsSetting(t *testing.T) {
	for _, c := range []struct {
		status             int
		code, region, want string
	}{
		{http.StatusMovedPermanently, "PermanentRedirect", "eu-west-1", "not in us-east-1, so set AWS_REGION=eu-west-1"},
		{http.StatusBadRequest, "AuthorizationHeaderMalformed", "eu-west-1", "set AWS_REGION=eu-west-1"},
		{http.StatusBadRequest, "InvalidRegion", "", "us-east-1 was refused, so set AWS_REGION"},
		{http.StatusForbidden, "AccessDenied", "us-east-1", "AccessDenied: Refused.\n"},
	} {
		w := behindProxy(t, func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("X-Amz-Bucket-Region", c.region)
			return refuse(w, c.status, c.code)
		})
		contains(t, w.fails("runs"), c.want)
	}
}
