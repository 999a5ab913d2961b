package ingest

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
	"github.com/curvehouse/curvehouse/store/review"
)

func set(settings string) map[string]string {
	fields := map[string]string{}
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		fields[name] = value
	}
	return fields
}

const (
	anyServer = "hw=h200 framework=vllm precision=fp8 "
	anyTable  = anyServer + "model=dsr1 tp=8 isl=1024 osl=1024 "
)

// clientFile is a made-up result of vLLM's client: 3,200 tok/s in all at 1k/1k.
func clientFile(name string, changes fields) artifact.File {
	row := fields{
		"model_id": "openai/gpt-oss-120b", "max_concurrency": 32, "request_rate": "inf", "num_prompts": 100, "completed": 100,
		"duration": 64, "total_input_tokens": 102400, "total_output_tokens": 102400, "total_token_throughput": 3200,
		"output_throughput": 1600, "median_ttft_ms": 100, "median_tpot_ms": 20, "mean_e2el_ms": 20480,
	}
	maps.Copy(row, changes)
	return file(name, encode.JSON(row))
}

func text(name, content string) artifact.File { return file(name, []byte(content)) }

func vllmLog(name, arguments string) artifact.File {
	return text(name, "INFO 06-10 21:34:53 [utils.py:278] non-default args: {'model': '/weights/openai--gpt-oss-120b'"+arguments+"}\n"+
		"INFO 06-10 21:35:57 [core.py:112] Initializing a V1 LLM engine (v0.22.1) with config: model='x', quantization=mxfp4, seed=0\n")
}

// shown writes each of a run's points as hardware, setup, GPUs and throughput.
func (w *world) shown(id string) string {
	var all []string
	for _, p := range w.points(id) {
		throughput, _ := p.Metrics.Get("tput_per_gpu")
		all = append(all, fmt.Sprintf("%s %s on %d: %.7g", p.Hardware, p.Setup(), p.GPUs, throughput))
	}
	slices.Sort(all)
	return strings.Join(all, "; ")
}

func (w *world) read(settings string, files ...artifact.File) *result.Run {
	w.t.Helper()
	return w.bring(ImportRequest{Set: set(settings)}, files...)[0].Run
}

func (w *world) refusesImport(r ImportRequest, says string, files ...artifact.File) {
	w.t.Helper()
	r.Files = files
	w.unchanged(func() {
		_, err := w.Import(w.ctx, r)
		wantError(w.t, err, ErrInvalid, says)
	})
}

func TestValuesStayWithTheFilesTheyWereGivenFor(t *testing.T) {
	w := newWorld(t)
	first, second := clientFile("a.json", nil), clientFile("b.json", fields{"median_ttft_ms": 101})
	w.bring(ImportRequest{RunID: "5", Set: set(anyServer + "tp=2")}, first)
	w.bring(ImportRequest{RunID: "5", Set: set(anyServer + "hw=b200 tp=8")}, second)
	rt.Same(t, "b200 TP8 on 8: 400; h200 TP2 on 2: 1600", w.shown("5"))

	corrected := w.bring(ImportRequest{RunID: "5", Set: set(anyServer + "tp=4")}, first)[0]
	wantText(t, corrected.Note, "1 file of this import already, such as a.json")
	rt.Same(t, "b200 TP8 on 8: 400; h200 TP4 on 4: 800", w.shown("5"))
	rt.Same(t, w.measurements("5"), w.twin().measurements("5"))
	w.wantVerified()
}

func TestOneCellNeverChangesHowAFileIsRead(t *testing.T) {
	w := newWorld(t)
	run := w.read(anyTable, text("a.csv", "conc,tput_per_gpu,devices\n4,412.345,\"0,1\"\n"))
	rt.Same(t, "h200 TP8 on 8: 412.345", w.shown(run.ID))

	doubtful := text("b.csv", "conc;tput_per_gpu;median_ttft\n4;412.345;0,5\n")
	w.refusesImport(ImportRequest{Set: set(anyTable)}, "412.345 under \"tput_per_gpu\", which may be a decimal or thousands", doubtful)
	w.refusesImport(ImportRequest{Set: set(anyTable)}, "--decimal point", doubtful)
	run = w.bring(ImportRequest{Set: set(anyTable), Decimal: "comma"}, doubtful)[0].Run
	rt.Same(t, "h200 TP8 on 8: 412345", w.shown(run.ID))

	run = w.read(anyTable, text("c.csv", "conc,tput_per_gpu,median_ttft\n4,1.638,\"0,5\"\n"))
	wantText(t, run.Contradictions[0], `one decimal mark under "median_ttft" and another under "tput_per_gpu"`)
}

