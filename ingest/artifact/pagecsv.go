package artifact

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

var errOtherPage = errors.New(
	"it is the CSV of a page that shows derived figures, not measurements: export /inference or /evaluation instead")

func isPageEvalRow(r record.Record, _ bool) bool { return r.Has("benchmark") && r.Has("mean_score") }

// isPageRow wants more than the figures of a table of someone's own, where (ms) means what it says.
func isPageRow(r record.Record, instructed bool) bool {
	return r.Has("concurrency") && r.Has("throughput/gpu_(tok/s)", "throughput/chip_(tok/s)") &&
		(!instructed || r.Has("hardware_key", "chips", "run_url", "disaggregated", "is_multinode"))
}

func isOtherPageRow(r record.Record, _ bool) bool {
	return r.Has("target_interactivity_(tok/s/user)", "success_rate_(%)") || r.Has("datapoints") && r.Has("hardware")
}

// isOurPage tells our CSV from the old dashboard's, whose TP is the GPU count
// and whose Date is the page's.
func isOurPage(r record.Record) bool { return r.Has("chips") }

// pageColumns maps the headings that identify a row to the producer's fields.
var pageColumns = map[string]string{
	"hardware": "hw", "model": "model", "model_key": "infmax_model_prefix", "framework": "framework",
	"precision": "precision", "spec_decoding": "spec_decoding", "isl": "isl", "osl": "osl", "concurrency": "conc",
	"tp": "tp", "ep": "ep", "dp_attention": "dp_attention", "disaggregated": "disagg", "is_multinode": "is_multinode",
	"num_prefill_gpus": "num_prefill_gpu", "num_prefill_chips": "num_prefill_gpu",
	"num_decode_gpus": "num_decode_gpu", "num_decode_chips": "num_decode_gpu",
	"chips": "num_gpus", "offload": "offload_mode", "offload_backend": "offload_backend",
	"image": "image", "fingerprint": "recipe_fingerprint", "benchmark": "task",
}

var (
	pageRoleColumn = regexp.MustCompile(`^(prefill_|decode_)(tp|ep|pp|dp|dcp|pcp|dp_attention|workers|hardware)$`)
	pageRoleFields = map[string]string{"dp": "dp_size", "dcp": "dcp_size", "pcp": "pcp_size", "workers": "num_workers"}
	pageRateColumn = regexp.MustCompile(`^(input_|output_)?throughput/(?:gpu|chip)_\(tok/s\)$`)
	// The old exports say (ms) of values that are seconds.
	pageStatColumn = regexp.MustCompile(`^(mean|median|std|p[\d.]+)_(ttft|tpot|itl|e2e_latency|interactivity)_\((?:m?s|tok/s/user)\)$`)
	pageFamilies   = strings.NewReplacer("e2e_latency", "e2el", "interactivity", "intvty")
)

// fieldOfColumn gives "" for the plotted values and other columns of no use.
func (d *decoder) fieldOfColumn(heading string) string {
	name, known := d.columns[heading]
	if known {
		return name
	}
	if match := pageRoleColumn.FindStringSubmatch(heading); match != nil {
		name = match[1] + cmp.Or(pageRoleFields[match[2]], match[2])
	} else if match := pageRateColumn.FindStringSubmatch(heading); match != nil {
		name = match[1] + "tput_per_gpu"
	} else if match := pageStatColumn.FindStringSubmatch(heading); match != nil {
		name = match[1] + "_" + pageFamilies.Replace(match[2])
	} else {
		name = pageColumns[heading]
	}
	d.columns[heading] = name
	return name
}

// pageFields puts a page's row into the producer's terms.
func (d *decoder) pageFields(page record.Record) record.Record {
	var fields []record.Field
	ours := isOurPage(page)
	for _, f := range page {
		name := d.fieldOfColumn(f.Name)
		// The old exports write 0 for a metric that was not measured.
		number, numeric := f.Float()
		if unmeasured := !ours && numeric && number == 0 && isChartedMetric(name); name != "" && !f.Absent() && !unmeasured {
			fields = append(fields, field(name, f.Value))
		}
	}
	hardware, _, _ := strings.Cut(page.Get("hardware_key").Text(), "_")
	r := record.New(fields).Fill(textField("hw", hardware))
	if !r.Get("disagg").True() {
		// One engine is mirrored into both roles; a decode worker would mean two.
		r = r.Without(decodeFields.workers)
	}
	if ours {
		return r
	}
	return withOldPagePools(r)
}

// withOldPagePools sizes each pool by its GPUs, and leaves its TP 0, as the file does not give it.
func withOldPagePools(r record.Record) record.Record {
	prefill, decode := r.Get(prefillFields.gpus), r.Get(decodeFields.gpus)
	prefillCount, _ := prefill.Int()
	decodeCount, _ := decode.Int()
	switch {
	case !r.Get("disagg").True() || prefillCount == 0 || decodeCount == 0:
		return r.Without(prefillFields.gpus, decodeFields.gpus)
	case !r.Get("is_multinode").True() && prefillCount == decodeCount:
		// The earliest disaggregated rows repeat their total in both roles.
		return r.With(field("tp", prefill))
	}
	return r.With(
		numberField(prefillFields.tp, 0), numberField(decodeFields.tp, 0),
		field(decodeFields.ep, r.Get("ep")), field(decodeFields.dpAttention, r.Get("dp_attention")),
	)
}

func (d *decoder) readPageRow(c *candidate, page record.Record) {
	raw := d.pageFields(page)
	c.id = d.rowID(raw.With(field("run_url", page.Get("run_url"))))
	r := d.fill(c, raw, statements{})
	// Blank lengths mean agentic. Only an old export can have lost them instead.
	if page.Has("isl") && raw.Get("isl", "osl").Absent() && (isOurPage(page) || r.Get("isl").Absent()) {
		r.Record = r.With(textField("scenario_type", "agentic"))
	}
	point := d.newPoint(r, d.config(r))
	m := d.measure(r, raw)
	m.fact("run_url", page.Get("run_url").Text())
	if isOurPage(page) {
		point.GPUs = cmp.Or(r.count("num_gpus"), point.GPUs)
		c.measuredAt, _ = page.Get("date").Time(0) // tidyRows has checked it
	}
	m.finishPoint(c, point)
}

func (d *decoder) readPageEval(c *candidate, page record.Record) {
	scores := []record.Field{field("score", page.Get("mean_score")), field("score_se", page.Get("score_error"))}
	d.readEval(c, d.pageFields(page).With(scores...), "", nil)
}

// separateCollidingPageRows keeps the rows that differ in what a page's CSV
// leaves out, by giving each a fingerprint made of its values.
func separateCollidingPageRows(candidates []*candidate) {
	first := map[result.Identity]*candidate{}
	colliding := map[result.Identity]bool{}
	for _, c := range candidates {
		if c.shape != pageRow {
			continue
		}
		if other, seen := first[c.point.Identity]; !seen {
			first[c.point.Identity] = c
		} else if !c.sameValues(other) {
			colliding[c.point.Identity] = true
		}
	}
	for _, c := range candidates {
		if c.shape == pageRow && colliding[c.point.Identity] {
			sum := sha256.Sum256(fmt.Append(nil, c.point.Fingerprint, c.point.Metrics))
			c.point.Fingerprint = fmt.Sprintf("csv-%x", sum[:8])
		}
	}
}
