package review

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode"
)

// Text writes the review for a terminal.
func (r *Review) Text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "Run %s (%s)\n%s\n", r.RunID, r.Run.State, r.Summary)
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
		curves = append(curves, strings.Join([]string{string(c.Verdict), c.Change(), Printable(c.Label), c.baselineName(), Printable(c.Effect())}, "\t"))
	}
	for _, e := range r.FailedEvals {
		evals = append(evals, "FAIL\t"+Printable(e.Text())+"\t"+Printable(e.Where))
	}
	for _, e := range r.Evals {
		evals = append(evals, pick(e.Passed, "pass", "FAIL")+"\t"+Printable(e.Text)+"\t"+Printable(e.Where()))
	}
	section("Warnings", warnings)
	section("Curves", curves)
	section("Evals", evals)
	return out.String()
}

func (c *Curve) baselineName() string {
	if c.BaselineRunID == nil {
		return "–"
	}
	return "run " + *c.BaselineRunID + " of " + *c.BaselineDate
}

// Printable turns a run's own text into one line with no control characters,
// so that it cannot drive a terminal or break a table.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return ' '
		}
		return r
	}, text)
}

// Literal makes a run's own text safe in GitHub's Markdown. Inside a code span
// nothing is a mention, a link or markup; the characters that could end the
// span or its table cell give way to look-alikes.
func Literal(text string) string {
	runes := []rune(Printable(text))
	if len(runes) > 400 {
		runes = append(runes[:400], '…')
	}
	return "`" + strings.NewReplacer("`", "ˋ", "|", "∣", "@", "＠", "<", "‹").Replace(string(runes)) + " `"
}

// Markdown writes the review for a pull-request comment, in at most limit
// bytes. It links to the full review when link is not empty.
func (r *Review) Markdown(link string, limit int) string {
	const cut = "\n\nCut short to fit a comment.\n"
	var out strings.Builder
	full := false
	line := func(format string, args ...any) {
		text := fmt.Sprintf(format, args...) + "\n"
		if full = full || out.Len()+len(text)+len(cut) > limit; !full {
			out.WriteString(text)
		}
	}
	line("**%s**", r.Summary)
	if link != "" {
		line("\n[Full review of run %s](%s)", r.RunID, link)
	}
	for i, w := range r.Warnings {
		line("%s- **%s**: %s", pick(i == 0, "\n", ""), w.Kind, Literal(w.Message))
	}
	const evalHeader = "\n| Eval | Score | Configuration |\n|---|---|---|\n"
	for i, e := range r.FailedEvals {
		line("%s| **fail** | %s | %s |", pick(i == 0, evalHeader, ""), Literal(e.Text()), Literal(e.Where))
	}
	for i, e := range r.Evals {
		line("%s| %s | %s | %s |", pick(i+len(r.FailedEvals) == 0, evalHeader, ""), pick(e.Passed, "pass", "**fail**"),
			Literal(strings.Replace(e.Text, " < ", " under ", 1)), Literal(e.Where()))
	}
	for i := range r.Curves {
		c := &r.Curves[i]
		line("%s| %s | %s | %s | %s | %s |", pick(i == 0, "\n| Verdict | Change | Curve | Baseline | Effect |\n|---|--:|---|---|---|\n", ""),
			c.Verdict.Title(), c.Change(), Literal(c.Label), c.baselineName(), Literal(c.Effect()))
	}
	return out.String() + pick(full && len(cut) <= limit, cut, "")
}