func TestEveryFullRowHasAFate(t *testing.T) {
	w := newWorld(t)
	run := w.read(anyTable, text("a.csv",
		"label,conc,tput_per_gpu\n#1,4,100\n#2 tuned,8,200\n# a \"note, of, mine\nTotal,12,300\nbest,16,400\n#old,32,1\n"))
	rt.Same(t, result.RowCounts{Read: 5, Kept: 3, Rejected: 2}, run.Rows)
	detail, err := w.View().Detail(w.ctx, run.ID)
	rt.OK(t, err)
	wantText(t, fmt.Sprint(detail.Skipped), "3 0} rejected it is labelled \"Total\"", "5 0} rejected a # comments it out")
}

func TestACommentIsNotTheHeader(t *testing.T) {
	w := newWorld(t)
	const table = "hw,conc,tput_per_gpu\nb200,4,100\n"
	for _, content := range []string{"# HW,CONC,Tokens\n" + table, "\"# HW\",HW,CONC\n" + table, "# " + table} {
		rt.Same(t, "b200 TP8 on 8: 100", w.shown(w.read(anyTable, text("a.csv", content)).ID))
	}
	w.refusesImport(ImportRequest{Set: set(anyTable)}, "line 4 starts another table",
		text("a.csv", table+"\nhw,output_throughput,conc\nb200,9,8"))
	appended := "# " + table + "# " + strings.Replace(table, "4,100", "8,200", 1)
	rt.Same(t, "b200 TP8 on 8: 100; b200 TP8 on 8: 200", w.shown(w.read(anyTable, text("a.csv", appended)).ID))
}

func TestSGLangsOwnAccountSizesItsPoint(t *testing.T) {
	w := newWorld(t)
	sglang := func(attention bool) artifact.File {
		return clientFile("a.jsonl", fields{"model_id": nil, "server_info": fields{
			"tp_size": 4, "dp_size": 2, "enable_dp_attention": attention, "model_path": "/w/gpt-oss-120b", "api_key": "secret",
		}})
	}
	for _, settings := range []string{"", "tp=4", "tp=8"} {
		run := w.read("hw=h200 precision=fp4 "+settings, sglang(false))
		rt.Same(t, "h200 TP4/DP2 on 8: 400", w.shown(run.ID))
		rt.Same(t, settings == "tp=8", strings.Contains(fmt.Sprint(run.Contradictions), "tp=4 (in the file), and not as 8"))
		rt.Same(t, "gptoss120b sglang", w.points(run.ID)[0].Model+" "+w.points(run.ID)[0].Framework)
		rt.Same(t, false, strings.Contains(fmt.Sprint(w.measurements(run.ID)), "secret"))
	}
	rt.Same(t, "h200 TP4/DP2/DPA on 4: 800", w.shown(w.read("hw=h200 precision=fp4", sglang(true)).ID))
}

func TestTwoPoolsAreCountedOrAskedAbout(t *testing.T) {
	w := newWorld(t)
	client := clientFile("a.json", nil)
	rt.Same(t, "h200 TP8 + TP8 on 16: 200", w.shown(w.read(anyServer+"prefill_tp=8 decode_tp=8", client).ID))
	rt.Same(t, "h200 TP8 on 8: 400", w.shown(w.read(anyServer+"prefill_tp=8 decode_tp=8 disagg=false", client).ID))
	table := text("a.csv", "conc,prefill_tp,decode_tp,total_throughput\n4,8,8,1600\n")
	rt.Same(t, "h200 TP8 + TP8 on 16: 100", w.shown(w.read(anyServer+"model=dsr1 isl=1k osl=1k", table).ID))
	for settings, lacks := range map[string]string{
		"tp=8 prefill_tp=8 decode_tp=8": "disagg", "tp=16 num_prefill_gpu=8 num_decode_gpu=8": "disagg",
		"prefill_tp=8 decode_tp=8 num_gpus=8": "disagg", "disagg=true prefill_tp=8": "decode_tp", "disagg=true decode_tp=8": "prefill_tp",
	} {
		w.refusesImport(ImportRequest{Set: set(anyServer + settings)}, "The rows lack "+lacks+".", client)
	}
}

