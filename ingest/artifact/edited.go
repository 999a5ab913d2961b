package artifact

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

// withRunMended undoes what a spreadsheet does to an export's run_id, and parts a row that was moved to another run from its old one.
func withRunMended(r record.Record) (record.Record, error) {
	written := r.Get("run_id")
	number, numeric := written.Float()
	var inURL string
	if match := runURL.FindStringSubmatch(r.Get("run_url").Text()); match != nil {
		inURL = match[3]
	}
	switch {
	case written.Absent(), written.Lower() == inURL:
		return r, nil
	case numeric && isRounded(number, inURL):
		return r.With(textField("run_id", inURL)), nil
	case inURL == "" && numeric && looksRounded.MatchString(written.Text()):
		return r, errRounded(written)
	case result.ValidRunID(written.Lower()) && inURL == "":
		return r, nil
	case result.ValidRunID(written.Lower()):
		return r.Without("id", "run_url"), nil
	case numeric:
		return r, errRounded(written)
	}
	return r, fmt.Errorf("run_id is %.40q, which is no run's ID: use digits, or remove run_id and run_url to make a new run",
		written.Text())
}

// looksRounded matches one of GitHub's IDs with only the six digits that a spreadsheet shows.
var looksRounded = regexp.MustCompile(`^\d{6}0{5,}$`)

func errRounded(id record.Value) error {
	return fmt.Errorf("a spreadsheet has rounded run_id to %s, and no run_url gives it back: export again, and open run_id and id as text",
		id.Text())
}

// isRounded reports whether a number is an ID, whole or with some of its last digits lost.
func isRounded(number float64, id string) bool {
	exact, err := strconv.ParseFloat(id, 64)
	digits := strconv.FormatFloat(number, 'f', 0, 64)
	lost := len(digits) - len(strings.TrimRight(digits, "0"))
	// An ID that a person made up by adding one may end in a zero or two by chance.
	return err == nil && (number == exact || lost > 2 && math.Abs(number-exact) <= math.Pow10(lost)/2)
}

// idSurvey tells whether a spreadsheet has cut the IDs of a file's rows to the 15 digits that it keeps, or fewer.
type idSurvey struct {
	long, cut  int
	scientific bool
}

func (s *idSurvey) add(value record.Value) {
	const keptDigits = 15
	id := value.Lower()
	s.scientific = s.scientific || strings.Contains(id, "e+")
	if len(id) > keptDigits {
		s.long++
		if strings.HasSuffix(id, "0") {
			s.cut++
		}
	}
}

func (s *idSurvey) areRounded() bool {
	const tooManyForChance = 4
	return s.scientific || s.long >= tooManyForChance && s.cut == s.long
}

// DropIDs takes from the rows of one of Runs the IDs that another run has, so that those rows get new ones.
func (s *Split) DropIDs(p *Published, taken map[int64]bool) error {
	if len(taken) == 0 {
		return nil
	}
	table, err := readTable(textOf(p.Content), new(result.Reading))
	if err != nil {
		return err
	}
	rows := make([]spooledRow, 0, table.Len)
	for r, err := range table.Rows {
		if err != nil {
			return err
		}
		if id, _ := r.Get("id").Int(); taken[id] {
			r = r.Without("id")
		}
		row, err := s.spoolRow(r)
		if err != nil {
			return err
		}
		rows = append(rows, row)
	}
	p.Content, err = s.sortedArray(rows)
	return err
}
