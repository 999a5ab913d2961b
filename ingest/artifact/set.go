package artifact

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

// setField is a field that --set can fill. Its example shows its type.
type setField struct{ name, example string }

var setFields = func() []setField {
	fields := []setField{
		{name: "hw", example: "b200"},
		{name: "model", example: "dsr1"},
		{name: "framework", example: "sglang"},
		{name: "precision", example: "fp8"},
		{name: "tp", example: "8"},
		{name: "isl", example: "8192"},
		{name: "osl", example: "1024"},
		{name: "conc", example: "64"},
		{name: "task", example: "gsm8k"},
		{name: "infmax_model_prefix", example: "dsr1"},
		{name: "spec_decoding", example: "mtp"},
		{name: "image", example: "vllm/vllm-openai:v0.21.0"},
		{name: "ep", example: "8"},
		{name: "pp", example: "2"},
		{name: "dp_size", example: "2"},
		{name: "dcp_size", example: "2"},
		{name: "pcp_size", example: "2"},
		{name: "dp_attention", example: "true"},
		{name: "num_gpus", example: "8"},
		{name: "disagg", example: "true"},
		{name: "is_multinode", example: "true"},
		{name: "scenario_type", example: "agentic-coding"},
		{name: "offload_mode", example: "on"},
		{name: "kv_offloading", example: "dram"},
		{name: "kv_offload_backend", example: "lmcache"},
		{name: "recipe_fingerprint", example: "my-recipe"},
	}
	for _, role := range []roleFields{prefillFields, decodeFields} {
		for _, name := range []string{role.tp, role.ep, role.pp, role.dp, role.dcp, role.pcp, role.workers, role.gpus} {
			fields = append(fields, setField{name: name, example: "4"})
		}
		fields = append(fields, setField{name: role.dpAttention, example: "true"}, setField{name: role.hw, example: "b200"})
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
	for _, name := range slices.Sorted(maps.Keys(set)) {
		if err := CheckFieldName(record.Name(name)); err != nil {
			faults = append(faults, err.Error())
		} else if _, err := CheckField(record.Name(name), set[name]); err != nil {
			faults = append(faults, name+"="+err.Error())
		}
	}
	if faults == nil {
		return nil
	}
	return errors.New("--set: " + strings.Join(faults, "; "))
}

func (f setField) isCount() bool {
	_, isCount := record.String(f.example).Int()
	return isCount
}

// CheckField gives a value for a field as a [result.Reading] holds it, with 8k as 8192, or says what is wrong with either.
func CheckField(name, value string) (string, error) {
	if err := CheckFieldName(name); err != nil {
		return "", err
	}
	at := setFieldIndex(name)
	if lengths, err := result.ParseScenario(value + "/1"); err == nil && (name == "isl" || name == "osl") {
		return strconv.Itoa(lengths.ISL), nil
	}
	if want := setFields[at].unmetRequirement(record.String(value)); want != "" {
		return "", fmt.Errorf("%.40q must be %s, such as %s", value, want, setFields[at].example)
	}
	return value, nil
}

// CheckFieldName refuses a name that cannot be set, and lists those that can.
func CheckFieldName(name string) error {
	if setFieldIndex(name) >= 0 {
		return nil
	}
	names := make([]string, len(setFields))
	for i, f := range setFields {
		names[i] = f.name
	}
	return fmt.Errorf("%.40q is not a field; the fields are %s", name, strings.Join(names, ", "))
}

// unmetRequirement says what the value must be, or gives "" for a usable one.
func (f setField) unmetRequirement(value record.Value) string {
	_, isBool := value.Bool()
	n, isNumber := value.Int()
	// An aggregated deployment has no decode pool, and says so with zeros.
	mayBeZero := strings.Contains(f.name, "decode") || strings.HasSuffix(f.name, "_workers")
	switch {
	case f.isCount() && (!isNumber || n > math.MaxInt32 || n == 0 && !mayBeZero):
		return "a positive whole number"
	case f.example == "true" && !isBool:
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
