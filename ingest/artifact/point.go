package artifact

import (
	"cmp"
	"path"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

func isBenchmarkRow(r record.Record, _ bool) bool {
	return r.Has("tput_per_gpu", "request_metrics", "num_requests_total", "benchmark_outcome") && r.Has("hw", "conc", "users", "model")
}

// isPartOfBenchmarkRow is true of a row with so little that another format may fit it better.
func isPartOfBenchmarkRow(r record.Record, _ bool) bool {
	return r.Has("hw") && r.Has("conc", "users", "tp") || r.Has("tput_per_gpu")
}

// readBenchmark reads a row as the producer writes it, in any generation.
func (d *decoder) readBenchmark(c *candidate, raw record.Record) {
	c.reason = failure(raw)
	if c.reason != "" {
		c.fate = result.Failed
		return
	}
	if !isAgentic(raw) {
		raw = withLengthsFromName(raw, c.from.name, c.from.artifact)
	}
	c.id = d.rowID(raw)
	if c.from.instructed { // people and forks add to these rows, and leave things out
		d.readOwnRow(c, raw)
		return
	}
	d.readDate(c, raw.Get("date"))
	d.readPerGPU(c, raw)
}

// readPerGPU makes a point of a row whose rates are per GPU.
func (d *decoder) readPerGPU(c *candidate, own record.Record) {
	r := d.fill(c, own, statements{})
	point := d.newPoint(r, d.config(r))
	m := d.measure(r, own)
	m.fact("model_path", r.Get("model").Text())
	if point.Agentic() {
		m.deriveAgenticLatencies()
	} else {
		m.deriveFixedLengthRates(point.Split())
	}
	if r.instructed && point.Agentic() && len(m.statsOf("itl")) == 0 { // a table of someone's own may have only these
		for _, f := range own {
			if strings.HasSuffix(f.Name, "_intvty") {
				m.add(f.Name, f.Value)
			}
		}
		m.supplyInteractivity(m.statsOf("tpot")["tpot"])
	}
	m.withholdInvalidPower(own)
	m.finishPoint(c, point)
}

// failure says why a row records a failed benchmark, or gives "".
func failure(r record.Record) string {
	if r.Get("benchmark_outcome").At("status").Lower() == "failed" {
		return "the benchmark's outcome is failed"
	}
	successful, counted := r.Get("num_requests_successful").Float()
	total := r.Get("num_requests_total")
	if _, known := total.Float(); known && counted && successful == 0 {
		return "none of its " + total.Text() + " requests succeeded"
	}
	return ""
}

func isAgentic(r record.Record) bool {
	return strings.HasPrefix(r.Get("scenario_type", "benchmark_type").Lower(), "agentic")
}

// newPoint reads what identifies a point beside its configuration.
func (d *decoder) newPoint(r *row, config result.Config) *result.Point {
	point := &result.Point{RunID: d.runID, Image: d.intern(strings.ReplaceAll(r.Get("image").Text(), "#", "/"))}
	point.Config = config
	if isAgentic(r.Record) && !r.Get("users").Absent() {
		point.Conc = r.positive("users")
	} else {
		point.Conc = r.positive("conc")
	}
	if !isAgentic(r.Record) {
		point.ISL, point.OSL = r.positive("isl"), r.positive("osl")
	}
	mode, backend := offload(r.Record)
	point.Offload, point.OffloadBackend = d.intern(mode), d.intern(backend)
	point.Fingerprint = d.intern(r.Get("recipe_fingerprint", "recipe-fingerprint").Text())
	return point
}

func offload(r record.Record) (mode, backend string) {
	kind := r.Get("kv_offloading", "offloading").Lower()
	switch kind {
	case "", "none", "off", "false":
		mode = "off"
		kind = ""
	case "on", "true":
		mode = "on"
		kind = ""
	default:
		mode = "on"
	}
	mode = cmp.Or(r.Get("offload_mode").Text(), mode)
	if own := r.Get("offload_backend").Text(); own != "" || mode == "off" {
		return mode, own
	}
	named := r.Get("kv_offload_backend")
	backend = cmp.Or(named.Lower(), named.At("name").Lower())
	if backend == "none" {
		backend = ""
	}
	// Flat rows name the backend where later ones name the medium.
	return mode, cmp.Or(backend, kind)
}

// describe gives the text of a router or a dataset, which may be an object.
func describe(name string, value record.Value) string {
	fields := value.Record()
	switch {
	case fields == nil:
		return value.Text()
	case name != "dataset":
		return strings.TrimSpace(fields.Get("name").Text() + " " + fields.Get("version").Text())
	case fields.Get("source_type").Text() == "public_dataset" && fields.Get("hf_dataset_name").Text() != "":
		return path.Base(fields.Get("hf_dataset_name").Text())
	}
	return fields.Get("name", "loader", "source_type").Text()
}