// exported gives the world's official points as CSV, after a change to each row.
func (w *world) exported(change func(row map[string]string)) artifact.File {
	var saved, edited bytes.Buffer
	rt.OK(w.t, w.View().ExportCSV(w.ctx, &saved, store.ExportFilter{}))
	lines, err := csv.NewReader(&saved).ReadAll()
	rt.OK(w.t, err)
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, name := range lines[0] {
			row[name] = line[i]
		}
		change(row)
		for i, name := range lines[0] {
			line[i] = row[name]
		}
	}
	rt.OK(w.t, csv.NewWriter(&edited).WriteAll(lines))
	return file("export.csv", edited.Bytes())
}

func TestARunIDThatASpreadsheetRoundedIsRecoveredOrRefused(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(20613412345, 2, 4, 8)
	w.addOfficial(20613398765, 1, 4, 8)
	w.sync()
	for _, rounded := range []string{"2.06134E+10", "20613400000"} {
		other := newSerialWorld(t)
		other.bring(ImportRequest{As: result.Official}, w.exported(func(row map[string]string) {
			row["run_id"], row["id"] = rounded, "4.5036E+15"
		}))
		other.wantChart("20613398765/4 20613398765/8")
		rt.Same(t, w.measurements("20613412345"), other.measurements("20613412345"))
		rt.Same(t, false, other.points("20613412345")[0].ID == 4503600000000000)
		other.refusesImport(ImportRequest{}, "has rounded run_id to "+rounded, w.exported(func(row map[string]string) {
			row["run_id"], row["run_url"] = rounded, ""
		}))
	}
}

func TestAnEditedExportHasIDsOfItsOwn(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 1, 4, 8)
	w.sync()
	var files []artifact.File
	for id, keepsURL := range map[string]bool{"2": true, "3": false, "": false} {
		files = append(files, w.exported(func(row map[string]string) {
			if row["run_id"] = id; !keepsURL {
				row["run_url"] = ""
			}
		}))
	}
	owners := map[int64]string{}
	for _, edited := range files {
		rt.Same(t, "", w.bring(ImportRequest{}, edited)[0].Run.URL)
		w.unchanged(func() { w.bring(ImportRequest{}, edited) })
	}
	for _, run := range w.View().Runs() {
		for _, p := range w.points(run.ID) {
			owners[p.ID] += run.ID
			found, err := w.View().Point(w.ctx, p.ID)
			rt.OK(t, err)
			rt.Same(t, run.ID, found.RunID)
		}
	}
	rt.Same(t, 8, len(owners))
	w.wantVerified()
}

func TestNoImportIsDatedInTheFutureOrNotAtAll(t *testing.T) {
	w := newWorld(t)
	official := ImportRequest{As: result.Official, Set: set(anyServer + "tp=8")}
	w.refusesImport(official, "2062-01-08 is in the future", clientFile("a.json", fields{"date": "20620108-120000"}))
	w.refusesImport(official, "2062-01-08 is in the future",
		file("a.json", encode.JSON([]fields{published(1, 1, 4, fields{"date": "2062-01-08"})})))
	undated := file("a.json", encode.JSON([]fields{published(1, 1, 4, fields{"date": nil, "run_started_at": nil})}))
	w.refusesImport(official, "the rows of run 1 have no date", undated)
	official.Date = "2062-01-08"
	w.refusesImport(official, "--date: 2062-01-08 is in the future", clientFile("a.json", nil))
	official.Date = "2026-01-08"
	rt.Same(t, "2026-01-08", w.bring(official, undated)[0].Run.Date)
}

