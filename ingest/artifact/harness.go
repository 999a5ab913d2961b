package artifact

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
)

// harnessFile is an lm-eval result, held until its job's metadata has been read.
type harnessFile struct {
	from   *member
	number int
	fields record.Record
}

// evalMetaFile is a job's meta_env.json, which says what was evaluated.
type evalMetaFile struct {
	from   *member
	fields record.Record
	used   bool
}

func isHarnessResult(r record.Record, _ bool) bool {
	return r.Get("results").IsObject() && r.Has("lm_eval_version", "n-samples", "configs", "config", "result_format") ||
		r.Has("result_format") && r.Has("integration_error")
}

// holdHarnessResult leaves the candidate empty, as each task of the file will be a row.
func (d *decoder) holdHarnessResult(c *candidate, raw record.Record) {
	d.harnessResults = append(d.harnessResults, harnessFile{from: c.from, number: c.source.Row, fields: raw})
}

var concInFileName = regexp.MustCompile(`_conc(\d{1,9})(?:_(\d{1,9}))?\.jsonl?$`)

// concOfFile reads the end of a name like results_…_conc64_2.json.
func concOfFile(name string) (conc, repeat int) {
	if match := concInFileName.FindStringSubmatch(name); match != nil {
		conc, _ = strconv.Atoi(match[1])
		repeat, _ = strconv.Atoi(match[2])
	}
	return conc, repeat
}

func (d *decoder) readHarnessResults() {
	for _, file := range d.harnessResults {
		tasks := file.fields.Get("results").Record()
		if len(tasks) == 0 && evalError(file.fields) != "" {
			// It broke before any task began.
			suite := cmp.Or(d.metaOf(file.from).Get("eval_suite", "task").Text(), unknownTask)
			tasks = record.New([]record.Field{textField(record.Name(suite), "")})
		}
		d.rows += len(tasks)
		if d.rows > MaxRows {
			d.unreadable(file.from, errRunRows)
			d.rows -= len(tasks)
			continue
		}
		if len(tasks) == 0 {
			d.notResults(file.from)
		}
		d.readHarnessResult(file, tasks)
	}
	for _, folder := range slices.Sorted(maps.Keys(d.evalMetas)) {
		if meta := d.evalMetas[folder]; !meta.used {
			d.problem("%s describes an eval, but no result stands beside it.", meta.from.fullPath())
		}
	}
}

// metaOf finds the meta_env.json beside a result file or in a folder above it.
func (d *decoder) metaOf(m *member) record.Record {
	for folder := m.folder(); ; {
		if meta, found := d.evalMetas[folder]; found {
			meta.used = true
			return meta.fields
		}
		end := strings.LastIndex(folder, "/")
		if end < 0 {
			return nil
		}
		folder = folder[:end]
	}
}

func (d *decoder) readHarnessResult(file harnessFile, tasks record.Record) {
	meta := d.metaOf(file.from)
	conc, repeat := concOfFile(file.from.name)
	failure := file.fields.Get("integration_error")
	if conc > 0 && (meta.Get("eval_concs").IsArray() || meta.Get("conc").Absent()) {
		meta = meta.With(numberField("conc", conc))
		if completed := meta.Get("completed_eval_concs"); completed.IsArray() && !listsNumber(completed, conc) {
			failure = record.String("it did not complete at concurrency " + strconv.Itoa(conc))
		}
	}
	var identity record.Record
	for _, f := range meta {
		if notMetrics[f.Name] && f.Name != "task" || f.Name == engineFields.dp {
			identity = append(identity, f)
		}
	}
	hints := harnessHints(file)
	sampleCounts := file.fields.Get("n-samples").Record()
	for _, task := range tasks {
		scores := scoresOf(task.Record())
		if file.from.instructed {
			scores = withEveryScore(scores, task.Record())
			if len(scores) == 0 && file.fields.Get("group_subtasks").At(task.Name).IsArray() {
				continue // the heading of a group of tasks
			}
		}
		c := &candidate{from: file.from, source: file.from.source(file.number), shape: harnessResult, serial: int64(repeat)}
		d.readDate(c, file.fields.Get("date"))
		fields := append(scores, textField("task", task.Name), field("integration_error", failure))
		if count := sampleCounts.Get(task.Name); count.IsObject() {
			effective, _ := count.At("effective").Float() // no number is no samples
			fields = append(fields, numberField("n_eff", effective))
		}
		d.readEval(c, identity.With(fields...), file.from.artifact, hints)
		d.admit(c)
	}
}

