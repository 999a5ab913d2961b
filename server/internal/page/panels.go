package page

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

const (
	// maxPanelLines bounds the lines of one subject in a panel.
	maxPanelLines = 32
	// exportedSamples is over a day of one-second samples, so a panel's exports are seldom thinned.
	exportedSamples = 100_000
)

var quantityNames = map[diagnosis.Quantity]string{
	diagnosis.KVUsage:           "On GPU",
	diagnosis.HostKVUsage:       "In host memory",
	diagnosis.Running:           "Running",
	diagnosis.Waiting:           "Waiting",
	diagnosis.GPUHitRate:        "From GPU cache",
	diagnosis.OffloadHitRate:    "From offload",
	diagnosis.CacheHitRate:      "From any cache",
	diagnosis.GPULookupRate:     "GPU cache lookups",
	diagnosis.OffloadLookupRate: "Offload lookups",
	diagnosis.PromptRate:        "Prompt rate",
	diagnosis.PromptComputed:    "Computed",
	diagnosis.PromptFromGPU:     "From GPU cache",
	diagnosis.PromptFromOffload: "From offload",
	diagnosis.PromptFromCache:   "From any cache",
	diagnosis.OutputRate:        "Generated",
}

func clockOf(r *query.Pictures) *views.Clock {
	ends := func(s query.Span) [2]float64 { return [2]float64{s.From, s.To} }
	clock := &views.Clock{Whole: ends(r.Whole), Home: ends(r.Home), Shown: ends(r.Shown)}
	if r.Record.Duration == 0 {
		return clock
	}
	shade := func(from, to float64, label string) {
		if from < to {
			clock.Shades = append(clock.Shades, views.Shade{Span: [2]float64{from, to}, Label: label})
		}
	}
	if r.Record.WarmupStart < 0 {
		shade(r.Whole.From, r.Record.WarmupStart, "start-up")
		shade(r.Record.WarmupStart, 0, "warm-up")
	} else {
		shade(r.Whole.From, 0, "start-up and warm-up")
	}
	shade(r.Record.Duration, r.Whole.To, "after")
	return clock
}

func panelsSection(r *query.Pictures) views.Section {
	if len(r.Record.Series) == 0 {
		return views.Section{}
	}
	section := views.Section{ID: "over-time", Title: "Over time", Form: overlayForm(r)}
	for _, panel := range query.Panels() {
		if slices.ContainsFunc(r.Record.Series, panel.Has) {
			section.Panels = append(section.Panels, panelOf(r, panel))
		}
	}
	note := "Minutes and seconds run from the start of the measurement, and shaded time is outside it."
	if r.Record.Duration == 0 {
		note = "Minutes and seconds run from the first sample, as it is not known when the measurement ran."
	}
	note += " Long series are thinned with their peaks kept; drag to zoom in on the rest."
	if r.Over != nil {
		section.Text = overlayText(r)
	}
	section.Notes = []string{note}
	return section
}

func overlayName(r *query.Pictures) string {
	over := r.Over.Point
	name := "concurrency " + strconv.Itoa(over.Conc)
	if r.Over.Run != r.Run {
		return "run " + over.RunID + ", " + name
	}
	if r.Point != nil && over.Conc == r.Point.Conc {
		return over.Setup()
	}
	return name
}

func overlayText(r *query.Pictures) string {
	name := fmt.Sprintf("%s at concurrency %d of run %s", r.Over.Point.Setup(), r.Over.Point.Conc, r.Over.Run.ID)
	switch {
	case len(r.Over.Record.Series) > 0 && r.Over.Record.Duration == 0:
		return "Laid over it is " + name + ", from its first sample, as it is not known when its measurement ran."
	case len(r.Over.Record.Series) > 0:
		return "Laid over it is " + name + ", from the start of its own measurement."
	case r.Progress.Pending:
		return "The evidence of " + name + " is being read."
	}
	return "There is nothing to draw of " + name + ". " + strings.Join(r.Over.Missing(), " ")
}

func overlayForm(r *query.Pictures) *views.Form {
	choices := []views.Option{option("", "Nothing")}
	add := func(group string, p *result.Point) {
		label := fmt.Sprintf("Concurrency %d, %s", p.Conc, p.Setup())
		choices = append(choices, views.Option{Value: strconv.FormatInt(p.ID, 10), Label: label, Group: group})
	}
	if r.Baseline != nil {
		add("The baseline, run "+r.Baseline.Run.ID, r.Baseline.Point)
	}
	for _, p := range r.Neighbours {
		if p.ID != r.Point.ID && (r.Baseline == nil || p.ID != r.Baseline.ID) {
			add("This curve", p.Point.Point)
		}
	}
	if len(choices) == 1 && r.Over == nil {
		return nil
	}
	return new(makeForm(r.Link, r.Path, selectField("over", "Lay another point over it", choices...)))
}

