package api

import (
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store/catalog"
)

// described is what the OpenAPI document says of a parameter. Without a kind, it takes the shape that links give it.
type described struct {
	text  string
	shape link.Shape
}

func ofLinks(text string) described { return described{text: text} }

func one(kind link.Kind, text string) described {
	return described{text: text, shape: link.Shape{Kind: kind}}
}

func many(kind link.Kind, text string) described {
	return described{text: text, shape: link.Shape{Kind: kind, IsList: true}}
}

var parameters = map[string]described{
	"unofficialRun":       ofLinks("Runs of any state to set beside the published results, fetched if need be"),
	"staged":              ofLinks("Count staged runs as published"),
	"g_model":             ofLinks("A model's key, display name or slug"),
	"i_seq":               ofLinks("A scenario: 8k/1k, any other <isl>/<osl>, or agentic-traces"),
	"i_prec":              ofLinks("Precisions"),
	"g_rundate":           ofLinks("The published results as of this day"),
	"g_runid":             ofLinks("The published results as of this run"),
	"i_dates":             ofLinks("Days, or DATE~rID for a run of any state"),
	"i_dstart":            ofLinks("The first day of a range"),
	"i_dend":              ofLinks("The last day of a range"),
	"i_merge":             ofLinks("Take the named runs as one curve"),
	"i_gpus":              ofLinks("Series or hardware; on /compare, each is a side"),
	"i_vendor":            ofLinks("Vendors"),
	"i_hw":                ofLinks("Hardware"),
	"i_fw":                ofLinks("Parts of frameworks' names"),
	"i_framework":         ofLinks("Frameworks, by their whole names"),
	"sort":                ofLinks("A column of the table, after a minus sign for the greatest first"),
	"all":                 ofLinks("Every page of the list"),
	"e_view":              ofLinks("The latest evals or, over time, those of every run"),
	"i_overview_current":  ofLinks("One setup of the published curves, as in the old overview's links"),
	"i_overview_baseline": ofLinks("One setup of the other dates and runs"),
	"i_disagg":            ofLinks("Kinds of deployment"),
	"i_spec":              ofLinks("With speculation, or without"),
	"i_metric": ofLinks("The metric: " +
		strings.Join(lists.Map(catalog.Metrics(), func(m catalog.Metric) string { return m.Key }), ", ")),
	"i_xmode":        ofLinks("The x axis"),
	"i_pctl":         ofLinks("The statistic of latencies and interactivity"),
	"i_xmetric":      ofLinks("The field, such as p90_ttft, that input metrics are set against"),
	"basis":          ofLinks("Whether input and output rates are divided by all GPUs, or by their own pool's"),
	"gpu_price":      ofLinks("Your own dollars per GPU-hour: 2.5, or b200:2.5,mi355x:1.8"),
	"gpu_kw":         ofLinks("Your own kW per GPU, written as gpu_price is"),
	"max_ttft":       ofLinks("Leave out points with a longer time to first token, in seconds"),
	"i_active":       ofLinks("The series that are on in the legend"),
	"i_hide":         ofLinks("The legend's entries that are off"),
	"i_best":         ofLinks("Only the best series of each hardware"),
	"i_optimal":      ofLinks("Only frontier points"),
	"e_bench":        ofLinks("An eval's task"),
	"e_rundate":      ofLinks("The published evals as of this day"),
	"e_active":       ofLinks("The series that are on in the legend"),
	"target":         ofLinks("Interactivities, in tok/s/user"),
	"by":             ofLinks("Split each side"),
	"ref":            ofLinks("The hardware that the overview's cells lead to"),
	"engine":         ofLinks("community keeps only vLLM and SGLang"),
	"compare":        ofLinks("The overview's period of change"),
	"c_tier":         ofLinks("A price tier of the catalog, such as costh or costr"),
	"c_mw":           ofLinks("A budget, in megawatts"),
	"c_costcap":      ofLinks("A limit, in dollars per million tokens"),
	"r_range":        ofLinks("The period"),
	"r_active":       ofLinks("The hardware that is on in the legend"),
	"state":          ofLinks("A run's state"),
	"decision":       ofLinks("Decisions"),
	"verdict":        ofLinks("Verdicts"),
	"from":           ofLinks("The first day"),
	"to":             ofLinks("The last day"),
	"model":          ofLinks("A model's key, display name or slug"),
	"hardware":       ofLinks("Hardware"),
	"branch":         ofLinks("A branch"),
	"pr":             ofLinks("A pull request's number"),
	"repo":           ofLinks("OWNER/NAME of a pull request, if that is not the repository of the official runs"),
	"q":              ofLinks("A run's ID, a run's or a pull request's address, #1162, or part of a title, branch or commit"),
	"page":           ofLinks("The page, from 1"),
	"baseline":       ofLinks("Another run, or a day, to compare with"),
	"attempt":        ofLinks("The attempt that the caller has seen; any other is refused"),
	"panel":          ofLinks("One chart over time, such as kv or queue"),
	"span":           ofLinks("From and to, in seconds from the start of the measurement"),
	"samples":        ofLinks("How many samples a series may have"),
	"evidence":       ofLinks("Fetch also the evidence that is too large to fetch unasked"),
	"filter":         ofLinks("Which documents"),
	"format":         ofLinks("The form of the answer"),
	"date":           one(link.Day, "A day"),
	"exact":          one(link.Switch, "Only what was measured on that day; write true"),
	"runId":          one(link.Text, "A run's ID; /api/unofficial-run takes several, separated by commas"),
	"exactRun":       one(link.Switch, "Only that run's points; write true"),
	"view":           one(link.Text, "The shape of the rows"),
	"sequence":       one(link.Text, "With view=calculator, a scenario such as 8k/1k"),
	"powerValid":     one(link.Text, "Only rows whose power is valid"),
	"isl":            one(link.Integer, "The input length, in tokens; required unless the type is agentic_traces"),
	"osl":            one(link.Integer, "The output length, in tokens; required unless the type is agentic_traces"),
	"benchmarkType":  one(link.Text, "The kind of workload"),
	"eval_result_id": one(link.Integer, "An eval's ID"),
	"doc_id":         one(link.Integer, "One document's number"),
	"offset":         one(link.Integer, "How many documents to skip"),
	"limit":          one(link.Integer, "How many documents to give"),
	"id":             one(link.Integer, "A point's ID"),
	"workloads":      many(link.Text, "Lengths such as 8192x1024"),
	"tiers":          many(link.Number, "Interactivities, in tok/s/user"),
	"weights":        many(link.Number, "With view=scores, one for each tier"),
	"alpha":          one(link.Number, "With view=scores, the weight of input tokens, from 0 to 10"),
	"table":          one(link.Text, "Which rows"),
	"framework":      many(link.Text, "Frameworks"),
	"run":            many(link.Text, "Runs, of any state"),
	"reason":         one(link.Text, "Why, for the journal"),
	"point":          one(link.Integer, "A point's ID, to act on it alone"),
	"merge_run":      one(link.Text, "The merge run whose date and changelog to take"),
	"force":          one(link.Switch, "Publish past the warnings that would stop it"),
	"since":          one(link.Day, "How far back to look"),
	"url":            one(link.Text, "The other dashboard's address"),
	"before":         one(link.Day, "The day before which runs are old"),
	"runs":           one(link.Text, "The IDs of the listed runs to remove, separated by commas"),
	"as":             one(link.Text, "The state to keep the results in"),
	"run_id":         one(link.Text, "The run that the files belong to"),
	"label":          one(link.Text, "The run's title"),
	"set":            one(link.Text, "FIELD=VALUE for rows that lack the field; it may be repeated"),
	"from_name":      one(link.Text, "A regular expression for each file's path, with groups named after fields"),
	"map":            one(link.Text, "COLUMN=FIELD for a table's own column; it may be repeated"),
	"decimal":        one(link.Text, "The decimal mark of a table whose numbers read in two ways"),
	"name":           one(link.Text, "The name of a file that is the whole body"),
	"preview":        one(link.Switch, "Say what would be read, and keep nothing"),

	"workload_weights": many(link.Number, "With view=scores, one for each workload"),
}

// parameterOf describes one word of a route's Params.
func parameterOf(word string) (parameter, error) {
	word, required := strings.CutSuffix(word, "!")
	name, choices, hasChoices := strings.Cut(word, "=")
	d, known := parameters[name]
	if known && d.shape.Kind == "" {
		d.shape, known = link.ShapeOf(name)
	}
	if !known {
		return parameter{}, fmt.Errorf("parameter %s is not described", name)
	}
	if hasChoices {
		d.shape.Choices = strings.Split(choices, "|")
	}
	p := parameter{Name: name, In: "query", Description: d.text, Required: required, Schema: &jsonschema.Schema{Type: string(d.shape.Kind)}}
	if d.shape.Kind == link.Day {
		p.Schema.Type, p.Schema.Format = "string", "date"
	}
	for _, choice := range d.shape.Choices {
		p.Schema.Enum = append(p.Schema.Enum, choice)
	}
	if d.shape.IsList {
		p.Schema, p.Explode = &jsonschema.Schema{Type: "array", Items: p.Schema}, new(false)
	}
	return p, nil
}