func TestAnOfficialImportCanBeRedated(t *testing.T) {
	w := newWorld(t)
	w.addOfficial(1, 5, 4)
	w.sync()
	w.bring(ImportRequest{As: result.Official, RunID: "2"}, file("a.json", standin.RowsJSON(row(8))))
	w.wantChart("2/8")
	earlier := result.Day(daysAgo(9))
	w.do(w.Redate, Request{RunID: "2", Date: earlier, Reason: "Measured then."})
	w.wantChart("1/4")
	w.unchanged(func() { w.do(w.Redate, Request{RunID: "2", Date: earlier}) })
	detail, err := w.twin().View().Detail(w.ctx, "2")
	rt.OK(t, err)
	wantText(t, fmt.Sprint(detail.Decisions), "redate", "to "+earlier+". Measured then.")
	w.refuses(w.Redate, Request{RunID: "1", Date: earlier}, ErrConflict, "from GitHub")
	w.refuses(w.Redate, Request{RunID: "2", Date: "2062-01-08"}, ErrInvalid, "in the future")
	w.wantVerified()
}

func TestFilesWithNothingInThemAreRefused(t *testing.T) {
	w := newWorld(t)
	for _, nothing := range []artifact.File{text("a.json", "[]"), text("a.csv", "hw,conc,tput_per_gpu\n"), vllmLog("server.log", "")} {
		w.refusesImport(ImportRequest{}, "The files hold no results", nothing)
	}
	imported := w.bring(ImportRequest{}, text("notes.json", `{"a": 1}`), file("a.json", encode.JSON([]fields{published(1, 1, 4, nil)})))
	rt.Same(t, 1, len(imported))
	wantText(t, imported[0].Note, "notes.json was passed over")
}

func summary(conc int) []byte {
	return encode.JSON(fields{
		"request_count": fields{"avg": 10}, "request_latency": fields{"unit": "ms", "avg": 9000},
		"total_token_throughput": fields{"avg": 100 * conc}, "output_token_throughput": fields{"avg": conc},
		"inter_token_latency": fields{"unit": "ms", "p90": 50},
		"input_config": fields{
			"scenario": "inferencex-agentx-mvp", "loadgen": fields{"concurrency": conc},
			"endpoint": fields{"model_names": []string{"gptoss"}},
		},
	})
}

func TestASummaryIsAResultUnlessItIsAnothersEvidence(t *testing.T) {
	w := newWorld(t)
	const name = "profile_export_aiperf.json"
	for _, conc := range []int{8, 16} {
		stream := artifact.Stream{Name: name, Data: io.NewSectionReader(bytes.NewReader(summary(conc)), 0, int64(len(summary(conc))))}
		w.bring(ImportRequest{RunID: "5", Set: set(anyServer + "tp=8"), Evidence: []artifact.Stream{stream}})
	}
	rt.Same(t, "h200 TP8 on 8: 100; h200 TP8 on 8: 200", w.shown("5"))
	rt.Same(t, w.measurements("5"), w.twin().measurements("5"))

	madeOfSummary := standin.AgenticRow(32, 400, 20).With(func(r *standin.Row) { r.Hardware, r.TP = "h200", 8 })
	zipped := file("all.zip", standin.Zip(map[string][]byte{
		"a/aiperf_artifacts/" + name: summary(8), "a/server.log": vllmLog("", ", 'tensor_parallel_size': 2").Data,
		"a/aiperf_artifacts/inputs.json": []byte(`{"data": [{"session_id": "x"}]}`),
		"b/profile_export.json":          summary(64),
		"b/aiperf_artifacts/" + name:     summary(32),
		"b/row.json":                     standin.RowsJSON(madeOfSummary),
	}))
	run := w.read("hw=h200 framework=vllm precision=fp4 tp=2", zipped)
	rt.Same(t, "h200 TP2 on 2: 3200; h200 TP2 on 2: 400; h200 TP8 on 8: 400", w.shown(run.ID))
	rt.Same(t, result.RowCounts{Read: 4, Kept: 3, Duplicate: 1}, run.Rows)

	w.bring(ImportRequest{RunID: "5", Set: set(anyServer + "tp=2")}, clientFile("result.json", nil))
	rt.Same(t, 3, len(w.points("5")))
}

