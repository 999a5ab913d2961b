package artifact

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

var runURL = regexp.MustCompile(`^(https?://[^/\s]+/([^/\s]+/[^/\s]+)/actions/runs/(\d+))(?:/attempts/(\d{1,6}))?`)

// isPublishedRow leaves a row that only nests its metrics to the reader of people's own rows.
func isPublishedRow(r record.Record, instructed bool) bool {
	return r.Has("hardware") && r.Has("conc", "task") &&
		(r.Has("spec_method") || r.Has("metrics") && (!instructed || r.Has("prefill_tp", "run_url", "run_id")))
}

// runOf gives what a published row says of its run. ID is "" if it names none.
func runOf(r record.Record) result.Run {
	run := result.Run{Date: r.Get("date").Text(), AppendOnly: r.Get("append_only").True(), EvalsOnly: r.Get("evals_only").True(),
		Credit: r.Get("credit").Text()}
	run.StartedAt, _ = r.Get("run_started_at").Time(0) // tidyRows has checked both
	run.CreatedAt, _ = r.Get("timestamp").Time(0)
	if r.Get("state").Lower() == string(result.Retracted) {
		run.State = result.Retracted
	}
	id := r.Get("run_id").Lower()
	if match := runURL.FindStringSubmatch(r.Get("run_url").Text()); match != nil {
		run.URL, run.Repo = match[1], match[2]
		run.Attempt, _ = strconv.Atoi(match[4])
		if !result.ValidRunID(id) {
			id = match[3]
		}
	}
	if result.ValidRunID(id) {
		run.ID = id
	}
	return run
}

// isOurs tells the rows that Curvehouse wrote, whose counts can be trusted.
func isOurs(r record.Record) bool { return !r.Get("gpus").Absent() }

func isPublishedEval(r record.Record) bool { return !r.Get("task").Absent() }

// nestPublished gives the API's form of a row from a CSV or Parquet export,
// where objects are text and each metric may be a column.
func nestPublished(r record.Record) record.Record {
	outer := make([]record.Field, 0, min(len(r), len(notMetrics))+1)
	var metrics []record.Field
	flat := !r.Has("metrics")
	if flat {
		metrics = make([]record.Field, 0, len(r))
	}
	for _, f := range r {
		switch {
		case f.Absent():
		case f.Name == "metrics" || f.Name == "facts" || f.Name == "workers":
			outer = append(outer, field(f.Name, f.Unquoted(MaxJSONDepth-2)))
		case flat && !notMetrics[f.Name]:
			metrics = append(metrics, field(strings.TrimPrefix(f.Name, "metrics."), f.Value))
		default:
			outer = append(outer, f)
		}
	}
	if flat {
		outer = append(outer, field("metrics", record.Object(record.New(metrics))))
	}
	return record.New(outer)
}

var publishedIdentityFields = slices.Concat(prefillFields.all(), decodeFields.all(), strings.Fields(
	`model hardware framework precision spec_method disagg is_multinode isl osl conc task recipe_fingerprint offload_mode offload_backend`))

// publishedIdentity is what every response says of a row. It leaves out
// defaults, which only some versions of the API spell out.
func publishedIdentity(r record.Record) record.Record {
	fields := make([]record.Field, 0, len(publishedIdentityFields))
	for _, name := range publishedIdentityFields {
		value := r.Get(name)
		isDefault := value.Text() == "off" || value.Text() == "1" && containsAny(name, "_pp", "cp_size", "dp_size")
		if !value.Absent() && !isDefault {
			fields = append(fields, field(name, value))
		}
	}
	return record.New(fields)
}

