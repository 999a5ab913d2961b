package signoff

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

const signsNothing = "This signs nothing. Only a person can judge:"

func (s *Signoff) subject() string {
	if s.Attempt == 0 {
		return "run " + s.RunID
	}
	return fmt.Sprintf("run %s, attempt %d", s.RunID, s.Attempt)
}

// Text writes the sign-off for a terminal.
func (s *Signoff) Text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "Sign-off of %s. %s\n\n", s.subject(), s.Summary)
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, c := range s.Checks {
		status := map[Status]string{Fail: "FAIL", Unknown: "UNKNOWN", Pass: "pass", NotApplicable: "n/a"}[c.Status]
		fmt.Fprintf(table, "  %s\t%s\t%s\n", status, c.ID, c.Message)
	}
	_ = table.Flush() // a strings.Builder cannot fail
	fmt.Fprintf(&out, "\n%s\n  %s\n", signsNothing, strings.Join(s.LeftToPeople, "\n  "))
	return out.String()
}

// Markdown writes the sign-off to paste into a pull request. site starts its links; without one it has none to this server.
func (s *Signoff) Markdown(site string) string {
	var out strings.Builder
	fmt.Fprintf(&out, "**Sign-off of %s.** %s\n\n", s.subject(), s.Summary)
	for _, c := range s.Checks {
		out.WriteString(c.Markdown(site) + "\n")
	}
	fmt.Fprintf(&out, "\n%s\n\n- [ ] %s\n", signsNothing, strings.Join(s.LeftToPeople, "\n- [ ] "))
	return out.String()
}

// Address gives the check's link in full, or "" if that needs a site and none is given.
func (c Check) Address(site string) string {
	switch {
	case !strings.HasPrefix(c.Link, "/"):
		return c.Link
	case site == "":
		return ""
	}
	return site + c.Link
}

// Markdown writes the check as an item of a list.
func (c Check) Markdown(site string) string {
	mark := map[Status]string{Fail: "❌", Unknown: "❓", Pass: "✅", NotApplicable: "➖"}[c.Status]
	title := c.Title
	if address := c.Address(site); address != "" && c.Status != NotApplicable {
		title = "[" + title + "](" + address + ")"
	}
	return fmt.Sprintf("- %s **%s**, %s: %s", mark, title, c.Status.Title(), c.MarkdownMessage)
}
