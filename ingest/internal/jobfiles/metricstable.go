package jobfiles

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
)

// Any column that is none of these is a label.
var notLabel = regexp.MustCompile(
	`^(?:endpoint|type|metric|unit|description|buckets|avg|min|max|std|total|count|sum|rate.*|.*_rate|p\d+(?:_estimate)?)$`)

func columnName(cell string) string { return strings.ToLower(strings.TrimSpace(cell)) }

// readMetricsTable reads server_metrics_export.csv: several tables, each under its own header.
func (r *Reader) readMetricsTable(_ string, text io.Reader) (bool, error) {
	var set metricSet
	var header []string
	err := eachRecord(text, func(cells []string) error {
		if slices.ContainsFunc(cells, func(cell string) bool { return columnName(cell) == "endpoint" }) {
			header = nil
			for _, cell := range cells {
				header = append(header, columnName(cell))
			}
			return nil
		}
		if header == nil || len(cells) < len(header) {
			return errBadLine
		}
		cell := func(name string) string {
			if at := slices.Index(header, name); at >= 0 {
				return cells[at]
			}
			return ""
		}
		m := newMetric(cell("metric"))
		if m.meaning == unwanted {
			return nil
		}
		m.endpoint, m.labels = cell("endpoint"), map[string]string{}
		m.stats = metricStats{
			Mean: number(cell("avg")), Peak: number(cell("max")), Total: number(cell("total")),
			Count: number(cell("count")), Sum: number(cell("sum")),
		}
		for i, name := range header {
			if !notLabel.MatchString(name) {
				m.labels[name] = cells[i]
			}
		}
		return set.add(m)
	})
	r.table = set.metrics
	switch {
	case header == nil && !errors.Is(err, errEmpty):
		err = errors.New("it has no table of comma-separated values with a column named Endpoint")
	case len(r.table) == 0 && err == nil:
		err = errUnknownMetrics
	}
	return len(r.table) > 0, err
}
