package main

import (
	"path/filepath"
	"strings"
	"testing"

	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
	"github.com/curvehouse/curvehouse/store/signoff"
)

// notPassing gives a sign-off's other checks as id:status.
func notPassing(t *testing.T, text string) string {
	var others []string
	for _, check := range decode[signoff.Signoff](t, text).Checks {
		if check.Status != signoff.Pass {
			others = append(others, check.ID+":"+check.Status.Title())
		}
	}
	return strings.Join(others, ", ")
}

func TestSignoffExitsWithOneOnAFailAndACatalogTurnsChecksOff(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ingest(sweep(100, 1))
	failed := w.run("signoff", "100").expect(t, 1)
	contains(t, failed.stdout, "Sign-off of run 100, attempt 1.", "FAIL     reuse", "UNKNOWN  overrides", "This signs nothing.")
	contains(t, failed.stderr, "the sign-off fails: reuse, ")
	contains(t, w.run("signoff", "100", "--format", "markdown").expect(t, 1).stdout, "- ❌ **[Chosen run](https://github.com/")
	w.run("signoff", "100", "--format", "yaml").expect(t, 2)
	contains(t, w.fails("signoff", "999"), "999")

	fork := tempFile(t, "catalog.json", []byte(`{"signoff": {"off": ["reuse", "upstream_image", "frontier_points"]}}`))
	contains(t, w.ok("signoff", "100", "--catalog", fork), "checks are unknown", "catalog turns the check off")
}

func TestTheRealRunWithACliffHasThreePointsOnItsFrontier(t *testing.T) {
	t.Parallel()
	folder := rt.RealPath(t, filepath.Join("evidence", "29003473063"))
	w := newWorld(t)
	id := w.importAs(folder, "--run-id", "29003473063", "--date", "2026-07-09")
	failed := w.run("signoff", id).expect(t, 1)
	contains(t, failed.stdout, "FAIL  frontier_points", "has 3 points on its frontier", "pass  upstream_image", "pass  overrides")
	contains(t, failed.stderr, "the sign-off fails: evals, frontier_points\n")
}

// wantTheDemosSignoffs checks the demo's two pull requests that may be signed off.
func wantTheDemosSignoffs(t *testing.T, s site) {
	contains(t, s.get("/api/v1/pulls/1180"), `"reuse_run_id":"9000000123"`, `"verdict_against_previous":"better"`, `"commit_in_pr":false`)
	same(t, notPassing(t, s.get("/api/v1/runs/9000000123/signoff")), "engine_first:not applicable, append_only:not applicable")
	contains(t, s.get("/api/v1/runs/9000000123/explanation?baseline=9000000122"), `"from":"0.85","to":"0.89"`)
	same(t, notPassing(t, s.get("/api/v1/runs/9000000121/signoff")),
		"engine_first:not applicable, chat_template:not applicable, acceptance_length:not applicable, append_only:not applicable")
}
