package link

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/catalog"
)

// DefaultTier is the price tier of a link that names none.
const DefaultTier = "costh"

// PriceTier is the tier that a link asks for, by name or through its metric.
func (q Query) PriceTier() string {
	metric, _ := catalog.LookupMetric(q.Metric)
	return cmp.Or(q.Tier, metric.Tier, DefaultTier)
}

// For gives the same question as another page must be asked it. It leaves out only
// how this page draws it, and keeps what that page does not read, for the way back.
func (q Query) For(page Page) Query {
	next := Query{
		Runs: slices.Clone(q.Runs), Staged: q.Staged, RunDate: q.RunDate, AsOfRun: q.AsOfRun, From: q.From, To: q.To,
		Model: q.Model, Scenario: q.Scenario, Precisions: q.Precisions,
		Series: q.Series, SplitBy: q.SplitBy, Vendors: q.Vendors, Hardware: q.Hardware, Engine: q.Engine,
		Frameworks: q.Frameworks, FrameworkParts: q.FrameworkParts, Deployments: q.Deployments, Speculation: q.Speculation,
		Metric: q.metricAtItsTier(), Stat: q.chosenStat(), AllGPUs: q.AllGPUs, Price: q.Price, KW: q.KW,
		Targets: q.Targets, Megawatts: q.Megawatts, CostCap: q.CostCap, TTFTLimit: q.TTFTLimit,
	}
	if tier := q.PriceTier(); tier != DefaultTier {
		next.Tier = tier
	}
	for _, when := range q.Dates {
		next.Runs = appendSet(next.Runs, when.RunID)
		// To the chart of curves a day is what was measured on it, and not what stood then.
		if when.RunID == "" && page != Inference {
			next.Dates = append(next.Dates, when)
		}
	}
	if page == Compare || page == Calculator {
		next.RunDate, next.To = cmp.Or(q.To, q.RunDate), "" // they read one moment
	}
	if page != Compare && len(q.Targets) > 1 {
		next.Targets = q.Targets[:1]
	}
	return next
}

// metricAtItsTier lets the pages that have no choice of price take it from the metric.
func (q Query) metricAtItsTier() string {
	asked, _ := catalog.LookupMetric(q.Metric)
	if asked.Diagnostic {
		return "" // only the chart of curves draws it
	}
	if asked.Tier == catalog.UserTier {
		return q.Metric
	}
	for _, m := range catalog.Metrics() {
		if m.Group == asked.Group && m.Field == asked.Field && m.Tier == q.PriceTier() {
			return m.Key
		}
	}
	return q.Metric
}

// chosenStat is the statistic of interactivity, if that is not the scenario's usual one.
func (q Query) chosenStat() string {
	isOfInteractivity := q.XMode == "" || q.XMode == catalog.Interactivity.Mode
	if !isOfInteractivity || q.Scenario != nil && q.Stat == catalog.DefaultAxis(*q.Scenario).Stat {
		return ""
	}
	return q.Stat
}

const longestBack = 4000

// viewNames are the pages that a point, a sample or a log may lead back to, by the first part of their paths.
var viewNames = map[string]string{
	"inference":  "the chart",
	"evaluation": "the scores",
	"compare":    "the comparison",
	"calculator": "the calculator",
	"historical": "the history",
	"runs":       "the run",
	"pulls":      "the pull request",
}

func viewName(u *url.URL) string {
	first, _, _ := strings.Cut(strings.TrimPrefix(u.Path, "/"), "/")
	return viewNames[first]
}

func parseBack(text string) (string, error) {
	u, err := url.ParseRequestURI(text)
	if err != nil || len(text) > longestBack || !strings.HasPrefix(text, "/") || viewName(u) == "" || strings.Contains(u.Path, "..") {
		return "", errors.New("it is the path of a page of this site, such as /inference?g_model=dsv4")
	}
	return text, nil
}

// Origin describes the view that the link leads back to, if it names one.
func (q Query) Origin() (name string, question Query, ok bool) {
	u, err := url.ParseRequestURI(q.Back)
	if err != nil {
		return "", Query{}, false
	}
	question, _ = Parse(u.Query()) // a garbled one asks nothing
	return viewName(u), question, true
}

// IsDetail reports whether an address is that of a point, a job's evidence, an eval's samples or a log.
func IsDetail(address string) bool {
	path, query, _ := strings.Cut(address, "?")
	isOfJob := strings.HasPrefix(path, Runs.URL()) && (strings.Contains(path, "/jobs/") || strings.Contains(path, "/evidence/"))
	return isOfJob || strings.HasPrefix(path, "/points/") || path == Evaluation.URL() && strings.Contains("&"+query, "&eval=")
}

// LeadingBack gives the address of a point, a sample or a log with the way back to a view. Any other stays as it is.
func LeadingBack(address, view string) string {
	_, query, hasQuery := strings.Cut(address, "?")
	isComplete := strings.Contains(query, "format=") || strings.Contains(query, "back=")
	if !IsDetail(address) || isComplete || view == "" || len(view) > longestBack {
		return address
	}
	address, fragment, hasFragment := strings.Cut(address, "#")
	separator := "?"
	if hasQuery {
		separator = "&"
	}
	address += separator + "back=" + readable.Replace(url.QueryEscape(view))
	if hasFragment {
		address += "#" + fragment
	}
	return address
}
