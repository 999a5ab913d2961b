package standin

import (
	"fmt"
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

func (e Eval) artifactName() string {
	lengths := lengthsName(e.ISL, e.OSL)
	return fmt.Sprintf("eval_%s_%s_%s", e.Model, lengths, e.jobName(lengths, e.Conc))
}

// MarshalJSON writes the eval as the producer's aggregate does.
func (e Eval) MarshalJSON() ([]byte, error) {
	identity, se := e.identity(), e.standardError()
	identity.Hardware = strings.ToUpper(identity.Hardware)
	return marshal(struct {
		wireIdentity
		ModelPrefix string  `json:"model_prefix"`
		ISL         int     `json:"isl"`
		OSL         int     `json:"osl"`
		Task        string  `json:"task"`
		Strict      float64 `json:"em_strict"`
		StrictSE    float64 `json:"em_strict_se"`
		Flexible    float64 `json:"em_flexible"`
		FlexibleSE  float64 `json:"em_flexible_se"`
		Score       float64 `json:"score"`
		ScoreSE     float64 `json:"score_se"`
		ScoreName   string  `json:"score_name"`
		N           int     `json:"n_eff"`
		Source      string  `json:"source"`
	}{identity, e.Model, e.ISL, e.OSL, e.Task, e.Score, se, e.Score, se, e.Score, se, "em_strict", e.N, e.artifactName() + "/" + evalResultsFile}), nil
}

const (
	evalTimestamp   = "2026-01-01T00-00-00.000000"
	evalResultsFile = "results_" + evalTimestamp + ".json"
)

var evalFilters = []string{"strict-match", "flexible-extract"}

// EvalFiles makes the artifact of one eval job: its metadata, the harness's
// results and any samples.
func EvalFiles(e Eval, samples ...Sample) Artifact {
	scores := map[string]float64{}
	for _, filter := range evalFilters {
		scores["exact_match,"+filter], scores["exact_match_stderr,"+filter] = e.Score, e.standardError()
	}
	files := map[string][]byte{
		"meta_env.json": marshal(struct {
			wireIdentity
			ModelPrefix string `json:"infmax_model_prefix"`
			ISL         string `json:"isl"`
			OSL         string `json:"osl"`
		}{e.identity(), e.Model, strconv.Itoa(e.ISL), strconv.Itoa(e.OSL)}),
		evalResultsFile: marshal(struct {
			Version string                        `json:"lm_eval_version"`
			Results map[string]map[string]float64 `json:"results"`
			Counts  map[string]map[string]int     `json:"n-samples"`
		}{"0.4.9", map[string]map[string]float64{e.Task: scores}, map[string]map[string]int{e.Task: {"original": e.N, "effective": e.N}}}),
	}
	if len(samples) > 0 {
		files["samples_"+e.Task+"_"+evalTimestamp+".jsonl"] = sampleLines(samples)
	}
	return Artifact{Name: e.artifactName(), Data: Zip(files)}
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
			lines = append(append(lines, marshal(line)...), '\n')
		}
	}
	return lines
}
