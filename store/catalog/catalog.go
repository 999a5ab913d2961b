// Package catalog holds what is known about hardware, models, frameworks,
// prices, eval thresholds and merge rules, and the one table of metrics. A name that is
// absent from the catalog is passed through, never dropped.
package catalog

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

//go:embed catalog.json
var builtin []byte

// Catalog is read-only once loaded.
type Catalog struct {
	DefaultModel string      `json:"default_model"`
	PriceSource  string      `json:"price_source"`
	Tiers        []Tier      `json:"tiers"`
	Hardware     []Hardware  `json:"hardware"`
	Models       []Model     `json:"models"`
	Frameworks   []Framework `json:"frameworks"`
	Precisions   []Precision `json:"precisions"`
	// Thresholds maps a task, or a prefix ending in *, to its lowest passing score.
	Thresholds map[string]float64 `json:"thresholds"`
	Signoff    Signoff            `json:"signoff"`
}

// Tier is one way of paying for a GPU.
type Tier struct {
	Key   string `json:"key"`
	Label string `json:"label"`
	AsOf  string `json:"as_of"`
	// Retired is the day after which the tier's prices were no longer updated.
	Retired string `json:"retired,omitempty"`
}

// Hardware is one kind of accelerator.
type Hardware struct {
	Key     string   `json:"key"`
	Label   string   `json:"label"`
	Vendor  string   `json:"vendor"`
	Aliases []string `json:"aliases,omitempty"`
	// KW is the power per GPU with its share of host and network.
	KW float64 `json:"kw,omitempty"`
	// Prices maps a tier to US dollars per GPU-hour.
	Prices    map[string]float64 `json:"prices,omitempty"`
	Color     string             `json:"color,omitempty"`
	DarkColor string             `json:"dark_color,omitempty"`
}

// Model is one release of a model. Several may share a display name.
type Model struct {
	Key     string `json:"key"`
	Display string `json:"display"`
	// Release names this release where Display covers several.
	Release string `json:"release,omitempty"`
	// Aliases are other prefixes that rows use.
	Aliases []string `json:"aliases,omitempty"`
	// LinkNames are other names and path slugs that links use for Display.
	LinkNames  []string           `json:"link_names,omitempty"`
	Paths      []string           `json:"paths,omitempty"`
	Thresholds map[string]float64 `json:"thresholds,omitempty"`
}

// Framework is one inference server.
type Framework struct {
	Key     string   `json:"key"`
	Label   string   `json:"label"`
	Aliases []string `json:"aliases,omitempty"`
	// AliasesDisagg says that a row under one of the aliases is disaggregated.
	AliasesDisagg bool `json:"aliases_disagg,omitempty"`
}

// Precision is one number format.
type Precision struct {
	Key     string   `json:"key"`
	Aliases []string `json:"aliases,omitempty"`
}

// Default gives the built-in catalog.
func Default() *Catalog {
	c, err := Parse(builtin)
	if err != nil {
		panic(err) // the embedded file is covered by tests
	}
	return c
}

// Parse reads a whole catalog, as json.Marshal writes one.
func Parse(data []byte) (*Catalog, error) { return new(Catalog).Extend(data) }

// Extend gives a copy of c with a catalog file laid over it. An entry with a
// known key changes only the fields that it names; any other is added. An error gives its line.
func (c *Catalog) Extend(data []byte) (*Catalog, error) {
	var file struct {
		DefaultModel *string `json:"default_model"`
		PriceSource  *string `json:"price_source"`
		Tiers        []json.RawMessage
		Hardware     []json.RawMessage
		Models       []json.RawMessage
		Frameworks   []json.RawMessage
		Precisions   []json.RawMessage
		Thresholds   map[string]float64
		Signoff      json.RawMessage
	}
	out := *c
	file.DefaultModel = &out.DefaultModel
	file.PriceSource = &out.PriceSource
	data = bytes.TrimPrefix(data, []byte("\xef\xbb\xbf"))
	if err := checkSyntax(data); err != nil {
		return nil, err
	}
	err := decodeStrict(nil, data, &file)
	overlay(&err, place{"tiers"}, &out.Tiers, file.Tiers, func(t Tier) string { return t.Key })
	overlay(&err, place{"hardware"}, &out.Hardware, file.Hardware, func(h Hardware) string { return h.Key })
	overlay(&err, place{"models"}, &out.Models, file.Models, func(m Model) string { return m.Key })
	overlay(&err, place{"frameworks"}, &out.Frameworks, file.Frameworks, func(f Framework) string { return f.Key })
	overlay(&err, place{"precisions"}, &out.Precisions, file.Precisions, func(p Precision) string { return p.Key })
	out.Thresholds = map[string]float64{}
	maps.Copy(out.Thresholds, c.Thresholds)
	maps.Copy(out.Thresholds, file.Thresholds)
	if err == nil {
		out.Signoff, err = c.Signoff.extend(file.Signoff)
	}
	if err == nil {
		err = errors.Join(out.checkHardware(), out.checkThresholds(),
			checkAliases("hardware", out.Hardware, func(h Hardware) (string, []string) { return h.Key, h.Aliases }),
			checkAliases("models", out.Models, func(m Model) (string, []string) { return m.Key, m.Aliases }),
			checkAliases("frameworks", out.Frameworks, func(f Framework) (string, []string) { return f.Key, f.Aliases }),
			checkAliases("precisions", out.Precisions, func(p Precision) (string, []string) { return p.Key, p.Aliases }))
	}
	if err != nil {
		return nil, withLines(data, err)
	}
	return &out, nil
}

