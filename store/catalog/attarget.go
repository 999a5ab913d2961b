package catalog

import (
	"sync"

	"github.com/curvehouse/curvehouse/store/result"
)

// PowerSchema is the row field that says how its power was measured.
const PowerSchema = "power_metric_schema_version"

// ReadAtTarget reports whether reading a curve at a target speed can need a row
// field: for that speed, for a metric with a frontier, or for a limit on TTFT.
func ReadAtTarget(field string) bool { return fieldsAtTarget()[field] }

var fieldsAtTarget = sync.OnceValue(func() map[string]bool {
	fields := map[string]bool{PowerSchema: true}
	for _, m := range Metrics() {
		fields[m.Field] = fields[m.Field] || !m.Diagnostic
	}
	for _, stat := range Stats() {
		fields[Axis{Family: Interactivity, Stat: stat}.Field()] = true
	}
	for _, scenario := range []result.Scenario{{}, {ISL: 1, OSL: 1}} {
		fields[Axis{Family: TTFT, Stat: DefaultAxis(scenario).Stat}.Field()] = true
	}
	return fields
})