func TestALogStatesWhatTheResultBesideItLacks(t *testing.T) {
	w := newWorld(t)
	client := func(name string) artifact.File {
		return clientFile(name, fields{"model_id": "served", "tokenizer_id": name})
	}
	run := w.read("hw=h200",
		client("a/out.json"), vllmLog("a/logs/server.log", ""),
		client("b/out.json"),
		vllmLog("b/server.log", ", 'tensor_parallel_size': 2, 'data_parallel_size': 4, 'enable_expert_parallel': True"),
		client("c/out.json"), vllmLog("c/server_prefill.log", ", 'tensor_parallel_size': 4"), vllmLog("c/server_decode.log", ""),
		client("d/out.json"), vllmLog("d/server.log", ", 'tensor_parallel_size': 4, 'speculative_config': {'method': 'deepseek_mtp'}"),
	)
	rt.Same(t, "h200 TP1 on 1: 3200; h200 TP2/DP4/EP8 on 8: 400; h200 TP4 + TP1 on 5: 640; h200 TP4 on 4: 800", w.shown(run.ID))
	for _, p := range w.points(run.ID) {
		rt.Same(t, "gptoss120b vllm fp4", p.Model+" "+p.Framework+" "+p.Precision)
		rt.Same(t, p.GPUs == 4, p.Spec == "mtp")
	}

	run = w.read("hw=h200 tp=8 framework=dynamo-vllm precision=fp8 disagg=false", client("out.json"), vllmLog("server.log", ""))
	rt.Same(t, "h200 TP1 on 1: 3200", w.shown(run.ID))
	rt.Same(t, []string{
		"out.json is taken as tp=1 (in its launch log), and not as 8 (given for all files).",
		"out.json is taken as precision=fp8 (given for all files), and not as fp4 (in its launch log).",
	}, run.Contradictions)

	const two, four = ", 'tensor_parallel_size': 2", ", 'tensor_parallel_size': 4"
	onlyHardware := ImportRequest{Set: set("hw=h200")}
	w.refusesImport(onlyHardware, "The rows lack tp.", client("out.json"), vllmLog("server.log", two), vllmLog("server2.log", four))
	w.refusesImport(onlyHardware, "The rows lack prefill_tp.", client("out.json"),
		vllmLog("server_prefill0.log", two), vllmLog("server_prefill1.log", two), vllmLog("server_decode.log", four))
	w.refusesImport(onlyHardware, "The rows lack tp.", client("out.json"),
		vllmLog("server0.log", two+", 'port': 8000"), vllmLog("server1.log", two+", 'port': 8001"))
	for _, command := range []string{"-tp $TP", "-tp 4 -dp $DP", "-tp 4 --config more.yaml", "-tp 2\nvllm serve m -tp 8"} {
		w.refusesImport(ImportRequest{Set: set(anyServer)}, "The rows lack tp.",
			client("out.json"), text("vllm_command.txt", "vllm serve m "+command))
	}
	run = w.read(anyServer, client("out.json"), text("vllm_command.txt", "vllm serve m -tp 4 &\nvllm bench serve --model m"))
	rt.Same(t, "h200 TP4 on 4: 800", w.shown(run.ID))
	older := text("server.log", "INFO args: Namespace(model='default', tensor_parallel_size=4, data_parallel_size=2)")
	rt.Same(t, "h200 TP4/DP2 on 8: 400", w.shown(w.read(anyServer, client("out.json"), older).ID))
	run = w.read(anyServer, client("out.json"), text("server.log", "Initializing a V1 LLM engine (v0.9.0) with config: model='m', "+
		"speculative_config=SpeculativeConfig(method='mtp', model='n'), tensor_parallel_size=4, data_parallel_size=2, seed=0"))
	rt.Same(t, "h200 TP4/DP2 on 8: 400 mtp", w.shown(run.ID)+" "+w.points(run.ID)[0].Spec)
	w.refusesImport(ImportRequest{}, "The rows lack hw.", client("h200/out.json"), vllmLog("h200/server.log", two))
}

