package artifact

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
)

// setField is a field that --set can fill. Its example shows its type.
type setField struct{ name, example string }

var setFields = func() []setField {
	fields := []setField{
		{"hw", "b200"}, {"model", "dsr1"}, {"framework", "sglang"}, {"precision", "fp8"},
		{"tp", "8"}, {"isl", "8192"}, {"osl", "1024"}, {"conc", "64"}, {"task", "gsm8k"},
		{"infmax_model_prefix", "dsr1"}, {"spec_decoding", "mtp"}, {"image", "vllm/vllm-openai:v0.21.0"},
		{"ep", "8"}, {"pp", "2"}, {"dp_size", "2"}, {"dcp_size", "2"}, {"pcp_size", "2"}, {"dp_attention", "true"}, {"num_gpus", "8"},
		{"disagg", "true"}, {"is_multinode", "true"}, {"scenario_type", "agentic-coding"},
		{"offload_mode", "on"}, {"kv_offloading", "dram"}, {"kv_offload_backend", "lmcache"}, {"recipe_fingerprint", "my-recipe"},
	}
	for _, role := range []roleFields{prefillFields, decodeFields} {
		for _, name := range []string{role.tp, role.ep, role.pp, role.dp, role.dcp, role.pcp, role.workers, role.gpus} {
			fields = append(fields, setField{name, "4"})
		}
		fields = append(fields, setField{role.dpAttention, "true"}, setField{role.hw, "b200"})
	}
	return fields
}()

func setFieldIndex(name string) int {
	return slices.IndexFunc(setFields, func(f setField) bool { return f.name == name })
}

func compareSetFields(a, b string) int {
	return cmp.Or(setFieldIndex(a)-setFieldIndex(b), cmp.Compare(a, b))
}

// CheckSet reports every unknown field and unusable value of --set.
func CheckSet(set map[string]string) error {
	var faults []string
	unknown := false
	for _, name := range slices.Sorted(maps.Keys(set)) {
		at := setFieldIndex(record.Name(name))
		if at < 0 {
			faults, unknown = append(faults, fmt.Sprintf("%.40q is not a field", name)), true
		} else if want := setFields[at].objection(record.String(set[name])); want != "" {
			faults = append(faults, fmt.Sprintf("%s=%.40q must be %s, as in %s", name, set[name], want, ExampleSet([]string{setFields[at].name})))
		}
	}
	if unknown {
		names := make([]string, len(setFields))
		for i, f := range setFields {
			names[i] = f.name
		}
		faults = append(faults, "the fields are "+strings.Join(names, ", "))
	}
	if faults == nil {
		return nil
	}
	return errors.New("--set: " + strings.Join(faults, "; "))
}

// objection says what the value must be, or gives "" for a usable one.
func (f setField) objection(value record.Value) string {
	example := record.String(f.example)
	_, wantsNumber := example.Int()
	_, isBool := value.Bool()
	n, isNumber := value.Int()
	// An aggregated deployment has no decode pool, and says so with zeros.
	mayBeZero := strings.Contains(f.name, "decode") || strings.HasSuffix(f.name, "_workers")
	switch {
	case wantsNumber && (!isNumber || n > math.MaxInt32 || n == 0 && !mayBeZero):
		return "a positive whole number"
	case example.True() && !isBool:
		return "true or false"
	case value.Absent():
		return "some text"
	}
	return ""
}

// ExampleSet shows how to supply the missing fields: "--set hw=b200 --set tp=8".
func ExampleSet(missing []string) string {
	flags := make([]string, len(missing))
	for i, name := range missing {
		example := "VALUE"
		if at := setFieldIndex(name); at >= 0 {
			example = setFields[at].example
		}
		flags[i] = "--set " + name + "=" + example
	}
	return strings.Join(flags, " ")
}

func setRecord(set map[string]string) record.Record {
	var fields []record.Field
	for _, name := range slices.Sorted(maps.Keys(set)) {
		if setFieldIndex(record.Name(name)) >= 0 {
			fields = append(fields, textField(record.Name(name), set[name]))
		}
	}
	return record.New(fields)
}

// otherSpellings are fields that say the same as a --set field, which must not
// outrank them.
var otherSpellings = map[string][]string{
	"spec_decoding":       {"mtp"},
	"infmax_model_prefix": {"model_prefix"},
	"recipe_fingerprint":  {"recipe-fingerprint"},
	"scenario_type":       {"benchmark_type", "isl"},
	"offload_mode":        {"kv_offloading", "offloading"},
	"kv_offloading":       {"offloading"},
}

// fill supplies what a row lacks. A row that gives its own size keeps it.
func (d *decoder) fill(r record.Record) record.Record {
	if len(d.set) == 0 {
		return r
	}
	sized := !r.Get("tp", "prefill_tp").Absent()
	return r.Fill(slices.DeleteFunc(slices.Clone(d.set), func(f record.Field) bool {
		resizes := strings.Contains(f.Name, "num_") || strings.HasSuffix(f.Name, "_tp")
		return sized && resizes || !r.Get(otherSpellings[f.Name]...).Absent()
	})...)
}
