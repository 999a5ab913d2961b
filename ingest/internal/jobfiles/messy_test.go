package jobfiles

import (
	"encoding/json"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/kballard/go-shellquote"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func (f file) with(text string) file {
	f.text = text
	return f
}

func TestFilesAsPeopleSaveThemReadLikeCleanOnes(t *testing.T) {
	for _, f := range oneOfEach {
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(f.text)
		rt.OK(t, err)
		for name, text := range map[string]string{
			"a byte order mark": "\ufeff" + f.text,
			"CRLF":              strings.ReplaceAll(f.text, "\n", "\r\n"),
			"UTF-16":            wide,
			"no last newline":   strings.TrimSuffix(f.text, "\n"),
			"blank lines":       "\n" + f.text + "\n\n",
		} {
			t.Run(f.name+" with "+name, func(t *testing.T) { rt.Same(t, read(minute, f), read(minute, f.with(text))) })
		}
	}
}

func TestATableThatWentThroughAnotherToolReadsTheSame(t *testing.T) {
	changed := strings.NewReplacer("Endpoint,Type,Metric,", "ENDPOINT ,type, metric ,",
		"\n\n", "\n,,,\n", `"agent_depth":1`, `"agent_depth":1.0`)
	for _, f := range []file{someTable, someTrace, someTelemetry.with(someTelemetry.text + "\n")} {
		rt.Same(t, read(minute, f), read(minute, f.with(changed.Replace(f.text))))
	}
}

func TestABadFileGivesWhatItCanAndSaysWhatItCannot(t *testing.T) {
	cutBy := func(f file, n int) file { return f.with(f.text[:len(f.text)-n]) }
	e := read(minute, cutBy(someTrace, 20), cutBy(someSeries, 20), cutBy(someTelemetry, 20), commandFile("vllm serve --a 'b"))
	rt.Same(t, []int{3, 0}, []int{e.Summary.Requests.Measured, e.Summary.Requests.Failed})
	rt.Same(t, true, e.Summary.Requests.Partial)
	says(t, e, "profile_export.jsonl was read only in part: it has 1 line, of 5, cut short")
	rt.Same(t, []string{"engine 0: 0=0.1 1=0.3"}, series(e, diagnosis.KVUsage))
	rt.Same(t, nil, series(e, diagnosis.OutputRate))
	says(t, e, "server_metrics_export.json was read only in part: it is cut short")
	near(t, 400, e.Summary.GPUs[0].Power)
	says(t, e, "vllm_command.txt could not be read: it is cut short, or a quote is never closed")

	for _, f := range oneOfEach {
		says(t, read(minute, f.with("")), f.name+" could not be read")
	}
	says(t, read(minute, someTable.with(strings.ReplaceAll(someTable.text, ",", ";"))), "no table of comma-separated values")
	says(t, read(minute, someTable.with(strings.ReplaceAll(someTable.text, "vllm:", "atom:"))), "none of the metrics of vLLM or SGLang")
	says(t, read(minute, seriesFile("<html>")), "it is not JSON from byte 0 on")
	says(t, read(minute, seriesFile("[]")), "it is JSON of an unknown shape")
}

func TestAFailingStreamKeepsWhatCameBefore(t *testing.T) {
	r := NewReader(minute)
	failing := io.MultiReader(strings.NewReader(someLog.text), iotest.ErrReader(io.ErrUnexpectedEOF))
	r.Read(artifact.Part{Kind: artifact.LogPart, Path: "server.log", Reader: failing})
	e := r.Finish()
	near(t, 0.4, e.Summary.Server.KVPeak)
	says(t, e, "server.log was read only in part: unexpected EOF")
}

func TestAValuePastTheLimitIsNotHeld(t *testing.T) {
	huge := strings.Repeat("x", maxLineBytes+1<<20)
	e := read(minute, someLog.with(huge+"\n"+someLog.text), seriesFile(`{"a":"`+huge+huge+`"}`), commandFile("vllm --a "+huge))
	near(t, 0.4, e.Summary.Server.KVPeak)
	says(t, e, "server.log was read only in part: it has 1 line past the limit of 16 MiB")
	says(t, e, "one value is past the limit of 16 MiB")
	says(t, e, "vllm_command.txt could not be read: it is past the limit of 256 KiB")
}

