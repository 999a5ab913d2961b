package standin

import (
	"archive/zip"
	"bytes"
	"maps"
	"slices"
)

const changelogName = "changelog-metadata"

// Zip packs files by name. The same files give the same bytes.
func Zip[Content string | []byte](files map[string]Content) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		member, err := archive.Create(name)
		if err != nil {
			panic("standin: " + err.Error())
		}
		_, _ = member.Write([]byte(files[name])) // memory takes every write
	}
	_ = archive.Close()
	return packed.Bytes()
}

// Zipped makes an artifact of one file.
func Zipped[Content string | []byte](name, file string, content Content) Artifact {
	return Artifact{Name: name, Data: Zip(map[string]Content{file: content})}
}

// RowsJSON gives rows as one JSON array: an agg_bmk.json.
func RowsJSON(rows ...Row) []byte {
	out := append(make([]byte, 0, 2+len(rows)<<12), '[')
	for i, row := range rows {
		if i > 0 {
			out = append(out, ",\n"...)
		}
		out = row.appendJSON(out)
	}
	return append(out, ']')
}

// Results makes the aggregate artifact results_bmk.
func Results(rows ...Row) Artifact { return Zipped("results_bmk", "agg_bmk.json", RowsJSON(rows...)) }

// JobResults makes each row's own artifact: bmk_<job>, or bmk_agentic_<job>.
func JobResults(rows ...Row) []Artifact {
	artifacts := make([]Artifact, len(rows))
	for i, row := range rows {
		job := row.JobName()
		name, file := "bmk_"+job, "agg_"+job+".json"
		if row.Agentic {
			name, file = "bmk_agentic_"+job, job+".json"
		}
		artifacts[i] = Zipped(name, file, row.appendJSON(nil))
	}
	return artifacts
}

// ServerLog makes the server_logs artifact of a row's job.
func ServerLog(row Row, log string) Artifact {
	if row.CutNames && row.Disaggregated() {
		return Zipped("multinode_server_logs_"+row.JobName(), "server.log", log)
	}
	return Zipped("server_logs_"+row.JobName(), "server.log", log)
}

// EvalResults makes the aggregate artifact eval_results_all.
func EvalResults(evals ...Eval) Artifact {
	return Zipped("eval_results_all", "agg_eval_all.json", marshal(append([]Eval{}, evals...)))
}

// ChangelogEntry is one entry of a run's changelog.
type ChangelogEntry struct {
	ConfigKeys  []string `json:"config-keys"`
	Description []string `json:"description"`
	PRLink      string   `json:"pr-link,omitempty"`
	EvalsOnly   bool     `json:"evals-only"`
	AppendOnly  bool     `json:"append-only"`
	Retired     bool     `json:"retired,omitempty"`
}

// Changelog makes the changelog-metadata artifact. An entry's zero fields, and
// no entry at all, describe a change to DefaultConfig.
func Changelog(entries ...ChangelogEntry) Artifact {
	filled := make([]ChangelogEntry, max(len(entries), 1))
	copy(filled, entries)
	for i, entry := range filled {
		if entry.ConfigKeys == nil {
			filled[i].ConfigKeys = []string{"dsr1-fp8-b200-sglang"}
		}
		if entry.Description == nil {
			filled[i].Description = []string{"Update the SGLang image"}
		}
	}
	return Zipped(changelogName, "changelog_metadata.json", marshal(struct {
		BaseRef string           `json:"base_ref"`
		HeadRef string           `json:"head_ref"`
		Entries []ChangelogEntry `json:"entries"`
	}{BaseRef: "origin/main", HeadRef: "HEAD", Entries: filled}))
}

// JobCount counts the benchmark jobs on one hardware or cluster.
type JobCount struct {
	Succeeded int `json:"n_success"`
	Total     int `json:"total"`
}

// RunStats makes the run-stats artifact.
func RunStats(counts map[string]JobCount) Artifact {
	return Zipped("run-stats", "run_stats.json", marshal(counts))
}
