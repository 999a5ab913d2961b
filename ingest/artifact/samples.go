package artifact

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

// What follows the task in the name of a samples file. Tasks hold underscores,
// so gsm8k must not claim the file of gsm8k_cot.
var afterTask = regexp.MustCompile(`^(?:_\d{4}-?\d{2}[^_]*)?(?:_conc\d+(?:_\d+)?)?(?: ?\(\d+\))?\.jsonl$`)

func holdsSamplesOf(p place, e *result.Eval) bool {
	rest, ofTask := strings.CutPrefix(p.name, "samples_"+e.Task)
	conc, _ := concOfFile(p.name)
	return ofTask && !p.clutter && afterTask.MatchString(rest) && (conc == 0 || e.Conc == 0 || conc == e.Conc)
}

// Samples reads an eval's documents from f, in the order of their IDs. The
// harness writes a line for each filter; these are the lines behind e.Score.
func Samples(f File, e *result.Eval) ([]result.Sample, error) {
	chosen, err := findSamples(&f, e)
	if err != nil {
		return nil, err
	}
	var table record.Table
	var readErr error
	w := samplesWalker(e, func(m *member) error {
		if m.path == chosen.path {
			table, readErr = m.table()
		}
		return nil
	})
	_ = w.walkStrictly(&f) // other members do not matter, and findSamples has reached this one
	if readErr != nil {
		return nil, fmt.Errorf("cannot read %s: %w", chosen.fullPath(), readErr)
	}
	filter, err := filterBehind(e, table)
	if err != nil {
		return nil, err
	}
	byID := map[int64]result.Sample{}
	for r, err := range table.Rows {
		if err != nil {
			return nil, err
		}
		if id, numbered := r.Get("doc_id").Int(); numbered && r.Get("filter").Lower() == filter {
			byID[id] = sampleOf(id, r)
		}
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b result.Sample) int { return cmp.Compare(a.DocID, b.DocID) }), nil
}

func samplesWalker(e *result.Eval, visit func(*member) error) *walker {
	return &walker{streams: true, visit: visit, want: func(p place) bool {
		return holdsSamplesOf(p, e) || p.isZip() && p.mayHoldRows()
	}}
}

// findSamples picks the newest file of the eval's own job.
func findSamples(f *File, e *result.Eval) (*member, error) {
	var found []*member
	err := samplesWalker(e, func(m *member) error {
		if !m.isSamples() || holdsSamplesOf(m.place, e) {
			found = append(found, m)
		}
		return nil
	}).walkStrictly(f)
	if f.SHA256 == e.Source.SHA256 {
		// A zip of a whole run holds the samples of other jobs too.
		ownJob := func(m *member) bool {
			return m.kind == EvalJob && m.artifact == e.Source.Artifact || path.Dir(m.path) == path.Dir(e.Source.File)
		}
		if f.SHA256 != "" && placeOf(f.ID, f.Name).kind != EvalJob || slices.ContainsFunc(found, ownJob) {
			found = slices.DeleteFunc(found, func(m *member) bool { return !ownJob(m) })
		}
	}
	switch {
	case len(found) == 0 && err != nil:
		return nil, err
	case len(found) == 0:
		return nil, fmt.Errorf("%s holds no samples of %s", f.Name, e.Task)
	case slices.ContainsFunc(found, func(m *member) bool { return m.artifact != found[0].artifact }):
		return nil, fmt.Errorf("%s holds the samples of several jobs, and none is known to be this eval's", f.Name)
	}
	return slices.MaxFunc(found, func(a, b *member) int { return cmp.Compare(a.name, b.name) }), nil
}

// filterBehind gives the filter that the eval's headline score came from.
func filterBehind(e *result.Eval, table record.Table) (string, error) {
	score, _ := e.Score()
	preferred := []string{score.Name}
	if score.Name == "score" {
		preferred = []string{"em_strict", ""}
	}
	filters := map[string]bool{}
	for r, err := range table.Rows {
		if err != nil {
			return "", err
		}
		filters[r.Get("filter").Lower()] = true
	}
	names := slices.Sorted(maps.Keys(filters))
	for _, metric := range preferred {
		if at := slices.IndexFunc(names, func(filter string) bool { return metricOfFilter(filter) == metric }); at >= 0 {
			return names[at], nil
		}
	}
	return cmp.Or(names...), nil
}

func sampleOf(id int64, r record.Record) result.Sample {
	sample := result.Sample{
		DocID: id, Target: joined(r.Get("target")),
		Answer: joined(r.Get("filtered_resps").First()), RawAnswer: r.Get("resps").First().First().Verbatim(),
	}
	arguments := r.Get("arguments")
	prompt := arguments.At("gen_args_0", "arg_0")
	if arguments.IsArray() {
		prompt = arguments.First().First()
	}
	if prompt.Absent() {
		prompt = r.Get("doc").Record().Get("question", "input")
	}
	sample.Prompt, sample.Demonstrations = readPrompt(prompt)
	if score, given := scoreOf(r.Get("exact_match,strict-match", "exact_match", "score", "acc")); given {
		sample.Score = &score
	}
	values := map[string]float64{}
	for _, f := range r {
		if value, given := scoreOf(f.Value); given && f.Name != "doc_id" && f.Name != "target" && !strings.HasSuffix(f.Name, "_hash") {
			values[f.Name] = value
		}
	}
	sample.Metrics = result.NewMetrics(values)
	return sample
}

// scoreOf also reads the booleans that some tasks score with.
func scoreOf(value record.Value) (float64, bool) {
	if value.True() {
		return 1, true
	}
	if _, isBool := value.Bool(); isBool {
		return 0, true
	}
	return value.Float()
}

func joined(value record.Value) string {
	if value.IsArray() {
		return strings.Join(texts(value), ", ")
	}
	return value.Verbatim()
}

// readPrompt parts a serialised chat into its last question and the few-shot
// examples before it. Any other prompt stays whole.
func readPrompt(prompt record.Value) (string, []result.Demonstration) {
	chat := prompt
	if chat.IsArray() && !chat.First().IsObject() {
		chat = chat.First()
	}
	whole := chat.Verbatim()
	chat = chat.Unquoted(MaxJSONDepth)
	if !chat.IsArray() || chat.First().At("role").Absent() {
		return whole, nil
	}
	var question string
	var examples []result.Demonstration
	for item := range chat.Items() {
		switch message := item.Record(); message.Get("role").Lower() {
		case "user":
			question = message.Get("content").Verbatim()
		case "assistant":
			examples = append(examples, result.Demonstration{Question: question, Answer: message.Get("content").Verbatim()})
		}
	}
	// A chat may end with the start of the answer, which is no example.
	if last := len(examples) - 1; last >= 0 && examples[last].Question == question {
		examples = examples[:last]
	}
	return question, examples
}
