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
		figures := task.Record()
		scores := scoresOf(figures)
		if file.from.instructed {
			scores = withEveryScore(scores, figures)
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
