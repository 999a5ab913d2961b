package artifact

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

var (
	errParquet = errors.New("it is a Parquet file, which only an import can read")
	errEmpty   = errors.New("it is empty")
	rowLimits  = record.Limits{Depth: MaxJSONDepth, Rows: MaxRows}

	decimalMarks = map[string]rune{"point": '.', "comma": ','}
)

func refuseParquet(content record.Text) error {
	const mark = "PAR1"
	if head, err := content.Head(len(mark)); head != mark {
		return err
	}
	if tail, err := content.Tail(len(mark)); err != nil || tail != mark {
		return err
	}
	return errParquet
}

// table reads a member as JSON or CSV, whatever its name says.
func (m *member) table() (record.Table, error) {
	content, err := m.text()
	if err != nil {
		return record.Table{}, err
	}
	return readTable(content, m.reading)
}

func readTable(content record.Text, reading *result.Reading) (record.Table, error) {
	if err := refuseParquet(content); err != nil {
		return record.Table{}, err
	}
	text, err := record.AsUTF8(content)
	if err != nil {
		return record.Table{}, err
	}
	word, wordErr := text.Word()
	head, headErr := text.Head(record.TellingSize)
	switch err := cmp.Or(wordErr, headErr); {
	case err != nil:
		return record.Table{}, err
	case word == "":
		return record.Table{}, errEmpty
	case word == "null":
		return record.ReadJSON(record.TextOf("[]"), rowLimits)
	case record.LooksLikeJSON(head):
		return record.ReadJSON(text, rowLimits, "benchmarks", "evaluations", "points", "evals", "rows", "data", "results")
	}
	instructed := reading.Rules > 0
	table, err := record.ReadCSV(text, rowLimits, record.Columns{
		IsHeader: func(header record.Record) bool {
			return formatOf(mapped(header, reading.Columns), instructed).shape != unknownShape
		},
		Holds:       func(name string) record.Content { return contentOf(mappedName(name, reading.Columns)) },
		DecimalMark: decimalMarks[reading.Decimal],
		Lenient:     !instructed,
	})
	if errors.Is(err, record.ErrNoHeader) && instructed {
		if summary, summaryErr := aiperfTable(text, decimalMarks[reading.Decimal]); !errors.Is(summaryErr, record.ErrNoHeader) {
			return summary, summaryErr
		}
	}
	return table, err
}

var (
	textColumns = strings.Fields(`
		model model_key hw hardware prefill_hardware decode_hardware framework precision spec_method spec_decoding task
		image fingerprint recipe_fingerprint offload_mode offload_backend credit`)
	countColumns = strings.Fields(`
		users gpus chips completed failed num_prompts total_input_tokens total_output_tokens n_eff id run_id`)
)

// contentOf says what a column of a CSV file holds, by its name.
func contentOf(column string) record.Content {
	name, perSecond := ownName(column)
	at := setFieldIndex(name)
	switch {
	case slices.Contains(textColumns, column):
		return record.Words
	case slices.Contains(countColumns, column), at >= 0 && setFields[at].isCount():
		return record.Counts
	case isLatency(name) && perSecond == 1, name == "score", name == "mean_score", strings.HasPrefix(name, "em_"), name == "request_rate":
		return record.SmallFigures
	case isChartedMetric(name), slices.Contains(wholeRates, name), name == "duration":
		return record.Figures
	}
	return record.Unknown
}

// asideField holds, in place of a row, why it is not read.
const asideField = "set_aside_because"

func isAsideRow(r record.Record, _ bool) bool { return r.Has(asideField) }

func (d *decoder) readAsideRow(c *candidate, r record.Record) {
	c.fate, c.reason = result.Rejected, r.Get(asideField).Text()
}

// hasOwnDate is true where the date field is the day of measurement.
func hasOwnDate(r record.Record, s shape) bool {
	return s == publishedRow || s == pageRow && isOurPage(r)
}

// tidyRows gives a table's rows with their columns mapped, and booleans and dates in
// one spelling. It fails if any of those could be read in two ways.
func (m *member) tidyRows(table record.Table, visit func(number int, r record.Record, f format)) error {
	var order record.DayOrder
	surveyed := false
	number := 0
	for r, err := range table.Rows {
		if err != nil {
			return err
		}
		number++
		if why := table.Aside[number]; why != "" {
			r = record.Record{textField(asideField, why)}
		}
		r = mapped(r, m.reading.Columns)
		f := formatOf(r, m.instructed)
		if table.Raw == nil {
			r, err = spellBooleans(r)
		}
		if err == nil && hasOwnDate(r, f.shape) {
			var dated record.Record
			dated, err = spellDates(r, order)
			if err != nil && !surveyed {
				if order, err = dayOrderOf(table); err != nil {
					return err
				}
				surveyed = true
				dated, err = spellDates(r, order)
			}
			r = dated
		}
		if err != nil {
			return fmt.Errorf("in row %d, %w", number, err)
		}
		visit(number, r, f)
	}
	return nil
}

var dateFields = []string{"date", "run_started_at", "timestamp"}

func dayOrderOf(table record.Table) (order record.DayOrder, err error) {
	for r, err := range table.Rows {
		if err != nil {
			return 0, err
		}
		for _, name := range dateFields {
			order.Observe(r.Get(name))
		}
	}
	return order, nil
}

func spellDates(r record.Record, order record.DayOrder) (record.Record, error) {
	var changed []record.Field
	for _, name := range dateFields {
		value := r.Get(name)
		t, err := value.Time(order)
		if err != nil {
			return nil, err
		}
		layout := "2006-01-02T15:04:05.999999999Z"
		if name == "date" {
			layout = "2006-01-02"
		}
		if text := t.Format(layout); !t.IsZero() && text != value.Verbatim() {
			changed = append(changed, textField(name, text))
		}
	}
	return r.With(changed...), nil
}

// spellBooleans reads the ways in which spreadsheets write yes and no.
func spellBooleans(r record.Record) (record.Record, error) {
	var changed []record.Field
	for _, f := range r {
		if _, plain := f.Bool(); plain || f.Absent() || !isBooleanField(f.Name) {
			continue
		}
		switch word := f.Lower(); word {
		case "1", "yes", "y", "t", "on", "wahr", "vrai", "verdadero":
			changed = append(changed, boolField(f.Name, true))
		case "0", "no", "n", "f", "off", "none", "falsch", "faux", "falso":
			changed = append(changed, boolField(f.Name, false))
		default:
			if !strings.Contains(word, "prefill=") {
				return nil, fmt.Errorf("%s is %.40q: write true or false", f.Name, f.Text())
			}
		}
	}
	return r.With(changed...), nil
}

func isBooleanField(name string) bool {
	switch name {
	case "disagg", "disaggregated", "is_multinode", "append_only", "evals_only":
		return true
	}
	return strings.HasSuffix(name, "dp_attention")
}

func field(name string, value record.Value) record.Field {
	return record.Field{Name: name, Value: value}
}

func textField(name, text string) record.Field { return field(name, record.String(text)) }

func boolField(name string, truth bool) record.Field { return field(name, record.Bool(truth)) }

func numberField[N int | float64](name string, number N) record.Field {
	return field(name, record.Number(float64(number)))
}
