package main

import (
	"path/filepath"
	"testing"
)

func TestSQL(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.serve()
	w.ingest(official(100, 1))

	const query = "SELECT run_id, max(metrics['tput_per_gpu']) AS peak, NULL AS nothing, [1, 2] AS list FROM latest_points GROUP BY ALL"
	same(t, w.ok("sql", query), "run_id  peak  nothing  list\n100     4000           [1,2]\n")
	same(t, w.ok("sql", query, "--format", "csv"), "run_id,peak,nothing,list\n100,4000,,\"[1,2]\"\n")
	same(t, w.ok("sql", query, "--format", "json"), "[\n"+`{"run_id":"100","peak":4000,"nothing":null,"list":[1,2]}`+"\n]\n")
	same(t, len(decode[[]any](t, w.ok("sql", "FROM evals WHERE false", "--format", "json"))), 0)
	contains(t, w.fails("sql", "SELECT speed FROM points"), "speed")

	out := filepath.Join(t.TempDir(), "out.csv")
	changes := []string{"DELETE FROM run_records", "DROP VIEW points", "COMMIT; DELETE FROM point_records", "COPY points TO '" + out + "'"}
	for _, change := range changes {
		same(t, w.run("sql", change).expect(t, 1).stdout, "")
	}
	absent(t, out)
	same(t, w.sql("SELECT count(*) FROM points"), "4")
}
