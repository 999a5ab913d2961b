package archive

import (
	"errors"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest/archive/archivetest"
)

const testStall = time.Second

// trouble passes on, in its own way, an answer that S3 has already given.
type trouble func(w http.ResponseWriter, r *http.Request, answer *httptest.ResponseRecorder)

// troubledS3 gives one bucket twice: directly, and through a proxy that makes
// trouble for the first n requests.
func troubledS3(t *testing.T, n int32, misbehave trouble) (direct, proxied Archive) {
	endpoint := archivetest.FakeS3(t)
	endpoint.Setenv(t)
	direct = mustOpen(t, endpoint.Location)

	target, err := url.Parse(endpoint.URL)
	wantError(t, err, nil)
	forward := httputil.NewSingleHostReverseProxy(target)
	var seen atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if seen.Add(1) > n {
			forward.ServeHTTP(w, r)
			return
		}
		answer := httptest.NewRecorder()
		forward.ServeHTTP(answer, r)
		misbehave(w, r, answer)
	}))
	t.Cleanup(proxy.Close)
	archivetest.Endpoint{URL: proxy.URL}.Setenv(t)
	proxied, err = openBucket(t.Context(), strings.TrimPrefix(endpoint.Location, "s3://"), testStall)
	wantError(t, err, nil)
	return direct, proxied
}

const always = 1 << 20

func drop(http.ResponseWriter, *http.Request, *httptest.ResponseRecorder) {
	panic(http.ErrAbortHandler)
}

func staySilent(_ http.ResponseWriter, r *http.Request, _ *httptest.ResponseRecorder) {
	<-r.Context().Done()
}

func overloaded(w http.ResponseWriter, _ *http.Request, _ *httptest.ResponseRecorder) {
	w.WriteHeader(http.StatusServiceUnavailable)
}

func send(w http.ResponseWriter, answer *httptest.ResponseRecorder, part []byte) {
	maps.Copy(w.Header(), answer.Header())
	_, _ = w.Write(part)
	w.(http.Flusher).Flush()
}

func halfwayThen(end trouble) trouble {
	return func(w http.ResponseWriter, r *http.Request, answer *httptest.ResponseRecorder) {
		send(w, answer, answer.Body.Bytes()[:answer.Body.Len()/2])
		end(w, r, answer)
	}
}

var content = strings.Repeat("evidence", 1000)

func TestReadsSurviveOneFaultAndReportLastingOnes(t *testing.T) {
	for name, misbehave := range map[string]trouble{
		"down": drop, "silent": staySilent, "overloaded": overloaded,
		"cut": halfwayThen(drop), "stalled": halfwayThen(staySilent),
	} {
		t.Run(name, func(t *testing.T) {
			direct, proxied := troubledS3(t, 1, misbehave)
			wantError(t, create(t, direct, "key", content), nil)
			wantContent(t, proxied, "key", content)

			direct, proxied = troubledS3(t, always, misbehave)
			wantError(t, create(t, direct, "key", content), nil)
			if data, err := Read(t.Context(), proxied, "key"); err == nil || errors.Is(err, fs.ErrNotExist) {
				t.Errorf("read %d bytes with error %v, want a fault that is not a missing object", len(data), err)
			}
		})
	}
}

func TestSlowDownloadOutlastsTheStallTimeout(t *testing.T) {
	direct, proxied := troubledS3(t, always, func(w http.ResponseWriter, _ *http.Request, answer *httptest.ResponseRecorder) {
		for part := range slices.Chunk(answer.Body.Bytes(), len(content)/25) {
			send(w, answer, part)
			time.Sleep(testStall / 20)
		}
	})
	wantError(t, create(t, direct, "key", content), nil)
	wantContent(t, proxied, "key", content)
}

func TestCreateWhoseAnswerWasLost(t *testing.T) {
	direct, proxied := troubledS3(t, 1, drop)
	wantError(t, create(t, proxied, "journal/1", "ours"), nil)
	wantContent(t, direct, "journal/1", "ours")

	direct, proxied = troubledS3(t, 1, drop)
	wantError(t, create(t, direct, "journal/1", "same bytes"), nil)
	wantError(t, create(t, proxied, "journal/1", "same bytes"), fs.ErrExist)
}

func TestCreateFailsWhileS3IsDown(t *testing.T) {
	_, proxied := troubledS3(t, always, drop)
	if err := create(t, proxied, "journal/1", "ours"); err == nil || errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v, want a fault that is not a taken key", err)
	}
}

func TestMissingBucketIsNotAnEmptyArchive(t *testing.T) {
	archivetest.FakeS3(t).Setenv(t)
	err := CheckFormat(t.Context(), mustOpen(t, "s3://mistyped"), false)
	if err == nil || !strings.Contains(err.Error(), "s3://mistyped") {
		t.Errorf("got %v, want an error that names the bucket", err)
	}
}

func TestHostNameEndpointWithoutRegion(t *testing.T) {
	endpoint := archivetest.FakeS3(t)
	// The SDK uses path-style for an IP address by itself, but not for a name.
	endpoint.URL = strings.Replace(endpoint.URL, "127.0.0.1", "localhost", 1)
	endpoint.Setenv(t)
	t.Setenv("AWS_REGION", "")
	t.Setenv("AWS_DEFAULT_REGION", "")
	a := mustOpen(t, endpoint.Location+"/")
	wantError(t, create(t, a, "key", "x"), nil)
	wantKeys(t, a, "", "", "key")
}
