package journal

import (
	"fmt"
	"slices"
	"time"
)

// lostIn gives the numbers of the entries that an operator has given up.
func lostIn(entries []entry) map[int64]bool {
	lost := map[int64]bool{}
	for _, e := range entries {
		for _, seq := range e.Lost {
			lost[seq] = true
		}
	}
	return lost
}

// checkWhole refuses an entry that cannot be read, unless a later one has given it up.
func checkWhole(entries []entry) error {
	lost := lostIn(entries)
	for _, e := range entries {
		if e.damage != "" && !lost[e.Seq] {
			return fmt.Errorf("%s %s: restore it from a backup. Without one, "+
				"`curvehouse rebuild --skip-damaged` goes on without that change, and lists what is lost", entryKey(e.Seq), e.damage)
		}
	}
	return nil
}

// checkLosses decides whether the entries after applied may be replayed, and gives those that are given up only now.
func (j *Journal) checkLosses(entries []entry, applied int64) (newlyLost []int64, err error) {
	lost := lostIn(entries)
	for seq := range lost {
		if seq <= applied { // it would differ from every database that is built from now on
			return nil, fmt.Errorf("%s was applied here, and has since been given up as lost: %w", entryKey(seq), ErrForeignArchive)
		}
	}
	for _, e := range entries {
		if len(e.Lost) > 0 {
			j.gaveUpAt.Store(e.Seq)
		}
	}
	if !j.config.SkipDamaged || j.config.Replica {
		return nil, checkWhole(entries)
	}
	for i, e := range entries {
		if e.damage != "" && !lost[e.Seq] {
			newlyLost = append(newlyLost, e.Seq)
			j.config.OnLoss(fmt.Sprintf("%s %s, so one change is lost%s.", entryKey(e.Seq), e.damage, whenMade(entries, i)))
		}
	}
	return newlyLost, nil
}

// whenMade dates a lost entry by its neighbours.
func whenMade(entries []entry, at int) string {
	var after, before string
	for _, e := range slices.Backward(entries[:at]) {
		if e.damage == "" {
			after = e.At.Format(time.RFC3339)
			break
		}
	}
	if i := slices.IndexFunc(entries[at:], func(e entry) bool { return e.damage == "" }); i >= 0 {
		before = entries[at+i].At.Format(time.RFC3339)
	}
	switch {
	case after != "" && before != "":
		return ", made between " + after + " and " + before
	case after != "":
		return ", made at or after " + after
	case before != "":
		return ", made at or before " + before
	}
	return ""
}

// GaveUpAt is the last of the entries read from the archive that gives up others, or 0.
func (j *Journal) GaveUpAt() int64 { return j.gaveUpAt.Load() }
