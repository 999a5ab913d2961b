package artifact

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"flag"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	unzip "github.com/klauspost/compress/zip"

	"github.com/curvehouse/curvehouse/store/result"
)

// TestMain makes the property tests repeatable. A flag still overrides the seed.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	unzip.RegisterDecompressor(countedDeflate, func(r io.Reader) io.ReadCloser { return counted{ReadCloser: flate.NewReader(r)} })
	os.Exit(m.Run())
}

// countedDeflate is deflate under another number, which adds to unpacked what it gives.
const countedDeflate = 0x4242

var unpacked atomic.Int64

type counted struct{ io.ReadCloser }

func (c counted) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	unpacked.Add(int64(n))
	return n, err
}

// bomb is a zip whose one member unpacks to 10 GiB of spaces, whatever it declares.
func bomb(t testing.TB, name string, declared uint64) string {
	t.Helper()
	var block, data bytes.Buffer
	deflate, err := flate.NewWriter(&block, flate.BestCompression)
	succeeds(t, err)
	_, err = deflate.Write(bytes.Repeat([]byte(" "), 1<<20))
	succeeds(t, err)
	succeeds(t, deflate.Flush())
	stream := append(bytes.Repeat(block.Bytes(), 10<<10), 1, 0, 0, 0xff, 0xff)
	archive := zip.NewWriter(&data)
	w, err := archive.CreateRaw(&zip.FileHeader{
		Name:               name,
		Method:             countedDeflate,
		UncompressedSize64: declared,
		CompressedSize64:   uint64(len(stream)),
	})
	succeeds(t, err)
	_, err = w.Write(stream)
	succeeds(t, err)
	succeeds(t, archive.Close())
	return data.String()
}

// cheaply fails if work unpacks more than the limit allows, or allocates much.
func cheaply(t *testing.T, work func()) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	unpacked.Store(0)
	work()
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 400<<20 || unpacked.Load() > MaxUnzippedBytes {
		t.Fatalf("unpacked %d MiB and allocated %d MiB", unpacked.Load()>>20, allocated>>20)
	}
}

// BenchmarkRefusal times the slowest one: a zip that lies only past the limit.
func BenchmarkRefusal(b *testing.B) {
	file := imported("input", bomb(b, "agg_bmk.json", 250<<20))
	for b.Loop() {
		if decode(file).Unreadable == nil {
			b.Fatal("it was not refused")
		}
	}
}

func TestLimits(t *testing.T) {
	nested := toJSON(fixedRow(4))
	for name, depth := "a.json", 0; depth <= MaxZipDepth; name, depth = "a.zip", depth+1 {
		nested = zipped(name, nested)
	}
	for name, c := range map[string]struct{ content, limit string }{
		"honest bomb":    {bomb(t, "agg_bmk.json", 10<<30), "256 MiB unzipped"},
		"lying bomb":     {bomb(t, "agg_bmk.json", 8<<20), "256 MiB unzipped"},
		"barely lying":   {bomb(t, "agg_bmk.json", 250<<20), "256 MiB unzipped"},
		"bomb of no use": {bomb(t, "zeros.bin", 10<<30), "256 MiB unzipped"},
		"members":        {"PK\x03\x04" + strings.Repeat("PK\x01\x02", MaxMembers+1), "50000 members"},
		"zip depth":      {nested, "4 zips"},
		"JSON depth":     {strings.Repeat("[", 1<<20), "64 levels"},
		"rows":           {"[" + strings.Repeat("{},", MaxRows) + "{}]", "500000 rows"},
		"fields":         {"{" + strings.Repeat(`"a":1,`, 20_000) + `"a":1}`, "10000 fields"},
		"line":           {strings.Repeat(",", 2<<20), "bytes in one line"},
	} {
		t.Run(name, func(t *testing.T) {
			files := []File{imported("input", c.content), uploaded(2, "bmk_x", toJSON(fixedRow(8)))}
			var out Output
			cheaply(t, func() { out = decode(files...) })
			contains(t, out.Unreadable, "limit", c.limit)
			same(t, counts(1, 0, 0, 0), out.Rows)
		})
	}
}

