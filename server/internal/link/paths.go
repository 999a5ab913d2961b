package link

import (
	"net/url"
	"strconv"

	"github.com/curvehouse/curvehouse/store/result"
)

// Page is a page's path.
type Page string

// The pages with fixed paths.
const (
	Inference   Page = "/inference"
	Evaluation  Page = "/evaluation"
	Compare     Page = "/compare"
	Calculator  Page = "/calculator"
	Historical  Page = "/historical"
	Reliability Page = "/reliability"
	Runs        Page = "/runs"
	Staging     Page = "/staging"
	Import      Page = "/import"
	Login       Page = "/login"
)

// URL gives the link to the page with nothing set.
func (p Page) URL() string { return string(p) }

// Run is a run's review.
func Run(id string) Page { return Page((&result.Run{ID: id}).Path()) }

// Badge is a run's verdict as a picture.
func Badge(runID string) Page { return Run(runID) + "/badge.svg" }

// JobLog is the log of one job of a run.
func JobLog(runID string, jobID int64) Page { return Run(runID) + "/jobs/" + number(jobID) }

// Artifact is the download of one artifact of a run.
func Artifact(runID string, a result.Artifact) Page {
	return Run(runID) + "/artifacts/" + Page(ArtifactKey(a))
}

// ArtifactKey names an artifact in its download's path.
func ArtifactKey(a result.Artifact) string {
	if a.ID == 0 {
		return a.SHA256
	}
	return strconv.FormatInt(a.ID, 10)
}

// RunAPI is a route of the API under one run, such as "review" or "stage".
func RunAPI(runID, route string) Page { return "/api/v1" + Run(runID) + "/" + Page(route) }

// Pull is a pull request's page. Its repository goes in the query.
func Pull(number int) Page { return Page(result.PullPath("", number)) }

// RunExport is the link to a run's points as CSV.
func RunExport(runID string) string { return "/api/v1/export?format=csv&run=" + url.QueryEscape(runID) }

// Point is a point's page.
func Point(id int64) Page { return "/points/" + number(id) }

// SourceRow is the page of a point's row as it was uploaded.
func SourceRow(pointID int64) Page { return Point(pointID) + "/row" }

// ServerLog is the log of a point's server.
func ServerLog(pointID int64) Page { return Point(pointID).Log() }

// Evidence lists the jobs of a run that left traces, logs or telemetry.
func Evidence(runID string) Page { return Run(runID) + "/evidence" }

// JobEvidence is the page of what one job left.
func JobEvidence(runID, key string) Page { return Evidence(runID) + "/" + Page(key) }

// Log is the server log under the page of a point or of a job's evidence.
func (p Page) Log() Page { return p + "/log" }

// Samples is the link to the documents of an eval.
func Samples(evalID int64) string { return Query{EvalID: evalID}.URL(Evaluation) }

// SignIn is the link to sign in and then go on to an address.
func SignIn(next string) string { return Login.URL() + "?next=" + url.QueryEscape(next) }

func number(n int64) Page { return Page(strconv.FormatInt(n, 10)) }
