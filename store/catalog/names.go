package catalog

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

func lower(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

var precisionTail = regexp.MustCompile(`-(fp4|fp8|mxfp4|nvfp4)(-.*)?$`)

// ModelKey names a row's model from its prefix, else from its path. An unknown
// model keeps its prefix, or the last part of its path.
func (c *Catalog) ModelKey(prefix, path string) string {
	prefix = lower(prefix)
	path = strings.TrimSpace(path)
	if key := c.modelByPrefix(prefix); key != "" {
		return key
	}
	if key := c.modelByPrefix(precisionTail.ReplaceAllString(prefix, "")); key != "" {
		return key
	}
	for i := range c.Models {
		if slices.Contains(c.Models[i].Paths, path) {
			return c.Models[i].Key
		}
	}
	path = strings.TrimRight(path, "/")
	return cmp.Or(prefix, lower(path[strings.LastIndex(path, "/")+1:]))
}

var snapshotFolder = regexp.MustCompile(`/snapshots/\w+/?$`)

// WeightsName gives the end of org/name, of /models/name and of a cache's /models--org--name, in lower case.
func WeightsName(location string) string {
	location = snapshotFolder.ReplaceAllString(strings.ReplaceAll(location, `\`, "/"), "")
	return lower(path.Base(strings.ReplaceAll(location, "--", "/")))
}

// ModelBehind gives the model whose weights have the name that a local path ends in, or else that name.
func (c *Catalog) ModelBehind(location string) string {
	name := WeightsName(location)
	for _, m := range c.Models {
		if slices.ContainsFunc(m.Paths, func(known string) bool { return strings.EqualFold(path.Base(known), name) }) {
			return m.Key
		}
	}
	return name
}

func (c *Catalog) modelByPrefix(prefix string) string {
	for i := range c.Models {
		if m := &c.Models[i]; m.Key == prefix || slices.Contains(m.Aliases, prefix) {
			return m.Key
		}
	}
	return ""
}

// FrameworkKey applies aliases, and says whether the raw name alone makes the
// row disaggregated.
func (c *Catalog) FrameworkKey(raw string) (key string, disagg bool) {
	name := lower(raw)
	for _, f := range c.Frameworks {
		if slices.Contains(f.Aliases, name) {
			return f.Key, f.AliasesDisagg
		}
	}
	return name, false
}

// PrecisionKey applies aliases: nvfp4 is fp4.
func (c *Catalog) PrecisionKey(raw string) string {
	name := lower(raw)
	for _, p := range c.Precisions {
		if slices.Contains(p.Aliases, name) {
			return p.Key
		}
	}
	return name
}

// ReplaceFrameworkAliases rewrites the aliases inside a changelog's config key
// or a series key, longest first.
func (c *Catalog) ReplaceFrameworkAliases(text string) string {
	var pairs [][2]string
	for _, f := range c.Frameworks {
		for _, alias := range f.Aliases {
			pairs = append(pairs, [2]string{alias, f.Key})
		}
	}
	slices.SortStableFunc(pairs, func(a, b [2]string) int { return len(b[0]) - len(a[0]) })
	for _, pair := range pairs {
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return text
}

// LookupHardware gives a hardware's entry. An unknown one is labelled by its key.
func (c *Catalog) LookupHardware(key string) (Hardware, bool) {
	for i := range c.Hardware {
		if h := c.Hardware[i]; h.Key == key {
			h.Label, h.Vendor = cmp.Or(h.Label, key), cmp.Or(h.Vendor, "Other")
			return h, true
		}
	}
	return Hardware{Key: key, Label: key, Vendor: "Other"}, false
}

// LookupModel gives a model's entry. An unknown one is displayed by its key.
func (c *Catalog) LookupModel(key string) (Model, bool) {
	for i := range c.Models {
		if m := c.Models[i]; m.Key == key {
			m.Display = cmp.Or(m.Display, key)
			m.Release = cmp.Or(m.Release, m.Display)
			return m, true
		}
	}
	return Model{Key: key, Display: key, Release: key}, false
}

// ModelKeys gives the row keys that a link's name for a model stands for: all
// those of a display name or slug, or the one key or alias. It gives none for a
// name that the catalog lacks.
func (c *Catalog) ModelKeys(name string) []string {
	// An exact key goes first: kimik2.5 is one release, Kimi-K2.5 all three.
	if key := c.modelByPrefix(strings.TrimSpace(name)); key != "" {
		return []string{key}
	}
	same := func(known string) bool { return strings.EqualFold(known, strings.TrimSpace(name)) }
	var keys []string
	for _, m := range c.Models {
		if same(m.Display) || slices.ContainsFunc(m.LinkNames, same) {
			keys = append(keys, m.Key)
		}
	}
	for _, m := range c.Models {
		if len(keys) == 0 && (same(m.Key) || m.Release != "" && same(m.Release)) {
			keys = append(keys, m.Key)
		}
	}
	return keys
}

// FrameworkLabel gives a framework's name for people.
func (c *Catalog) FrameworkLabel(key string) string {
	for _, f := range c.Frameworks {
		if f.Key == key {
			return cmp.Or(f.Label, key)
		}
	}
	return key
}

// SeriesLabel gives a series' name for people, such as "B200 SGLang MTP".
func (c *Catalog) SeriesLabel(hardware, framework, spec string) string {
	h, _ := c.LookupHardware(hardware)
	label := h.Label + " " + c.FrameworkLabel(framework)
	if spec != "none" && spec != "" {
		label += " " + strings.ToUpper(spec)
	}
	return label
}

// Tier gives a price tier by its key.
func (c *Catalog) Tier(key string) (Tier, bool) {
	if i := slices.IndexFunc(c.Tiers, func(t Tier) bool { return t.Key == key }); i >= 0 {
		return c.Tiers[i], true
	}
	return Tier{}, false
}

// Threshold gives the lowest passing score of a task: the model's own, else
// the task's, else that of the longest matching prefix.
func (c *Catalog) Threshold(model, task string) float64 {
	m, _ := c.LookupModel(model)
	if threshold, ok := m.Thresholds[task]; ok {
		return threshold
	}
	if threshold, ok := c.Thresholds[task]; ok {
		return threshold
	}
	for end := len(task); end > 0; end-- {
		if threshold, ok := c.Thresholds[task[:end]+"*"]; ok {
			return threshold
		}
	}
	return c.Thresholds["*"]
}

// NamesAlike reports whether two catalogs give every row the same names. They
// may still differ in prices, labels and thresholds.
func (c *Catalog) NamesAlike(other *Catalog) bool {
	return slices.EqualFunc(c.Hardware, other.Hardware, func(a, b Hardware) bool {
		return a.Key == b.Key && slices.Equal(a.Aliases, b.Aliases)
	}) && slices.EqualFunc(c.Models, other.Models, func(a, b Model) bool {
		return a.Key == b.Key && a.Display == b.Display && slices.Equal(a.Aliases, b.Aliases) && slices.Equal(a.Paths, b.Paths)
	}) && slices.EqualFunc(c.Frameworks, other.Frameworks, func(a, b Framework) bool {
		return a.Key == b.Key && slices.Equal(a.Aliases, b.Aliases) && a.AliasesDisagg == b.AliasesDisagg
	}) && slices.EqualFunc(c.Precisions, other.Precisions, func(a, b Precision) bool {
		return a.Key == b.Key && slices.Equal(a.Aliases, b.Aliases)
	})
}
