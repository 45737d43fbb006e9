package gate

import (
	"testing"

	"safeledger/internal/testkit"
	"safeledger/invariants/verdict"
)

func TestOnlyAConformanceTestThatPassedIsAPass(t *testing.T) {
	for result, want := range map[string]verdict.Verdict{"PASS": verdict.Pass, "FAIL": verdict.Fail, "SKIP": verdict.Inconclusive} {
		checks, err := checksOfTests([]byte("=== RUN   TestStores\n--- " + result + ": TestStores (0.01s)\n"))
		testkit.Must(t, err)
		testkit.Equal(t, result, verdict.Of(checks), want)
	}
	if checks, err := checksOfTests([]byte("ok  \tledgertest\t0.01s [no tests to run]\n")); err == nil {
		t.Errorf("a suite with no test gave %+v", checks)
	}
}
