package catalog

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// The brief packs in a database would lack a field that is added to these.
func TestTheFieldsAtATargetAreThoseStored(t *testing.T) {
	stored := strings.Fields(`avg_power_w decode_avg_power_w input_tput_per_gpu
		joules_per_input_token joules_per_output_token joules_per_total_token
		mean_intvty median_intvty median_ttft output_tput_per_gpu p75_intvty p90_intvty p90_ttft p95_intvty p99.9_intvty p99_intvty
		power_metric_schema_version prefill_avg_power_w tput_per_gpu`)
	var now []string
	for _, field := range slices.Sorted(maps.Keys(fieldsAtTarget())) {
		if ReadAtTarget(field) {
			now = append(now, field)
		}
	}
	if !slices.Equal(now, stored) {
		t.Errorf("a history now reads %v: add a migration that replaces the table brief_packs, then list them here", now)
	}
}
