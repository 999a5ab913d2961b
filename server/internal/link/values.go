package link

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
)

// single binds a parameter of one value. The last given wins, which lets a
// form's checkbox override the hidden field before it.
func single[T comparable](name string, field *T, parse func(string) (T, error)) param {
	read := func(values []string) (err error) {
		*field, err = parse(values[len(values)-1])
		return err
	}
	return param{name: name, field: field, read: read, write: func() string {
		if *field == *new(T) {
			return ""
		}
		return spell(*field)
	}}
}

func spell[T any](value T) string {
	if text, ok := any(value).(string); ok {
		return text
	}
	return fmt.Sprint(value)
}

// list binds a parameter that is comma-separated, repeated, or both.
func list[T comparable](name string, field *[]T, parse func(string) (T, error)) param {
	read := func(values []string) error {
		items := Split(values)
		*field = nil
		if len(items) > maxItems {
			return fmt.Errorf("it may list at most %d values", maxItems)
		}
		for _, item := range items {
			value, err := parse(item)
			if err != nil {
				return err
			}
			*field = appendSet(*field, value)
		}
		return nil
	}
	return param{name: name, field: field, read: read, write: func() string { return join(*field) }}
}

// among names the only values that a parameter's parser takes.
func (p param) among(values []string) param {
	p.choices = values
	return p
}

func choice(name string, field *string, values ...string) param {
	return single(name, field, OneOf(values...)).among(values)
}

func choices(name string, field *[]string, values ...string) param {
	return list(name, field, OneOf(values...)).among(values)
}

func day(name string, field *string) param {
	p := single(name, field, result.ParseDay)
	p.isDay = true
	return p
}

