package whatif

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"safeledger/internal/testkit"
	"safeledger/invariants/history"
	"safeledger/service/payment"
)

var midnight = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

func debited(at time.Duration, account int, amount int64) *payment.Payment {
	when := midnight.Add(at)
	return &payment.Payment{Sale: payment.Sale{Account: fmt.Sprint("A", account), Amount: amount, Currency: "EUR"},
		State: payment.Debited, Mode: payment.DirectDebit, CreatedAt: when, DecidedAt: when, ChangedAt: when}
}

func derive(t *testing.T, o *Observer, draft string) (*Assumptions, Derived) {
	t.Helper()
	parsed, err := ParseDraft("draft.yaml", []byte(draft))
	testkit.Must(t, err)
	derived, err := o.Derive(parsed)
	testkit.Must(t, err)
	return mustParse(t, derived.Text), derived
}

func TestALedgerGivesBackTheHoursBasketsAndRepeatCustomersThatFilledIt(t *testing.T) {
	// Two days, at 1 sale a second from 08:00 to 20:00 and a tenth of that at night.
	source := mustParse(t, edited("accounts: 5000", "accounts: 40000", "repeat-customers: 5%", "repeat-customers: 20%"))
	o, _ := NewObserver(time.Time{})
	random := rand.New(rand.NewPCG(1, 2))
	var sales []*payment.Payment
	for at, recent := time.Duration(0), 0; at < 48*time.Hour; {
		p := debited(at, random.IntN(source.Accounts), source.Baskets.draw(random))
		for recent < len(sales) && p.CreatedAt.Sub(sales[recent].CreatedAt) > repeatWindow {
			recent++
		}
		if recent < len(sales) && random.Float64() < 0.2 {
			p.Account = sales[recent+random.IntN(len(sales)-recent)].Account
		}
		o.Payment(p)
		sales = append(sales, p)
		if hour := p.CreatedAt.Hour(); hour < 8 || hour >= 20 {
			at += 9 * time.Second
		}
		at += time.Second
	}
	a, derived := derive(t, o, "loss-budget: EUR 500.00\nsales-rate: 900")
	for name, pair := range map[string][2]float64{
		"night": {a.SalesByHour[3], 0.1}, "day": {a.SalesByHour[12], 1}, "evening": {a.SalesByHour[20], 0.1}, "accounts": {float64(a.Accounts), 40000},
		"repeats": {float64(a.RepeatCustomers), 0.2}, "mean basket": {a.Baskets.mean(), source.Baskets.mean()}, "budget": {float64(a.LossBudget.Minor), 50000},
	} {
		if math.Abs(pair[0]/pair[1]-1) > 0.06 {
			t.Errorf("%s: got %v, want %v", name, pair[0], pair[1])
		}
	}
	var assumed []string
	for _, origin := range derived.Origins {
		if origin.Source == Assumed {
			assumed = append(assumed, origin.Field)
		}
	}
	testkit.Equal(t, "assumed", strings.Join(assumed, " "), "outages loss-rate drainers drain-sales margin floors global-caps account-caps account-counts budget-risk")
	if strings.Contains(string(derived.Text), "A1") || !a.KeepFigures {
		t.Error(string(derived.Text))
	}
}

func TestOtherLimitsAreReplayedOnTheRealSalesOfPastOutages(t *testing.T) {
	o, readFrom := NewObserver(midnight.Add(time.Hour))
	testkit.Equal(t, "read from", readFrom, midnight.Add(time.Hour-knownFor))
	for account := 1; account <= 4; account++ {
		o.Payment(debited(0, account, 1))
	}
	refused := debited(time.Minute, 4, 1)
	refused.State, refused.Reason = payment.Declined, payment.InsufficientFunds
	o.Payment(refused)
	meet := func(at time.Duration, account int, amount int64, state payment.State, limit payment.Limit) {
		p := debited(at, account, amount)
		if p.State, p.Limit = state, limit; limit != "" {
			p.Reason = payment.WalletUnavailable
		} else if p.Mode, p.Exposure = payment.StandIn, payment.ExposureOpen; state == payment.Debited {
			p.Exposure, p.ReleasedAt = payment.ExposureReleased, p.CreatedAt.Add(time.Minute)
		}
		o.Payment(p)
	}
	meet(2*time.Hour, 1, 100, payment.Debited, "")
	meet(2*time.Hour+1, 2, 200, payment.StandInUnrecovered, "")
	meet(2*time.Hour+2, 3, 400, payment.Declined, payment.OverFloor)
	meet(2*time.Hour+3, 4, 800, payment.Declined, payment.OverFloor) // last seen short of funds
	meet(2*time.Hour+4, 5, 800, payment.Declined, payment.OverFloor) // never seen
	meet(5*time.Hour, 2, 800, payment.Declined, payment.OverFloor)   // in debt
	meet(5*time.Hour+1, 1, 500, payment.Declined, payment.OverFloor)
	past := o.Past("EUR")
	testkit.Equal(t, "outages", len(past.Outages), 2)
	testkit.Equal(t, "what happened", past.Actual, Replay{Sales: 2, Approved: 300, Paid: 100, Lost: 200})
	testkit.Equal(t, "the same limits", past.Replay(Setting{200, 1000, 3, 1000}), past.Actual)
	testkit.Equal(t, "a lower floor", past.Replay(Setting{100, 1000, 3, 1000}), Replay{Sales: 1, Approved: 100, Paid: 100})
	testkit.Equal(t, "no limits", past.Replay(noLimits), Replay{Sales: 4, Approved: 1200, Paid: 100, Lost: 200, Unknown: 900})
	// The 200 that was never paid still counts in the second outage, and leaves no room for 500.
	testkit.Equal(t, "a cap", past.Replay(Setting{800, 1000, 3, 699}), past.Actual)
}

func TestThePageWarnsOfOutagesThatCameAtBusyTimesAndPricesTheUnknown(t *testing.T) {
	r := byHand(steady(10_000, 8000, 50_000, 0))
	r.Origins = []Origin{{Field: "outages", Source: FromLedger}}
	r.Past = &Past{Outages: make([]history.Window, 1), AtStake: 2_000_000, settled: leastStandIns, Actual: Replay{Paid: 900, Lost: 100, Unknown: 5000}}
	wantOnPage(t, r, "met EUR 20,000.00 in sales, but outages as long at a random time of day meet only EUR 9,000.00", `"Likely loss in all">6.00<`)
}

func TestALedgerWithTooFewSalesIsRefused(t *testing.T) {
	o, _ := NewObserver(time.Time{})
	o.Payment(debited(0, 1, 1))
	if _, err := o.Derive(defaults()); err == nil || !strings.Contains(err.Error(), "fewer than 30 sales in EUR") {
		t.Error(err)
	}
}
