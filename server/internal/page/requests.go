package page

import (
	"fmt"
	"math"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/views"
)

// maxTimelineRequests bounds the trace that a browser is sent unasked.
const maxTimelineRequests = 200_000

func timelineSection(r *query.Pictures) views.Section {
	counts := r.Record.Requests
	if counts == nil || counts.Measured+counts.Failed+counts.Warmup == 0 {
		return views.Section{}
	}
	section := views.Section{
		ID:    query.TimelinePanel,
		Title: "Requests",
		Text: fmt.Sprintf("The trace has %s measured, %s failed and %s of the warm-up.",
			count(counts.Measured), count(counts.Failed), count(counts.Warmup)),
		Links: panelExports(r, link.Query{}, query.TimelinePanel),
	}
	if counts.Failed > 0 {
		section.Facts = []views.Fact{{Name: "Commonest error, " + words.Plural(counts.CommonErrors, "time"), Value: counts.CommonError}}
	}
	if counts.Measured+counts.Failed+counts.Warmup > maxTimelineRequests {
		section.Text += " A timeline is drawn of at most " + count(maxTimelineRequests) + "; the exports hold them all."
		return section
	}
	section.Text += " Each conversation has a lane, with its sub-agents under it."
	section.Timeline = link.Query{Panel: query.TimelinePanel, Format: "json"}.URL(r.Path)
	section.Key = []views.BarPart{
		{Kind: views.Queued, Label: "Waiting for the first token"},
		{Kind: views.Generating, Label: "Generating"},
		{Kind: views.SubAgent, Label: "Generating, sub-agent"},
		{Kind: views.Failed, Label: "Failed or cancelled, with ×"},
	}
	return section
}

func distributionsSection(r *query.Pictures) views.Section {
	d := r.Distributions
	if counts := r.Record.Requests; counts == nil || counts.Measured == 0 {
		return views.Section{}
	}
	form := makeForm(r.Link, r.Path,
		input(views.Number, "max_ttft", "TTFT at most (s)", "any"),
		input(views.Number, "target", "Speed at least (tok/s/user)", "any"),
	)
	form.ID = "limits"
	section := views.Section{
		ID:     query.DistributionsPanel,
		Title:  "Distributions",
		Form:   &form,
		Answer: meetingText(d),
		Links:  panelExports(r, link.Query{TTFTLimit: r.Link.TTFTLimit, Targets: r.Link.Targets}, query.DistributionsPanel),
		Notes:  []string{"Of the measured requests. A request's speed is the inverse of its mean time between tokens."},
	}
	var over diagnosis.Distributions
	if r.Over != nil {
		over = r.Over.Record.Distributions
	}
	add := func(id, title, unit string, own, other []float64, limit float64) {
		if len(own) == 0 {
			return
		}
		f := &views.Figure{
			ID:     id + "-distribution",
			Title:  title,
			X:      views.Axis{Title: unit, Scale: views.Linear},
			Y:      views.Axis{Title: "Requests at or under it", Suffix: "%", Top: 100},
			Series: []views.Series{cumulative("This one", own, unit, views.RunStyle(0, 1))},
		}
		if len(other) > 0 {
			f.Series = append(f.Series, cumulative(words.Capital(overlayName(r)), other, unit, views.RunStyle(1, 2)))
		}
		if own[0] > 0 && own[100] > 50*own[0] && (len(other) == 0 || other[0] > 0) {
			f.X.Scale = views.Log
		}
		if limit > 0 {
			f.Guides = []views.Guide{{Vertical: true, Value: limit, Label: fmt.Sprint(limit)}}
		}
		section.Figures = append(section.Figures, f)
	}
	add("ttft", "Time to first token", "s", d.TTFT, over.TTFT, d.MaxTTFT)
	add("speed", "Interactivity", "tok/s/user", d.Interactivity, over.Interactivity, d.MinSpeed)
	add("input", "Input length", "tokens", d.InputTokens, over.InputTokens, 0)
	add("output", "Output length", "tokens", d.OutputTokens, over.OutputTokens, 0)
	return section
}

// cumulative draws the percentiles from 0 to 100, and marks a few.
func cumulative(name string, percentiles []float64, unit string, style views.Style) views.Series {
	series := views.Series{ID: name, Name: name, Style: style}
	series.Width = 2
	for percent, value := range percentiles {
		series.Line = append(series.Line, [2]float64{value, float64(percent)})
	}
	for _, percent := range []int{10, 25, 50, 75, 90, 99} {
		tip := fmt.Sprintf("%d%% are at or under %s %s", percent, words.Number(percentiles[percent]), unit)
		series.Marks = append(series.Marks, views.Mark{X: percentiles[percent], Y: float64(percent), Tip: []string{tip}})
	}
	return series
}

func meetingText(d *query.Distributions) string {
	var ttft, speed string
	if d.MaxTTFT > 0 {
		ttft = "got their first token within " + fmt.Sprint(d.MaxTTFT) + " s"
	}
	if d.MinSpeed > 0 {
		speed = "ran at " + fmt.Sprint(d.MinSpeed) + " tok/s/user or more"
	}
	if ttft+speed == "" {
		return ""
	}
	share := math.Round(1000*float64(d.Meeting)/float64(d.Sent())) / 10
	if d.Meeting < d.Sent() {
		share = min(share, 99.9) // a miss must not read as 100%
	}
	text := fmt.Sprintf("%s of %s (%g%%) %s.", count(d.Meeting), words.Plural(d.Sent(), "request"), share, words.Join(" and ", ttft, speed))
	if failed := d.Record.Requests.Failed; failed > 0 {
		text += " The " + count(failed) + " that failed count as missing it."
	}
	return text
}
