package sim_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios"
)

// These tests hold the service to what it must still do under a partial, lasting wallet fault.

var fullSweeps = flag.Bool("full-sweeps", false, "run the sweeps over every combination, for as long as a default hold lasts")

// either is the quick choice, unless -full-sweeps is given.
func either[T any](quick, full T) T {
	if *fullSweeps {
		return full
	}
	return quick
}

func named(t *testing.T, name string) *history.History {
	t.Helper()
	s, err := scenarios.Load(name)
	if err != nil {
		t.Fatal(err)
	}
	return passed(t, s)
}

func count[T any](list []T, matches func(T) bool) (n int) {
	for _, item := range list {
		if matches(item) {
			n++
		}
	}
	return n
}

func expiries(h *history.History) int {
	return count(h.Wallet.Journal, func(e history.Entry) bool { return e.Op == history.OpExpire })
}

func isHold(p history.Payment) bool { return p.Mode == "HOLD_CAPTURE" }

// turnedAway leaves out the sales that their own tills reversed before they were decided.
func turnedAway(p history.Payment) bool { return p.Reason != "" && p.Reason != "REVERSED_BEFORE_AUTH" }

func TestNoHoldExpiresWhileTheWalletAnswersCaptures(t *testing.T) {
	const ms = time.Millisecond
	type holdCase struct {
		settings string
		traffic  time.Duration
	}
	short := holdCase{"hold-ttl: 40s, backoff-max: 1s, reap-every: 5s", 20 * time.Second}
	for _, hold := range either([]holdCase{short}, []holdCase{short, {"hold-ttl: 1h", 20 * time.Minute}}) {
		for _, rate := range either([]int{2, 40}, []int{1, 10, 95}) {
			for _, latency := range either([]time.Duration{400 * ms, 1990 * ms}, []time.Duration{5 * ms, 100 * ms, 400 * ms, 790 * ms, 1990 * ms}) {
				for _, permits := range either([]int{1, 8}, []int{1, 8, 32}) {
					for _, instances := range either([]int{2}, []int{1, 3}) {
						// A hold that is slower than its own timeout is never placed, so then only captures are slowed.
						operation := ""
						if latency > 790*ms {
							operation = ", operation: capture"
						}
						s := parse(t, fmt.Sprintf(`{duration: %s, instances: %d, accounts: {count: 5000}, traffic: {rate: %d, reversals: 2%%},
							service: {%s, async-permits: %d, breaker-slow-call: 800ms, decision-permits: 100}, switches: {rollout.hold-capture-percent: 100},
							faults: [{for: %s, fault: wallet.latency, delay: %s%s}]}`,
							hold.traffic, instances, rate, hold.settings, permits, 4*hold.traffic, latency, operation))
						t.Run(fmt.Sprint(s.Service["hold-ttl"], "/", rate, " a second/", latency, "/", permits, " permits/", instances), func(t *testing.T) {
							t.Parallel()
							h := passed(t, s)
							holds, sales := count(h.Ledger.Payments, isHold), count(h.Ledger.Payments, func(p history.Payment) bool { return p.Amount > 0 })
							busy := float64(rate) * (latency + 5*ms).Seconds() / float64(permits*instances)
							if expiries(h) > 0 || holds == 0 || busy < 0.8 && holds < sales {
								t.Errorf("%d holds for %d sales, %d expired, with the workers %.0f%% busy", holds, sales, expiries(h), 100*busy)
							}
						})
					}
				}
			}
		}
	}
}

func TestNoHoldExpiresWhenTheWalletSlowsDownUnderABacklog(t *testing.T) {
	h := passed(t, parse(t, `{duration: 60s, accounts: {count: 2000}, traffic: {rate: 60}, switches: {rollout.hold-capture-percent: 100},
		service: {hold-ttl: 2m, backoff-max: 1s, reap-every: 5s}, faults: [
		{for: 50s, fault: wallet.latency, operation: capture, delay: 200ms}, {at: 50s, for: 5m, fault: wallet.latency, operation: capture, delay: 1990ms}]}`))
	if expiries(h) > 0 {
		t.Errorf("%d expired", expiries(h))
	}
}

