package result

// CorrectionKind says how a mirrored dashboard differs from a run's artifacts.
type CorrectionKind string

// The kinds of correction.
const (
	Relabelled CorrectionKind = "relabelled" // under another model, hardware, framework, precision or method
	Rescaled   CorrectionKind = "rescaled"   // the same measurement, with other rates or another GPU count
	Replaced   CorrectionKind = "replaced"   // another measurement of the same configuration
	Purged     CorrectionKind = "purged"     // left out by the dashboard
	Added      CorrectionKind = "added"      // in no artifact
	// Unlisted points are absent there too, but nothing shows that this is on purpose.
	Unlisted CorrectionKind = "unlisted"
)

// Correction is one difference between a run's artifacts and the rows that a
// mirrored dashboard published for it.
type Correction struct {
	Kind CorrectionKind `json:"kind"`
	// One of PointID and EvalID is set, unless the row is not stored.
	PointID int64 `json:"point_id,omitempty"`
	EvalID  int64 `json:"eval_id,omitempty"`
	// Row names the point or the eval.
	Row string `json:"row"`
	// Artifacts and Source are what each says.
	Artifacts string `json:"artifacts"`
	Source    string `json:"source"`
	// Followed says that the stored row is as the dashboard has it.
	Followed bool `json:"followed"`
}

// Corrections sums up how a run's artifacts differ from a mirrored dashboard.
type Corrections struct {
	Source string `json:"source"`
	// Followed counts the differences in which the dashboard's word stands.
	Followed int `json:"followed"`
	// Overruled is set when a maintainer has chosen the artifacts.
	Overruled bool `json:"overruled"`
}

// Aliases lead from other IDs that a link may hold, such as a mirrored
// dashboard's, to the IDs of a run's points and evals.
type Aliases struct{ Points, Evals map[int64]int64 }
