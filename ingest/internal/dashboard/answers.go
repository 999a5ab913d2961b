package dashboard

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// Offer is one row of availability. ISL and OSL are 0 for agentic traces.
type Offer struct {
	Model, Hardware, Framework, Precision, Date string
	ISL, OSL                                    int
}

// Submissions is the answer of that route.
type Submissions struct{ Summary []Count }

// Count is the points of one configuration on one day.
type Count struct {
	Model, Date string
	Points      json.Number `json:"total_datapoints"`
}

// Empty reports whether an answer is an array of nothing.
func Empty(data []byte) bool { return len(bytes.Trim(data, "[] \t\r\n")) == 0 }

// id reads a run's ID from a JSON string or number.
type id string

func (i *id) UnmarshalJSON(data []byte) error {
	*i = id(strings.TrimPrefix(strings.Trim(string(data), `"`), "null"))
	return nil
}

// instant reads RFC 3339 and PostgreSQL's text form. Anything else is no time.
type instant struct{ time.Time }

func (t *instant) UnmarshalJSON(data []byte) error {
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04:05Z07"} {
		if parsed, err := time.Parse(layout, strings.Trim(string(data), `"`)); err == nil {
			t.Time = parsed.UTC()
		}
	}
	return nil
}

// Day is the answer of workflow-info.
type Day struct {
	Runs []struct {
		ID         id      `json:"github_run_id"`
		Name       string  `json:"name"`
		Conclusion string  `json:"conclusion"`
		CreatedAt  instant `json:"created_at"`
	} `json:"runs"`
	Changelogs []struct {
		RunID   id     `json:"workflow_run_id"`
		BaseRef string `json:"base_ref"`
		HeadRef string `json:"head_ref"`
		result.ChangelogEntry
	} `json:"changelogs"`
	RunConfigs []struct {
		ID        id      `json:"github_run_id"`
		StartedAt instant `json:"run_started_at"`
		SHA       string  `json:"head_sha"`
	} `json:"runConfigs"`
}

// Describe adds what the day says of a run.
func (d Day) Describe(run *result.Run) {
	for _, r := range d.Runs {
		if string(r.ID) == run.ID {
			run.Title, run.Conclusion, run.CreatedAt = r.Name, r.Conclusion, r.CreatedAt.Time
		}
	}
	if d.RunConfigs == nil { // an older source, which gives no start times
		run.StartedAt = cmp.Or(run.StartedAt, run.CreatedAt)
	}
	for _, c := range d.RunConfigs {
		if string(c.ID) == run.ID {
			run.StartedAt = cmp.Or(c.StartedAt.Time, run.StartedAt)
			run.SHA = c.SHA
		}
	}
	for _, c := range d.Changelogs {
		if string(c.RunID) == run.ID {
			log := &run.Changelog
			log.BaseRef = c.BaseRef
			log.HeadRef = c.HeadRef
			log.Entries = append(log.Entries, c.ChangelogEntry)
		}
	}
	run.AppendOnly = run.AppendOnly || run.Changelog.AppendOnly()
}

// Chained lists the runs whose rows share a curve with another run's.
type Chained struct{ Members, AppendOnly []string }

// Chains finds append-only runs in benchmark rows. The API has no such flag,
// but where one curve holds rows of several runs, all but the oldest appended.
// Rows of an older source name no curve, and give none.
func Chains(data []byte) Chained {
	type curveID struct {
		Model, Hardware, Framework, Precision string
		ISL, OSL                              int
		Seed                                  id `json:"curve_workflow_run_id"`
	}
	var rows []struct {
		curveID
		Date      string  `json:"date"`
		StartedAt instant `json:"run_started_at"`
		RunID     id      `json:"run_id"`
		URL       string  `json:"run_url"`
	}
	if !bytes.Contains(data, []byte(`"curve_workflow_run_id"`)) || json.Unmarshal(data, &rows) != nil {
		return Chained{} // the row decoder reports what is wrong with it
	}
	runs := map[curveID][]result.Run{}
	for _, row := range rows {
		runID, err := result.ParseRunRef(cmp.Or(string(row.RunID), row.URL))
		if err == nil && row.Seed != "" && !slices.ContainsFunc(runs[row.curveID], func(r result.Run) bool { return r.ID == runID }) {
			runs[row.curveID] = append(runs[row.curveID], result.Run{ID: runID, Date: row.Date, StartedAt: row.StartedAt.Time})
		}
	}
	var chained Chained
	for _, chain := range runs {
		slices.SortFunc(chain, func(a, b result.Run) int { return curve.Rank(&a, &b) })
		for i, run := range chain {
			if len(chain) > 1 {
				chained.Members = append(chained.Members, run.ID)
			}
			if i > 0 {
				chained.AppendOnly = append(chained.AppendOnly, run.ID)
			}
		}
	}
	slices.Sort(chained.Members)
	chained.Members = slices.Compact(chained.Members)
	return chained
}
