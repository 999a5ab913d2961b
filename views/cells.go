package views

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/a-h/templ"
)

// rows writes a table's body. It is plain Go because a table can hold ten
// thousand cells, and a templ component for each costs more than the query.
func rows(t *Table) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		var out strings.Builder
		for _, row := range t.Rows {
			out.WriteString("<tr")
			attribute(&out, "data-item", row.Item)
			if row.Hidden {
				out.WriteString(" hidden")
			}
			out.WriteString(">")
			for i, c := range row.Cells {
				out.WriteString("<td")
				if c.Wrap {
					attribute(&out, "class", "wrap")
				} else if t.Columns[i].Numeric {
					attribute(&out, "class", "n")
				}
				out.WriteString(">")
				c.write(&out)
				out.WriteString("</td>")
			}
			out.WriteString("</tr>")
		}
		_, err := io.WriteString(w, out.String())
		return err
	})
}

func cell(c Cell) templ.Component {
	var out strings.Builder
	c.write(&out)
	return templ.Raw(out.String())
}

func attribute(out *strings.Builder, name, value string) {
	if value != "" {
		out.WriteString(" " + name + `="` + templ.EscapeString(value) + `"`)
	}
}

func (c Cell) write(out *strings.Builder) {
	class, tag := string(c.Tone), ""
	if c.Badge {
		class = "badge " + class
	}
	if c.Href != "" {
		tag = "a"
	} else if class != "" {
		tag = "span"
	}
	if tag != "" {
		out.WriteString("<" + tag)
		attribute(out, "class", class)
		attribute(out, "href", string(templ.URL(c.Href)))
		out.WriteString(">" + templ.EscapeString(c.Text) + "</" + tag + ">")
	} else {
		out.WriteString(templ.EscapeString(c.Text))
	}
	if c.Sub != "" {
		out.WriteString("<small>" + templ.EscapeString(c.Sub) + "</small>")
	}
}

func (s Section) anchor() string {
	return cmp.Or(s.ID, strings.ToLower(strings.Join(strings.Fields(s.Title), "-")))
}
