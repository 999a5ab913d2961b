package page

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/views"
)

func launchSection(r *query.Pictures) views.Section {
	launches := r.Record.Launches
	if len(launches) == 0 {
		return views.Section{}
	}
	section := commandSection(launches[0])
	if len(launches) > 1 {
		section = views.Section{Sections: lists.Map(launches, commandSection)}
	}
	section.ID, section.Title = "launch", "Launch"
	if client := r.Record.Client; client != nil {
		how := map[bool]string{true: "through the chat template", false: "raw"}[client.Chat]
		section.Notes = append(section.Notes, fmt.Sprintf("The client sent its prompts %s (%s).", how, client.Setting))
	}
	if r.Launch.Compared == 0 {
		return section
	}
	against := fmt.Sprintf("Against %s at concurrency %d of run %s.", r.Baseline.Setup(), r.Baseline.Conc, r.Baseline.Run.ID)
	changes := views.Section{Title: "What changed in the launch", Text: against, Table: changesTable(r.Launch.Changes),
		Notes: r.Launch.Notes}
	if len(r.Launch.Changes) == 0 {
		changes.Text += " Ports, paths and secrets aside, no recorded flag or variable differs."
	}
	section.Sections = append(section.Sections, changes)
	return section
}

func commandSection(l diagnosis.Launch) views.Section {
	command := strings.Join(l.Command, " \\\n  ")
	section := views.Section{Title: words.Capital(words.Join(" ", l.Role, "server")), Code: command, Copyable: true}
	if len(l.Typed) == 0 {
		section.Text = "The job left no command file, so this is put together from the settings in the server's log."
	}
	if len(l.Typed) == 0 && l.ListsDefaults {
		section.Text += " That lists every default too, so only the main ones are here, and the job may have set others."
	}
	if len(l.LoggedEnv) > 0 {
		lines := lists.Map(slices.Sorted(maps.Keys(l.LoggedEnv)), func(name string) string { return name + "=" + l.LoggedEnv[name] })
		section.Sections = []views.Section{{
			ID:     words.Join("-", "environment", l.Role),
			Title:  "Environment",
			Text:   "as the server's log lists it",
			Folded: true,
			Code:   strings.Join(lines, "\n"),
		}}
	}
	if strings.Contains(section.Code, diagnosis.Hidden) {
		section.Notes = []string{diagnosis.Hidden + " stands for a key, a token or a password."}
	}
	return section
}

func changesTable(changes []diagnosis.Change) *views.Table {
	if len(changes) == 0 {
		return nil
	}
	columns := []column[diagnosis.Change]{
		cellColumn("Flag or variable", func(c diagnosis.Change) views.Cell { return pill(c.Name, views.Quiet) }),
		proseColumn("Baseline → this run", diagnosis.Change.Values),
	}
	if slices.ContainsFunc(changes, func(c diagnosis.Change) bool { return c.Where != "" }) {
		columns = append(columns, proseColumn("Where", func(c diagnosis.Change) string {
			return cmp.Or(c.Where, "at every point compared")
		}))
	}
	table := tabulate(changes, columns...)
	table.Stacked = true
	return table
}
