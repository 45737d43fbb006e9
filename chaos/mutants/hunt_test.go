package mutants

import (
	"testing"

	"safeledger/internal/testkit"
	"safeledger/invariants/verdict"
)

func TestShrinkingFailsWhenMostCasesStayLarge(t *testing.T) {
	testkit.Equal(t, "a few large cases", judgeShrinking([]int{9, 1, 1, 12, 2}).Verdict, verdict.Pass)
	testkit.Equal(t, "mostly large cases", judgeShrinking([]int{9, 1, 4, 12, 2}).Verdict, verdict.Fail)
}
