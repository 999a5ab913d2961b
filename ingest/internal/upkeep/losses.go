package upkeep

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// losses says how a database that was built without some entries differs from the old one, which may be nil.
func losses(before, after *store.View) (sentences []string) {
	if before == nil || before.Seq() == 0 {
		return []string{"No old database says what that changed. Look over the runs of that time: " +
			"one may be absent, or a retraction undone."}
	}
	for _, old := range slices.Backward(before.Runs()) {
		switch now := after.Run(old.ID); {
		case now == nil:
			sentences = append(sentences, fmt.Sprintf("Run %s is gone. It was %s.", old.ID, standing(old)))
		case standing(now) != standing(old):
			sentences = append(sentences, fmt.Sprintf("Run %s was %s, and is now %s.", old.ID, standing(old), standing(now)))
		case !bytes.Equal(encode.JSON(now), encode.JSON(old)):
			sentences = append(sentences, fmt.Sprintf("Run %s is described differently, and is still %s.", old.ID, standing(now)))
		}
	}
	for _, now := range slices.Backward(after.Runs()) {
		if before.Run(now.ID) == nil {
			sentences = append(sentences, fmt.Sprintf("Run %s was not in the old database, and is %s.", now.ID, standing(now)))
		}
	}
	if !bytes.Equal(encode.JSON(before.Catalog()), encode.JSON(after.Catalog())) {
		sentences = append(sentences, "The catalog is not the old database's. If you had a --catalog file, give it again.")
	}
	if len(sentences) == 0 {
		return []string{fmt.Sprintf("Every run stands as in the old database, which had applied %d entries.", before.Seq())}
	}
	return sentences
}

func standing(run *result.Run) string {
	var dated string
	if run.Date != "" {
		dated = " of " + run.Date
	}
	return fmt.Sprintf("%s with %s and %s%s",
		run.State, review.Plural(run.Points, "point"), review.Plural(run.Evals, "eval"), dated)
}
