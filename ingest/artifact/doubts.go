package artifact

import (
	"fmt"
	"slices"
)

// doubt is one way in which a row contradicts itself, or what was said of it. Its words follow the file's name.
type doubt struct{ kind, words string }

func (c *candidate) doubt(kind, format string, args ...any) {
	c.doubts = append(c.doubts, doubt{kind: kind, words: fmt.Sprintf(format, args...)})
}

// maxDoubts bounds the sentences that stay in memory with a run.
const maxDoubts = 20

// reportDoubts gives a sentence for each kind of doubt about some rows. A duplicate counts, as its doubt may be why it is one.
func (d *decoder) reportDoubts(lists ...[]*candidate) {
	type example struct {
		sentence string
		others   int
	}
	var kinds []string
	examples := map[string]*example{}
	rows := slices.DeleteFunc(slices.Concat(lists...), func(c *candidate) bool { return c.doubts == nil })
	slices.SortFunc(rows, bySource)
	for _, c := range rows {
		var seen []string
		for _, doubt := range c.doubts {
			if slices.Contains(seen, doubt.kind) || c.from.report.excuses(doubt) {
				continue
			}
			seen = append(seen, doubt.kind)
			if first := examples[doubt.kind]; first != nil {
				first.others++
				continue
			}
			kinds = append(kinds, doubt.kind)
			examples[doubt.kind] = &example{sentence: c.describeRow() + " " + doubt.words + "."}
		}
	}
	for _, kind := range kinds[:min(len(kinds), maxDoubts)] {
		d.out.Contradictions = append(d.out.Contradictions, d.problem("%s%s", examples[kind].sentence, likewise(examples[kind].others)))
	}
}

func bySource(a, b *candidate) int { return compareSources(a.source, b.source) }

func likewise(others int) string {
	if others == 0 {
		return ""
	}
	return fmt.Sprintf(" Rows with the same fault: %d more.", others)
}

func andOthers(first string, others int) string {
	if others == 0 {
		return first
	}
	return fmt.Sprintf("%s and %d more", first, others)
}
