package catalog

import (
	"regexp"
	"slices"
	"strings"
)

var (
	vendorWords = regexp.MustCompile(`^(?:(?:nvidia|geforce|tesla|amd|instinct|radeon|intel|google)[ _-]+)+`)
	// What a product's full name adds to the hardware that the catalog means.
	formWords    = regexp.MustCompile(`(?: (?:sxm\d?|oam|\d+ ?gb|hbm\de?|gpu|tensor core))+$`)
	runnerNumber = regexp.MustCompile(`_\d+$`)
	wordBreaks   = strings.NewReplacer(" ", "", "-", "", "_", "")
)

// HardwareKey reduces a runner's or a product's name to its hardware: cluster:B300-nv is b300,
// and NVIDIA H200 is h200. An unknown one keeps all the words of its model: RTX-4090 is rtx4090.
func (c *Catalog) HardwareKey(raw string) string {
	name := lower(raw)
	name = strings.TrimSpace(name[strings.LastIndex(name, ":")+1:])
	base, _, _ := strings.Cut(name, "-")
	if key := c.hardwareNamed(name, base); key != "" {
		return key
	}
	name = formWords.ReplaceAllString(vendorWords.ReplaceAllString(name, ""), "")
	base, rest, _ := strings.Cut(runnerNumber.ReplaceAllString(name, ""), "-")
	if !hasDigit(base) && hasDigit(rest) && base != "" {
		base += rest // what follows the dash is the model, and no cluster
	}
	if key := c.hardwareNamed(name, base); key != "" {
		return key
	}
	for i := range c.Hardware {
		if h := &c.Hardware[i]; h.Label != "" && wordBreaks.Replace(lower(h.Label)) == wordBreaks.Replace(base) {
			return h.Key
		}
	}
	return strings.NewReplacer(" ", "", "-", "").Replace(base)
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

func (c *Catalog) hardwareNamed(names ...string) string {
	for _, name := range names {
		for i := range c.Hardware {
			if h := &c.Hardware[i]; h.Key == name || slices.Contains(h.Aliases, name) {
				return h.Key
			}
		}
	}
	return ""
}
