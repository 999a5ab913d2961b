package store

import (
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/store/signoff"
)

// SignoffInput gives what the warehouse holds of a reviewed run's sign-off. The caller adds the pull request and the evidence.
func (v *View) SignoffInput(judged *review.Review, detail result.Detail) signoff.Input {
	in := signoff.Input{Catalog: v.catalog, Review: judged.Publishing(), Jobs: detail.Jobs}
	everything := v.Tracks(func(result.CurveKey) bool { return true })
	for _, pick := range curve.Latest(everything, curve.Scope{Except: []*result.Run{judged.Run}}) {
		in.Published = append(in.Published, pick.CurveKey)
	}
	return in
}
