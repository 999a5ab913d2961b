package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

// entry is the path of a journal entry. The first declares the catalog.
func (w *world) entry(seq int) string {
	return filepath.Join(w.data(), "archive", "journal", fmt.Sprintf("%012d.json", seq))
}

// threeChanges journals two runs, and between them the retraction of the first.
func threeChanges(t *testing.T) *world {
	w := newWorld(t)
	w.ingest(official(100, 1))
	w.ok("retract", "100", "--reason", "wrong image")
	w.ingest(official(200, 2))
	return w
}

func TestARebuildGoesPastALostEntryOnlyWhenToldTo(t *testing.T) {
	t.Parallel()
	for damage, lose := range map[string]func(path string) error{
		"is missing": os.Remove,
		"is empty":   func(path string) error { return os.Truncate(path, 0) },
		"is damaged": func(path string) error { return os.Truncate(path, 40) },
	} {
		t.Run(damage, func(t *testing.T) {
			t.Parallel()
			w := threeChanges(t)
			backup := readFile(t, w.entry(3))
			must(t, lose(w.entry(3)))
			contains(t, w.fails("rebuild"), "000000000003.json "+damage, "backup", "rebuild --skip-damaged")
			contains(t, w.run("verify").expect(t, 1).stdout, "000000000003.json "+damage, "rebuild --skip-damaged")
			same(t, w.runs()["100"].State, result.Retracted)

			told := w.run("rebuild", "--skip-damaged").expect(t, 0).stderr
			contains(t, told, "000000000003.json "+damage, "made between", "Run 100 was retracted with", "is now official with 4 points")
			same(t, w.runs()["200"].Points, sweepPoints)

			// The choice is journalled, so nothing stops at that entry again.
			w.ingest(official(300, 3))
			w.ok("verify")
			same(t, w.run("rebuild").expect(t, 0).stderr, "")
			fresh := newWorld(t).with("CURVEHOUSE_ARCHIVE=" + filepath.Join(w.data(), "archive"))
			same(t, fresh.answers(), w.answers())

			must(t, os.WriteFile(w.entry(3), []byte(backup), 0o600))
			w.ok("rebuild")
			same(t, w.runs()["100"].State, result.Retracted)
			w.ok("verify")
		})
	}
}

func TestEachEntryMayBeTheLostOne(t *testing.T) {
	t.Parallel()
	for seq, want := range map[int]string{
		1: "Every run stands as in the old database",
		2: "Run 100 was retracted with 4 points and 1 eval",
		4: "Run 200 is gone. It was official with 4 points and 1 eval",
	} {
		w := threeChanges(t)
		must(t, os.Truncate(w.entry(seq), 0))
		contains(t, w.run("rebuild", "--skip-damaged").expect(t, 0).stderr, want)
		w.ingest(official(100, 1), official(200, 2))
		same(t, []int{w.runs()["100"].Points, w.runs()["200"].Points}, []int{sweepPoints, sweepPoints})
		w.ok("verify")
	}
}

func TestARebuildSaysWhatItCannotKnowOrTheJournalCannotShow(t *testing.T) {
	t.Parallel()
	w := threeChanges(t)
	must(t, os.Remove(w.entry(4)))
	contains(t, w.run("rebuild").expect(t, 0).stderr, "had applied 4 journal entries, and the archive ends at 3", "Run 200 is gone")

	must(t, os.Remove(w.entry(2)))
	must(t, store.Remove(filepath.Join(w.data(), store.FileName)))
	contains(t, w.fails("serve"), "000000000002.json is missing", "rebuild --skip-damaged")
	contains(t, w.run("rebuild", "--skip-damaged").expect(t, 0).stderr, "No old database says what that changed")
}

func TestADatabaseThatAppliedALostEntryMustBeRebuiltToo(t *testing.T) {
	t.Parallel()
	w := threeChanges(t)
	other := newWorld(t).with("CURVEHOUSE_ARCHIVE=" + filepath.Join(w.data(), "archive"))
	other.ok("runs")
	must(t, os.Remove(w.entry(3)))
	w.ok("rebuild", "--skip-damaged")
	contains(t, other.fails("runs"), "given up as lost", "curvehouse rebuild")
	contains(t, other.run("rebuild").expect(t, 0).stderr, "Run 100 was retracted")
	same(t, other.answers(), w.answers())
}

func TestAChangedOrStrayEntryIsNeverSkipped(t *testing.T) {
	t.Parallel()
	w := threeChanges(t)
	for name, want := range map[string]string{w.entry(2) + ".bak": "is not an entry", w.entry(900_000): "not this journal's"} {
		must(t, os.WriteFile(name, nil, 0o600))
		contains(t, w.fails("rebuild", "--skip-damaged"), want, "move it away")
		must(t, os.Remove(name))
	}
	must(t, os.WriteFile(w.entry(3), []byte(readFile(t, w.entry(3))+" "), 0o600))
	contains(t, w.fails("rebuild", "--skip-damaged"), "one of them was changed", "move it away")
}
