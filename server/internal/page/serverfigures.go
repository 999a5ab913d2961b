package page

import (
	"cmp"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/views"
)

// figuresSection holds the figures behind the findings, and names the files that they came from.
func figuresSection(r *query.Pictures) views.Section {
	record := r.Record
	if len(record.Files) == 0 {
		return views.Section{}
	}
	server := record.Server
	number := func(name string, value *float64) views.Fact {
		if value == nil {
			return views.Fact{}
		}
		return views.Fact{Name: name, Value: words.Number(*value)}
	}
	added := ""
	if len(record.Engines) > 1 {
		added = ", each engine's peak added"
	}
	section := views.Section{ID: "figures", Title: "Server and GPUs", Text: "the figures read from the job's files", Folded: true}
	section.Facts = present(
		views.Fact{Name: "Figures from", Value: string(server.Source)},
		number("Mean time queued (s)", server.QueueSeconds),
		number("Mean TTFT at the server (s)", server.TTFTSeconds),
		number("Most running"+added, server.RunningPeak),
		number("Most waiting"+added, server.WaitingPeak),
		number("Preemptions", server.Preemptions),
		views.Fact{Name: "Files read", Value: strings.Join(record.Files, "\n")},
	)
	if len(record.Engines) > 0 {
		section.Sections = append(section.Sections, views.Section{Title: "Engines", Table: enginesTable(record.Engines)})
	}
	if len(record.GPUs) > 0 {
		const text = "Means over the measurement, of every GPU of the node, used or not."
		section.Sections = append(section.Sections, views.Section{Title: "GPUs", Text: text, Table: gpusTable(record.GPUs)})
	}
	section.Links = []views.Link{{Text: "JSON", Href: link.Query{Format: "json"}.URL(r.Path)}}
	return section
}

func shareColumn[T any](label string, share func(T) (float64, bool)) column[T] {
	return figureColumn(label, func(item T) views.Cell { return views.Cell{Text: percentOrDash(share(item))} })
}

func enginesTable(engines []diagnosis.Engine) *views.Table {
	return tabulate(engines,
		textColumn("Engine", func(e diagnosis.Engine) string { return cmp.Or(e.Name, "the server") }),
		shareColumn("KV use, peak", func(e diagnosis.Engine) (float64, bool) { return valueOf(e.KVPeak) }),
		shareColumn("KV use, mean", func(e diagnosis.Engine) (float64, bool) { return valueOf(e.KVMean) }),
		optionalColumn("Most running", func(e diagnosis.Engine) (float64, bool) { return valueOf(e.RunningPeak) }),
		optionalColumn("Most waiting", func(e diagnosis.Engine) (float64, bool) { return valueOf(e.WaitingPeak) }),
		optionalColumn("Mean waiting", func(e diagnosis.Engine) (float64, bool) { return valueOf(e.WaitingMean) }),
	)
}

func gpusTable(gpus []diagnosis.GPU) *views.Table {
	return tabulate(gpus,
		textColumn("GPU", diagnosis.GPU.Name),
		optionalColumn("Power (W)", func(g diagnosis.GPU) (float64, bool) { return valueOf(g.Power) }),
		optionalColumn("Temperature (°C)", func(g diagnosis.GPU) (float64, bool) { return valueOf(g.Temperature) }),
		optionalColumn("Clock (MHz)", func(g diagnosis.GPU) (float64, bool) { return valueOf(g.Clock) }),
	)
}
