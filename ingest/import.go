package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/imports"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// ImportRequest is a set of files that a person brings.
type ImportRequest struct {
	// Files need only Name, and Data or Content.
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
	// SetFor gives fields to single files, by the paths in [result.FileReport]. They outrank what a file says.
	SetFor map[string]map[string]string
	// FromName is a regular expression for each file's path, whose groups are named after the fields that they give.
	FromName string
	// Columns gives the field that each of a table's own columns holds, or "" for one to leave out.
	Columns map[string]string
	// Decimal is "point" or "comma", for a table whose numbers read in two ways.
	Decimal string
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
	// Unapplied is the part of Note that says why the run lacks the state or the date that was asked for.
	Unapplied string
	// Files says what was read from each loose file. It is set on the last run, in a preview or not.
	Files []result.FileReport
}

// Import takes files through the same archive, decoder and tables as GitHub's
// artifacts. If they cannot be understood it says why and keeps nothing.
func (in *Ingester) Import(ctx context.Context, r ImportRequest) ([]Imported, error) {
	runs, err := in.importer.Import(ctx, imports.Request(r))
	if unread, ok := errors.AsType[*imports.Unread](err); ok {
		return nil, (*UnreadError)(unread)
	}
	if input, ok := errors.AsType[*imports.InputError](err); ok {
		return nil, (*InputError)(input)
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

// InputError refuses one input of an import, so that a form can name it in its own words.
type InputError struct {
	// Input is the name of the flag: set, map, from-name, decimal, date or run-id. Field and File may narrow it.
	Input, Field, File string
	Cause              error
}

func (e *InputError) Error() string { return (*imports.InputError)(e).Error() }
func (e *InputError) Unwrap() error { return ErrInvalid }

// CheckFromName refuses an ImportRequest.FromName that is no pattern, or names no field.
func CheckFromName(pattern string) error {
	_, err := imports.NamePattern(pattern)
	return err
}

// UnreadError refuses files that gave nothing. Its Cause names no flag.
type UnreadError struct {
	Cause error
	Files []result.FileReport
	// Missing names the fields that the rows lack. NeedsMap and NeedsDecimal say that Columns or Decimal may help.
	Missing                []string
	NeedsMap, NeedsDecimal bool
}

func (e *UnreadError) Error() string {
	text := e.Unwrap().Error()
	if slices.Contains(e.Missing, "isl") {
		text += "\nAgentic traces have no lengths: say --set scenario_type=agentic-coding."
	}
	if e.NeedsMap {
		text += "\nName a table's columns with --map COLUMN=FIELD, for example: --map 'Total tok/s=total_token_throughput'"
	}
	if e.NeedsDecimal {
		text += "\nSay which the decimal mark is, with --decimal point or --decimal comma."
	}
	return text
}

// Unwrap gives a [MissingFieldsError] if the rows lack fields.
func (e *UnreadError) Unwrap() error {
	if len(e.Missing) > 0 {
		return &MissingFieldsError{Fields: e.Missing, Cause: e.Cause}
	}
	return e.Cause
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
