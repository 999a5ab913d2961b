package standin

import (
	"math"
	"strconv"
	"strings"
)

// Eval is one task's result on one configuration. It marshals to a row of the
// producer's aggregate.
type Eval struct {
	Config
	Task string
	// ISL and OSL are 0 for the eval of an agentic configuration.
	Conc, ISL, OSL int
	// Score is the strict exact match over N documents.
	Score float64
	N     int
	// Error, when set, is why the eval could not run.
	Error string
}

// Sample is one document of an eval. It passes if Answer equals Target.
type Sample struct {
	Question, Target string
	// Response is the model's whole text, and Answer what was extracted from it.
	Response, Answer string
}

// EvalRow makes a gsm8k result of DefaultConfig at 8192/1024.
func EvalRow(conc int, score float64) Eval {
	return Eval{Config: DefaultConfig(), Task: "gsm8k", Conc: conc, ISL: 8192, OSL: 1024, Score: score, N: 1319}
}

// With gives a changed copy.
func (e Eval) With(change func(*Eval)) Eval {
	change(&e)
	return e
}

func (e Eval) standardError() float64 {
	return math.Sqrt(max(ratio(e.Score*(1-e.Score), float64(e.N-1)), 0))
}

func (e Eval) identity() wireIdentity {
	identity := e.wire(e.Conc)
	if !e.Disaggregated() {
		// The producer reports a single node as one worker in each role.
		node := Pool{Workers: 1, TP: e.TP, EP: e.EP, DPAttention: e.DPAttention}
		identity.wirePools = newWirePools(node, node)
	}
	return identity
}

type wireEvalError struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

func (e Eval) wireError() *wireEvalError {
	if e.Error == "" {
		return nil
	}
	return &wireEvalError{Type: "RuntimeError", Message: e.Error}
}

type wireAggregateEval struct {
	wireIdentity
	ModelPrefix string         `json:"model_prefix"`
	ISL         int            `json:"isl"`
	OSL         int            `json:"osl"`
	Task        string         `json:"task"`
	Strict      *float64       `json:"em_strict"`
	StrictSE    *float64       `json:"em_strict_se"`
	Flexible    *float64       `json:"em_flexible"`
	FlexibleSE  *float64       `json:"em_flexible_se"`
	Score       *float64       `json:"score"`
	ScoreSE     *float64       `json:"score_se"`
	ScoreName   *string        `json:"score_name"`
	N           int            `json:"n_eff"`
	Source      string         `json:"source"`
	Succeeded   *bool          `json:"infrastructure_success,omitempty"`
	Error       *wireEvalError `json:"integration_error,omitempty"`
}

// MarshalJSON writes the eval as the producer's aggregate does, which leaves out PP.
func (e Eval) MarshalJSON() ([]byte, error) {
	row := wireAggregateEval{
		wireIdentity: e.identity(), ModelPrefix: e.Model, ISL: e.ISL, OSL: e.OSL, Task: e.Task,
		Source: e.artifactName() + "/" + evalResultsFile, Error: e.wireError(),
	}
	row.Hardware = strings.ToUpper(row.Hardware)
	row.PrefillPP = 0
	row.DecodePP = 0
	if e.CutNames {
		row.Source = "eval_results/" + row.Source
	}
	if e.CutNames || e.Error != "" {
		row.Succeeded = new(e.Error == "")
	}
	if e.Error == "" {
		se := e.standardError()
		row.Strict, row.Flexible, row.Score = &e.Score, &e.Score, &e.Score
		row.StrictSE, row.FlexibleSE, row.ScoreSE = &se, &se, &se
		row.ScoreName = new("em_strict")
		row.N = e.N
	}
	return marshal(row), nil
}

const (
	evalTimestamp   = "2026-01-01T00-00-00.000000"
	evalResultsFile = "results_" + evalTimestamp + ".json"
)

var evalFilters = []string{"strict-match", "flexible-extract"}

// EvalFiles makes the artifact of one eval job: its metadata, the harness's
// results and any samples.
func EvalFiles(e Eval, samples ...Sample) Artifact {
	results := wireEvalResults{Version: "0.4.9"}
	if e.Error != "" {
		// It still reports scores.
		results = wireEvalResults{Format: "inferencex-eval-v1", Error: e.wireError()}
		e.Score = 0
		e.N = 0
	}
	scores := map[string]float64{}
	for _, filter := range evalFilters {
		scores["exact_match,"+filter], scores["exact_match_stderr,"+filter] = e.Score, e.standardError()
	}
	results.Results = map[string]map[string]float64{e.Task: scores}
	results.Counts = map[string]map[string]int{e.Task: {"original": e.N, "effective": e.N}}
	files := map[string][]byte{
		"meta_env.json": marshal(struct {
			wireIdentity
			ModelPrefix string `json:"infmax_model_prefix"`
			ISL         string `json:"isl"`
			OSL         string `json:"osl"`
		}{wireIdentity: e.identity(), ModelPrefix: e.Model, ISL: strconv.Itoa(e.ISL), OSL: strconv.Itoa(e.OSL)}),
		evalResultsFile: marshal(results),
	}
	if len(samples) > 0 {
		files["samples_"+e.Task+"_"+evalTimestamp+".jsonl"] = sampleLines(samples)
	}
	return Artifact{Name: e.artifactName(), Data: Zip(files)}
}

type wireEvalResults struct {
	Version string                        `json:"lm_eval_version,omitempty"`
	Format  string                        `json:"result_format,omitempty"`
	Results map[string]map[string]float64 `json:"results"`
	Counts  map[string]map[string]int     `json:"n-samples"`
	Error   *wireEvalError                `json:"integration_error,omitempty"`
}

type wireSample struct {
	DocID     int                          `json:"doc_id"`
	Doc       map[string]string            `json:"doc"`
	Target    string                       `json:"target"`
	Arguments map[string]map[string]string `json:"arguments"`
	Responses [][]string                   `json:"resps"`
	Filtered  []string                     `json:"filtered_resps"`
	Filter    string                       `json:"filter"`
	Metrics   []string                     `json:"metrics"`
	Match     float64                      `json:"exact_match"`
}

// sampleLines writes a line for each document and filter, as the harness does.
func sampleLines(samples []Sample) []byte {
	var lines []byte
	for _, filter := range evalFilters {
		for id, sample := range samples {
			line := wireSample{
				DocID: id, Doc: map[string]string{"question": sample.Question}, Target: sample.Target,
				Arguments: map[string]map[string]string{"gen_args_0": {"arg_0": "Question: " + sample.Question + "\nAnswer:"}},
				Responses: [][]string{{sample.Response}}, Filtered: []string{sample.Answer},
				Filter: filter, Metrics: []string{"exact_match"},
			}
			if sample.Answer == sample.Target {
				line.Match = 1
			}
			lines = append(lines, marshal(line)...)
			lines = append(lines, '\n')
		}
	}
	return lines
}
