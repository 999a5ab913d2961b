package api

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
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
func Describe(reads, writes []Route) (Document, error) {
	doc := Document{OpenAPI: "3.1.0", Paths: map[string]map[string]operation{}}
	doc.Info.Title = "Curvehouse"
	doc.Info.Version = "1"
	doc.Components.SecuritySchemes = map[string]securityScheme{"token": {Type: "http", Scheme: "bearer"}}
	for method, routes := range map[string][]Route{"get": reads, "post": writes} {
		for _, route := range routes {
			op, err := route.describe()
			if err != nil {
				return Document{}, fmt.Errorf("describe %s: %w", route.Path, err)
			}
			if method == "post" {
				op.Security = []map[string][]string{{"token": {}}}
			}
			doc.Paths[route.Path] = map[string]operation{method: op}
		}
	}
	return doc, nil
}

func (route Route) describe() (operation, error) {
	failure, err := responseOf("What went wrong", reflect.TypeFor[Failure]())
	if err != nil {
		return operation{}, err
	}
	answer, err := responseOf("The answer", route.Body)
	if err != nil {
		return operation{}, err
	}
	status := "200"
	if route.Body == reflect.TypeFor[Accepted]() {
		status = "202"
	}
	op := operation{Summary: route.Summary, Responses: map[string]response{status: answer, "default": failure}}
	text := &jsonschema.Schema{Type: "string"}
	if strings.Contains(route.Path, "{id}") {
		op.Parameters = append(op.Parameters, parameter{Name: "id", In: "path", Required: true, Schema: text})
	}
	for _, name := range strings.Fields(route.Params) {
		op.Parameters = append(op.Parameters, parameter{Name: name, In: "query", Schema: text})
	}
	return op, nil
}

// responseOf takes nil for a body that is not one type of JSON.
func responseOf(description string, body reflect.Type) (response, error) {
	if body == nil {
		return response{Description: description}, nil
	}
	schema, err := schemaOf(body)
	return response{Description: description, Content: map[string]media{jsonType: {Schema: schema}}}, err
}
