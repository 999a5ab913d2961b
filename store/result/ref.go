package result

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

var (
	runIDPattern = regexp.MustCompile(`^(?:[1-9]\d{0,17}|local-[0-9a-f]{8})$`)
	// A run's ID in a GitHub run or job URL, or in a link to a dashboard.
	runInURL = regexp.MustCompile(`(?i)(?:/runs/|[?&](?:unofficialruns?|g_runid|runid)=\s*|~r)(\d+|local-[0-9a-f]{8})\b`)
)

// ValidRunID reports whether text is a GitHub run ID or a local one.
func ValidRunID(text string) bool { return runIDPattern.MatchString(text) }

// IsLocal reports whether a run ID is an import's and so unknown to GitHub.
func IsLocal(id string) bool { return strings.HasPrefix(id, "local-") }

// ParseRunRef reads a run's ID from the ID itself, or from a pasted run, job
// or dashboard URL.
func ParseRunRef(text string) (string, error) {
	id := strings.TrimSpace(text)
	if unescaped, err := url.QueryUnescape(id); err == nil {
		id = unescaped
	}
	if match := runInURL.FindStringSubmatch(id); match != nil {
		id = match[1]
	}
	id = strings.ToLower(id)
	if !ValidRunID(id) {
		return "", fmt.Errorf("%.80q is not a run: give its ID, such as 27406714195, or paste its URL", text)
	}
	return id, nil
}

// Path is the run's page on a Curvehouse server.
func (r *Run) Path() string { return "/runs/" + r.ID }

// ChartPath is the link to the run's curves, in the form that bots post.
func (r *Run) ChartPath() string {
	switch {
	case r.Points == 0 && r.Evals > 0:
		return r.EvalsPath()
	case r.State == Staged:
		return "/inference?i_dates=" + r.Date + "~r" + r.ID
	}
	return "/inference?unofficialRun=" + r.ID
}

// EvalsPath is the link to the run's evals.
func (r *Run) EvalsPath() string { return "/evaluation?unofficialRun=" + r.ID }
