package standin

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

// These tests cover the traps that a correct client never walks into.

func start(t *testing.T) *Server {
	t.Helper()
	s, err := Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// get sends one request, follows no redirect, and checks the status.
func get(t *testing.T, url, token string, want int) (http.Header, []byte) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != want {
		t.Fatalf("GET %s: status %d (%v), want %d", url, response.StatusCode, err, want)
	}
	return response.Header, body
}

func TestDownloadNeedsTheTokenAndStorageRefusesIt(t *testing.T) {
	s := start(t)
	run := s.AddRun(Run{Artifacts: []Artifact{Changelog()}})
	download := fmt.Sprintf("%s/repos/%s/actions/artifacts/%d/zip", s.URL, Repo, run.Artifacts[0].ID)
	get(t, download, "", http.StatusUnauthorized)

	header, _ := get(t, download, s.Token, http.StatusFound)
	get(t, header.Get("Location"), "", http.StatusOK)
	get(t, header.Get("Location"), "", http.StatusForbidden)
	if s.TokenLeaked() {
		t.Error("a leak was recorded too early")
	}
	header, _ = get(t, download, s.Token, http.StatusFound)
	get(t, header.Get("Location"), s.Token, http.StatusBadRequest)
	if !s.TokenLeaked() {
		t.Error("the leak was not recorded")
	}
}

func TestOnlyFilteredSearchesAreCapped(t *testing.T) {
	s := start(t)
	for range 1001 {
		s.AddRun(Run{})
	}
	for query, want := range map[string]struct{ runs, lastPage int }{
		"":                                {30, 34},
		"per_page=500":                    {100, 11},
		"per_page=100&event=pull_request": {100, 10},
	} {
		header, body := get(t, s.URL+"/repos/"+Repo+"/actions/runs?"+query, "", http.StatusOK)
		var page struct {
			Total int               `json:"total_count"`
			Runs  []json.RawMessage `json:"workflow_runs"`
		}
		if err := json.Unmarshal(body, &page); err != nil || page.Total != 1001 || len(page.Runs) != want.runs {
			t.Errorf("%q: %d of %d runs (%v), want %d of 1001", query, len(page.Runs), page.Total, err, want.runs)
		}
		lastPage := fmt.Sprintf("page=%d", want.lastPage)
		if link := header.Get("Link"); !strings.Contains(link, lastPage+">") && !strings.Contains(link, lastPage+"&") {
			t.Errorf("%q: Link is %s, want last page %d", query, link, want.lastPage)
		}
	}
}
