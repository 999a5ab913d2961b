package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// ModelName names the selected model for people.
func (s *Selection) ModelName() string {
	model, _ := s.Catalog().LookupModel(s.models[0])
	if len(s.models) > 1 {
		return model.Display
	}
	return model.Release
}

// ModelKey is the selected model's row key: of several releases, one that is shown.
func (s *Selection) ModelKey() string {
	if len(s.models) > 1 && len(s.tracks) > 0 {
		return commonest(s.tracks, modelOf)
	}
	return s.models[0]
}

// Subject names the model, scenario and precisions.
func (s *Selection) Subject() string {
	return words.Join(" · ", s.ModelName(), s.scenario.Name(), strings.ToUpper(strings.Join(s.q.Precisions, ", ")))
}

// Label names a curve, with whatever sets it apart in this selection.
func (s *Selection) Label(key result.CurveKey) string {
	label := s.Catalog().SeriesLabel(key.Hardware, key.Framework, key.Spec)
	if len(s.q.Precisions) != 1 {
		label += " " + strings.ToUpper(key.Precision)
	}
	if len(s.models) > 1 {
		model, _ := s.Catalog().LookupModel(key.Model)
		label += " " + model.Release
	}
	return label
}

// Hardware describes hardware, whether or not the catalog has it.
func (s *Selection) Hardware(key string) catalog.Hardware {
	h, _ := s.Catalog().LookupHardware(key)
	return h
}

// HardwareOf lists the hardware of some tracks, in the order of CompareHardware.
func (s *Selection) HardwareOf(tracks []*curve.Track) []string {
	return lists.Sorted(lists.Distinct(tracks, func(t *curve.Track) string { return t.Hardware }), s.CompareHardware)
}

// CompareHardware orders hardware by vendor and then as the catalog does. Unknown vendors come last.
func (s *Selection) CompareHardware(a, b string) int {
	if a == b {
		return 0
	}
	all := s.Catalog().Hardware
	vendorPlace := func(key string) int {
		vendor := s.Hardware(key).Vendor
		if at := slices.IndexFunc(all, func(h catalog.Hardware) bool { return h.Vendor == vendor }); at >= 0 {
			return at
		}
		return len(all)
	}
	place := func(key string) int {
		return slices.IndexFunc(all, func(h catalog.Hardware) bool { return h.Key == key })
	}
	return cmp.Or(vendorPlace(a)-vendorPlace(b), place(a)-place(b), cmp.Compare(a, b))
}

// RunName names a run with its state, and its pull request or an import's label.
func RunName(run *result.Run) string {
	name := words.Join(" · ", "Run "+run.ID, importLabel(run), string(run.State))
	if run.PR > 0 {
		name += fmt.Sprintf(" · PR %d", run.PR)
	}
	return name
}

// importLabel is what an import was called. Published rows that name their own runs go by their dates.
func importLabel(run *result.Run) string {
	const longest = 40
	if run.Origin != result.FromImport || run.State == result.Official && !result.IsLocal(run.ID) {
		return ""
	}
	return review.Shorten(run.Title, longest)
}

// ShortName tells a named run from the others on a chart: an import by its label, and a day's run by its date.
func (s *Selection) ShortName(run *result.Run) string {
	name := s.plainName(run)
	if slices.ContainsFunc(s.named, func(other *result.Run) bool { return other != run && s.plainName(other) == name }) {
		return name + " · " + run.ID
	}
	return name
}

func (s *Selection) plainName(run *result.Run) string {
	isDay := slices.ContainsFunc(s.q.Dates, func(w link.When) bool { return w.RunID == run.ID })
	isOfficial, isAlone := run.State == result.Official, len(s.named) == 1
	switch {
	case importLabel(run) != "":
		return importLabel(run)
	case isDay && (isOfficial || !isAlone), isOfficial && !isAlone:
		return run.Date
	case isAlone:
		return "this run"
	}
	return run.ID
}

// ItemID names a curve in the legend and in i_hide. The tag, which may be
// empty, tells it from the same series of another run or date.
func ItemID(key result.CurveKey, tag string) string {
	id := key.Series() + "~" + key.Precision + "~" + key.Model + "~" + tag
	return strings.ReplaceAll(strings.TrimSuffix(id, "~"), ",", " ")
}

func runTag(run *result.Run) string { return "r" + run.ID }

// placeAmong gives a run's place among some that are drawn on their own, or -1,
// and the legend entry of one of its curves.
func placeAmong(runs []*result.Run, run *result.Run, key result.CurveKey) (place int, id string) {
	place = slices.Index(runs, run)
	if place < 0 {
		return place, ItemID(key, "")
	}
	return place, ItemID(key, runTag(run))
}
