package artifact

import (
	"cmp"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
)

func isAIPerfSummary(r record.Record, instructed bool) bool {
	return instructed && r.Get("request_latency", "request_count", "error_request_count").Record().Has("avg")
}

var (
	// AIPerf's inter-token latency is a mean for each request, which the benchmark calls TPOT.
	aiperfLatencies = map[string]string{
		"time_to_first_token": "ttft", "inter_token_latency": "tpot", "inter_chunk_latency": "itl", "request_latency": "e2el",
	}
	aiperfFigures = map[string]string{
		"total_token_throughput": "total_token_throughput", "output_token_throughput": "output_throughput",
		"request_throughput": "request_throughput", "request_count": "completed", "error_request_count": "failed",
		"benchmark_duration": "duration", "effective_concurrency": "concurrency",
	}
)

// readAIPerf reads the summary of one AIPerf profile.
func (d *decoder) readAIPerf(c *candidate, raw record.Record) {
	c.id = d.rowID(raw)
	d.readDate(c, aiperfTime(raw))
	config := raw.Get("input_config")
	own := aiperfWorkload(config, raw.Get("metadata"))
	for from, to := range aiperfFigures {
		own = own.Fill(field(to, raw.Get(from).At("avg")))
	}
	// A count is left out when it is 0.
	own = own.Fill(field("completed", raw.Get("request_latency").At("count")))
	if !raw.Has("request_latency") {
		own = own.Fill(numberField("completed", 0))
	}
	completed, _ := own.Get("completed").Float()
	for i, name := range []string{"input_sequence_length", "output_sequence_length"} {
		if mean, given := raw.Get(name).At("avg").Float(); given {
			own = own.Fill(field(lengths[i].total, raw.Get(name).At("sum"))).Fill(numberField(lengths[i].total, math.Round(mean*completed)))
		}
	}
	own = withAIPerfLatencies(own, raw)
	// Without a total, the rate is over the same time as the output's.
	own = own.Fill(field("total_token_throughput", totalByShare(own)))
	d.summaries = append(d.summaries, summaryOf(c, own))
	model := cmp.Or(config.At("endpoint", "model_names").First().Text(), config.At("models", "items").First().At("name").Text())
	d.readWhole(c, own, statements{hints: record.Record{textField("model", model)}})
	if c.point == nil {
		return
	}
	if raw.Get("was_cancelled").True() {
		c.doubt("cancelled", "was cancelled before its end")
	}
	if valid, stated := raw.Get("metadata").At("submission_valid").Bool(); stated && !valid {
		reasons := strings.Join(texts(raw.Get("metadata").At("submission_invalid_reasons")), ", ")
		c.doubt("invalid", "is no valid submission by AIPerf's own check: %.200s", cmp.Or(reasons, "it gives no reason"))
	}
}

func aiperfTime(raw record.Record) record.Value {
	if nanoseconds, ok := raw.Get("min_request_timestamp", "minimum_request_timestamp").At("avg").Float(); ok {
		return record.Number(nanoseconds / 1e9)
	}
	return raw.Get("start_time")
}

func withAIPerfLatencies(own, raw record.Record) record.Record {
	add := func(from, family string) {
		block := raw.Get(from).Record()
		own = withLatency(own, family, block, unitsPerSecond[block.Get("unit").Lower()])
	}
	for from, family := range aiperfLatencies {
		add(from, family)
	}
	if isAgentic(own) { // as the benchmark's agentic rows have them
		add("full_response_inter_token_latency", "tpot")
		own = slices.DeleteFunc(own, func(f record.Field) bool { return strings.HasSuffix(f.Name, "_itl") })
		add("inter_token_latency", "itl")
		add("full_response_inter_token_latency", "itl")
	}
	return own
}

// aiperfWorkload reads the load and the requests from either layout of AIPerf's configuration.
func aiperfWorkload(config, metadata record.Value) record.Record {
	load, input := config.At("loadgen").Record(), config.At("input").Record()
	for phase := range config.At("phases").Items() {
		if phase.Record().Get("kind", "name").Lower() != "warmup" {
			load = phase.Record()
		}
	}
	if dataset := config.At("datasets").First(); dataset.IsObject() {
		input = dataset.Record()
	}
	var own record.Record
	own = own.Fill(field("conc", load.Get("concurrency")), field("request_rate", load.Get("request_rate", "rate")))
	loader := input.Get("public_dataset", "dataset", "detected_loader").Text()
	scenario := cmp.Or(metadata.At("scenario").Lower(), config.At("scenario").Lower())
	switch {
	case strings.Contains(scenario, "agent"), strings.Contains(loader, "cc_traces"):
		// The benchmark's rows name these traces by their repository.
		name := strings.ReplaceAll(strings.TrimPrefix(loader, "semianalysis_"), "_", "-")
		name = cmp.Or(describe("dataset", metadata.At("dataset")), name)
		return own.Fill(textField("scenario_type", "agentic"), textField("dataset", name))
	case loader != "" || !input.Get("file", "path").Absent():
		return own.Fill(textField("dataset_name", cmp.Or(loader, path.Base(input.Get("file", "path").Text()))))
	}
	prompts := input.Get("prompt", "prompts").Record()
	for i, other := range []string{"input_tokens", "output_tokens"} {
		length := prompts.Get(lengths[i].field, other)
		if length.IsObject() {
			length = length.At("mean")
		}
		own = own.Fill(field(lengths[i].field, length))
	}
	return own
}

var telemetryTable = regexp.MustCompile(`(?i)[^\r\n]*\bgpu_(?:index|uuid)\b`)

// aiperfTable turns a summary's CSV, which has a line for each metric, into the one row of its JSON.
func aiperfTable(file record.Text, decimalMark rune) (record.Table, error) {
	text, err := file.Head(MaxFileBytes)
	if err != nil {
		return record.Table{}, err
	}
	if at := telemetryTable.FindStringIndex(text); at != nil {
		text = text[:at[0]]
	}
	lines, err := record.ReadCSV(record.TextOf(text), record.Limits{Depth: 1, Rows: maxRowValues}, record.Columns{
		IsHeader: func(header record.Record) bool { return header.Has("metric") && header.Has("avg") },
		Holds: func(column string) record.Content {
			if isStat(cmp.Or(statSynonyms[column], column)) {
				return record.Figures
			}
			return record.Unknown
		},
		DecimalMark: decimalMark,
	})
	if err != nil {
		return lines, err
	}
	var metrics []record.Field
	for line := range lines.Rows { // which are in memory, and so cannot fail
		name, unit := splitUnit(record.Name(line.Get("metric").Text()))
		metrics = append(metrics, field(name, record.Object(line.Without("metric").With(textField("unit", unit)))))
	}
	summary := record.New(metrics)
	return record.Table{Len: 1, Rows: func(yield func(record.Record, error) bool) { yield(summary, nil) }}, nil
}
