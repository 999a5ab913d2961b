package link

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// IsPerHardware reports whether a form has a field of a parameter for each hardware, named as gpu_price.b200.
func IsPerHardware(param string) bool { return param == "gpu_price" || param == "gpu_kw" }

// FigureField names the form field of one hardware's own price or power.
func FigureField(param, hardware string) string { return param + "." + hardware }

// gatherFigures adds the fields of single hardware to the parameters that they are part of.
func gatherFigures(values map[string][]string) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		param, hardware, isOfOne := strings.Cut(name, ".")
		if !isOfOne || !IsPerHardware(param) {
			continue
		}
		given := values[name][len(values[name])-1]
		if _, err := positive(given); err != nil {
			return &Error{Param: name, Cause: err}
		}
		values[param] = append(values[param], hardware+":"+given)
	}
	return nil
}

// decimalComma finds "2,5" and "b200:2,5", which would read as two figures.
var decimalComma = regexp.MustCompile(`(^|[:,\s])\d+,\d+\s*($|,)`)

var errDecimalComma = errors.New("write a number with a decimal point and no comma, as 2.5 or 1200")

// figures binds "2.5" for all hardware, or "b200:2.5,mi355x:1.8".
func figures(name string, field *map[string]float64) param {
	read := func(values []string) error {
		if slices.ContainsFunc(values, decimalComma.MatchString) {
			return errDecimalComma
		}
		for _, item := range Split(values) {
			at := strings.LastIndex(item, ":")
			value, err := positive(strings.TrimSpace(item[at+1:]))
			if err != nil {
				return fmt.Errorf("%w; write 2.5, or b200:2.5,mi355x:1.8", err)
			}
			if *field == nil {
				*field = map[string]float64{}
			}
			(*field)[strings.ToLower(strings.TrimSpace(item[:max(at, 0)]))] = value
		}
		return nil
	}
	return param{name: name, read: read, write: func() string {
		if len(*field) == 0 {
			return ""
		}
		var items []string
		for _, hardware := range slices.Sorted(maps.Keys(*field)) {
			item := fmt.Sprint((*field)[hardware])
			if hardware != "" {
				item = hardware + ":" + item
			}
			items = append(items, item)
		}
		return strings.Join(items, ",")
	}}
}
