package query

import (
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

func allows(list []string, value string) bool { return len(list) == 0 || slices.Contains(list, value) }

// filter holds a link's choices among hardware, engines and deployments.
type filter struct {
	catalog *catalog.Catalog
	q       link.Query
	// anySpec lets a series stand for its hardware and framework, with and without speculation.
	anySpec bool
}

// isSeries reports whether a name is a curve's series or its bare hardware.
func (f *filter) isSeries(name string, key result.CurveKey) bool {
	if name == key.Hardware {
		return true
	}
	if !strings.HasPrefix(name, key.Hardware+"_") {
		return false
	}
	series, current := key.Series(), f.catalog.ReplaceFrameworkAliases(name)
	if f.anySpec && strings.HasPrefix(current+"_", key.Hardware+"_"+key.Framework+"_") {
		return true
	}
	return name == series || current == series || key.Agentic() && current == series+"_mtp"
}

func (f *filter) listsSeries(list []string, key result.CurveKey) bool {
	return slices.ContainsFunc(list, func(name string) bool { return f.isSeries(name, key) })
}

func (f *filter) usesEngine(key result.CurveKey, engines ...string) bool {
	return slices.ContainsFunc(engines, func(name string) bool {
		return strings.Contains(key.Framework, f.catalog.ReplaceFrameworkAliases(name))
	})
}

func (f *filter) isFramework(name string, key result.CurveKey) bool {
	return f.catalog.ReplaceFrameworkAliases(name) == key.Framework || name == key.Framework
}

func (f *filter) isOfVendor(vendor, hardware string) bool {
	h, _ := f.catalog.LookupHardware(hardware)
	return strings.EqualFold(vendor, h.Vendor)
}

func (f *filter) passesHardware(key string) bool {
	ofVendor := func(vendor string) bool { return f.isOfVendor(vendor, key) }
	return allows(f.q.Hardware, key) && (f.q.Vendors == nil || slices.ContainsFunc(f.q.Vendors, ofVendor))
}

// passesCurve applies the filters that take or leave a whole curve.
func (f *filter) passesCurve(key result.CurveKey) bool {
	isItsFramework := func(name string) bool { return f.isFramework(name, key) }
	return f.passesHardware(key.Hardware) &&
		(f.q.Series == nil || f.listsSeries(f.q.Series, key)) &&
		(f.q.Frameworks == nil || slices.ContainsFunc(f.q.Frameworks, isItsFramework)) &&
		(f.q.FrameworkParts == nil || f.usesEngine(key, f.q.FrameworkParts...)) &&
		(f.q.Engine != "community" || f.usesEngine(key, "vllm", "sglang"))
}

func (f *filter) passing(tracks []*curve.Track) []*curve.Track {
	return lists.Keep(tracks, func(t *curve.Track) bool { return f.passesCurve(t.CurveKey) })
}

// DeploymentOf gives a configuration's value of i_disagg.
func DeploymentOf(c *result.Config) string {
	switch {
	case c.Disagg:
		return "disagg"
	case c.Multinode:
		return "multi-node"
	}
	return "single-node"
}

func speculationOf(c *result.Config) string {
	if c.Spec == "none" {
		return "stp"
	}
	return "mtp"
}

func (f *filter) passesConfig(c *result.Config) bool {
	deployed := allows(f.q.Deployments, DeploymentOf(c)) || !c.Disagg && slices.Contains(f.q.Deployments, "agg")
	return deployed && allows(f.q.Speculation, speculationOf(c))
}
