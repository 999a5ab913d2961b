package api

import (
	"reflect"
	"strings"
	"testing"
)

// schemaOf calls every int64 a string, even in a field that no test's answer has.
func TestEveryInt64OfAnAnswerIsWrittenAsAString(t *testing.T) {
	var check func(path string, kind reflect.Type, tag string)
	check = func(path string, kind reflect.Type, tag string) {
		switch kind.Kind() {
		case reflect.Int64:
			if !strings.Contains(tag, ",string") {
				t.Errorf("%s is written as a number", path)
			}
		case reflect.Pointer:
			check(path, kind.Elem(), tag)
		case reflect.Slice, reflect.Array, reflect.Map:
			check(path+"[]", kind.Elem(), "")
		case reflect.Struct:
			for field := range kind.Fields() {
				if tag := field.Tag.Get("json"); tag != "-" && (field.IsExported() || field.Anonymous) {
					check(path+"."+field.Name, field.Type, tag)
				}
			}
		}
	}
	for _, route := range Routes() {
		check(route.Path, route.Body, "")
	}
}
