package review

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/curvehouse/curvehouse/store/catalog"
)

// Text writes the review for a terminal.
func (r *Review) Text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s\n%s\nRun %s (%s)\n", r.Headline, r.Summary, r.runName(), r.Run.State)
	section := func(title string, lines []string) {
		if len(lines) == 0 {
			return
		}
		fmt.Fprintf(&out, "\n%s\n", title)
		table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "  "+strings.Join(lines, "\n  "))
		_ = table.Flush() // a strings.Builder cannot fail
	}
	var warnings, curves, evals []string
	for _, w := range r.Warnings {
		warnings = append(warnings, string(w.Kind)+"\t"+Printable(w.Message))
	}
	for i := range r.Curves {
		c := &r.Curves[i]
		cells := []string{string(c.Verdict), c.Change(), Printable(c.Label), c.baselineName(), Printable(c.Effect())}
		curves = append(curves, strings.Join(cells, "\t"))
	}
	for _, e := range r.FailedEvals {
		evals = append(evals, "FAIL\t"+Printable(e.Text())+"\t"+Printable(e.Where))
	}
	for _, e := range r.Evals {
		outcome := "FAIL"
		if e.Passed {
			outcome = "pass"
		}
		evals = append(evals, outcome+"\t"+Printable(e.Text)+"\t"+Printable(e.Where()))
	}
	section("Warnings", warnings)
	section("Curves", curves)
	section("Evals", evals)
	return out.String()
}

// runName gives the attempt too, which is what publish --attempt takes.
func (r *Review) runName() string {
	if r.Run.Attempt == 0 {
		return r.RunID
	}
	return fmt.Sprintf("%s, attempt %d", r.RunID, r.Run.Attempt)
}

func (c *Curve) baselineName() string {
	if c.BaselineRunID == nil {
		return "–"
	}
	return "run " + *c.BaselineRunID + " of " + *c.BaselineDate
}

// Markdown writes the review for a pull-request comment, in at most limit
// bytes. It links to the full review when link is not empty.
func (r *Review) Markdown(link string, limit int) string { return r.Comment("", link, limit) }

// Comment is Markdown with a note, itself Markdown, under the decision and the verdict.
func (r *Review) Comment(note, link string, limit int) string {
	lines := r.markdownHead(note)
	if link != "" {
		lines = append(lines, fmt.Sprintf("\n[Full review of run %s](%s)", r.RunID, link))
	}
	return joinWithin(append(lines, r.markdownDetails()...), limit)
}

// FoldedComment is Comment with all that follows the note folded away.
func (r *Review) FoldedComment(note string, limit int) string {
	const end = "\n</details>\n"
	lines := append(r.markdownHead(note), "\n<details><summary>Warnings, evals and curves</summary>")
	return joinWithin(append(lines, r.markdownDetails()...), limit-len(end)) + end
}

// joinWithin keeps as many lines as fit in limit bytes, and says so if that is not all.
func joinWithin(lines []string, limit int) string {
	const cut = "\n\nCut short to fit a comment.\n"
	var out strings.Builder
	for _, line := range lines {
		if out.Len()+len(line)+len("\n")+len(cut) > limit {
			if len(cut) <= limit {
				out.WriteString(cut)
			}
			break
		}
		out.WriteString(line + "\n")
	}
	return out.String()
}

func (r *Review) markdownHead(note string) []string {
	lines := []string{"**" + r.Title() + ": " + r.grounds(Literal) + "**", "\n" + r.Summary}
	if note != "" {
		lines = append(lines, "\n"+note)
	}
	return lines
}

// markdownDetails gives the pieces between which a comment may be cut short.
func (r *Review) markdownDetails() []string {
	var warnings, evals, curves, points []string
	for _, w := range r.Warnings {
		warnings = append(warnings, fmt.Sprintf("- **%s**: %s", w.Kind, Literal(w.Message)))
	}
	for _, e := range r.FailedEvals {
		evals = append(evals, tableRow("**fail**", Literal(e.Text()), Literal(e.Where)))
	}
	for _, e := range r.Evals {
		outcome := "**fail**"
		if e.Passed {
			outcome = "pass"
		}
		// Literal would turn "<" into a look-alike.
		evals = append(evals, tableRow(outcome, Literal(e.check("under")), Literal(e.Where())))
	}
	for i := range r.Curves {
		c := &r.Curves[i]
		curves = append(curves, tableRow(c.Verdict.Title(), c.Change(), Literal(c.Label), c.baselineName(), Literal(c.Effect())))
		points = append(points, c.sharedPointLines()...)
	}
	return slices.Concat(
		headed("\n", warnings),
		headed("\n| Eval | Score | Configuration |\n|---|---|---|\n", evals),
		headed("\n| Verdict | Change | Curve | Baseline | Effect |\n|---|--:|---|---|---|\n", curves),
		points)
}

// sharedPointLines gives a table of the changes at each point that both sides measured.
func (c *Curve) sharedPointLines() []string {
	change := func(pct *float64) string {
		if pct == nil {
			return "–"
		}
		return Percent(*pct)
	}
	var rows []string
	for _, p := range c.PointsShared {
		rows = append(rows, tableRow(Literal(p.Setup), strconv.Itoa(p.Conc), Percent(p.TputPct), change(p.TTFTPct), change(p.TPOTPct)))
	}
	heading := "\nMeasured in both, " + Literal(c.Label)
	if c.OtherDataset() {
		heading += ", on different datasets"
	}
	stat := catalog.DefaultAxis(c.Run.Scenario).Stat
	columns := tableRow("Topology", "Concurrency", "Throughput", "TTFT ("+stat+")", "TPOT ("+stat+")")
	return headed(heading+":\n\n"+columns+"\n|---|--:|--:|--:|--:|\n", rows)
}

func tableRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |" }

// headed joins a heading to the first line, so that it never stands alone.
func headed(heading string, lines []string) []string {
	if len(lines) > 0 {
		lines[0] = heading + lines[0]
	}
	return lines
}
