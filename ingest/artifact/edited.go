package artifact

import (
	"fmt"
	"math"
	"regexp"
	"slices"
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

// dropRoundedIDs drops the IDs of a file's rows if a spreadsheet has cut them to the 15 digits that it keeps, or fewer.
func dropRoundedIDs(rows []rowCopy) {
	const keptDigits, tooManyForChance = 15, 4
	long, cut, scientific := 0, 0, false
	for _, r := range rows {
		id := r.fields.Get("id").Lower()
		scientific = scientific || strings.Contains(id, "e+")
		if len(id) > keptDigits {
			long++
			if strings.HasSuffix(id, "0") {
				cut++
			}
		}
	}
	if scientific || long >= tooManyForChance && cut == long {
		for i := range rows {
			rows[i].fields = rows[i].fields.Without("id")
		}
	}
}

// WithOwnIDs gives the run's rows without the IDs that another run has, so that those rows get new ones.
func (p Published) WithOwnIDs(taken map[int64]bool) (Published, error) {
	if !slices.ContainsFunc(p.IDs, func(id int64) bool { return taken[id] }) {
		return p, nil
	}
	table, err := readTable(string(p.Rows), new(result.Reading))
	if err != nil {
		return p, err
	}
	var rows []string
	for r := range table.Rows {
		if id, _ := r.Get("id").Int(); taken[id] {
			r = r.Without("id")
		}
		rows = append(rows, r.JSON())
	}
	slices.Sort(rows)
	p.Rows = []byte(jsonArray(rows))
	return p, nil
}
