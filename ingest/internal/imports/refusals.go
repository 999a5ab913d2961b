package imports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// InputError is ingest.InputError, which describes the fields.
type InputError struct {
	Input, Field, File string
	Cause              error
}

func (e *InputError) Error() string {
	subject := strings.TrimSpace("--" + e.Input + " " + e.Field)
	if e.File != "" {
		subject += " for " + e.File
	}
	return subject + ": " + e.Cause.Error()
}

func (e *InputError) Unwrap() error { return refusal.ErrInvalid }

// Unread refuses files that gave nothing, with what is known of them. Package ingest words what would mend it.
type Unread struct {
	Cause error
	Files []result.FileReport
	// Missing, NeedsMap and NeedsDecimal are as in artifact.Output.
	Missing                []string
	NeedsMap, NeedsDecimal bool
}

func (e *Unread) Error() string { return e.Cause.Error() }
func (e *Unread) Unwrap() error { return e.Cause }

// maxReasons bounds how many problems and rejected rows a refusal explains.
const maxReasons = 5

// checkUnderstood refuses files that gave nothing. Failed rows are something, and so are files that add to a run.
func checkUnderstood(out artifact.Output, addsToRun bool) error {
	troubled := out.Rows.Rejected+len(out.Problems) > 0
	if out.Rows.Kept > 0 || !troubled && (out.Rows.Failed > 0 || addsToRun) {
		return nil
	}
	reasons := slices.Clone(out.Problems[:min(len(out.Problems), maxReasons)])
	for _, row := range out.Skipped {
		reason := "A row was rejected: " + row.Reason
		onlyLacks := strings.Count(row.Reason, "is missing or blank") == strings.Count(row.Reason, "; ")+1 // which Missing tells
		if row.Fate == result.Rejected && !onlyLacks && len(reasons) < maxReasons && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	if out.Rows.Read+len(reasons) == 0 {
		reasons = []string{"The files hold no results."}
	}
	counts := fmt.Sprintf("%s read, %d failed, %d rejected.", review.Plural(out.Rows.Read, "row"), out.Rows.Failed, out.Rows.Rejected)
	return &Unread{
		Cause: refusal.Invalid("nothing was imported: %s", strings.Join(slices.Insert(reasons, 0, counts), "\n")),
		Files: out.Files, Missing: out.Missing, NeedsMap: out.NeedsMap, NeedsDecimal: out.NeedsDecimal,
	}
}