// isSoundEvidence holds for whatever was read: the store and the pages rely on it.
func isSoundEvidence(t rt.T, e *diagnosis.Evidence) {
	t.Helper()
	_, err := json.Marshal(e) // which refuses NaN and infinity
	rt.OK(t, err)
	rt.Same(t, len(e.Summary.Series), len(e.Samples))
	for _, samples := range e.Samples {
		rt.Same(t, true, len(samples) > 0 && slices.IsSortedFunc(samples, byTime))
		rt.Same(t, true, samples[0].T >= e.Summary.First && samples[len(samples)-1].T <= e.Summary.Last)
	}
	for _, r := range e.Requests {
		rt.Same(t, true, r.Start <= r.End && utf8.ValidString(r.Session+r.Parent+r.Conversation+r.Error))
	}
	diagnosis.Findings(diagnosis.Measured{Summary: &e.Summary}, nil)
}

func TestDamagedFilesGiveSoundEvidence(t *testing.T) {
	rt.Check(t, 500, func(t *rapid.T) {
		var files []file
		for _, f := range oneOfEach {
			from := rapid.IntRange(0, len(f.text)).Draw(t, "from")
			to := rapid.IntRange(from, len(f.text)).Draw(t, "to")
			patch := rapid.SampledFrom([]string{"", "\x00", "\xff", "NaN", "1e999", "-1", `"`, "\n", "{", ","}).Draw(t, "patch")
			files = append(files, f.with(f.text[:from]+patch+f.text[to:]))
		}
		isSoundEvidence(t, read(rapid.SampledFrom([]Job{minute, {Near: start}}).Draw(t, "job"), files...))
	})
}

func TestACopiedCommandHasTheWordsThatWereTyped(t *testing.T) {
	rt.Check(t, 300, func(t *rapid.T) {
		words := []string{"vllm", "serve", "m"}
		for _, value := range rapid.SliceOfN(rapid.StringMatching("[a-c0-9][a-c $`'\"\\\\;|(){}*]{0,8}"), 1, 4).Draw(t, "values") {
			words = append(words, "--flag", value)
		}
		launch := read(minute, commandFile(shellquote.Join(words...))).Summary.Launches[0]
		again, err := shellquote.Split(strings.Join(launch.Command, " \\\n  "))
		rt.OK(t, err)
		rt.Same(t, words, again)
	})
}

func TestRatesKeepEveryToken(t *testing.T) {
	rt.Check(t, 200, func(t *rapid.T) {
		// Whole steps of the clock, so that every rate is over the same time.
		counts := rapid.SliceOfN(rapid.IntRange(0, 1000), 3*rateStep, 3*rateStep).Draw(t, "tokens")
		var amounts []diagnosis.Sample
		left := 0.0
		for i, count := range counts {
			amounts = append(amounts, diagnosis.Sample{T: minute.Window.From + float64(i), Value: float64(count)})
			left += float64(count)
		}
		for _, rate := range perSecond(amounts, rateStep) {
			left -= rate.Value * rateStep
		}
		rt.Same(t, true, math.Abs(left) < 1e-6)
	})
}

func fuzzFile(f *testing.F, like file, more ...string) {
	for _, seed := range append(more, like.text) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		isSoundEvidence(t, read(minute, like.with(text)))
		isSoundEvidence(t, read(Job{Near: start}, like.with(text)))
	})
}

func FuzzTrace(f *testing.F)         { fuzzFile(f, someTrace) }
func FuzzMetricsTable(f *testing.F)  { fuzzFile(f, someTable) }
func FuzzMetricsSeries(f *testing.F) { fuzzFile(f, someSeries) }
func FuzzTelemetry(f *testing.F) {
	fuzzFile(f, someTelemetry, "timestamp,gpu,socket_power\n1781146801,0,N/A")
}
func FuzzCommand(f *testing.F) {
	fuzzFile(f, someCommand, `env A='b c' x -m y --k='{"token":"z"}' > log 2>&1 &`)
}

func FuzzLog(f *testing.F) {
	fuzzFile(f, someLog, lines(sglangLine(1, "DP1 TP1", 1, 0.5), "server_args=ServerArgs(a=[1, {'b': <c: 2>}], d=E(f='\\''))",
		"[2026-06-11 03:00:02] Prefill batch, #new-token: 6, #cached-token: 4, #running-req: 1"))
}
