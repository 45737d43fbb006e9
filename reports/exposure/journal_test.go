package exposure

import (
	"strings"
	"testing"

	"safeledger/chaos/sim"
	"safeledger/invariants/history"
	"safeledger/scenarios"
)

const longOutage = `
duration: 200s
instances: 2
accounts: {count: 300, balance: 40000}
traffic: {rate: 40, reversals: 5%}
legacy: {rate: 4}
switches: {standin.enabled: true, standin.currency: EUR, standin.floor: 4500, standin.account-cap: 25000, standin.account-count: 12, standin.global-cap: 5500000}
faults: [{at: 20s, for: 120s, fault: wallet.outage}]
`

// The expected figures use no row of the ledger: only what the tills were told and what the wallet moved.
func TestTheFiguresAgreeWithTheWalletsJournalOnALargeRun(t *testing.T) {
	s, err := scenarios.Parse("long-outage", []byte(longOutage))
	if err != nil {
		t.Fatal(err)
	}
	h, err := sim.Run(t.Context(), s, sim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	net := map[string]int64{}
	for _, e := range h.Wallet.Journal {
		if e.Result == history.Applied && e.Op == history.OpDebit {
			net[e.Reference] += e.Amount
		} else if e.Result == history.Applied && e.Op == history.OpCredit {
			net[strings.TrimPrefix(e.Reference, "rev-")] -= e.Amount
		}
	}
	var want Book
	var declined Sum
	for _, sale := range h.Sales {
		answer, asked, status := sale.Decision(), &history.Payment{Amount: sale.Amount}, Unrecovered
		if answer != nil && answer.Reason == "WALLET_UNAVAILABLE" {
			declined.add(asked)
		}
		if answer == nil || !answer.StandIn {
			continue
		}
		for _, e := range sale.Exchanges {
			if e.Kind == history.Reverse && e.Code == 202 {
				status = Reversed
			}
		}
		if net[answer.ID] == sale.Amount {
			status = Recovered
		}
		want.Approved.add(asked)
		want.ByStatus[status].add(asked)
	}
	r := New(h, Whole(h))
	got := r.Books[0]
	if got.Approved != want.Approved || got.ByStatus != want.ByStatus || got.AllDeclined() != declined || len(r.Warnings) > 0 {
		t.Errorf("got  %v = %v, declined %v, %v\nwant %v = %v, declined %v", got.Approved, got.ByStatus, got.AllDeclined(), r.Warnings, want.Approved, want.ByStatus, declined)
	}
	if got.Peak.Amount > 5_500_000 || got.Peak.Amount < 5_490_000 || got.Levels[len(got.Levels)-1].Amount != want.ByStatus[Unrecovered].Amount {
		t.Errorf("peak %v, last %v", got.Peak, got.Levels[len(got.Levels)-1])
	}
	if min(want.ByStatus[Recovered].Count, want.ByStatus[Reversed].Count, want.ByStatus[Unrecovered].Count) < 10 || len(got.Declined) < 4 {
		t.Errorf("the run shows too little: %v, %v", want.ByStatus, got.Declined)
	}
}
