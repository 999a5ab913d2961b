package dashboard

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/internal/spool"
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
func Empty(answer io.Reader) bool {
	text := bufio.NewReader(answer)
	for {
		if c, err := text.ReadByte(); err != nil || !strings.ContainsRune("[] \t\r\n", rune(c)) {
			return errors.Is(err, io.EOF)
		}
	}
}

// Decode is json.Unmarshal for an answer of modest size.
func Decode(answer *io.SectionReader, into any) error {
	data, err := spool.Load(answer)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// eachRow decodes an array one row at a time. It reports whether every row fitted, and fails only if the answer cannot be read.
func eachRow[Row any](answer io.Reader, visit func(Row)) (fitted bool, err error) {
	rows := json.NewDecoder(answer)
	start, err := rows.Token()
	fitted = start == json.Delim('[')
	for start == json.Delim('[') && err == nil && rows.More() {
		var row Row
		err = rows.Decode(&row)
		if _, isMisfit := errors.AsType[*json.UnmarshalTypeError](err); isMisfit {
			fitted, err = false, nil
		}
		if err == nil {
			visit(row)
		}
	}
	if err == nil {
		_, err = rows.Token()
	}
	if _, isOfDisk := errors.AsType[*fs.PathError](err); isOfDisk {
		return false, err
	}
	return fitted && err == nil, nil // the row decoder reports what is wrong with it
}

// Scenarios gives an offer for each model and scenario in benchmark rows.
func Scenarios(answer io.Reader) (shown []Offer, err error) {
	_, err = eachRow(answer, func(row Offer) {
		if offer := (Offer{Model: row.Model, ISL: row.ISL, OSL: row.OSL}); !slices.Contains(shown, offer) {
			shown = append(shown, offer)
		}
	})
	return shown, err
}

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
func Chains(answer *io.SectionReader) (Chained, error) {
	type curveID struct {
		Model, Hardware, Framework, Precision string
		ISL, OSL                              int
		Seed                                  id `json:"curve_workflow_run_id"`
	}
	type curveRow struct {
		curveID
		Date      string  `json:"date"`
		StartedAt instant `json:"run_started_at"`
		RunID     id      `json:"run_id"`
		URL       string  `json:"run_url"`
	}
	if namesCurves, err := contains(answer, `"curve_workflow_run_id"`); !namesCurves {
		return Chained{}, err
	}
	runs := map[curveID][]result.Run{}
	fitted, err := eachRow(spool.Again(answer), func(row curveRow) {
		runID, err := result.ParseRunRef(cmp.Or(string(row.RunID), row.URL))
		if err == nil && row.Seed != "" && !slices.ContainsFunc(runs[row.curveID], func(r result.Run) bool { return r.ID == runID }) {
			runs[row.curveID] = append(runs[row.curveID], result.Run{ID: runID, Date: row.Date, StartedAt: row.StartedAt.Time})
		}
	})
	if !fitted {
		return Chained{}, err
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
	return chained, nil
}

// contains spares decoding an answer that lacks a word.
func contains(answer *io.SectionReader, word string) (bool, error) {
	chunk := make([]byte, 64<<10)
	for at := int64(0); at < answer.Size(); at += int64(len(chunk) - len(word)) {
		n, err := answer.ReadAt(chunk, at)
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		if bytes.Contains(chunk[:n], []byte(word)) {
			return true, nil
		}
	}
	return false, nil
}
