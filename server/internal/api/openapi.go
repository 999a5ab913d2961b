package api

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/curvehouse/curvehouse/store/result"
)

// Document is the little of OpenAPI 3.1 that this API needs.
type Document struct {
	OpenAPI string `json:"openapi"`
	Info    struct {
		Title   string `json:"title"`
		Version string `json:"version"`
	} `json:"info"`
	// Paths maps a path, then a method, to its operation.
	Paths      map[string]map[string]operation `json:"paths"`
	Components struct {
		SecuritySchemes map[string]securityScheme `json:"securitySchemes"`
	} `json:"components"`
}

type securityScheme struct {
	Type   string `json:"type"`
	Scheme string `json:"scheme"`
}

type operation struct {
	Summary    string                `json:"summary"`
	Parameters []parameter           `json:"parameters,omitempty"`
	Security   []map[string][]string `json:"security,omitempty"`
	Responses  map[string]response   `json:"responses"`
}

type parameter struct {
	Name     string             `json:"name"`
	In       string             `json:"in"`
	Required bool               `json:"required"`
	Schema   *jsonschema.Schema `json:"schema"`
}

type response struct {
	Description string           `json:"description"`
	Content     map[string]media `json:"content,omitempty"`
}

type media struct {
	Schema *jsonschema.Schema `json:"schema"`
}

// Failure is the body of every error.
type Failure struct {
	Error string `json:"error"`
}

// Accepted is the body of a 202, whose work is done later.
type Accepted struct {
	Queued bool `json:"queued"`
}

// Describe gives the OpenAPI document of some read routes and some admin ones.
// Its schemas come from the types that the handlers write.
func Describe(reads, writes []Route) Document {
	doc := Document{OpenAPI: "3.1.0", Paths: map[string]map[string]operation{}}
	doc.Info.Title, doc.Info.Version = "Curvehouse", "1"
	doc.Components.SecuritySchemes = map[string]securityScheme{"token": {"http", "bearer"}}
	for _, route := range reads {
		doc.Paths[route.Path] = map[string]operation{"get": route.describe()}
	}
	for _, route := range writes {
		op := route.describe()
		op.Security = []map[string][]string{{"token": {}}}
		doc.Paths[route.Path] = map[string]operation{"post": op}
	}
	return doc
}

func (route Route) describe() operation {
	body := func(description string, t reflect.Type) response {
		if t == nil {
			return response{Description: description}
		}
		return response{description, map[string]media{jsonType: {schemaOf(t)}}}
	}
	op := operation{Summary: route.Summary, Responses: map[string]response{"default": body("What went wrong", reflect.TypeFor[Failure]())}}
	status := "200"
	if route.Body == reflect.TypeFor[Accepted]() {
		status = "202"
	}
	op.Responses[status] = body("The answer", route.Body)
	text := &jsonschema.Schema{Type: "string"}
	if strings.Contains(route.Path, "{id}") {
		op.Parameters = append(op.Parameters, parameter{"id", "path", true, text})
	}
	for _, name := range strings.Fields(route.Params) {
		op.Parameters = append(op.Parameters, parameter{name, "query", false, text})
	}
	return op
}

// schemaOf describes a type as encoding/json writes it. The library's own
// inference knows nothing of the ",string" option that our IDs use.
func schemaOf(t reflect.Type) *jsonschema.Schema {
	switch t {
	case reflect.TypeFor[result.Metrics]():
		return &jsonschema.Schema{Type: "object", AdditionalProperties: &jsonschema.Schema{Types: []string{"number", "string"}}}
	case reflect.TypeFor[json.RawMessage]():
		return &jsonschema.Schema{Types: []string{"array", "null"}}
	case reflect.TypeFor[tcoRows]():
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{schemaOf(reflect.TypeFor[[]tcoPoint]()), schemaOf(reflect.TypeFor[[]tcoScore]())}}
	case reflect.TypeFor[[]result.Demonstration]():
		return &jsonschema.Schema{Types: []string{"array", "null"}, Items: schemaOf(t.Elem())}
	}
	switch t.Kind() {
	case reflect.Pointer:
		s := schemaOf(t.Elem())
		s.Type, s.Types = "", []string{s.Type, "null"}
		return s
	case reflect.Slice, reflect.Array:
		return &jsonschema.Schema{Type: "array", Items: schemaOf(t.Elem())}
	case reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: schemaOf(t.Elem())}
	case reflect.Struct:
		s := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
		addFields(s, t)
		return s
	}
	return &jsonschema.Schema{Type: map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "boolean", reflect.Float64: "number", reflect.Int: "integer", reflect.Int64: "integer"}[t.Kind()]}
}

func addFields(s *jsonschema.Schema, t reflect.Type) {
	for field := range t.Fields() {
		tag := strings.Split(field.Tag.Get("json"), ",")
		if field.Anonymous {
			addFields(s, field.Type)
		} else if field.IsExported() && tag[0] != "-" && s.Properties[tag[0]] == nil {
			if s.Properties[tag[0]] = schemaOf(field.Type); slices.Contains(tag[1:], "string") {
				s.Properties[tag[0]].Type = "string"
			}
			if !slices.Contains(tag[1:], "omitempty") {
				s.Required = append(s.Required, tag[0])
			}
		}
	}
}
