package main

import (
	"path/filepath"
	"strings"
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

func TestSQLPrintsEveryKindOfValue(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.serve()
	const id = "550e8400-e29b-41d4-a716-446655440000"
	const query = "SELECT '" + id + "'::UUID AS u, -INTERVAL 90 MINUTE AS i, 'nan'::FLOAT AS n, '-inf'::DOUBLE AS m, " +
		`1e7::FLOAT AS f, 12345678901234567890.12 AS d, ['inf'::FLOAT] AS l, '=1'::BLOB AS "=b"`
	cells := []string{id, "-01:30:00", "NaN", "-Infinity", "10000000", "12345678901234567890.12", `["Infinity"]`, "=1"}
	same(t, strings.Fields(w.ok("sql", query))[len(cells):], cells)
	same(t, w.ok("sql", query, "--format", "csv"),
		"u,i,n,m,f,d,l,'=b\n"+id+`,-01:30:00,NaN,-Infinity,10000000,12345678901234567890.12,"[""Infinity""]",'=1`+"\n")
	same(t, w.ok("sql", query, "--format", "json"), "[\n"+`{"u":"`+id+
		`","i":"-01:30:00","n":"NaN","m":"-Infinity","f":10000000,"d":12345678901234567890.12,"l":["Infinity"],"=b":"=1"}`+"\n]\n")
	contains(t, w.fails("sql", "SELECT row(1, 2)"), "::VARCHAR")
}