// readPublished adds nothing to a row's metrics, as it must be served again
// field for field.
func (d *decoder) readPublished(c *candidate, raw record.Record) {
	raw = nestPublished(raw)
	ours := isOurs(raw)
	metrics := raw.Get("metrics").Record()
	c.reason = failure(metrics)
	if c.reason != "" && !ours {
		c.fate = result.Failed
		return
	}
	if attempt := runOf(raw).Attempt; attempt > 0 {
		c.source.Attempt = attempt
	}
	c.measuredAt, _ = raw.Get("timestamp", "date").Time(0) // tidyRows has checked it
	// An imported row that names no run is in another run now, so its ID is not its own.
	if !c.from.instructed {
		c.serial, _ = raw.Get("id").Int()
	}
	c.id = c.serial
	if !ours || c.id == 0 {
		c.id = d.rowID(publishedIdentity(raw))
	}
	r := &row{Record: raw.With(field("hw", raw.Get("hardware")), field("spec_decoding", raw.Get("spec_method")))}
	var config result.Config
	if ours {
		config = d.ownConfig(r)
	} else {
		r = d.fill(c, oldAPITopology(r.Record, metrics).Fill(field("infmax_model_prefix", raw.Get("model"))), statements{})
		r.Record = r.Fill(field("kv_offload_backend", metrics.Get("kv_offload_backend")))
		config = d.config(r)
	}
	m := d.measure(r, metrics)
	if isPublishedEval(raw) {
		m.finishEval(c, d.newEval(r, config), metrics)
		return
	}
	point := d.newPoint(r, config)
	for _, f := range raw.Get("facts").Record() {
		m.fact(f.Name, f.Verbatim())
	}
	if !ours {
		if point.Agentic() {
			m.deriveAgenticLatencies()
		}
		m.withholdInvalidPower(metrics)
	}
	m.finishPoint(c, point)
}

// oldAPITopology puts a row of the old API into the producer's terms. It keeps
// some sizes among its metrics, guesses some counts, and splits one node's eval in two.
func oldAPITopology(r, metrics record.Record) record.Record {
	multinode, disagg := r.Get("is_multinode").True(), r.Get("disagg").True()
	for _, role := range []roleFields{prefillFields, decodeFields} {
		r = r.Fill(sizesAmong(metrics, role, role)...)
		if !multinode || !disagg {
			r = r.Fill(sizesAmong(metrics, engineFields, role)...)
		}
		if isGuessedCount(r, role) {
			r = r.Without(role.gpus)
		}
	}
	if multinode && disagg {
		return r
	}
	if multinode {
		return r.Without(decodeFields.workers)
	}
	engine := asOneEngine(r)
	if isPublishedEval(r) {
		engine = engine.With(boolField("disagg", false))
		disagg = false
	}
	if disagg {
		return engine // the earliest such rows, whose tp is the total of both pools
	}
	return engine.Fill(field("num_gpus", r.Get(prefillFields.gpus)))
}

// sizesAmong gives the sizes that metrics hold under one set of names, under another.
func sizesAmong(metrics record.Record, from, to roleFields) []record.Field {
	return []record.Field{
		field(to.pp, metrics.Get(from.pp)), field(to.dp, metrics.Get(from.dp)),
		field(to.dcp, metrics.Get(from.dcp)), field(to.pcp, metrics.Get(from.pcp)),
	}
}

// isGuessedCount reports whether a role's GPU count is the old API's TP × EP,
// which it gives where the row had none. That counts EP and misses PP.
func isGuessedCount(r record.Record, role roleFields) bool {
	size := func(name string) int64 {
		n, _ := r.Get(name).Int()
		return max(n, 1)
	}
	// Wide EP across nodes, such as TP1/EP8, really takes a GPU for each rank.
	if r.Get("is_multinode").True() && size(role.tp) == 1 && size(role.ep) > 1 && !isPublishedEval(r) {
		return false
	}
	// A TPU's count is of chips, which hold several ranks each, and is always given.
	if strings.HasPrefix(r.Get("hardware").Lower(), "tpu") && size(role.ep) == 1 {
		return false
	}
	guess := size(role.tp) * size(role.ep)
	return size(role.gpus) == guess || size(role.gpus) == guess*size(role.workers)
}

// publishersIDs leads from the number that a row's publisher gave it to its ID here.
func publishersIDs(kept []*candidate) map[int64]int64 {
	var ids map[int64]int64
	for _, c := range kept {
		if c.serial <= 0 || c.serial == c.id {
			continue
		}
		if ids == nil {
			ids = map[int64]int64{}
		}
		ids[c.serial] = c.id
	}
	return ids
}
