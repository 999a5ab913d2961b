package link

import (
	"reflect"
	"strings"
)

// Kind is what a parameter's values are.
type Kind string

// The kinds. All but Day are named as JSON Schema's types.
const (
	Text    Kind = "string"
	Day     Kind = "date"
	Integer Kind = "integer"
	Number  Kind = "number"
	Switch  Kind = "boolean"
)

// Shape says what a parameter takes.
type Shape struct {
	Kind Kind
	// IsList says that it takes several values, separated by commas.
	IsList bool
	// Choices is set if it takes only these.
	Choices []string
}

// ShapeOf describes a parameter, under any of its names, from the table that reads it.
func ShapeOf(name string) (Shape, bool) {
	for _, pair := range synonyms {
		if strings.EqualFold(pair[0], name) {
			name = pair[1]
		}
	}
	for _, p := range new(Query).params() {
		if strings.EqualFold(p.name, name) {
			return p.shape(), true
		}
	}
	return Shape{}, false
}

func (p param) shape() Shape {
	s := Shape{Kind: Text, Choices: p.choices}
	if p.field == nil {
		return s
	}
	t := reflect.TypeOf(p.field).Elem()
	if t.Kind() == reflect.Slice {
		s.IsList, t = true, t.Elem()
	}
	switch {
	case p.isDay:
		s.Kind = Day
	case t == reflect.TypeFor[Flag](), t.Kind() == reflect.Bool:
		s.Kind = Switch
	case t.Kind() == reflect.Int64:
		s.Kind = Integer
	case t.Kind() == reflect.Float64:
		s.Kind = Number
	}
	return s
}
