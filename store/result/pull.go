package result

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Pull is a pull request as GitHub last showed it. It is no part of the archive, and can always be asked for again.
type Pull struct {
	Repo   string `json:"repo"`
	Number int    `json:"number"`
	Title  string `json:"title"`
	Author string `json:"author"`
	Branch string `json:"branch"`
	// State is open, closed or merged.
	State   string `json:"state"`
	URL     string `json:"url"`
	HeadSHA string `json:"head_sha"`
	// Commits come oldest first. GitHub lists at most 250.
	Commits []string `json:"commits"`
	// Sweeps come oldest first.
	Sweeps []Sweep `json:"sweeps"`
	// Reuse is the newest authorised /use or /reuse-sweep-run, or nil. ReuseFault says why that is not known.
	Reuse      *ReuseChoice `json:"reuse"`
	ReuseFault string       `json:"reuse_fault"`
	// SeenAt is when GitHub was first seen to say all this.
	SeenAt time.Time `json:"seen_at"`
}

// Sweep is a run that GitHub lists for a pull request.
type Sweep struct {
	ID string `json:"id"`
	// SHA may be only the start of the commit's.
	SHA        string    `json:"sha"`
	Attempt    int       `json:"attempt"`
	Status     string    `json:"status"`
	Conclusion string    `json:"conclusion"`
	CreatedAt  time.Time `json:"created_at"`
	// Listed says that its artifacts have been looked at, and HasResults that some are results, expired or not.
	Listed     bool `json:"listed"`
	HasResults bool `json:"has_results"`
}

// Idle reports whether the sweep measured nothing and did not end as a failure, as one that a label started or a push cancelled.
func (s Sweep) Idle() bool {
	return s.Conclusion == "skipped" || s.Listed && !s.HasResults && (s.Conclusion == "success" || s.Conclusion == "cancelled")
}

// ReuseChoice is a maintainer's command to publish a sweep when its pull request merges.
type ReuseChoice struct {
	// Command is /use or /reuse-sweep-run. RunID is the run that it leads to, and is empty if it names none and finds none.
	Command string `json:"command"`
	RunID   string `json:"run_id"`
	Author  string `json:"author"`
	URL     string `json:"url"`
}

// Holds reports whether a commit, or the start of one, is in the pull request. It is not known past the commits that GitHub lists.
func (p *Pull) Holds(sha string) (holds, known bool) {
	const mostListed = 250
	is := func(commit string) bool { return strings.HasPrefix(commit, sha) }
	if sha == "" {
		return false, false
	}
	holds = is(p.HeadSHA) || slices.ContainsFunc(p.Commits, is)
	return holds, holds || len(p.Commits) < mostListed
}

// NewerAttemptOf gives a run's newest attempt, if that is not the stored one, and else 0. p may be nil.
func (p *Pull) NewerAttemptOf(run *Run) int {
	if p != nil {
		for _, sweep := range p.Sweeps {
			if sweep.ID == run.ID && sweep.Attempt > run.Attempt {
				return max(sweep.Attempt, run.NewerAttempt)
			}
		}
	}
	return run.NewerAttempt
}

// ShortSHA gives a commit as people write it.
func ShortSHA(sha string) string { return sha[:min(len(sha), 7)] }

// PullPath is a pull request's page on a Curvehouse server. repo may be empty for the repository of the official runs.
func PullPath(repo string, number int) string {
	path := "/pulls/" + strconv.Itoa(number)
	if repo != "" {
		path += "?repo=" + repo
	}
	return path
}

var (
	pullURL    = regexp.MustCompile(`(?:([\w.-]+/[\w.-]+)/pull|/pulls?)/(\d{1,9})\b`)
	pullNumber = regexp.MustCompile(`(?i)^(?:([\w.-]+/[\w.-]+)#|#|(?:pr|pull|pull request)[\s-]*#?)\s*(\d{1,9})$`)
)

// ParsePullRef reads a pull request from its address, "#1162", "OWNER/NAME#1162" or "PR 1162". It gives 0 for
// anything else, a bare number included, and an empty repo where the text names none.
func ParsePullRef(text string) (repo string, number int) {
	match := pullNumber.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		match = pullURL.FindStringSubmatch(text)
	}
	if match == nil {
		return "", 0
	}
	number, _ = strconv.Atoi(match[2]) // the patterns admit only digits
	return match[1], number
}
