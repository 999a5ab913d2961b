package catalog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/result"
)

// Signoff holds the benchmark's merge rules that go stale, with the day on which each list was last true.
type Signoff struct {
	// Off names the checks that do not bind this warehouse.
	Off  []string     `json:"off"`
	AsOf SignoffDates `json:"as_of"`
	// EstablishedHardware is held to upstream images, and to having one of the OpenEngines first.
	EstablishedHardware []string `json:"established_hardware"`
	OpenEngines         []string `json:"open_engines"`
	// RefusedOverrides are keys of a model's configuration that no launch may override.
	RefusedOverrides []string `json:"refused_overrides"`

	Images       []UpstreamImage   `json:"images"`
	Deprecations []Deprecation     `json:"deprecations"`
	Acceptance   []AcceptanceTable `json:"acceptance"`
}

// SignoffDates date the lists. That of Images covers the hardware and the engines too.
type SignoffDates struct {
	Images       string `json:"images"`
	Deprecations string `json:"deprecations"`
	Acceptance   string `json:"acceptance"`
}

// UpstreamImage says how the images of one framework start. With no prefixes, any will do.
type UpstreamImage struct {
	// Key is the framework's.
	Key      string   `json:"key"`
	Prefixes []string `json:"prefixes"`
}

// Deprecation ends, from a day on, the curves that match all that it names. Without a day it ends none.
type Deprecation struct {
	Key       string   `json:"key"`
	From      string   `json:"from"`
	Models    []string `json:"models,omitempty"`
	Scenario  string   `json:"scenario,omitempty"`
	Precision string   `json:"precision,omitempty"`
}

// Ends reports whether a curve measured on a day is deprecated.
func (d Deprecation) Ends(key result.CurveKey, day string) bool {
	scenario, _ := result.ParseScenario(d.Scenario) // it has been checked
	return d.From != "" && d.From <= day &&
		(len(d.Models) == 0 || slices.Contains(d.Models, key.Model)) &&
		(d.Scenario == "" || scenario == key.Scenario) &&
		(d.Precision == "" || d.Precision == key.Precision)
}

// AcceptanceTable holds the agreed acceptance lengths of one way to speculate, for one draft token, then two, and so on.
type AcceptanceTable struct {
	Key         string    `json:"key"`
	Model       string    `json:"model"`
	Method      string    `json:"method"`
	Variant     string    `json:"variant,omitempty"`
	ThinkingOn  []float64 `json:"thinking_on,omitempty"`
	ThinkingOff []float64 `json:"thinking_off,omitempty"`
}

// SignoffChecks lists the IDs of the checks, in the order that a sign-off gives them.
func SignoffChecks() []string {
	return []string{
		"sweep", "evals", "reuse", "upstream_image", "engine_first", "deprecated",
		"overrides", "chat_template", "acceptance_length", "append_only", "frontier_points", "changelog",
	}
}

// extend gives a copy with a file's section laid over it. Lists of names are replaced, and lists of entries are merged by key.
func (s Signoff) extend(section json.RawMessage) (Signoff, error) {
	if len(section) == 0 || bytes.Equal(section, []byte("null")) {
		return s, nil
	}
	for _, names := range []*[]string{&s.Off, &s.EstablishedHardware, &s.OpenEngines, &s.RefusedOverrides} {
		*names = slices.Clone(*names) // decoding writes over them
	}
	file := struct {
		*Signoff
		Images       []json.RawMessage `json:"images"`
		Deprecations []json.RawMessage `json:"deprecations"`
		Acceptance   []json.RawMessage `json:"acceptance"`
	}{Signoff: &s}
	err := decodeStrict(place{"signoff"}, section, &file)
	if err != nil {
		return s, fmt.Errorf("signoff: %w", err)
	}
	overlay(&err, place{"signoff", "images"}, &s.Images, file.Images, func(i UpstreamImage) string { return i.Key })
	overlay(&err, place{"signoff", "deprecations"}, &s.Deprecations, file.Deprecations, func(d Deprecation) string { return d.Key })
	overlay(&err, place{"signoff", "acceptance"}, &s.Acceptance, file.Acceptance, func(t AcceptanceTable) string { return t.Key })
	if err == nil {
		err = s.check()
	}
	return s, err
}

func (s Signoff) check() error {
	var errs []error
	refuse := func(at place, format string, args ...any) {
		errs = append(errs, faultAt(place{"signoff"}.to(at...), "signoff: "+format, args...))
	}
	checkDay := func(at place, day string) {
		if _, err := result.ParseDay(day); day != "" && err != nil {
			refuse(at, "%w", err)
		}
	}
	checkKeys := func(at place, names ...string) {
		for _, name := range names {
			if name != lower(name) {
				refuse(at.to(name), "%q must be a lower-case key", name)
			}
		}
	}
	for _, id := range s.Off {
		if !slices.Contains(SignoffChecks(), id) {
			refuse(place{"off", id}, "off: %q is not one of %s", id, strings.Join(SignoffChecks(), ", "))
		}
	}
	checkDay(place{"as_of", "images"}, s.AsOf.Images)
	checkDay(place{"as_of", "deprecations"}, s.AsOf.Deprecations)
	checkDay(place{"as_of", "acceptance"}, s.AsOf.Acceptance)
	checkKeys(place{"established_hardware"}, s.EstablishedHardware...)
	checkKeys(place{"open_engines"}, s.OpenEngines...)
	for _, d := range s.Deprecations {
		at := place{"deprecations", d.Key}
		checkDay(at.to("from"), d.From)
		checkKeys(at.to("models"), d.Models...)
		checkKeys(at.to("precision"), d.Precision)
		if _, err := result.ParseScenario(d.Scenario); d.Scenario != "" && err != nil {
			refuse(at.to("scenario"), "deprecation %s: %w", d.Key, err)
		}
		if len(d.Models) == 0 && d.Scenario == "" && d.Precision == "" {
			refuse(at, "deprecation %s needs models, a scenario or a precision", d.Key)
		}
	}
	for _, t := range s.Acceptance {
		at := place{"acceptance", t.Key}
		checkKeys(at.to("model"), t.Model)
		checkKeys(at.to("method"), t.Method)
		isUnderOne := func(length float64) bool { return length < 1 }
		if t.Model == "" || t.Method == "" || slices.ContainsFunc(slices.Concat(t.ThinkingOn, t.ThinkingOff), isUnderOne) {
			refuse(at, "acceptance %s needs a model, a method, and lengths of at least 1", t.Key)
		}
	}
	return errors.Join(errs...)
}