// harnessHints gives what the harness was told to call, which anything else outranks, or what it ran itself.
func harnessHints(file harnessFile) record.Record {
	config := file.fields.Get("config")
	args := harnessArguments(config.At("model_args"))
	hints := record.New([]record.Field{
		textField("model", cmp.Or(args.Get("model", "pretrained").Text(), file.fields.Get("model_name").Text())),
		field("conc", args.Get("num_concurrent")),
	})
	if engine := config.At("model").Lower(); file.from.instructed && slices.Contains([]string{"vllm", "sglang", "hf"}, engine) {
		own := inOurTerms(args)
		hints = hints.Fill(textField("framework", engine), field("tp", own.Get("tp")), field("dp_size", own.Get("dp_size")))
	}
	return hints
}

func listsNumber(list record.Value, wanted int) bool {
	for item := range list.Items() {
		if n, ok := item.Int(); ok && n == int64(wanted) {
			return true
		}
	}
	return false
}

// harnessArguments reads model_args, an object or "name=value,…".
func harnessArguments(args record.Value) record.Record {
	if args.IsObject() {
		return args.Record()
	}
	var fields []record.Field
	for _, pair := range strings.SplitN(args.Text(), ",", maxRowValues) {
		name, value, _ := strings.Cut(pair, "=")
		fields = append(fields, textField(record.Name(name), value))
	}
	return record.New(fields)
}

// metricOfFilter names the score that one of the harness's filters gives, or "".
func metricOfFilter(filter string) string {
	switch {
	case containsAny(filter, "strict", "resolved"):
		return "em_strict"
	case containsAny(filter, "flex", "extract"):
		return "em_flexible"
	}
	return ""
}

// scoresOf reads keys like "exact_match,strict-match".
func scoresOf(task record.Record) record.Record {
	var scores record.Record
	for _, f := range task {
		metric, filter, _ := strings.Cut(f.Name, ",")
		if _, numeric := f.Float(); !numeric || strings.HasSuffix(metric, "_stderr") {
			continue
		}
		name := metricOfFilter(filter)
		if name == "" && (metric == "acc" || metric == "exact_match") {
			name = "score"
		}
		if name != "" && (metric == "exact_match" || !scores.Has(name)) {
			stdErr := task.Get(strings.TrimSuffix(metric+"_stderr,"+filter, ","))
			scores = scores.With(field(name, f.Value), field(name+"_se", stdErr))
		}
	}
	if scores.Has("em_strict") {
		scores = scores.With(field("score", scores.Get("em_strict")), field("score_se", scores.Get("em_strict_se")))
	}
	return scores
}

// shareScore matches the names of the scores that are a share of right answers.
var shareScore = regexp.MustCompile(`(?:^|_)(?:acc|accuracy|em|exact_match|f1|mc2|math_verify|pass)(?:$|[_@])`)

// withEveryScore adds each score under the harness's own name, and its filter's if it has one. A
// task with no headline yet takes its first share of right answers.
func withEveryScore(scores, task record.Record) record.Record {
	for _, f := range task {
		metric, filter, _ := strings.Cut(f.Name, ",")
		value, numeric := f.Float()
		if !numeric || strings.HasSuffix(metric, "_stderr") || metric == "exact_match" && metricOfFilter(filter) != "" {
			continue
		}
		stdErr := task.Get(strings.TrimSuffix(metric+"_stderr,"+filter, ","))
		name := strings.TrimSuffix(strings.TrimSuffix(metric+"_"+filter, "_none"), "_")
		scores = scores.Fill(field(name, f.Value), field(name+"_se", stdErr))
		lacksHeadline := !scores.Has("score", "em_strict", "em_flexible") && !task.Has("acc,none") // a broken acc has no stand-in
		if lacksHeadline && shareScore.MatchString(metric) && value >= 0 && value <= 1 {
			scores = scores.With(field("score", f.Value), field("score_se", stdErr))
		}
	}
	return scores
}
