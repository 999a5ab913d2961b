package syncer

import (
	"testing"

	"github.com/curvehouse/curvehouse/ingest/internal/policy"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// Another spelling would make the first sync after an upgrade list every run again.
func TestSettingsKeepTheirStoredSpelling(t *testing.T) {
	rules := policy.Rules{ResultArtifacts: policy.Patterns{"a-*", "b"}}.WithDefaults()
	const want = "owner/name{main push [run-sweep.yml merge-ingest.yml] [e2e-tests.yml run-sweep.yml]} [a-* b]"
	rt.Same(t, want, spellSettings("owner/name", rules))
}