// overlay applies patches to a copy of entries, unless an earlier step failed.
func overlay[T any](err *error, list place, entries *[]T, patches []json.RawMessage, key func(T) string) {
	*entries = slices.Clone(*entries)
	section := strings.Join(list, ": ")
	for n, patch := range patches {
		if *err != nil {
			return
		}
		var entry T
		if bad := decodeStrict(list.to(position(n)), patch, &entry); bad != nil {
			*err = fmt.Errorf("%s entry %d: %w", section, n+1, bad)
			return
		}
		if name := key(entry); name == "" || name != strings.ToLower(name) {
			*err = faultAt(list.to(position(n), "key"), "%s entry %d needs a lower-case \"key\"", section, n+1)
			return
		}
		at := slices.IndexFunc(*entries, func(known T) bool { return key(known) == key(entry) })
		if at < 0 {
			*entries = append(*entries, entry)
			continue
		}
		(*entries)[at], *err = patched((*entries)[at], patch)
	}
}

// patched goes through JSON so that the result shares no map with known.
func patched[T any](known T, patch []byte) (merged T, err error) {
	old, err := json.Marshal(known)
	if err == nil {
		err = json.Unmarshal(old, &merged)
	}
	if err == nil {
		err = json.Unmarshal(patch, &merged)
	}
	return merged, err
}

var colorPattern = regexp.MustCompile(`^(#[0-9a-fA-F]{6})?$`)

// checkAliases refuses an alias that no row could ever be given.
func checkAliases[T any](section string, entries []T, names func(T) (key string, aliases []string)) error {
	owners := map[string]string{}
	for _, entry := range entries {
		key, aliases := names(entry)
		for _, alias := range aliases {
			at := place{section, key, "aliases", alias}
			if alias == "" || alias != lower(alias) {
				return faultAt(at, "%s: alias %q must be a lower-case name", key, alias)
			}
			if owner, taken := owners[alias]; taken && owner != key {
				f := faultAt(at, "%s: alias %q belongs to %s", key, alias, owner)
				f.at = append(f.at, place{section, owner, "aliases", alias}) // the file may hold either one
				return f
			}
			owners[alias] = key
		}
	}
	return nil
}

func (c *Catalog) checkThresholds() error {
	var errs []error
	check := func(at place, table map[string]float64) {
		for _, task := range slices.Sorted(maps.Keys(table)) {
			if threshold := table[task]; threshold < 0 || threshold > 1 {
				errs = append(errs, faultAt(at.to("thresholds", task), "threshold %v of %s: a score is from 0 to 1", threshold, task))
			}
		}
	}
	check(nil, c.Thresholds)
	for _, m := range c.Models {
		check(place{"models", m.Key}, m.Thresholds)
	}
	return errors.Join(errs...)
}

func (c *Catalog) checkHardware() error {
	for _, h := range c.Hardware {
		at := place{"hardware", h.Key}
		switch {
		case !colorPattern.MatchString(h.Color):
			return faultAt(at.to("color"), "hardware %s: a colour is written #rrggbb", h.Key)
		case !colorPattern.MatchString(h.DarkColor):
			return faultAt(at.to("dark_color"), "hardware %s: a colour is written #rrggbb", h.Key)
		case h.KW < 0:
			return faultAt(at.to("kw"), "hardware %s: kw is negative", h.Key)
		}
		for _, tier := range slices.Sorted(maps.Keys(h.Prices)) {
			if _, known := c.Tier(tier); !known || h.Prices[tier] <= 0 {
				return faultAt(at.to("prices", tier), "hardware %s: price %s needs a known tier and a positive value", h.Key, tier)
			}
		}
	}
	return nil
}
