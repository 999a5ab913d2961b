package page

import (
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/views"
)

// makeForm fills some controls from a query, and carries the rest of its state
// in hidden fields. Values are spelled by the query, so a form cannot disagree
// with a link. What is in force and has no control gets a link that clears it.
func makeForm(q link.Query, page link.Page, fields ...views.Field) views.Form {
	q.Zoom = nil
	q.PageNumber, q.AllPages = 0, false
	if q.To != "" && slices.Contains(page.Reads(), "i_dend") {
		q.RunDate, q.EvalDate = "", "" // the end of a range overrules them
	}
	values := map[string]string{}
	for _, pair := range q.Pairs() {
		values[pair.Name] = pair.Value
	}
	form := views.Form{Action: page.URL(), Fields: fill(fields, values)}
	for _, pair := range q.Pairs() {
		if _, unused := values[pair.Name]; unused {
			form.Hidden = append(form.Hidden, views.Field{Name: pair.Name, Value: pair.Value})
		}
	}
	for _, pair := range q.InForce(page) {
		_, hasNoControl := values[pair.Name]
		// The overview has every model, and only hands one on.
		if hasNoControl && pair.Name != "g_model" || link.IsPerHardware(pair.Name) {
			form.InForce = append(form.InForce, views.Link{Text: describe(pair), Href: q.Without(pair.Name).URL(page)})
		}
	}
	return form
}

// fill sets each control's value and removes it from values.
func fill(fields []views.Field, values map[string]string) []views.Field {
	for i := range fields {
		f := &fields[i]
		if f.ID != "" {
			continue // it adds a value to another field's list
		}
		f.Value = values[f.Name]
		delete(values, f.Name)
		switch f.Kind {
		case views.Menu:
			f.Fields = fill(f.Fields, values)
			for _, inner := range f.Fields {
				if inner.Value != "" && inner.Kind != views.Toggle {
					f.Count += 1 + strings.Count(inner.Value, ",")
				}
			}
		case views.Select:
			selectOption(f, f.Value)
		case views.Checks:
			for value := range strings.SplitSeq(f.Value, ",") {
				selectOption(f, value)
			}
		}
	}
	return fields
}

// selectOption adds the link's value if the menu lacks it, so that submitting
// the form never changes a choice unasked.
func selectOption(f *views.Field, value string) {
	if at := slices.IndexFunc(f.Options, func(o views.Option) bool { return strings.EqualFold(o.Value, value) }); at >= 0 {
		f.Options[at].Selected = true
	} else if value != "" {
		f.Options = append(f.Options, views.Option{Value: value, Label: value, Selected: true})
	}
}

func option(value, label string) views.Option { return views.Option{Value: value, Label: label} }

func options(values []string, label func(string) string) []views.Option {
	return lists.Map(values, func(value string) views.Option { return option(value, label(value)) })
}

// orUnset puts the choice of no value before some others.
func orUnset(label string, others []views.Option) []views.Option {
	return append([]views.Option{option("", label)}, others...)
}

func verbatim(text string) string { return text }

func selectField(name, label string, options ...views.Option) views.Field {
	return views.Field{Kind: views.Select, Name: name, Label: label, Options: options}
}

func checks(name, label string, options []views.Option) views.Field {
	return views.Field{Kind: views.Checks, Name: name, Label: label, Options: options}
}

func input(kind views.FieldKind, name, label, placeholder string) views.Field {
	return views.Field{Kind: kind, Name: name, Label: label, Placeholder: placeholder}
}

func toggle(name, label string, on bool) views.Field {
	return views.Field{Kind: views.Toggle, Name: name, Label: label, On: on}
}

func menu(label string, fields ...views.Field) views.Field {
	return views.Field{Kind: views.Menu, Name: strings.ToLower(strings.Fields(label)[0]) + "-menu", Label: label, Fields: fields}
}

// resetting names the parameters that a change of a control makes stale.
func resetting(params string, f views.Field) views.Field {
	f.Resets = params
	return f
}
