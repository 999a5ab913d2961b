package page

import (
	"cmp"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/views"
)

// sidesMenu chooses what /compare sets against what. A choice that the ticked precisions cannot serve lets the page pick others.
func sidesMenu(r *query.Common, splitIsImplied bool) views.Field {
	s, q := r.Selection, r.Link
	bringPrecisions := func(o views.Option, hasOne bool) views.Option {
		if len(q.Precisions) > 0 && !hasOne {
			o.Resets = "i_prec"
		}
		return o
	}
	inPrecisions := s.SeriesWith(q.Precisions)
	canSplit := slices.ContainsFunc(q.Precisions, func(p string) bool { return s.EverySideHas(q.Series, "spec", p) })
	choices := append(hardwareOptions(s, s.HardwareOf(s.OfScenario())), seriesOptions(s, s.OfScenario())...)
	series := checks("i_gpus", "Hardware, at its best, or series", lists.Map(choices, func(o views.Option) views.Option {
		return bringPrecisions(o, inPrecisions[o.Value])
	}))
	if splitIsImplied {
		series.Resets = "by"
	}
	anyDay := input(views.Date, "i_dates", "Add what stood on any date", "")
	anyDay.ID = "any-date"
	when := sideBySideField(s, "Dates and runs")
	when.Options = append(dayOptions(r), when.Options...)
	return menu("Sides",
		series,
		selectField("by", "Split each",
			option("", "No further"), option("precision", "By precision"),
			bringPrecisions(option("spec", "By speculation"), canSplit)),
		anyDay,
		when,
	)
}

// dayOptions are a few days back, and those that the link lists.
func dayOptions(r *query.Common) []views.Option {
	list := lists.Map([]int{1, 3, 6, 12}, func(months int) views.Option { return monthsAgo(r, months) })
	if newest := r.NewestDate(); newest != "" {
		list = slices.Insert(list, 0, option(newest, "Latest ("+newest+")"))
	}
	for _, when := range r.Link.Dates {
		if when.RunID == "" && !slices.ContainsFunc(list, func(o views.Option) bool { return o.Value == when.Date }) {
			list = append(list, option(when.Date, when.Date))
		}
	}
	return list
}

// monthsAgo counts back from today or, where that would show what the page does already, from the page's own date.
func monthsAgo(r *query.Common, months int) views.Option {
	back := func(day string) string { return result.Day(result.DayStart(day).AddDate(0, -months, 0)) }
	shown := cmp.Or(r.Scope().Date, r.NewestDate(), r.Today())
	if shown > result.AddDays(r.Today(), -28) {
		day := back(r.Today())
		return option(day, words.Plural(months, "month")+" ago ("+day+")")
	}
	return option(back(shown), words.Plural(months, "month")+" earlier ("+back(shown)+")")
}

// earlierLink adds the sides as they stood three months back, unless the link compares dates or runs already.
func earlierLink(r *query.Common) []views.Link {
	q := r.Link
	if len(q.Dates)+len(q.Runs) > 0 {
		return nil
	}
	then := monthsAgo(r, 3)
	q.Dates = []link.When{{Date: then.Value}}
	q.Hidden, q.Zoom = nil, nil
	return []views.Link{{Text: "Add " + then.Label, Href: q.URL(link.Compare)}}
}