// ways are how one operation can be broken or slow for good.
var ways = []string{
	"wallet.gateway-error", "wallet.lose-request", "wallet.unavailable", "wallet.invalid-request", "wallet.latency, delay: 1900ms",
	"wallet.rate-limit, rate: 0.01",
}

func TestOneBrokenOperationStopsNoSaleAndNoOtherWork(t *testing.T) {
	for i, operation := range []string{"capture", "release", "credit", "lookup", "hold"} {
		for _, way := range either([]string{ways[0], ways[1+i]}, ways) {
			for _, rate := range either([]int{20}, []int{1, 100}) {
				s := parse(t, fmt.Sprintf(`{duration: %s, accounts: {count: 5000, balance: 100000000}, traffic: {rate: %d, reversals: 10%%},
					switches: {rollout.hold-capture-percent: 50}, faults: [{at: 10s, fault: %s, operation: %s}]}`,
					either(time.Minute, time.Hour+10*time.Second), rate, way, operation))
				t.Run(fmt.Sprint(operation, "/", way, "/", rate), func(t *testing.T) {
					t.Parallel()
					h := passed(t, s)
					if declined := count(h.Ledger.Payments, func(p history.Payment) bool { return turnedAway(p) && (operation != "hold" || !isHold(p)) }); declined > 0 {
						t.Errorf("%d of %d sales that need no %s were declined", declined, len(h.Sales), operation)
					}
					if late := lateWork(h, operation); late > 0 {
						t.Errorf("%d captures and refunds that need no %s took over 45 s", late, operation)
					}
					if operation != "capture" && count(h.Ledger.Payments, func(p history.Payment) bool { return p.State == "CAPTURE_FAILED" }) > 0 {
						t.Error("a hold ended uncaptured")
					}
				})
			}
		}
	}
}

// lateWork counts the captures, and the refunds of approved debits, that were held up though their own call was sound.
func lateWork(h *history.History, broken string) (late int) {
	decided := map[string]history.Payment{}
	for _, p := range h.Ledger.Payments {
		decided[p.ID] = p
	}
	return count(h.Ledger.Events, func(e history.Event) bool {
		p := decided[e.PaymentID]
		capture := e.To == "CAPTURED" && broken != "capture"
		refund := e.To == "REVERSED" && p.Reason == "" && !isHold(p) && broken != "credit"
		return (capture || refund) && e.At-p.DecidedAt > 45*time.Second
	})
}

func TestFewHoldsArePlacedOnceCapturesFail(t *testing.T) {
	for _, way := range slices.Delete(slices.Clone(ways), 4, 5) {
		h := passed(t, parse(t, `{duration: 2m, accounts: {count: 5000}, traffic: {rate: 10}, switches: {rollout.hold-capture-percent: 100},
			faults: [{at: 20s, fault: `+way+`, operation: capture}]}`))
		if late := count(h.Ledger.Payments, func(p history.Payment) bool { return isHold(p) && p.CreatedAt > time.Minute }); late > 0 {
			t.Errorf("%s: %d holds were placed over 40 s after captures began to fail", way, late)
		}
	}
}

func TestOneAccountsStuckCapturesDivertOnlyThatAccount(t *testing.T) {
	h := passed(t, parse(t, `{duration: 2m, accounts: {count: 10}, traffic: {rate: 20, amount: {min: 1, max: 9}},
		switches: {rollout.hold-capture-percent: 100}, faults: [{fault: wallet.lose-request, operation: capture, account: 1}]}`))
	for _, p := range h.Ledger.Payments {
		if stuck := p.Account == "A1"; p.CreatedAt > time.Minute && isHold(p) == stuck {
			t.Fatalf("at %s, a sale on %s went to %s", p.CreatedAt, p.Account, p.Mode)
		}
	}
}

