package ingest

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/imports"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// ImportRequest is a set of files that a person brings.
type ImportRequest struct {
	// Files need only Name and Data.
	Files []artifact.File
	// As is the state of the runs that are new or unofficial.
	As result.State
	// RunID, Date and Label describe the run that loose files become. Rows that
	// name their own run keep it and its date.
	RunID, Date, Label string
	// Set fills the fields that rows lack.
	Set   map[string]string
	Actor string
	// Preview reads the files and keeps nothing.
	Preview bool
	// Evidence holds further files, of those that artifact.IsEvidence names. They are never read into memory.
	Evidence []artifact.Stream
}

// Imported is one run of an import.
type Imported struct {
	Run *result.Run
	// Note says where the run is not as the request may expect.
	Note string
	// The rest is filled in a preview, and Review only when loose files make the run.
	Review  *review.Review
	Points  []result.Point
	Evals   []result.Eval
	Skipped []result.SkippedRow
}

// Import takes files through the same archive, decoder and tables as GitHub's
// artifacts. If they cannot be understood it says why and keeps nothing.
func (in *Ingester) Import(ctx context.Context, r ImportRequest) ([]Imported, error) {
	runs, err := in.importer.Import(ctx, imports.Request(r))
	if missing, ok := errors.AsType[*imports.MissingFieldsError](err); ok {
		return nil, (*MissingFieldsError)(missing)
	}
	if err != nil {
		return nil, err
	}
	imported := make([]Imported, len(runs))
	for i, run := range runs {
		imported[i] = Imported(run)
	}
	return imported, nil
}

// MissingFieldsError refuses an import whose rows lack fields that Set could fill.
type MissingFieldsError struct {
	Fields []string
	Cause  error
}

func (e *MissingFieldsError) Error() string {
	return fmt.Sprintf("%v\nThe rows lack %s. Supply them, for example: %s",
		e.Cause, strings.Join(e.Fields, ", "), artifact.ExampleSet(e.Fields))
}

func (e *MissingFieldsError) Unwrap() error { return e.Cause }
