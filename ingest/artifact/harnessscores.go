package artifact

import (
	"regexp"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
)

// metricOfFilter names the score that one of the harness's filters gives, or "".
func metricOfFilter(filter string) string {
	switch {
	case containsAny(filter, "strict", "resolved"):
		return "em_strict"
	case containsAny(filter, "flex", "extract"):
		return "em_flexible"
	}
	return ""
}

type harnessScore struct {
	metric, filter string
	value, stdErr  record.Value
}

// harnessScores reads keys like "exact_match,strict-match".
func harnessScores(task record.Record) (scores []harnessScore) {
	for _, f := range task {
		metric, filter, _ := strings.Cut(f.Name, ",")
		if _, numeric := f.Float(); numeric && !strings.HasSuffix(metric, "_stderr") {
			stdErr := task.Get(strings.TrimSuffix(metric+"_stderr,"+filter, ","))
			scores = append(scores, harnessScore{metric: metric, filter: filter, value: f.Value, stdErr: stdErr})
		}
	}
	return scores
}

// named gives the score and its error as a row's fields.
func (s harnessScore) named(name string) []record.Field {
	return []record.Field{field(name, s.value), field(name+"_se", s.stdErr)}
}

// scoresOf gives the scores that the benchmark has names for.
func scoresOf(task record.Record) record.Record {
	var scores record.Record
	for _, s := range harnessScores(task) {
		name := metricOfFilter(s.filter)
		if name == "" && (s.metric == "acc" || s.metric == "exact_match") {
			name = "score"
		}
		if name != "" && (s.metric == "exact_match" || !scores.Has(name)) {
			scores = scores.With(s.named(name)...)
		}
	}
	if scores.Has("em_strict") {
		scores = scores.With(field("score", scores.Get("em_strict")), field("score_se", scores.Get("em_strict_se")))
	}
	return scores
}

// shareScore matches the names of the scores that are a share of right answers.
var shareScore = regexp.MustCompile(`(?:^|_)(?:acc|accuracy|em|exact_match|f1|mc2|math_verify|pass)(?:$|[_@])`)

// withEveryScore adds each score under the harness's own name, and its filter's if it has one. A
// task with no headline yet takes its first share of right answers.
func withEveryScore(scores, task record.Record) record.Record {
	for _, s := range harnessScores(task) {
		if s.metric == "exact_match" && metricOfFilter(s.filter) != "" {
			continue
		}
		name := strings.TrimSuffix(strings.TrimSuffix(s.metric+"_"+s.filter, "_none"), "_")
		scores = scores.Fill(s.named(name)...)
		lacksHeadline := !scores.Has("score", "em_strict", "em_flexible") && !task.Has("acc,none") // a broken acc has no stand-in
		if value, _ := s.value.Float(); lacksHeadline && shareScore.MatchString(s.metric) && value >= 0 && value <= 1 {
			scores = scores.With(s.named("score")...)
		}
	}
	return scores
}
