// Package resulttest holds what the tests of several packages share: made-up
// runs and points, comparisons, and the way to the real results.
package resulttest

import (
	"encoding/json"
	"flag"
	"hash/fnv"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/curvehouse/curvehouse/store/result"
)

// T is what testing.T and rapid.T have in common.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// RealPath gives a path among the real results. Without them it skips the
// test, or in CI fails it. Under -short it always skips.
func RealPath(t testing.TB, name string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out the real results")
	}
	root := os.Getenv("CURVEHOUSE_REAL_DATA")
	if _, err := os.Stat(root); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatalf("CURVEHOUSE_REAL_DATA must name the folder of real results in CI: %v", err)
		}
		t.Skip("CURVEHOUSE_REAL_DATA is not set")
	}
	return filepath.Join(root, name)
}

// RealFile reads one file of the real results.
func RealFile(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(RealPath(t, name))
	OK(t, err)
	return data
}

// RealJSON decodes one file of the real results.
func RealJSON(t testing.TB, name string, into any) {
	t.Helper()
	OK(t, json.Unmarshal(RealFile(t, name), into))
}

// OK ends the test on an error.
func OK(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

// Same ends the test unless two values are equal. Empty equals nil.
func Same[V any](t T, want, got V) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

// Near ends the test unless two numbers agree to nine digits, or to nine decimals.
func Near(t T, want, got float64) {
	t.Helper()
	if !(math.Abs(want-got) <= 1e-9*max(1, math.Abs(want))) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

// Check tries a property on so many cases, the same ones every time unless
// -rapid.seed names others. Tests that call it must not be parallel.
func Check(t *testing.T, cases int, property func(*rapid.T)) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		OK(t, flag.Set("rapid.seed", "1"))
	}
	OK(t, flag.Set("rapid.checks", strconv.Itoa(cases)))
	OK(t, flag.Set("rapid.nofailfile", "true"))
	rapid.Check(t, property)
}

// Run makes an official run of a day in August 2026.
func Run(id string, day int) *result.Run {
	return &result.Run{ID: id, State: result.Official, Origin: result.FromGitHub, Date: result.AddDays("2026-07-31", day)}
}

// Config is dsr1 on b200 with sglang and fp8, on one engine.
func Config(tp int) result.Config {
	engine := result.Role{TP: tp, EP: 1, PP: 1, DCP: 1, PCP: 1, GPUs: tp}
	return result.Config{
		Model:     "dsr1",
		Hardware:  "b200",
		Framework: "sglang",
		Precision: "fp8",
		Spec:      "none",
		Prefill:   engine,
		Decode:    engine,
		GPUs:      tp,
	}
}

// Point makes a TP8 point at 8k/1k, with one interactivity for median and p90.
func Point(conc int, throughput, interactivity float64, changes ...func(*result.Point)) result.Point {
	p := result.Point{
		Identity: result.Identity{Config: Config(8), Scenario: result.Scenario{ISL: 8192, OSL: 1024}, Conc: conc, Offload: "off"},
		Image:    "sglang:1",
		Metrics: result.NewMetrics(map[string]float64{
			"tput_per_gpu":  throughput,
			"median_intvty": interactivity,
			"p90_intvty":    interactivity,
		}),
	}
	for _, change := range changes {
		change(&p)
	}
	return p
}

// Eval makes a gsm8k result of TP8.
func Eval(conc int, score float64) result.Eval {
	return result.Eval{
		EvalIdentity: result.EvalIdentity{Config: Config(8), Scenario: result.Scenario{ISL: 8192, OSL: 1024}, Task: "gsm8k", Conc: conc},
		Metrics:      result.NewMetrics(map[string]float64{"em_strict": score, "em_strict_se": 0.0049, "n_eff": 1319}),
	}
}

// RowID makes up the ID of a run's nth row.
func RowID(runID string, n int) int64 {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(runID)) // a hash never fails
	return int64(hash.Sum32())<<16 + int64(n) + 1
}