func TestHugeLogsAreNotUnpacked(t *testing.T) {
	f := uploaded(1, "reused-ingest-artifacts", bomb(t, "server_logs_x/server.log", 10<<30))
	cheaply(t, func() {
		same(t, nil, decode(f).Unreadable)
		text, truncated, err := ServerLog(f, 1000)
		succeeds(t, err)
		same(t, true, truncated && len(text) == 1000)
	})
}

func fuzzFiles(f *testing.F, name string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	set := map[string]string{"hw": "b200", "framework": "vllm", "precision": "fp8", "tp": "8", "isl": "1", "osl": "1"}
	f.Fuzz(func(t *testing.T, content string) {
		file := imported(name, content)
		out := Decode(Input{RunID: "7", Files: []File{file}, Set: set, Catalog: builtin})
		checkInvariants(t, out)
		for _, p := range out.Points {
			_, err := SourceRow(file, p.Source)
			succeeds(t, err)
		}
		runs, _, _ := SplitPublished([]File{file}, nil)
		for _, run := range runs {
			same(t, nil, decode(imported("rows.json", string(run.Rows))).Unreadable)
		}
		text, _, _ := ServerLog(file, 100)
		same(t, true, utf8.ValidString(text) && len(text) <= 100 && !strings.Contains(text, "\x00"))
	})
}

func FuzzRows(f *testing.F) {
	fuzzFiles(f, "rows.json", rowsJSON(fixedRow(4), disaggRow(), agenticRow()), toJSON(aggregateEval()), toJSON(clientOutput()),
		toJSON(harnessOutput(0.9, 0)), toJSON(apiRow(4)), `[1, null, "a", [], {"tput_per_gpu": 1e999}, NaN,] // end`)
}

func FuzzZip(f *testing.F) {
	fuzzFiles(f, "run.zip", zipped(), zipped("../bmk_x/a.json", toJSON(fixedRow(4)), "server.log", "a\x00"),
		zipped("results_bmk.zip", zipped("a.csv", oldPage), "eval_x/meta_env.json", toJSON(evalMeta())))
}

func FuzzCSV(f *testing.F) {
	fuzzFiles(f, "rows.csv", oldPage, csvOf(fixedRow(4)), csvOf(apiRow(4)), "\xff\xfeh\x00w\x00",
		"model;conc;tput_per_gpu\r\na;4;\"1.234,5\"")
}

func FuzzEvidence(f *testing.F) {
	f.Add(zipped("conc_1/profile_export.jsonl", "{}", "server.log.gz", "\x1f\x8b", "logs.zip", zipped("server.log", "a")))
	f.Add("\x1f\x8b\x08")
	f.Fuzz(func(t *testing.T, data string) {
		for _, name := range []string{"agentic_job", "multinode_server_logs_job"} {
			a := result.Artifact{ID: 1, Name: name}
			files := JobFiles{files: []evidenceFile{{Artifact: a}}}
			files.Walk(a, sectionOf([]byte(data)), func(part Part) {
				same(t, true, part.Kind != notEvidence)
				_, _ = io.CopyN(io.Discard, part, 1<<20)
			})
		}
	})
}

func TestAFileTooLargeToHoldReadsLikeASmallOne(t *testing.T) {
	rows := []fields{fixedRow(4), fixedRow(8), fixedRow(16)}
	want := throughputs(t, decodeRows(rows...))
	blank := strings.Repeat(strings.Repeat(" ", 1<<10)+"\n", heldSize>>11)
	for name, content := range map[string]string{
		"rows.json": "[" + toJSON(rows[0]) + "," + blank + toJSON(rows[1]) + "," + blank + toJSON(rows[2]) + ",]",
		"rows.csv":  strings.Replace(csvOf(rows...), "\n", "\n"+blank, 2),
	} {
		for _, file := range []File{imported(name, content), imported("rows.zip", zipped(name, content))} {
			if got := throughputs(t, decode(file)); len(got) != len(rows) || !slices.Equal(got, want) {
				t.Errorf("%s of %s gave %v, want %v", name, file.Name, got, want)
			}
		}
	}
}