// Split gives the items of a parameter that is comma-separated, repeated, or both.
func Split(values []string) []string {
	var items []string
	for item := range strings.SplitSeq(strings.Join(values, ","), ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

func join[T any](values []T) string {
	if len(values) == 0 {
		return ""
	}
	return strings.Join(lists.Map(values, spell), ",")
}

// appendSet adds a value that is set and not yet listed.
func appendSet[T comparable](values []T, value T) []T {
	var unset T
	if value == unset {
		return values
	}
	return lists.AppendNew(values, value)
}

func (f Flag) String() string {
	switch f {
	case On:
		return "1"
	case Off:
		return "0"
	}
	return ""
}

func parseFlag(text string) (Flag, error) {
	on, err := strconv.ParseBool(text)
	if err != nil {
		return Unset, fmt.Errorf("%.40q is not 1 or 0", text)
	}
	return FlagOf(on), nil
}

func flag(name string, field *Flag) param { return single(name, field, parseFlag) }

// onOff binds a switch that is off unless a link turns it on.
func onOff(name string, field *bool) param {
	read := func(values []string) error {
		f, err := parseFlag(values[len(values)-1])
		*field = f == On
		return err
	}
	write := func() string {
		if *field {
			return On.String()
		}
		return ""
	}
	return param{name: name, field: field, read: read, write: write}
}

func anyText(text string) (string, error) { return text, nil }

func lowered(text string) (string, error) { return strings.ToLower(text), nil }

// OneOf makes a parser that takes one of some words, in any letter case.
func OneOf(choices ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if choice := strings.ToLower(text); slices.Contains(choices, choice) {
			return choice, nil
		}
		return "", fmt.Errorf("%.40q is not one of %s", text, strings.Join(choices, ", "))
	}
}

func positive(text string) (float64, error) {
	if decimalComma.MatchString(text) {
		return 0, errDecimalComma
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !(value >= 1e-9 && value <= 1e9) {
		return 0, fmt.Errorf("%.40q is not a positive number of at most a billion", text)
	}
	return value, nil
}

// PositiveInt reads an ID or a page number.
func PositiveInt(text string) (int64, error) {
	value, err := strconv.ParseInt(strings.TrimPrefix(text, "#"), 10, 54)
	if err != nil || value <= 0 {
		return 0, fmt.Errorf("%.40q is not a positive whole number", text)
	}
	return value, nil
}

func parseMetric(text string) (string, error) {
	if text == "y" {
		return catalog.Throughput().Key, nil
	}
	if m, ok := catalog.LookupMetric(text); ok {
		return m.Key, nil
	}
	return "", fmt.Errorf("%.40q is not a metric such as y_tpPerGpu or y_costh", text)
}

func parseStat(text string) (string, error) {
	return OneOf(statNames...)(strings.Replace(strings.ToLower(text), "p50", "median", 1))
}

func parseAxisField(text string) (string, error) {
	if axis, ok := catalog.ParseAxis(text); ok {
		return axis.Field(), nil
	}
	return "", fmt.Errorf("%.40q is not a field such as p90_ttft", text)
}

// ParseBaseline reads a run or a date.
func ParseBaseline(text string) (string, error) {
	if day, err := result.ParseDay(text); err == nil {
		return day, nil
	}
	if id, err := result.ParseRunRef(text); err == nil {
		return id, nil
	}
	return "", fmt.Errorf("%.40q is neither a run nor a date written YYYY-MM-DD", text)
}

var sameDayCounter = regexp.MustCompile(`~\d+of\d+$`)

func parseWhen(text string) (when When, err error) {
	date, run, namesRun := strings.Cut(sameDayCounter.ReplaceAllString(text, ""), "~r")
	when.Date, err = result.ParseDay(date)
	if err == nil && namesRun {
		when.RunID, err = result.ParseRunRef(run)
	}
	return when, err
}

// readRuns lets one bad ID be a notice, so that it does not hide the rest.
func (q *Query) readRuns(values []string) (err error) {
	items := Split(values)
	if len(items) > maxItems {
		return fmt.Errorf("a link may name at most %d runs", MaxRuns)
	}
	for _, item := range items {
		id, bad := result.ParseRunRef(item)
		q.Runs = appendSet(q.Runs, id)
		if bad != nil && err == nil {
			err = bad
			q.Notices = append(q.Notices, "Among the added runs, "+bad.Error()+".")
		}
	}
	if len(q.Runs) > 0 {
		return nil
	}
	return err
}

func (q *Query) readScenario(values []string) error {
	scenario, err := result.ParseScenario(values[len(values)-1])
	q.Scenario = &scenario
	return err
}

func (q *Query) writeScenario() string {
	if q.Scenario == nil {
		return ""
	}
	return q.Scenario.Name()
}

func (q *Query) readBasis(values []string) error {
	basis, err := OneOf(basisNames...)(values[len(values)-1])
	q.AllGPUs = basis == "all"
	return err
}

func (q *Query) writeBasis() string {
	if q.AllGPUs {
		return "all"
	}
	return ""
}

func (q *Query) readSample(values []string) error {
	id, err := strconv.ParseUint(values[len(values)-1], 10, 53)
	if err != nil {
		return errors.New("it is a document's number, from 0")
	}
	q.Sample = new(int64(id))
	return nil
}

func (q *Query) writeSample() string {
	if q.Sample == nil {
		return ""
	}
	return fmt.Sprint(*q.Sample)
}

func (q *Query) readZoom(values []string) error {
	err := json.Unmarshal([]byte("["+values[len(values)-1]+"]"), &q.Zoom)
	if err != nil || len(q.Zoom) != 4 || q.Zoom[0] >= q.Zoom[1] || q.Zoom[2] >= q.Zoom[3] {
		return errors.New("it is four numbers: left, right, bottom, top")
	}
	return nil
}

func (q *Query) readSpan(values []string) error {
	err := json.Unmarshal([]byte("["+values[len(values)-1]+"]"), &q.Span)
	if err != nil || len(q.Span) != 2 || q.Span[0] >= q.Span[1] || q.Span[0] < -1e9 || q.Span[1] > 1e9 {
		return errors.New("it is two numbers, from and to, in seconds from the start of the measurement")
	}
	return nil
}

// setup binds a JSON array in the order of Setup's fields.
func setup(name string, field **Setup) param {
	members := func(s *Setup) *[8]any {
		return &[8]any{&s.Model, &s.Hardware, &s.Framework, &s.Spec, &s.Precision, &s.Disagg, &s.Multinode, &s.Offload}
	}
	read := func(values []string) error {
		*field = new(Setup)
		if json.Unmarshal([]byte(values[len(values)-1]), members(*field)) != nil || (*field).Hardware == "" {
			return errors.New("it is a JSON array: [model, hardware, framework, spec, precision, disagg, is_multinode, offload]")
		}
		return nil
	}
	return param{name: name, read: read, write: func() string {
		if *field == nil {
			return ""
		}
		text, _ := json.Marshal(members(*field)) // strings and booleans always marshal
		return string(text)
	}}
}
