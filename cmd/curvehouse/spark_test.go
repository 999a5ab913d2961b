//go:build spark

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/cmd/curvehouse/internal/demo"
)

func TestSpark(t *testing.T) {
	w := newWorld(t)
	for night, date := range []string{"2026-01-10", "2026-02-10", "2026-02-20", "2026-03-10"} {
		w.ok("import", tempFile(t, "agg_bmk.json", demo.Nightly(night, 2000)), "--as", "official", "--date", date)
	}
	lake := filepath.Join(t.TempDir(), "lake")
	w.ok("export", "--format", "parquet", "--out", lake)
	want := w.ok("sql", "--format", "csv", `
		SELECT strftime(date, '%Y-%m') AS month, model, hardware, count(*) AS points,
			floor(max(metrics['tput_per_gpu']))::BIGINT AS best_tput_per_gpu
		FROM points
		WHERE state = 'official' AND date >= '2026-02-01' AND isl = 8192 AND osl = 1024 AND metrics['median_intvty'] >= 50
		GROUP BY ALL ORDER BY ALL`)
	contains(t, want, "\n2026-02,", "\n2026-03,")

	script, err := filepath.Abs("../../docs/examples/spark.py")
	must(t, err)
	spark := exec.CommandContext(t.Context(), "spark-submit", "--master", "local[2]", "--conf", "spark.ui.enabled=false",
		"--conf", "spark.driver.host=127.0.0.1", "--conf", "spark.driver.bindAddress=127.0.0.1", script, lake, "2026-02")
	var log strings.Builder
	spark.Dir = t.TempDir()
	spark.Stderr = &log
	spark.Env = append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1")
	got, err := spark.Output()
	if err != nil {
		t.Fatalf("spark-submit: %v\n%s\n%s", err, got, &log)
	}
	same(t, string(got), want)
	t.Logf("Spark and DuckDB agree on %d rows", strings.Count(want, "\n")-1)
}
