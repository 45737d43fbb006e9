package gate

import (
	"testing"

	"safeledger/internal/testkit"
)

// This is a release's own policy, so it is never written again.
func TestAVersion1PolicyStillOpens(t *testing.T) {
	p, err := GatePolicy("testdata/policy-v1.yaml")
	testkit.Must(t, err)
	testkit.Equal(t, "searches on PostgreSQL", p.Search.PostgresRuns, 40)
	testkit.Equal(t, "the first live scenario", p.Live[0].Scenario, "baseline")
}
