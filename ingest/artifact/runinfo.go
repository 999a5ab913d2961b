package artifact

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

const reuseFile = "reuse_source_run.json"

func isChangelog(r record.Record, _ bool) bool {
	return r.Has("entries") && r.Has("base_ref", "head_ref")
}

func isStats(r record.Record, _ bool) bool { return len(r) > 0 && r[0].Record().Has("n_success") }

// readRunInfo reads a file that describes the run or a job and holds no rows.
// It reports whether the member is one.
func (d *decoder) readRunInfo(m *member, table record.Table) (bool, error) {
	var only record.Record
	if table.Len == 1 && table.Raw != nil && !m.holdsOnlyRows() {
		only = record.Parse(table.First).Record()
	}
	switch s := formatOf(only, false).shape; {
	case m.name == reuseFile && m.bundled:
		return true, d.readReuse(m, only)
	case m.isEvalMeta() && only != nil:
		d.evalMetas[m.folder()] = &evalMetaFile{from: m, fields: only}
	case s == changelogFile || m.kind == Changelog && s == unknownShape:
		return true, d.readChangelog(m, only)
	case s == statsFile || s == unknownShape && (m.kind == RunStats || m.hasPrefix("run_stats")):
		return true, d.readStats(m, only)
	default:
		return false, nil
	}
	return true, nil
}

// replaces reports whether m is the better source of something that a run has
// once, and notes it if so. Files are read newest first.
func (m *member) replaces(current **member) bool {
	if *current != nil && compareBundled(m, *current) >= 0 {
		return false
	}
	*current = m
	return true
}

func (d *decoder) readReuse(m *member, fields record.Record) error {
	r := &row{Record: fields}
	reuse := &Reuse{
		SourceRunID: d.intern(r.Get("source_run_id").Text()),
		Attempt:     max(r.count("source_run_attempt"), 1),
		PR:          r.count("source_pr_number"),
	}
	if !result.ValidRunID(reuse.SourceRunID) || result.IsLocal(reuse.SourceRunID) {
		return errors.New("its source_run_id is not the ID of a run")
	}
	if m.replaces(&d.reuseFrom) {
		d.out.Reuse = reuse
	}
	return nil
}

var linkInDescription = regexp.MustCompile(`PR:\s*(https?://\S*[^\s.,;)])`)

func (d *decoder) readChangelog(m *member, r record.Record) error {
	if !r.Has("entries") {
		return errors.New("it has no changelog entries")
	}
	if !m.replaces(&d.changelogFrom) {
		return nil
	}
	changelog := result.Changelog{BaseRef: d.intern(r.Get("base_ref").Text()), HeadRef: d.intern(r.Get("head_ref").Text())}
	for item := range r.Get("entries").Items() {
		if len(changelog.Entries) == maxRowValues {
			return &record.LimitError{What: "changelog entries", Limit: maxRowValues}
		}
		if item.IsObject() {
			changelog.Entries = append(changelog.Entries, d.changelogEntry(item.Record()))
		}
	}
	d.out.Changelog = changelog
	return nil
}

func (d *decoder) changelogEntry(r record.Record) result.ChangelogEntry {
	entry := result.ChangelogEntry{
		ConfigKeys:  []string{},
		Description: strings.Join(texts(r.Get("description")), "\n"),
		PRLink:      d.intern(r.Get("pr-link", "pr_link").Text()),
		EvalsOnly:   r.Get("evals-only", "evals_only").True(),
		AppendOnly:  r.Get("append-only", "append_only").True(),
		Retired:     r.Get("retired").True(),
	}
	for _, key := range texts(r.Get("config-keys", "config_keys")) {
		entry.ConfigKeys = append(entry.ConfigKeys, d.catalog.ReplaceFrameworkAliases(key))
	}
	if match := linkInDescription.FindStringSubmatch(entry.Description); entry.PRLink == "" && match != nil {
		entry.PRLink = match[1]
	}
	return entry
}

// readStats folds clusters such as b200-dgxc into their hardware.
func (d *decoder) readStats(m *member, clusters record.Record) error {
	sums := map[string]result.JobStats{}
	for _, cluster := range clusters {
		r := &row{Record: cluster.Record()}
		hardware := d.intern(d.catalog.HardwareKey(cluster.Name))
		sum := sums[hardware]
		sum.Hardware = hardware
		sum.Succeeded += r.count("n_success")
		sum.Total += r.count("total")
		if len(r.faults) > 0 {
			return errors.New(strings.Join(r.faults, "; "))
		}
		if sum.Total > 0 && hardware != "" {
			sums[hardware] = sum
		}
	}
	if m.replaces(&d.statsFrom) {
		d.out.Stats = nil
		for _, hardware := range slices.Sorted(maps.Keys(sums)) {
			d.out.Stats = append(d.out.Stats, sums[hardware])
		}
	}
	return nil
}
