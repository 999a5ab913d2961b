package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/store"
)

var update = flag.Bool("update", false, "write testdata/format1 again")

const (
	format1         = "../../testdata/format1"
	format1Archive  = format1 + "/archive"
	format1Database = format1 + "/" + store.FileName + ".gz"
	format1Answers  = format1 + "/answers.json"
)

func TestFormat1OpensWhole(t *testing.T) {
	if *update {
		writeFormat1(t)
	}
	t.Parallel()
	golden := decode[map[string]any](t, readFile(t, format1Answers))
	for _, from := range []string{"database", "archive"} {
		t.Run(from, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			must(t, os.CopyFS(filepath.Join(w.data(), "archive"), os.DirFS(format1Archive)))
			if from == "database" {
				packed, err := gzip.NewReader(strings.NewReader(readFile(t, format1Database)))
				must(t, err)
				database, err := io.ReadAll(packed)
				must(t, err)
				must(t, os.WriteFile(filepath.Join(w.data(), store.FileName), database, 0o600))
			}
			w.gh.SetDown(true)
			s, _, _ := w.serve()
			for path, want := range golden {
				t.Run(strings.TrimPrefix(path, "/api/v1/"), func(t *testing.T) { same(t, fieldsOf(want, decode[any](t, s.get(path))), want) })
			}
			same(t, w.sql("SELECT state, count(*) FROM points GROUP BY ALL ORDER BY 1"), "official,7\nretracted,4\nstaged,4\nunofficial,4")
			contains(t, w.ok("restore", "300"), "300 official: 4 points, 1 eval")
			contains(t, w.ok("verify"), "OK: 5 runs")
		})
	}
}

// fieldsOf drops from a JSON value the fields that model lacks: later versions may add some.
func fieldsOf(model, value any) any {
	switch value := value.(type) {
	case map[string]any:
		known, _ := model.(map[string]any)
		for name := range value {
			if field, ok := known[name]; ok {
				value[name] = fieldsOf(field, value[name])
			} else {
				delete(value, name)
			}
		}
	case []any:
		known, _ := model.([]any)
		for i := range min(len(known), len(value)) {
			value[i] = fieldsOf(known[i], value[i])
		}
	}
	return value
}

func writeFormat1(t *testing.T) {
	if archive.Format != 1 {
		t.Fatal("this version no longer writes format 1: keep the folder as it is")
	}
	w := newWorld(t).with("GITHUB_ACTOR=maintainer")
	w.history()
	// Only what is stored is kept: verdicts and charts are free to improve.
	answers := w.answers()
	maps.DeleteFunc(answers, func(path, _ string) bool {
		return !strings.HasPrefix(path, "/api/") || strings.Contains(path, "/review") || strings.Contains(path, "/export") || strings.Contains(path, "/history")
	})
	golden := map[string]json.RawMessage{}
	for path, body := range answers {
		golden[path] = json.RawMessage(body)
	}
	text, err := json.MarshalIndent(golden, "", "\t")
	must(t, err)

	var database bytes.Buffer
	packer, err := gzip.NewWriterLevel(&database, gzip.BestCompression)
	must(t, err)
	_, err = io.WriteString(packer, readFile(t, filepath.Join(w.data(), store.FileName)))
	must(t, err)
	must(t, packer.Close())

	must(t, os.RemoveAll(format1Archive))
	must(t, os.CopyFS(format1Archive, os.DirFS(filepath.Join(w.data(), "archive"))))
	must(t, os.WriteFile(format1Database, database.Bytes(), 0o644))
	must(t, os.WriteFile(format1Answers, append(text, '\n'), 0o644))
}
