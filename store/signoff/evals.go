package signoff

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/curvehouse/curvehouse/store/review"
)

var evalJob = regexp.MustCompile(`\bevals?\b`)

func (j *judge) evals() outcome {
	o := j.scores()
	if o.status == Pass {
		o = j.unlessEvalsAreMissing(o)
	}
	return o.at(j.section("evals"))
}

func (j *judge) scores() outcome {
	evals := j.Review.Evals
	if unrun := j.Review.FailedEvals; len(unrun) > 0 {
		return fail("%s could not run: %s", review.Plural(len(unrun), "eval"), quoted(unrun[0].Error))
	}
	if len(evals) == 0 {
		return j.unlessPartial(fail("The run has no evals"))
	}
	margin := func(e review.Eval) float64 { return e.Source.Lowest().Value - e.Threshold }
	closest := slices.MinFunc(evals, func(a, b review.Eval) int { return cmp.Compare(margin(a), margin(b)) })
	score := say("%.4f on %s", closest.Score, quoted(closest.Task))
	if lowest := closest.Source.Lowest(); lowest.Value < closest.Score && (!closest.Passed || len(evals) > 1) {
		score = say("%.4f (%s) on %s", lowest.Value, lowest.Name, quoted(closest.Task))
	}
	failing := slices.DeleteFunc(slices.Clone(evals), func(e review.Eval) bool { return e.Passed })
	threshold := say("%g", closest.Threshold)
	if closest.Threshold == 0 {
		threshold = say("0, which no score can miss")
	}
	switch {
	case len(evals) == 1 && closest.Passed:
		return pass("Its eval scores %s, which reaches the threshold of %s", score, threshold)
	case len(evals) == 1:
		return fail("Its eval scores %s, under the threshold of %s", score, threshold)
	case closest.Passed:
		return pass("Each of %d evals reaches its threshold; the closest scores %s against %s", len(evals), score, threshold)
	}
	return fail("%d of %d evals fall short; the worst scores %s against %s", len(failing), len(evals), score, threshold)
}

// unlessEvalsAreMissing takes back a pass of scores that are not all of the run's, or not of what it measured.
// The benchmark evaluates only some configurations, so a curve without an eval is named and is no doubt.
func (j *judge) unlessEvalsAreMissing(o outcome) outcome {
	for _, job := range withoutSuccess(j.benchmarkJobs()) {
		if evalJob.MatchString(job.Name) {
			o.status = Unknown
			return o.then(", but the job %s did not succeed", quoted(job.Name))
		}
	}
	curves, uncovered := len(j.Review.Curves), 0
	for i := range j.Review.Curves {
		if !j.Review.Curves[i].Evaluated {
			uncovered++
		}
	}
	switch uncovered {
	case 0:
	case curves:
		o.status = Unknown
		return o.then(", but no eval is of a configuration that the run's curves measure")
	default:
		o = o.then("; no eval covers %d of its %d curves", uncovered, curves)
	}
	return j.soFar(o)
}