func TestOneAccountsSlowRefundsHoldUpNoOtherAccounts(t *testing.T) {
	h := passed(t, parse(t, `{duration: 40s, accounts: {count: 50, balance: 100000000}, traffic: {rate: 5, reversals: 100%},
		faults: [{for: 3m, fault: wallet.latency, operation: credit, account: 1, delay: 1900ms}, {fault: till.surge, account: 1, rate: 20}]}`))
	for _, p := range h.Ledger.Payments {
		if p.Account != "A1" && p.Reason == "" && p.ChangedAt-p.DecidedAt > 10*time.Second {
			t.Fatalf("a refund to %s took %s", p.Account, p.ChangedAt-p.DecidedAt)
		}
	}
}

func TestSalesAreApprovedSoonAfterAnOutageWhateverElseStaysBroken(t *testing.T) {
	const healed = 37 * time.Second
	hot := passed(t, parse(t, `{duration: 90s, accounts: {count: 500, balance: 100000000}, traffic: {rate: 10}, faults: [
		{fault: wallet.lose-request, account: 1}, {fault: till.surge, account: 1, rate: 30}, {at: 30s, for: 7s, fault: wallet.outage}]}`))
	for _, h := range []*history.History{named(t, "refunds-broken-then-outage"), hot} {
		for _, p := range h.Ledger.Payments {
			if turnedAway(p) && p.CreatedAt > healed+15*time.Second && (p.Account != "A1" || h != hot) {
				t.Fatalf("%s: %s was declined %s at %s", h.Scenario, p.Key, p.Reason, p.CreatedAt)
			}
		}
	}
}

func TestAHotAccountCostsNoOtherAccountASale(t *testing.T) {
	for _, way := range []string{"wallet.bottleneck, rate: 50", "wallet.lose-request", "wallet.unavailable", "wallet.rate-limit, rate: 5, delay: 30s"} {
		for _, others := range []float64{0.1, 20} {
			h := passed(t, parse(t, fmt.Sprintf(`{duration: 30s, accounts: {count: 500, balance: 100000000}, traffic: {rate: %v},
				faults: [{fault: %s, account: 1}, {fault: till.surge, account: 1, rate: 70}]}`, others, way)))
			if n := count(h.Ledger.Payments, func(p history.Payment) bool { return turnedAway(p) && p.Account != "A1" }); n > 0 {
				t.Errorf("%s, beside %v a second: %d were declined", way, others, n)
			}
			if others > 1 && slices.ContainsFunc(h.Samples, func(s history.Sample) bool { return s.OpenBreakers > 0 }) {
				t.Errorf("%s: the breaker opened while other accounts' calls succeeded", way)
			}
		}
	}
}

func TestARateLimitIsUsedAndIsNoOutage(t *testing.T) {
	h := named(t, "rate-limit")
	approved := count(h.Ledger.Payments, func(p history.Payment) bool { return p.Reason == "" && p.CreatedAt > 3*time.Second })
	if limit := 20 * 5; approved < limit*95/100 || slices.ContainsFunc(h.Ledger.Payments, func(p history.Payment) bool { return p.Mode == "STAND_IN" }) {
		t.Errorf("%d approved of the wallet's %d, or one stood in", approved, limit)
	}
}

func TestALongRetryAfterIsHonouredByTillsAndWorkers(t *testing.T) {
	for _, operation := range []string{"debit", "credit"} {
		h := passed(t, parse(t, `{duration: 25s, traffic: {rate: 20, reversals: 50%},
			faults: [{fault: wallet.rate-limit, rate: 1, delay: 30s, operation: `+operation+`}]}`))
		if refused := count(h.Wallet.Journal, func(e history.Entry) bool { return e.Result == "RATE_LIMITED" }); refused == 0 || refused > 10 {
			t.Errorf("the wallet answered 429 to %d %ss", refused, operation)
		}
	}
}

func TestAnInvalidRequestIsDeclinedAtOnceAndHarmsNobodyElse(t *testing.T) {
	h := named(t, "invalid-requests")
	for _, p := range h.Ledger.Payments {
		if want := map[bool]string{true: "WALLET_REJECTED"}[p.Account == "A1"]; p.Reason != want || p.State == "REVERSED" {
			t.Fatalf("%+v", p)
		}
	}
}

