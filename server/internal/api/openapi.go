package api

import (
	"cmp"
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
	Body       *RequestBody          `json:"requestBody,omitempty"`
	Security   []map[string][]string `json:"security,omitempty"`
	Responses  map[string]response   `json:"responses"`
}

type parameter struct {
	Name        string `json:"name"`
	In          string `json:"in"`
	Description string `json:"description"`
	Required    bool   `json:"required"`
	// Explode is false for a list, whose values commas separate.
	Explode *bool              `json:"explode,omitempty"`
	Schema  *jsonschema.Schema `json:"schema"`
}

// RequestBody is what a POST may be sent, by content type.
type RequestBody struct {
	Required bool             `json:"required"`
	Content  map[string]media `json:"content"`
}

// FilesBody is several files as a form, or one as the whole body.
func FilesBody() *RequestBody {
	file := func() *jsonschema.Schema {
		return &jsonschema.Schema{Type: "string", ContentMediaType: "application/octet-stream"}
	}
	form := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{"files": {Type: "array", Items: file()}}}
	return &RequestBody{Required: true, Content: map[string]media{
		"multipart/form-data":      {Schema: form},
		"application/octet-stream": {Schema: file()},
	}}
}

// DispatchBody is a repository_dispatch as the benchmark's workflows send it.
func DispatchBody() *RequestBody {
	payload := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, name := range strings.Fields("run-id source-run-id merge-run-id run-attempt pr-number comment-id") {
		payload.Properties[name] = &jsonschema.Schema{Types: []string{"string", "integer"}}
	}
	for _, name := range []string{"source-repository", "requested-by"} {
		payload.Properties[name] = &jsonschema.Schema{Type: "string"}
	}
	kind := &jsonschema.Schema{Type: "string", Enum: []any{"ingest-results", "ingest-agentic-results", "stage-results"}}
	return &RequestBody{Required: true, Content: map[string]media{jsonType: {Schema: &jsonschema.Schema{
		Type:       "object",
		Properties: map[string]*jsonschema.Schema{"event_type": kind, "client_payload": payload},
		Required:   []string{"event_type", "client_payload"},
	}}}}
}

// formBody lets an admin call's parameters come as a form or a flat JSON object. It gives nil for none.
func formBody(params []parameter) *RequestBody {
	fields := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, p := range params {
		if p.In == "query" {
			field := *p.Schema
			field.Description = p.Description
			fields.Properties[p.Name] = &field
		}
	}
	if len(fields.Properties) == 0 {
		return nil
	}
	return &RequestBody{Content: map[string]media{jsonType: {Schema: fields}, "application/x-www-form-urlencoded": {Schema: fields}}}
}

type response struct {
	Description string           `json:"description"`
	Content     map[string]media `json:"content,omitempty"`
}

type media struct {
	Schema *jsonschema.Schema `json:"schema,omitempty"`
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
				op.Body = cmp.Or(route.Sent, formBody(op.Parameters))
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
	inPath := func(name, kind, description string) {
		if strings.Contains(route.Path, "{"+name+"}") {
			p := parameter{Name: name, In: "path", Description: description, Required: true, Schema: &jsonschema.Schema{Type: kind}}
			op.Parameters = append(op.Parameters, p)
		}
	}
	inPath("id", "string", "The ID of the run or the point")
	inPath("number", "integer", "The pull request's number")
	for _, word := range strings.Fields(route.Params) {
		p, err := parameterOf(word)
		if err != nil {
			return operation{}, err
		}
		op.Parameters = append(op.Parameters, p)
		if p.Name == "format" {
			addFormats(answer.Content, p.Schema.Enum)
		}
	}
	return op, nil
}

// addFormats adds what a route answers in beside JSON. Those formats have no schema, so an answer keeps its one type.
func addFormats(content map[string]media, formats []any) {
	types := map[any]string{"csv": "text/csv", "text": "text/plain", "markdown": "text/plain", "parquet": "application/vnd.apache.parquet"}
	for _, format := range formats {
		if contentType := types[format]; contentType != "" {
			content[contentType] = media{}
		}
	}
}

// responseOf takes nil for a body that is not one type of JSON.
func responseOf(description string, body reflect.Type) (response, error) {
	if body == nil {
		return response{Description: description, Content: map[string]media{jsonType: {Schema: &jsonschema.Schema{}}}}, nil
	}
	schema, err := schemaOf(body)
	return response{Description: description, Content: map[string]media{jsonType: {Schema: schema}}}, err
}
