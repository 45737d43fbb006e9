package gate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func policyOf(t *testing.T, text string) (*Policy, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "gate.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return GatePolicy(path)
}

func TestAPolicyIsReadAsPeopleWriteIt(t *testing.T) {
	p, err := policyOf(t, "contract: no\nlive:\n- &a {scenario: baseline, deadline-sli: 99%, approved: 0.9, p99: 1s}\n- {<<: *a, scenario: surge}\n---\n")
	if err != nil || p.Contract || !slices.Equal(p.Live, []Objective{{"baseline", 0.99, 0.9, time.Second}, {"surge", 0.99, 0.9, time.Second}}) {
		t.Errorf("got %+v, %v", p, err)
	}
	_, err = policyOf(t, "search: {runs: 10,000}")
	if err == nil || !strings.HasSuffix(err.Error(), "gate.yaml:1: search.runs: 10,000 is ambiguous; write 10000 or 10_000") {
		t.Error(err)
	}
}