func TestFieldsComeFromNamesAndForSingleFiles(t *testing.T) {
	w := newWorld(t)
	var files []artifact.File
	for _, name := range []string{"tp2_vs_tp4/tp2/1k.json", "tp2_vs_tp4/tp4/1k.json"} {
		files = append(files, clientFile(name, fields{"tokenizer_id": name}))
	}
	r := ImportRequest{Set: set(anyServer), FromName: `tp(?P<tp>\d+)/(?P<isl>\w+)\.json`}
	imported := w.bring(r, files...)[0]
	rt.Same(t, "h200 TP2 on 2: 1600; h200 TP4 on 4: 800", w.shown(imported.Run.ID))
	rt.Same(t, result.Taken{Values: []string{"1024"}, From: []result.Giver{result.GivenByName}}, imported.Files[0].Fields["isl"])

	r.SetFor = map[string]map[string]string{files[1].Name: set("hw=RTX-4090 infmax_model_prefix=mine")}
	run := w.bring(r, files...)[0].Run
	rt.Same(t, "h200 TP2 on 2: 1600; rtx4090 TP4 on 4: 800", w.shown(run.ID))
	rt.Same(t, []string{"gptoss120b", "mine"}, run.Models)

	for pattern, says := range map[string]string{
		`tp(\d+)`: "no group named", `(?P<gpu>\d+)`: `"gpu" is not a field`, `(`: "missing closing",
		`dp(?P<tp>\d+)`: "matches no file's path", `(?P<tp>vs)`: `"vs" must be a positive whole number`,
	} {
		w.refusesImport(ImportRequest{FromName: pattern}, says, files...)
	}
}

func TestATablesOwnColumnsAreListedAndMapped(t *testing.T) {
	w := newWorld(t)
	table := text("mine.csv", "My sweep\nCard,Clients,All tok/s,Per token (ms),tp\nNVIDIA H200,4,400,20,99\n")
	r := ImportRequest{Set: set(anyTable)}
	w.refusesImport(r, `Its columns are "Card", "Clients", "All tok/s", "Per token (ms)", "tp". The fields wanted are conc;`, table)
	r.Columns = map[string]string{"Card": "hw", "Clients": "conc", "tp": ""}
	w.refusesImport(r, "--map COLUMN=FIELD", table)
	maps.Copy(r.Columns, map[string]string{"all TOK/S": "total_token_throughput", "Per token (ms)": "median_tpot"})
	run := w.bring(r, table)[0].Run
	rt.Same(t, "h200 TP8 on 8: 50", w.shown(run.ID))
	point := w.points(run.ID)[0]
	speed, _ := point.Metrics.Get("median_intvty")
	rt.Near(t, 50, speed)
	detail, err := w.View().Detail(w.ctx, run.ID)
	rt.OK(t, err)
	source, err := w.SourceRow(w.ctx, detail, point.Source)
	rt.OK(t, err)
	wantText(t, source, "NVIDIA H200")

	w.refusesImport(ImportRequest{Columns: map[string]string{"All (k tok/s)": "tput_per_gpu"}}, `its name says "k tok"`, table)
	r.Columns["Clientz"] = "osl"
	w.refusesImport(r, "--map Clientz: no table has such a column", table)
	w.refusesImport(ImportRequest{Columns: map[string]string{"Card": "speed"}}, `"speed" is not a field`, table)
}

func TestTheReviewWarnsOfWhatAnImportDid(t *testing.T) {
	w := newWorld(t)
	run := w.read(anyServer+"tp=8 isl=8192", clientFile("a.json", fields{"num_prompts": 200, "model_id": "my/model"}))
	judged, err := w.Review(w.ctx, run)
	rt.OK(t, err)
	var kinds []review.Kind
	for _, warning := range judged.Warnings {
		kinds = append(kinds, warning.Kind)
	}
	rt.Same(t, []review.Kind{review.Contradiction, review.RequestErrors, review.UnknownName, review.EvalMissing}, kinds)
	wantText(t, fmt.Sprint(run.Problems), "isl=8192, but its requests average 1024", "only 100 of 200 requests")
}
