package github

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/store/result"
)

const payload = `{"an": "unzipped artifact"}`

// upload adds a run with one artifact, and lists it.
func upload(t *testing.T, server *standin.Server, client *Client, noDigest bool) (int64, Artifact) {
	t.Helper()
	run := server.AddRun(standin.Run{
		CreatedAt: noon,
		Artifacts: []standin.Artifact{{ID: 9, Name: "bmk_x", Data: []byte(payload), NoDigest: noDigest}},
	})
	artifacts, err := client.Artifacts(t.Context(), repo, run.ID)
	wantError(t, err, nil)
	server.ClearRequests()
	return run.ID, artifacts[0]
}

func wantDownload(t *testing.T, client *Client, artifact Artifact, limit int, want error) {
	t.Helper()
	data, err := client.Download(t.Context(), repo, artifact, int64(limit))
	wantError(t, err, want)
	if want == nil {
		wantEqual(t, string(data), payload)
	} else {
		wantEqual(t, data, nil)
	}
}

func TestDownloadKeepsTheTokenFromStorage(t *testing.T) {
	server, client := start(t)
	_, artifact := upload(t, server, client, false)
	wantEqual(t, artifact, Artifact{
		Artifact: result.Artifact{ID: 9, Name: "bmk_x", Size: int64(len(payload)), CreatedAt: noon},
		Digest:   fmt.Sprintf("%x", sha256.Sum256([]byte(payload))),
	})
	wantDownload(t, client, artifact, len(payload), nil)
	wantStatuses(t, server, "", 302, 200)
	wantEqual(t, server.TokenLeaked(), false)
}

func TestDownloadRetriesWithAFreshURL(t *testing.T) {
	for name, test := range map[string]struct {
		inject   func(*standin.Server, int)
		noDigest bool
		timeout  time.Duration
	}{
		"cut":                {inject: (*standin.Server).CutDownloads},
		"cut without digest": {inject: (*standin.Server).CutDownloads, noDigest: true},
		"stalled":            {inject: (*standin.Server).StallDownloads, timeout: 2 * time.Second},
		"corrupt":            {inject: (*standin.Server).CorruptDownloads},
		"URL too old":        {inject: func(s *standin.Server, n int) { s.Fail("/storage/", http.StatusForbidden, n) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, _ := start(t)
			client := connect(t, Options{BaseURL: server.URL, Token: server.Token, Timeout: test.timeout})
			_, artifact := upload(t, server, client, test.noDigest)
			test.inject(server, 1)
			wantDownload(t, client, artifact, 100, nil)
			wantStatuses(t, server, "/zip", 302, 302)
			test.inject(server, standin.Always)
			wantDownload(t, client, artifact, 100, ErrUnavailable)
		})
	}
}

func TestDownloadRefusals(t *testing.T) {
	server, client := start(t)
	id, artifact := upload(t, server, client, false)
	wantDownload(t, connect(t, Options{BaseURL: server.URL}), artifact, 100, ErrNoToken)
	wantDownload(t, client, artifact, len(payload)-1, ErrTooLarge)
	wantStatuses(t, server, "")

	artifact.Size = 1 // the listing is not trusted
	wantDownload(t, client, artifact, len(payload)-1, ErrTooLarge)

	server.ExpireArtifacts(id)
	wantDownload(t, client, artifact, 100, ErrExpired)
	listed, err := client.Artifacts(t.Context(), repo, id)
	wantError(t, err, nil)
	wantDownload(t, client, listed[0], 100, ErrExpired)
	server.DeleteRun(id)
	wantDownload(t, client, artifact, 100, ErrNotFound)
	wantStatuses(t, server, "/zip", 302, 410, 404)
}

// redirectingTo gives a client whose every download comes from a handler on the API's own port.
func redirectingTo(t *testing.T, storage http.HandlerFunc) *Client {
	return connect(t, Options{Token: "dummy", BaseURL: serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/signed" {
			http.Redirect(w, r, "/signed?sig=secret", http.StatusFound)
			return
		}
		wantEqual(t, r.Header.Get("Authorization"), "")
		storage(w, r)
	})})
}

func TestDownloadOfUnknownLength(t *testing.T) {
	endless := redirectingTo(t, func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, payload)
		}
	})
	wantDownload(t, endless, Artifact{}, 1<<16, ErrTooLarge)

	unframed := redirectingTo(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Transfer-Encoding", "identity")
		fmt.Fprint(w, payload)
	})
	wantDownload(t, unframed, Artifact{Artifact: result.Artifact{Size: int64(len(payload))}}, 100, nil)
	wantDownload(t, unframed, Artifact{Artifact: result.Artifact{Size: 99}}, 100, ErrUnavailable)
}

func TestNetworkFaultHidesTheSignedURL(t *testing.T) {
	client := redirectingTo(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	wantDownload(t, client, Artifact{}, 100, ErrUnavailable)
}

func TestJobLogKeepsTheEnd(t *testing.T) {
	server, client := start(t)
	whole := strings.Repeat("loading\n", 50_000) + "out of memory"
	run := server.AddRun(standin.Run{Jobs: []standin.Job{{ID: 5, Log: whole}}})
	for _, limit := range []int{0, 13, 70_000, len(whole) - 1, len(whole), len(whole) + 1} {
		server.CutDownloads(1)
		log, truncated, err := client.JobLog(t.Context(), repo, 5, int64(limit))
		wantError(t, err, nil)
		wantEqual(t, string(log), whole[max(len(whole)-limit, 0):])
		wantEqual(t, truncated, limit < len(whole))
	}
	server.ExpireArtifacts(run.ID)
	_, _, err := client.JobLog(t.Context(), repo, 5, 100)
	wantError(t, err, ErrExpired)
}