func TestOnlyAnAccountLastSeenAbleToPayStandsIn(t *testing.T) {
	got := map[string]string{}
	for _, p := range named(t, "defaulters").Ledger.Payments {
		got[p.Key] = p.State + " " + p.Limit
	}
	for key, want := range map[string]string{
		"sale-5": "DECLINED refused-account", "sale-6": "STANDIN_UNRECOVERED ", "sale-7": "DEBITED ", "sale-8": "DECLINED unpaid-debt", "sale-9": "DEBITED ",
	} {
		if got[key] != want {
			t.Errorf("%s is %q, want %q", key, got[key], want)
		}
	}
}

func TestAStandInThatTheWalletCallsInvalidStaysOwed(t *testing.T) {
	h := passed(t, parse(t, `{duration: 2m, accounts: {count: 1}, sales: [{at: 1s, amount: 100}, {at: 11s, amount: 100}],
		switches: {standin.enabled: true, standin.currency: EUR, standin.floor: 100, standin.account-cap: 100, standin.account-count: 1, standin.global-cap: 100},
		faults: [{at: 10s, for: 2s, fault: wallet.outage}, {at: 12s, fault: wallet.invalid-request, operation: debit}]}`))
	if p := h.Ledger.Payments[1]; p.Mode != "STAND_IN" || p.State != "DEBITED" {
		t.Errorf("%+v", p)
	}
}

func TestWorkThatOutlastsItsLeaseFinishesWhileTheWalletIsSlow(t *testing.T) {
	if p := named(t, "work-outlasts-lease").Ledger.Payments[0]; p.State != "REVERSED" || p.ChangedAt > 10*time.Second {
		t.Errorf("%+v", p)
	}
}

func TestADebitThatALookupOnceShowedIsRefundedThoughLaterOnesForgetIt(t *testing.T) {
	h := passed(t, parse(t, `{duration: 2m, accounts: {count: 1}, sales: [{at: 1s, amount: 100}], faults: [
		{for: 2s, fault: wallet.late-landing, operation: debit, delay: 5s},
		{for: 40s, fault: wallet.unavailable, operation: credit}, {at: 35s, fault: wallet.forget}]}`))
	if p := h.Ledger.Payments[0]; p.State != "REVERSED" || p.CreditID == "" || p.Drifted {
		t.Errorf("%+v", p)
	}
}

func TestAShortHoldsCaptureIsTriedAgainBeforeItEnds(t *testing.T) {
	h := passed(t, parse(t, `{duration: 5s, accounts: {count: 1}, sales: [{at: 3s, amount: 100}], switches: {rollout.hold-capture-percent: 100},
		faults: [{fault: wallet.short-holds, delay: 2m}, {for: 100s, fault: wallet.invalid-request, operation: capture}]}`))
	if p := h.Ledger.Payments[0]; p.State != "CAPTURED" {
		t.Errorf("%+v", p)
	}
}

func TestARealOutageOpensTheTillsBreakerOnItsFiftiethFailureAndStandInWorks(t *testing.T) {
	h := passed(t, parse(t, `{duration: 25s, accounts: {count: 30}, traffic: {rate: 10, amount: {min: 100, max: 100}},
		switches: {standin.enabled: true, standin.currency: EUR, standin.floor: 100, standin.account-cap: 9000, standin.account-count: 90, standin.global-cap: 90000},
		faults: [{at: 15s, fault: wallet.gateway-error, operation: debit}]}`))
	sent := count(h.Ledger.Payments, func(p history.Payment) bool {
		return p.CreatedAt > 15*time.Second && p.Mode != "STAND_IN" && p.Limit == ""
	})
	// Of the 100 sales, 50 open the breaker. It then rests for 5 s, until just before the traffic ends.
	if stoodIn := count(h.Ledger.Payments, func(p history.Payment) bool { return p.Mode == "STAND_IN" }); sent < 50 || sent > 52 || stoodIn < 45 {
		t.Errorf("%d sales went to the failing wallet, and %d stood in", sent, stoodIn)
	}
}
