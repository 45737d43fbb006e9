package teamwallet

import (
	"fmt"
	"strings"
	"testing"

	"safeledger/internal/testkit"
	"safeledger/invariants/contract"
	"safeledger/scenarios"
)

func walletWith(currency string, funds ...int64) *Wallet {
	w := &Wallet{options: contract.Options{Rate: contract.DefaultRate}, hasHolds: true}
	for i, available := range funds {
		w.accounts = append(w.accounts, account{fmt.Sprint("real-", i), contract.Funds{Balance: available, Available: available, Currency: currency}})
	}
	return w
}

func load(t *testing.T, name string) *scenarios.Scenario {
	s, err := scenarios.Load(name)
	testkit.Must(t, err)
	return s
}

func TestAFittedScenarioIsValidAndCanBePaidUnlessItMeansToRunDry(t *testing.T) {
	catalogue, err := scenarios.Catalogue()
	testkit.Must(t, err)
	w, fits := walletWith("GBP", 5000, 50_000, 20_000), 0
	for _, s := range catalogue {
		if s.RunsIn("live") != nil {
			continue
		}
		f, err := w.fit(s)
		if err != nil {
			continue
		}
		fits++
		testkit.Must(t, f.Complete())
		testkit.Equal(t, s.Name+": currency", f.Accounts.Currency, "GBP")
		spent := map[account]int64{}
		for _, sale := range plannedSales(f.Scenario) {
			spent[f.behind[sale.Account-1]] += sale.Amount
		}
		for a, amount := range spent {
			if amount > a.Available && f.surplus == nil {
				t.Errorf("%s spends %d of %s's %d", s.Name, amount, a.no, a.Available)
			}
		}
	}
	if fits < 40 {
		t.Errorf("only %d scenarios fit", fits)
	}
}

func TestLimitsShrinkWithTheAmountsAndSurplusIsSetAside(t *testing.T) {
	s, err := scenarios.Parse("dry.yaml", []byte(`
duration: 1s
accounts: {count: 2, balance: 10000}
switches: {standin.enabled: true, standin.currency: EUR, standin.floor: 5000}
sales: [{at: 0s, amount: 9000}, {at: 0s, amount: 9000}, {at: 0s, account: 2, amount: 4000}]`))
	testkit.Must(t, err)
	f, err := walletWith("JPY", 1000, 1000).fit(s)
	testkit.Must(t, err)
	testkit.Equal(t, "the fitted scenario", fmt.Sprintln(f.Sales[0].Amount, f.Switches["standin.floor"], f.Switches[currencySwitch], f.surplus), "900 500 JPY map[2:600]\n")
	testkit.Equal(t, "the original's floor", s.Switches["standin.floor"], "5000")
}

func TestWhatDoesNotFitIsNamed(t *testing.T) {
	usual, v1Only, poor := walletWith("EUR", 50_000), walletWith("EUR", 50_000), walletWith("EUR", 1000)
	v1Only.hasHolds = false
	for _, c := range []struct {
		wallet        *Wallet
		scenario, why string
	}{
		{usual, "blocked-refund", "wallet.block-account"},
		{usual, "holds-expire", "wallet.expire-holds"},
		{usual, "holds-end-early", "wallet.short-holds"},
		{usual, "many-shops", "2 currencies"},
		{usual, "cutover", "--rate"},
		{v1Only, "bad-gateway", "/v2"},
		{poor, "late-landing", "times the funds"},
	} {
		if got := fmt.Sprint(c.wallet.Fits(load(t, c.scenario))); !strings.Contains(got, c.why) {
			t.Errorf("%s: got %q, want it to say %q", c.scenario, got, c.why)
		}
	}
}
