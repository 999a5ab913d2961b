package signoff

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// supportLane matches the jobs that plan, gather and report. Any other is taken to measure, so that a new kind cannot fail unseen.
var supportLane = regexp.MustCompile(`^(?:setup|check|collect|trigger|calc|compare|upload|comment|get|ingest)\b|\b(?:select|gate)\b`)

// measures is false of a support job, and of a lane that was skipped for having no work, which names no configuration.
func measures(job result.Job) bool {
	lane, configuration, _ := strings.Cut(job.Name, "/")
	isEmptyLane := job.Conclusion == "skipped" && (strings.Trim(configuration, " /") == "" || strings.Contains(configuration, "${{"))
	return !supportLane.MatchString(lane) && !isEmptyLane
}

func (j *judge) benchmarkJobs() []result.Job {
	return slices.DeleteFunc(result.LastAttempts(j.Jobs), func(job result.Job) bool { return !measures(job) })
}

// withoutSuccess keeps the jobs that ended in any other way. Unlike [result.Job.Failed], it counts a skipped one.
func withoutSuccess(jobs []result.Job) []result.Job {
	return slices.DeleteFunc(slices.Clone(jobs), func(job result.Job) bool { return job.Conclusion == "success" || job.Conclusion == "" })
}

// hasPull is false of a run that belongs to a pull request only as its merge.
func (j *judge) hasPull() bool { return j.Pull != nil || j.run.PR != 0 && j.run.IsSweep() }

func (j *judge) pullFault() quoted { return quoted(cmp.Or(j.PullFault, "GitHub has not been asked")) }

func (j *judge) sweep() outcome {
	if j.run.Origin == result.FromImport {
		return notApplicable("A local import has no jobs")
	}
	jobs := j.jobsOutcome().at(j.section("jobs"))
	if newer := j.Pull.NewerAttemptOf(j.run); newer > 0 {
		jobs.status = Unknown
		return jobs.then(", but that is as of attempt %d, and attempt %d is newer", j.run.Attempt, newer)
	}
	if jobs.status == Fail {
		return jobs
	}
	commit := quoted(result.ShortSHA(j.run.SHA))
	var holds, known bool
	if j.Pull != nil {
		holds, known = j.Pull.Holds(j.run.SHA)
	}
	switch {
	case known && !holds:
		return fail("Its commit %s is no longer in PR %d", commit, j.Pull.Number).at(j.Pull.URL + "/commits")
	case jobs.status == Unknown:
		return jobs
	case holds:
		return jobs.then(", on commit %s, which is still in PR %d", commit, j.Pull.Number)
	}
	jobs.status = Unknown
	switch {
	case !j.hasPull():
		return jobs.then(", but the run is no sweep of a known pull request")
	case j.Pull == nil:
		return jobs.then(", but whether commit %s is still in PR %d is not known: %s", commit, j.run.PR, j.pullFault())
	}
	return jobs.then(", but commit %s is not among those that GitHub lists of PR %d, which stop at 250", commit, j.Pull.Number)
}

func (j *judge) jobsOutcome() outcome {
	jobs := j.benchmarkJobs()
	unsuccessful := withoutSuccess(jobs)
	all := review.Plural(len(jobs), "benchmark job")
	switch {
	case len(unsuccessful) > 0:
		first := unsuccessful[0]
		return fail("%d of %s did not succeed, such as %s (%s)", len(unsuccessful), all, quoted(first.Name), quoted(first.Conclusion))
	case !j.run.Finished() || slices.ContainsFunc(jobs, func(job result.Job) bool { return job.Conclusion == "" }):
		return unknown("The run is still in progress")
	case len(j.Jobs) == 0:
		return unknown("No job of this run is known here")
	case len(jobs) == 0:
		return fail("No benchmark job ran")
	case j.run.EvalsOnly:
		return fail("It ran only evals, and no benchmark job")
	case j.run.Points == 0:
		return j.unlessPartial(fail("No benchmark job gave a point"))
	case j.run.Rows.Failed+j.run.Rows.Rejected > 0:
		rows := j.run.Rows
		return unknown("No benchmark job failed, yet %d of %s gave no result", rows.Failed+rows.Rejected, review.Plural(rows.Read, "row"))
	case len(jobs) == 1:
		return pass("Its one benchmark job succeeded%s", byAttempt(j.run))
	}
	return pass("All %s succeeded%s", all, byAttempt(j.run))
}

func byAttempt(run *result.Run) sentence {
	if run.Attempt > 1 {
		return say(" by attempt %d", run.Attempt)
	}
	return say("")
}

func (j *judge) reuse() outcome {
	switch {
	case !j.hasPull() && j.run.Event == "pull_request":
		return unknown("Which pull request the run swept is not known")
	case !j.hasPull():
		return notApplicable("The run is no sweep of a known pull request")
	case j.Pull == nil:
		return unknown("The comments of PR %d are not known: %s", j.run.PR, j.pullFault())
	}
	choice := j.Pull.Reuse
	switch {
	case j.Pull.ReuseFault != "":
		return unknown("Which run PR %d has chosen is not known: %s", j.Pull.Number, quoted(j.Pull.ReuseFault)).at(j.Pull.URL)
	case choice == nil:
		return fail("Nobody with write access has chosen a run: to choose this one, comment %s", quoted("/use "+j.run.ID)).at(j.Pull.URL)
	}
	command := say("The newest authorised %s, by %s,", choice.Command, quoted(choice.Author))
	switch choice.RunID {
	case j.run.ID:
		return pass("%s leads to this run", command).at(choice.URL)
	case "":
		return fail("%s finds no successful sweep on a commit of the pull request", command).at(choice.URL)
	}
	return fail("%s leads to run %s, and not to this one", command, quoted(choice.RunID)).at(choice.URL)
}
