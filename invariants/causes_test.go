package invariants_test

import (
	"slices"
	"testing"
	"time"

	"safeledger/chaos/sim"
	"safeledger/internal/testkit"
	"safeledger/invariants"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/scenarios"
)

func simulate(t *testing.T, text string) record {
	t.Helper()
	s, err := scenarios.Parse("test.yaml", []byte(text))
	testkit.Must(t, err)
	h, err := sim.Run(t.Context(), s, sim.Options{})
	testkit.Must(t, err)
	return record{h}
}

// decline rewrites the ledger as if a sale had been declined before it reached the wallet.
func (r record) decline(p *history.Payment, reason, limit string) {
	p.Reason, p.Limit = reason, limit
	if at := slices.IndexFunc(r.Wallet.Journal, func(e history.Entry) bool { return e.Reference == p.ID }); at >= 0 {
		r.Wallet.Journal = slices.Delete(r.Wallet.Journal, at, at+1)
	}
}

func TestAFaultThatIsNearButTooSmallExcusesNothing(t *testing.T) {
	for name, c := range map[string]struct{ fault, reason, limit string }{
		"1 ms of database latency":  {"{fault: ledger.latency, delay: 1ms}", "DEADLINE_EXCEEDED", ""},
		"a 1 ms outage":             {"{at: 1s, for: 1ms, fault: wallet.outage}", "WALLET_UNAVAILABLE", "switched-off"},
		"a slow wallet":             {"{fault: wallet.latency, delay: 200ms}", "WALLET_TIMEOUT", ""},
		"another instance's outage": {"{fault: wallet.outage, instance: 2}", "WALLET_UNAVAILABLE", "switched-off"},
		"another account's outage":  {"{fault: wallet.unavailable, account: 2}", "WALLET_UNAVAILABLE", "switched-off"},
		"failing refunds":           {"{fault: wallet.unavailable, operation: credit}", "WALLET_UNAVAILABLE", "switched-off"},
	} {
		t.Run(name, func(t *testing.T) {
			r := simulate(t, "{duration: 10s, instances: 2, accounts: {count: 2}, traffic: {rate: 20, reversals: 30%}, faults: ["+c.fault+"]}")
			if check := r.check("outcomes-have-cause"); check.Verdict != verdict.Pass {
				t.Fatalf("the honest run: %+v", check)
			}
			sale := find(r.Sales, func(s history.Sale) bool {
				return s.PlannedAt > 5*time.Second && s.Account == "A1" && s.Exchanges[0].Instance == 1 && s.Exchanges[0].Status == "APPROVED"
			})
			r.decline(r.row(sale.Key), c.reason, c.limit)
			if check := r.check("outcomes-have-cause"); check.Verdict != verdict.Fail || check.Violations[0].Key != sale.Key {
				t.Errorf("%+v", check)
			}
			r.Starved = []history.Window{{To: r.EndedAt}}
			if check := r.check("outcomes-have-cause"); check.Verdict != verdict.Inconclusive {
				t.Errorf("on a starved machine: %+v", check)
			}
		})
	}
}

func TestAFaultThatHitsNoCallDidNotFire(t *testing.T) {
	r := simulate(t, "{duration: 21s, sales: [{at: 1s, amount: 100}], faults: [{at: 20s, for: 1ms, fault: wallet.outage}]}")
	if check := r.check(invariants.FaultsFired); check.Verdict != verdict.Inconclusive {
		t.Errorf("%+v", check)
	}
}

func TestAStalledStandbyKeepsWritesWaitingAndLetsReadsThrough(t *testing.T) {
	r := simulate(t, "{duration: 6s, traffic: {rate: 10}, faults: [{at: 1s, for: 4s, fault: ledger.failover, stall: 3s}]}")
	stalled := 0
	for _, hit := range r.Hits {
		if hit.From < 4*time.Second {
			stalled++
			if hit.Error != history.Unconfirmed || hit.Call == history.CallScope {
				t.Errorf("during the stall: %+v", hit)
			}
		}
	}
	if stalled == 0 || stalled == len(r.Hits) {
		t.Errorf("%d of %d hits came during the stall", stalled, len(r.Hits))
	}
}

func TestAnOutageOfTwentyHoursPasses(t *testing.T) {
	r := simulate(t, `{duration: 30s, service: {poll-every: 1m, switches-every: 4s, sweep-every: 1m}, traffic: {rate: 2, reversals: 50%},
  faults: [{at: 10s, for: 20h, fault: wallet.outage}]}`)
	if checks := invariants.Judge(r.History); verdict.Of(checks) != verdict.Pass {
		t.Errorf("%+v", checks)
	}
}

func TestAHistoryOfVersion1IsJudgedOnWhatItHas(t *testing.T) {
	h, err := history.Load("history/testdata/v1" + history.Extension)
	testkit.Must(t, err)
	r := record{h}
	if checks := invariants.Judge(h); verdict.Of(checks) != verdict.Pass {
		t.Errorf("%+v", checks)
	}
	r.decline(find(h.Ledger.Payments, func(p history.Payment) bool { return p.State == "DEBITED" }), "INSUFFICIENT_FUNDS", "")
	if check := r.check("outcomes-have-cause"); check.Verdict != verdict.Fail {
		t.Errorf("%+v", check)
	}
}
