package api

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/store/result"
)

// schemaOf describes a type as encoding/json writes it.
func schemaOf(t reflect.Type) (*jsonschema.Schema, error) {
	metric := &jsonschema.Schema{Types: []string{"number", "string"}}
	known := map[reflect.Type]*jsonschema.Schema{
		// The library does not read the ",string" option. Every int64 of an answer is an ID
		// that has it, but for a verification's count.
		reflect.TypeFor[int64]():           {Type: "string"},
		reflect.TypeFor[result.Metrics]():  {Type: "object", AdditionalProperties: metric},
		reflect.TypeFor[json.RawMessage](): {Types: []string{"array", "null"}},
	}
	infer := func(t reflect.Type) (*jsonschema.Schema, error) {
		return jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: known})
	}
	points, pointsErr := infer(reflect.TypeFor[[]tcoPoint]())
	scores, scoresErr := infer(reflect.TypeFor[[]tcoScore]())
	example, exampleErr := infer(reflect.TypeFor[result.Demonstration]())
	verification, verificationErr := jsonschema.For[ingest.Verification](nil)
	known[reflect.TypeFor[ingest.Verification]()] = verification
	known[reflect.TypeFor[tcoRows]()] = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{points, scores}}
	known[reflect.TypeFor[[]result.Demonstration]()] = &jsonschema.Schema{Types: []string{"array", "null"}, Items: example}
	schema, err := infer(t)
	promise(schema)
	return schema, errors.Join(pointsErr, scoresErr, exampleErr, verificationErr, err)
}

// promise turns what the library infers of any Go value into what this API
// keeps to: a later release may add fields, and an empty list is not null.
func promise(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if s.Properties != nil {
		s.AdditionalProperties = nil
	}
	// The lists that schemaOf lets be null name their types in the other order.
	isSlice := s.Items != nil && s.MaxItems == nil
	if isSlice && slices.Equal(s.Types, []string{"null", "array"}) {
		s.Type, s.Types = "array", nil
	}
	for _, property := range s.Properties {
		promise(property)
	}
	for _, choice := range s.AnyOf {
		promise(choice)
	}
	promise(s.Items)
	promise(s.AdditionalProperties)
}
