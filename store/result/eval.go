package result

// EvalIdentity tells an eval from the others of its run. Its Scenario is zero
// when the row gave no lengths.
type EvalIdentity struct {
	Config
	Scenario
	Task string
	// Conc is 0 when the row gave none.
	Conc int
}

// Eval is one accuracy measurement of one configuration.
type Eval struct {
	// ID is positive and under 2⁵³.
	ID    int64
	RunID string
	EvalIdentity
	// Metrics holds em_strict, em_flexible and score, each with its _se, and n_eff.
	Metrics Metrics
	Source  Source
	// ResultFile is where an aggregate's row says that its job wrote it. One of
	// the path's folders is the name of that job's artifact.
	ResultFile string
}

// FailedEval is an eval that could not run. It has no score, and replaces nothing.
type FailedEval struct {
	Model     string `json:"model"`
	Hardware  string `json:"hardware"`
	Framework string `json:"framework"`
	Precision string `json:"precision"`
	Spec      string `json:"spec_method"`
	// Setup is the topology, or "" if the row gave none.
	Setup string `json:"setup"`
	Task  string `json:"task"`
	Conc  int    `json:"conc,omitempty"`
	Error string `json:"error"`
}

// Score is an eval's headline figure.
type Score struct {
	// Name is the metric that it came from.
	Name  string
	Value float64
	// StdErr is 0 when the row gave none.
	StdErr float64
}

// Score gives em_strict, else score, else em_flexible. The decoder rejects a
// row that has none of them.
func (e *Eval) Score() (Score, bool) {
	for _, name := range []string{"em_strict", "score", "em_flexible"} {
		if value, ok := e.Metrics.Get(name); ok {
			stdErr, _ := e.Metrics.Get(name + "_se")
			return Score{Name: name, Value: value, StdErr: stdErr}, true
		}
	}
	return Score{}, false
}

// Lowest gives the worst of the headline and the exact-match scores: the one
// that must reach the threshold.
func (e *Eval) Lowest() Score {
	lowest, _ := e.Score()
	if value, ok := e.Metrics.Get("em_flexible"); ok && value < lowest.Value {
		stdErr, _ := e.Metrics.Get("em_flexible_se")
		return Score{Name: "em_flexible", Value: value, StdErr: stdErr}
	}
	return lowest
}

// Series gives <hardware>_<framework>[_<spec>].
func (e *Eval) Series() string {
	return CurveKey{Hardware: e.Hardware, Framework: e.Framework, Spec: e.Spec}.Series()
}
