package search

import (
	"strings"
	"testing"

	"safeledger/internal/testkit"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
)

func TestHistoriesThatDifferFailAndSayWhere(t *testing.T) {
	one := &history.History{Ledger: history.Ledger{Payments: []history.Payment{{State: "DEBITED"}}}}
	other := &history.History{Ledger: history.Ledger{Payments: []history.Payment{{State: "DECLINED"}}}}
	testkit.Equal(t, "the same history", compareHistories(one, one).Verdict, verdict.Pass)
	if check := compareHistories(one, other); check.Verdict != verdict.Fail || !strings.HasSuffix(check.Violations[0].Message, "differ in: Ledger") {
		t.Errorf("got %+v", check)
	}
}