func panelOf(r *query.Pictures, panel query.Panel) views.Panel {
	unit := panel.Quantities[0].Unit()
	shown := views.Panel{ID: panel.ID, Title: panel.Title, Unit: unit, Tight: unit == "°C", Counts: unit == "requests"}
	shown.Links = panelExports(r, link.Query{Span: r.Link.Span, Samples: exportedSamples}, panel.ID)
	if unit == "ratio" {
		shown.Unit, shown.Top = "%", 100
	}
	own, all := panelSeries(panel, r.Series)
	for i, s := range own {
		shown.Lines = append(shown.Lines, panelLine(s, own, views.LineStyle(i)))
	}
	over, _ := panelSeries(panel, r.Overlay)
	for i, s := range over {
		// While there are few lines, each can have a colour of its own.
		style := views.LineStyle(len(own) + i)
		if len(own)+len(over) > 6 {
			style = views.LineStyle(i)
			style.Faded, style.Dash = true, []int{4, 3}
		}
		line := panelLine(s, over, style)
		line.Name += " · " + overlayName(r)
		shown.Lines = append(shown.Lines, line)
	}
	shown.Note = panelNote(own, all)
	if flag, value, ok := r.Record.RunningCap(); ok && slices.Contains(panel.Quantities, diagnosis.Running) {
		if peak, _ := valueOf(r.Record.Server.RunningPeak); float64(value) <= 2*peak {
			shown.Level = float64(value)
			shown.Note += fmt.Sprintf(" The level dashed line is the server's cap, --%s %d.", flag, value)
		}
	}
	return shown
}

// panelSeries gives a panel's series, or of too many those that peak highest, and how many there are.
func panelSeries(panel query.Panel, series []query.Sampled) (drawn []query.Sampled, all int) {
	drawn = lists.Keep(series, func(s query.Sampled) bool { return panel.Has(s.Series) })
	all = len(drawn)
	if all > maxPanelLines {
		peak := func(s query.Sampled) (most float64) {
			for _, sample := range s.Samples {
				most = max(most, sample.Value)
			}
			return most
		}
		drawn = lists.First(lists.Sorted(drawn, func(a, b query.Sampled) int { return cmp.Compare(peak(b), peak(a)) }), maxPanelLines)
	}
	return lists.Sorted(drawn, func(a, b query.Sampled) int {
		return slices.Index(panel.Quantities, a.Name) - slices.Index(panel.Quantities, b.Name)
	}), all
}

func panelLine(s query.Sampled, beside []query.Sampled, style views.Style) views.PanelLine {
	// A line is named by what tells it from the others.
	name := cmp.Or(quantityNames[s.Name], s.Part)
	if slices.ContainsFunc(beside, func(other query.Sampled) bool { return other.Name == s.Name && other.Part != s.Part }) {
		name = s.Part
		if slices.ContainsFunc(beside, func(other query.Sampled) bool { return other.Name != s.Name }) {
			name = words.Join(", ", quantityNames[s.Name], s.Part)
		}
	}
	scale := 1.0
	if s.Name.Unit() == "ratio" {
		scale = 100
	}
	samples := lists.Map(s.Samples, func(at diagnosis.Sample) [2]float64 { return [2]float64{at.T, scale * at.Value} })
	return views.PanelLine{Name: name, Style: style, Samples: samples}
}

func panelNote(drawn []query.Sampled, all int) string {
	sources := lists.Distinct(drawn, func(s query.Sampled) string { return string(s.Source) })
	note := "From the " + strings.Join(sources, " and the ") + "."
	if slices.ContainsFunc(drawn, func(s query.Sampled) bool { return s.Name == diagnosis.GPULookupRate }) {
		note += " vLLM counts lookups, and a waiting request is looked up again and again, so this is not the share of prompt tokens."
	}
	if len(drawn) == 1 && drawn[0].Name == diagnosis.PromptRate && drawn[0].Source == diagnosis.FromLog {
		note += " vLLM's log may leave cached tokens out of this rate."
	}
	if all > len(drawn) {
		note += fmt.Sprintf(" These are the %d of %d lines that peak highest; the exports hold all.", len(drawn), all)
	}
	return note
}
