package artifact

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

const maxID = 1<<53 - 1

// candidate is one row read. It has a point, an eval or a fate. An eval that
// could not run has a fate too, and no scores.
type candidate struct {
	from   *member
	source result.Source
	shape  shape
	id     int64
	// measuredAt is set when the row itself says when it was measured.
	measuredAt time.Time
	// serial is the publisher's own row number, which rises with time.
	serial int64

	point *result.Point
	eval  *result.Eval

	fate    result.Fate
	reason  string
	missing []string
	// evalError says why an eval could not run.
	evalError string
	doubts    []doubt
	// admitted is set once the whole of its file has been read without a fault.
	admitted bool
}

// rowID hashes the run and the row into a positive integer under 2⁵³.
func (d *decoder) rowID(r record.Record) int64 {
	d.canonical = append(d.canonical[:0], d.runID...)
	d.canonical = append(d.canonical, 0)
	d.canonical = r.AppendCanonical(d.canonical)
	sum := sha256.Sum256(d.canonical)
	return int64(binary.BigEndian.Uint64(sum[:])%maxID) + 1
}

// identity is comparable, and equal for rows that measure the same thing.
func (c *candidate) identity() any {
	if c.point != nil {
		return c.point.Identity
	}
	return c.eval.EvalIdentity
}

func (c *candidate) sameValues(other *candidate) bool {
	if c.point != nil {
		a, b := c.point.Metrics, other.point.Metrics
		return slices.Equal(a.Values, b.Values) && slices.Equal(a.Names, b.Names)
	}
	a, _ := c.eval.Score()
	b, _ := other.eval.Score()
	return a.Value == b.Value
}

// The tiers of a row's file, best first.
const (
	jobTier = iota
	aggregateTier
	looseFileTier
)

func (c *candidate) tier() int {
	switch {
	case c.from.kind == JobResult, c.shape == harnessResult:
		return jobTier
	case c.from.kind == Aggregate, c.from.kind == EvalAggregate:
		return aggregateTier
	}
	return looseFileTier
}

// compareAge puts first the row that there is a reason to prefer.
func compareAge(a, b *candidate) int {
	uploads := compareUploads(a.from.file, b.from.file)
	measurements := b.measuredAt.Compare(a.measuredAt)
	if a.from.file.ID == 0 && measurements != 0 && !a.measuredAt.IsZero() && !b.measuredAt.IsZero() {
		uploads = 0 // an imported file's time is only when it was copied
	}
	return cmp.Or(
		cmp.Compare(a.tier(), b.tier()), compareBundled(a.from, b.from), uploads,
		cmp.Compare(b.source.Attempt, a.source.Attempt), measurements, cmp.Compare(b.serial, a.serial),
	)
}

// compareBundled puts a run's own artifact before one that it took over.
func compareBundled(a, b *member) int {
	switch {
	case a.bundled == b.bundled:
		return 0
	case b.bundled:
		return -1
	}
	return 1
}

func (c *candidate) beats(other *candidate) bool {
	by := compareAge(c, other)
	if by == 0 && c.eval != nil { // with no way to tell the newer, a failure must not hide
		by = cmp.Compare(c.eval.Lowest().Value, other.eval.Lowest().Value)
	}
	return cmp.Or(by, cmp.Compare(other.from.fullPath(), c.from.fullPath()), cmp.Compare(c.id, other.id)) < 0
}

// keepBest keeps the best row of each identity, in a fixed order and with IDs
// of their own, and accounts for the others.
func (d *decoder) keepBest(candidates []*candidate) []*candidate {
	slots := make(map[any]int, len(candidates))
	slotOf := make([]int, len(candidates))
	var winners []*candidate
	for i, c := range candidates {
		identity := c.identity()
		slot, seen := slots[identity]
		if !seen {
			slot = len(winners)
			winners = append(winners, c)
			slots[identity] = slot
		} else if c.beats(winners[slot]) {
			winners[slot] = c
		}
		slotOf[i] = slot
	}
	d.skipLosers(candidates, func(i int) *candidate { return winners[slotOf[i]] })
	slices.SortStableFunc(winners, compareForOutput)
	taken := make(map[int64]bool, len(winners))
	for _, c := range winners {
		for taken[c.id] {
			c.id = c.id%maxID + 1
		}
		taken[c.id] = true
		c.from.report.count(c, "")
	}
	return winners
}

func (d *decoder) skipLosers(candidates []*candidate, winnerOf func(int) *candidate) {
	type upload struct {
		slot *candidate
		from *member
	}
	firstIn := map[upload]*candidate{}
	var undecided []*candidate
	for i, c := range candidates {
		winner := winnerOf(i)
		if c == winner {
			continue
		}
		if c.tier() == aggregateTier {
			other := cmp.Or(firstIn[upload{slot: winner, from: c.from}], c)
			if winner.from == c.from {
				other = winner
			}
			firstIn[upload{slot: winner, from: c.from}] = other
			d.out.Conflicts = d.out.Conflicts || c.point != nil && !c.sameValues(other)
			d.out.EvalConflicts = d.out.EvalConflicts || c.eval != nil && !c.sameValues(other)
		}
		values := "the same values"
		if !c.sameValues(winner) {
			values = "different values"
			if compareAge(c, winner) == 0 || c.shape.isClient() {
				undecided = append(undecided, c)
			}
		}
		reason := fmt.Sprintf("row %d of %s was kept in its place, with %s", winner.source.Row, winner.describeFile(), values)
		d.skip(c, result.Duplicate, reason)
	}
	if len(undecided) > 0 {
		first := undecided[0]
		d.problem("Rows with the same configuration and concurrency have different values, "+
			"and one of each was kept: %d left out, such as row %d of %s.",
			len(undecided), first.source.Row, first.describeFile())
	}
}

func (c *candidate) describeFile() string {
	if id := c.from.file.ID; id != 0 {
		return fmt.Sprintf("%s (artifact %d)", c.from.fullPath(), id)
	}
	return c.from.fullPath()
}

func (c *candidate) describeRow() string {
	if c.from.rows > 1 {
		return fmt.Sprintf("%s (row %d)", c.describeFile(), c.source.Row)
	}
	return c.describeFile()
}

func (c *candidate) coordinates() (*result.Config, result.Scenario, int) {
	if c.point != nil {
		return &c.point.Config, c.point.Scenario, c.point.Conc
	}
	return &c.eval.Config, c.eval.Scenario, c.eval.Conc
}

func compareForOutput(a, b *candidate) int {
	x, xLengths, xConc := a.coordinates()
	y, yLengths, yConc := b.coordinates()
	for _, names := range [...][2]string{
		{x.Model, y.Model}, {x.Hardware, y.Hardware}, {x.Framework, y.Framework}, {x.Precision, y.Precision}, {x.Spec, y.Spec},
	} {
		if names[0] != names[1] {
			return cmp.Compare(names[0], names[1])
		}
	}
	return cmp.Or(xLengths.ISL-yLengths.ISL, xLengths.OSL-yLengths.OSL, x.GPUs-y.GPUs, xConc-yConc, cmp.Compare(a.id, b.id))
}
