package invariants_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"safeledger/invariants"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
)

// Of the four sales that the wallet would have paid, one meets an outage and one is slow.
const served = `
duration: 60s
with: [fraud]
accounts: {count: 1, balance: 1000}
service: {breaker-open: 1s, breaker-open-max: 1s}
sales:
  - {at: 1s, amount: 100}
  - {at: 2s, amount: 113}
  - {at: 3s, amount: 5000}
  - {at: 4s, amount: 100, reverse: -1s}
  - {at: 20s, amount: 900}
  - {at: 21s, amount: 901}
  - {at: 22s, amount: 100, currency: USD}
  - {at: 23s, amount: 100, unknown-account: true}
  - {at: 40s, amount: 100}
  - {at: 50s, amount: 100, reverse: 1s}
faults:
  - {at: 19s, for: 6s, fault: wallet.outage}
  - {on: {sale: 9, call: debit}, fault: wallet.latency, delay: 500ms}
expect: {approved: 75%, p99: 600ms}
`

func TestObjectivesPassFailOrDoubtTheMachine(t *testing.T) {
	missed := func(r record) { r.Expect.Approved, r.Expect.P99 = 0.76, 499*time.Millisecond }
	during := func(from, to int) []history.Window {
		return []history.Window{{From: time.Duration(from) * time.Second, To: time.Duration(to) * time.Second}}
	}
	for name, c := range map[string]struct {
		change func(record)
		want   verdict.Verdict
	}{
		"met":                      {func(record) {}, verdict.Pass},
		"missed":                   {missed, verdict.Fail},
		"missed far from overload": {func(r record) { missed(r); r.Starved = during(5, 6) }, verdict.Fail},
		"missed during overload":   {func(r record) { missed(r); r.Starved = during(20, 40) }, verdict.Inconclusive},
		"met on a starved machine": {func(r record) { r.Starved = during(0, 30) }, verdict.Pass},
		"missed on a starved one":  {func(r record) { missed(r); r.Starved = append(during(0, 16), during(26, 38)...) }, verdict.Inconclusive},
		"met with lagging tills":   {func(r record) { r.Stalls = during(5, 6) }, verdict.Inconclusive},
	} {
		r := simulate(t, served)
		c.change(r)
		for _, objective := range []string{invariants.ApprovedShare, invariants.LatencyP99} {
			if check := r.check(objective); check.Verdict != c.want {
				t.Errorf("%s: got %+v, want %s", name, check, c.want)
			}
		}
	}
}

func TestMeasuresGoByTheTillsAndTheWallet(t *testing.T) {
	r := simulate(t, served)
	m := invariants.Measure(r.History)
	outcomes := map[string]int{"APPROVED": 3, "FRAUD_REJECTED": 1, "INSUFFICIENT_FUNDS": 1, "REVERSED_BEFORE_AUTH": 1, "WALLET_UNAVAILABLE": 4}
	if !maps.Equal(m.Outcomes, outcomes) || m.Payable != 4 || m.PayableApproved != 3 || len(m.MoneyLost) != 0 || *m.Latency.P50 > 50 || *m.Latency.P99 < 500 {
		t.Errorf("got %+v", m)
	}

	r.sale("sale-5").Decision().Reason = "INSUFFICIENT_FUNDS" // The wallet never said so.
	r.entry("sale-1", "debit").Result = history.Dropped
	r.entry("sale-10", "credit").Result = history.Dropped
	r.sale("sale-3").Exchanges = nil
	m = invariants.Measure(r.History)
	lost := []verdict.Loss{{Currency: "EUR", Unpaid: 100, Unrefunded: 100}}
	if !slices.Equal(m.MoneyLost, lost) || m.Latency.Max != nil || m.Outcomes[verdict.NoDecision] != 1 || m.Payable != 5 {
		t.Errorf("got %+v", m)
	}
}
