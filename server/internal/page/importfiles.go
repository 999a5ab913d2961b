package page

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// filesShown bounds the table of files, whose every row has fields to send back.
const filesShown = 200

// fileField names the control of one field of one file.
func fileField(path, field string) string { return ForPrefix + url.QueryEscape(path) + "." + field }

// ParseFileField reads what follows ForPrefix in the name of a control.
func ParseFileField(name string) (path, field string, ok bool) {
	at := strings.LastIndex(name, ".")
	path, err := url.QueryUnescape(name[:max(at, 0)])
	return path, name[at+1:], err == nil && at > 0
}

func importedFiles(form ImportForm) (files []views.ImportedFile, note string) {
	edited := map[string]bool{}
	for name := range form.Values {
		if rest, ok := strings.CutPrefix(name, ForPrefix); ok && form.Values.Get(name) != "" {
			path, _, _ := ParseFileField(rest)
			edited[path] = true
		}
	}
	reports := form.Reports
	if len(reports) > filesShown {
		note = fmt.Sprintf("Of %d files, these are the first %d, starting with those that need something.", len(reports), filesShown)
		isFine := func(r result.FileReport) bool { return r.Trouble == "" && r.Rows.Rejected == 0 }
		reports = lists.First(lists.Sorted(reports, func(a, b result.FileReport) int {
			return 2*lists.FalseFirst(!edited[a.Path], !edited[b.Path]) + lists.FalseFirst(isFine(a), isFine(b))
		}), filesShown)
	}
	return lists.Map(reports, func(r result.FileReport) views.ImportedFile { return importedFile(r, form) }), note
}

func importedFile(r result.FileReport, form ImportForm) views.ImportedFile {
	file := views.ImportedFile{Name: r.Path, Tone: views.Quiet}
	if slices.Contains(form.Files, r.Upload) {
		file.Upload = r.Upload
	}
	if r.Trouble != "" {
		file.About, file.Tone = "Not read: "+r.Trouble, views.Bad
		return file
	}
	var fates []string
	for _, fate := range []struct {
		word  string
		count int
	}{
		{word: "kept", count: r.Rows.Kept}, {word: "duplicate", count: r.Rows.Duplicate},
		{word: "failed", count: r.Rows.Failed}, {word: "rejected", count: r.Rows.Rejected},
	} {
		if fate.count > 0 {
			fates = append(fates, words.Plural(fate.count, "row")+" "+fate.word)
		}
	}
	file.About = words.Join(": ", r.Format, strings.Join(fates, ", "))
	if r.Rows.Failed+r.Rows.Rejected > 0 {
		file.Tone = views.Bad
	}
	if r.Path == form.RefusedFile { // the alert may be far above
		file.About, file.Tone = strings.Replace(form.Refusal, " for "+r.Path, "", 1), views.Bad
	}
	if len(r.Fields)+len(r.Missing) == 0 {
		return file
	}
	for _, f := range rowFields {
		file.Values = append(file.Values, importedValue(r, f, form.Values))
	}
	file.Values = append(file.Values, otherValues(r, form.Values)...)
	return file
}

func importedValue(r result.FileReport, f rowField, values url.Values) views.ImportedValue {
	taken := r.Fields[f.reported]
	name := fileField(r.Path, f.name)
	value := views.ImportedValue{
		Field:  input(views.Text, name, f.short, strings.Join(taken.Values, ", ")),
		From:   strings.Join(lists.Map(taken.From, func(from result.Giver) string { return string(from) }), ", "),
		Needed: slices.Contains(r.Missing, f.reported),
	}
	if taken.HasMore {
		value.Placeholder += " and more"
	}
	value.Value, value.Spoken = values.Get(name), f.label+" of "+r.Path
	// One value for the whole file would overwrite the rows that differ, or that have their own.
	value.Fixed = value.Value == "" && (len(taken.Values) > 1 || value.Needed && len(taken.Values) > 0)
	switch {
	case value.Needed && value.Fixed:
		value.From = "some rows need it: fill it in above"
	case value.Needed:
		value.From = "needed"
	case (f.name == "isl" || f.name == "osl") && len(taken.Values) == 0 && len(r.Fields["scenario_type"].Values) > 0:
		value.Placeholder, value.From, value.Fixed = "agentic", "no fixed length", true
	}
	return value
}

// otherValues gives the GPU count that the fields make, and a place for the fields that have none of their own.
func otherValues(r result.FileReport, values url.Values) []views.ImportedValue {
	var read []string
	var from []result.Giver
	for _, name := range []string{"dp_size", "pp", "ep", "num_gpus", "prefill_tp", "decode_tp", "spec_decoding"} {
		taken := r.Fields[name]
		if text := strings.Join(taken.Values, ","); !slices.Contains([]string{"", "0", "1", "none"}, text) {
			read = append(read, name+"="+text)
			from = append(from, taken.From...)
		}
	}
	name := fileField(r.Path, MoreField)
	more := views.ImportedValue{Field: input(views.Text, name, "Other", strings.Join(read, " "))}
	more.Value, more.Spoken = values.Get(name), "Other fields of "+r.Path
	more.From = strings.Join(lists.Distinct(from, func(g result.Giver) string { return string(g) }), ", ")
	if lacking := lists.Keep(r.Missing, func(field string) bool { return !hasControl(field) }); len(lacking) > 0 {
		more.Needed, more.From = true, "needs "+strings.Join(lacking, ", ")
	}
	counts := cmp.Or(strings.Join(r.Fields["gpus"].Values, ", "), "–")
	gpus := views.ImportedValue{Field: views.Field{Label: "GPUs", Placeholder: counts}, Fixed: true}
	return []views.ImportedValue{more, gpus}
}

// columnChoices are the fields that a table's column is most often mapped to.
var columnChoices = []views.Option{
	option("", "as it is"), option(LeaveOut, "leave out"),
	option("hw", "Hardware"), option("model", "Model"), option("framework", "Framework"), option("precision", "Precision"),
	option("tp", "Tensor parallelism"), option("dp_size", "Data-parallel replicas"), option("num_gpus", "GPUs in all"),
	option("isl", "Input length"), option("osl", "Output length"), option("conc", "Concurrency"),
	option("request_rate", "Request rate, req/s"), option("spec_decoding", "Speculation"), option("offloading", "KV offload"),
	option("date", "Date"),
	option("total_token_throughput", "Total tok/s, all GPUs"), option("output_throughput", "Output tok/s, all GPUs"),
	option("input_throughput", "Input tok/s, all GPUs"),
	option("tput_per_gpu", "Total tok/s per GPU"), option("output_tput_per_gpu", "Output tok/s per GPU"),
	option("median_intvty", "Median tok/s/user"), option("mean_intvty", "Mean tok/s/user"), option("p90_intvty", "p90 tok/s/user"),
}

func columnFields(form ImportForm) []views.Field {
	const columnsShown = 60
	choices := slices.Clone(columnChoices)
	for _, family := range []string{"tpot", "ttft", "e2el"} {
		for _, stat := range []string{"median", "mean", "p90", "p99"} {
			for _, unit := range []string{"ms", "s"} {
				choices = append(choices, option(stat+"_"+family+"_"+unit, stat+" "+strings.ToUpper(family)+", "+unit))
			}
		}
	}
	var columns []string
	for _, r := range form.Reports {
		for _, column := range r.OwnColumns {
			columns = lists.AppendNew(columns, column)
		}
	}
	return lists.Map(lists.First(columns, columnsShown), func(column string) views.Field {
		return selectField(MapPrefix+url.QueryEscape(column), column, slices.Clone(choices)...)
	})
}
