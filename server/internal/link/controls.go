package link

import (
	"cmp"
	"slices"
	"strings"
)

// controls names what a person sets, for each parameter that a page may have to speak of.
var controls = map[string]string{
	"unofficialRun":       "Added runs",
	"staged":              "Staged runs counted as published",
	"g_model":             "Model",
	"i_seq":               "Scenario",
	"i_prec":              "Precision",
	"g_rundate":           "As of",
	"g_runid":             "As of run",
	"i_dates":             "Dates",
	"i_dstart":            "From",
	"i_dend":              "To",
	"i_merge":             "Added runs drawn as one",
	"i_gpus":              "Series",
	"i_vendor":            "Vendor",
	"i_hw":                "Hardware",
	"i_framework":         "Framework",
	"i_fw":                "Framework's name holds",
	"i_disagg":            "Deployment",
	"i_spec":              "Decoding",
	"i_overview_current":  "Only the setup",
	"i_overview_baseline": "Against the setup",
	"i_metric":            "Metric",
	"i_xmode":             "Against",
	"i_pctl":              "Statistic",
	"basis":               "GPUs that rates are divided by",
	"gpu_price":           "Your price, $ per GPU-hour",
	"gpu_kw":              "Your power, kW per GPU",
	"i_optimal":           "Frontier points only",
	"e_bench":             "Task",
	"e_rundate":           "As of",
	"target":              "Target",
	"by":                  "Split each",
	"engine":              "Engines",
	"c_tier":              "Price",
	"c_mw":                "Power budget, megawatts",
	"c_costcap":           "Cost cap, $ per million tokens",
	"max_ttft":            "Longest TTFT, seconds",
	"r_range":             "Window",
	"r_active":            "Hardware",
	"state":               "State",
	"decision":            "Decision",
	"verdict":             "Verdict",
	"branch":              "Branch",
	"pr":                  "PR",
	"repo":                "Repository",
	"q":                   "Find",
	"baseline":            "Against another run or date",
	"over":                "Lay another point over it",
}

// Control names the control of a parameter, or is empty if it has none.
func Control(name string) string {
	name, hardware, isOfOne := strings.Cut(name, ".")
	if isOfOne && controls[name] != "" {
		return controls[name] + ", for " + strings.ToUpper(hardware)
	}
	return controls[name]
}

// Spoken is the error as a person who used a form should read it.
func (e *Error) Spoken() string {
	return cmp.Or(Control(e.Param), "Parameter "+e.Param) + ": " + e.Cause.Error()
}

const (
	readBySelection = "unofficialRun staged g_model i_prec g_rundate g_runid sort " +
		"i_gpus i_vendor i_hw i_framework i_fw i_disagg i_spec engine "
	readByCurves = readBySelection + "i_seq i_pctl i_metric basis gpu_price gpu_kw max_ttft i_active i_hide "
)

var readBy = map[Page]string{
	Inference:   readByCurves + "i_dates i_dstart i_dend i_merge i_xmode i_xmetric i_best i_optimal i_overview_current i_overview_baseline",
	Evaluation:  readBySelection + "e_bench e_rundate e_view e_active i_hide i_dstart i_dend",
	Compare:     readByCurves + "target i_dates by c_tier ref compare",
	Calculator:  readByCurves + "target i_dates c_tier c_costcap c_mw",
	Historical:  readByCurves + "target i_dstart i_dend i_best",
	Reliability: "unofficialRun staged g_rundate i_vendor i_hw r_range r_active i_dstart i_dend sort",
	Runs:        "state decision verdict g_model i_hw branch pr repo q i_dstart i_dend",
}

// Reads lists the parameters that change the data of a page of charts or runs.
func (p Page) Reads() []string { return strings.Fields(readBy[p]) }

// InForce lists the link's parameters that a page reads and that a person may set.
func (q Query) InForce(page Page) []Pair {
	read := page.Reads()
	return slices.DeleteFunc(q.Pairs(), func(pair Pair) bool {
		isOff := pair.Name == "i_optimal" && q.FrontierOnly == Off
		return isOff || controls[pair.Name] == "" || !slices.Contains(read, pair.Name)
	})
}

// Without gives the link with one parameter unset.
func (q Query) Without(name string) Query {
	values := map[string][]string{}
	for _, pair := range q.Pairs() {
		if pair.Name != name {
			values[pair.Name] = []string{pair.Value}
		}
	}
	rest, _ := Parse(values) // it reads what it wrote
	return rest
}
