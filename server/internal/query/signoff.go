package query

import (
	"context"

	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/store/signoff"
)

// Signoff is a run's answers to the merge checklist.
type Signoff struct {
	*signoff.Signoff
	// Site starts the links of its Markdown.
	Site     string
	Progress Progress
}

// AskSignoff checks a run, fetching all the evidence that it needs. For a merge it checks the run that it reuses.
func AskSignoff(ctx context.Context, source Source, id string) (*Signoff, error) {
	run, err := FindResults(source.View, id)
	if err != nil {
		return nil, err
	}
	judged, err := AskReview(ctx, source, run.ID, "")
	if err != nil {
		return nil, err
	}
	detail, err := source.View.Detail(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	kept, err := keptOf(ctx, source, run)
	if err != nil {
		return nil, err
	}
	_, progress, err := readEvidence(ctx, source, nil, signoff.Subjects(judged), true)
	if err != nil {
		return nil, err
	}
	r, err := signoffSoFar(ctx, source, judged, detail, kept)
	if err == nil {
		r.Progress = progress
	}
	return r, err
}

// signoffSoFar checks a run by the evidence that has been read.
func signoffSoFar(ctx context.Context, source Source, judged *review.Review, detail result.Detail, kept Kept) (r *Signoff, err error) {
	in := source.View.SignoffInput(judged, detail)
	switch pull := source.Pull; {
	case pull.Fault != "":
		in.PullFault = pull.Fault // what was last seen may have changed, so nothing passes by it
	case pull.Known == nil && pull.Asking:
		in.PullFault = "GitHub is being asked"
	default:
		in.Pull = pull.Known
	}
	if len(kept.Jobs) > 0 {
		if in.Evidence, in.Unread, err = source.Evidence.Stored(ctx, signoff.Subjects(in.Review)); err != nil {
			return nil, err
		}
	}
	return &Signoff{Signoff: signoff.Judge(in), Site: source.Site}, nil
}
