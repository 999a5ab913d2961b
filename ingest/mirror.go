package ingest

import "context"

// Mirrored is the outcome of Mirror.
type Mirrored struct {
	Requests int `json:"requests"`
	// Runs counts the runs that were added or changed.
	Runs int `json:"runs"`
	// Missing lists the runs that are official here and absent from the source,
	// which withdraws runs without a trace.
	Missing []string `json:"missing"`
	// Withdrawn says which rows the source has dropped from runs that it still has.
	Withdrawn []string `json:"withdrawn"`
	// Corrected says which runs differ from their artifacts, to follow the source.
	Corrected []string `json:"corrected"`
	// Skipped says what the source would not give.
	Skipped []string `json:"skipped"`
}

// Mirror copies published history from a dashboard's /api/v1, one request at a
// time. Each model is committed alone, and skipped next time if it is unchanged.
func (in *Ingester) Mirror(ctx context.Context, address, actor string, progress Progress) (Mirrored, error) {
	outcome, err := in.mirror.Copy(ctx, address, actor, progress.internal())
	return Mirrored(outcome), err
}
