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
	err := decodeStrict(section, &file)
	overlay(&err, "images", &s.Images, file.Images, func(i UpstreamImage) string { return i.Key })
	overlay(&err, "deprecations", &s.Deprecations, file.Deprecations, func(d Deprecation) string { return d.Key })
	overlay(&err, "acceptance", &s.Acceptance, file.Acceptance, func(t AcceptanceTable) string { return t.Key })
	if err == nil {
		err = s.check()
	}
	if err != nil {
		return s, fmt.Errorf("signoff: %w", err)
	}
	return s, nil
}

func (s Signoff) check() error {
	var errs []error
	for _, id := range s.Off {
		if !slices.Contains(SignoffChecks(), id) {
			errs = append(errs, fmt.Errorf("off: %q is not one of %s", id, strings.Join(SignoffChecks(), ", ")))
		}
	}
	days := []string{s.AsOf.Images, s.AsOf.Deprecations, s.AsOf.Acceptance}
	names := slices.Concat(s.EstablishedHardware, s.OpenEngines)
	for _, d := range s.Deprecations {
		days = append(days, d.From)
		names = append(append(names, d.Models...), d.Precision)
		if _, err := result.ParseScenario(d.Scenario); d.Scenario != "" && err != nil {
			errs = append(errs, fmt.Errorf("deprecation %s: %w", d.Key, err))
		}
		if len(d.Models) == 0 && d.Scenario == "" && d.Precision == "" {
			errs = append(errs, fmt.Errorf("deprecation %s needs models, a scenario or a precision", d.Key))
		}
	}
	for _, t := range s.Acceptance {
		names = append(names, t.Model, t.Method)
		isUnderOne := func(length float64) bool { return length < 1 }
		if t.Model == "" || t.Method == "" || slices.ContainsFunc(slices.Concat(t.ThinkingOn, t.ThinkingOff), isUnderOne) {
			errs = append(errs, fmt.Errorf("acceptance %s needs a model, a method, and lengths of at least 1", t.Key))
		}
	}
	for _, day := range days {
		if _, err := result.ParseDay(day); day != "" && err != nil {
			errs = append(errs, err)
		}
	}
	for _, name := range names {
		if name != lower(name) {
			errs = append(errs, fmt.Errorf("%q must be a lower-case key", name))
		}
	}
	return errors.Join(errs...)
}
