package whatif

import (
	"context"
	"errors"
	"reflect"
	"testing"
)

// plain has only sales of 100 during one 30 s outage, so that outcomes can be reasoned out.
func plain(t *testing.T, known, balance string) *Assumptions {
	t.Helper()
	return mustParse(t, []byte(`{currency: EUR, outages: [30s], sales-rate: 1, accounts: 1000000, loss-budget: 0, seeds: 2,
baskets: [{min: 100, max: 100}], floors: [99, 100], global-caps: [1050], account-caps: [500], account-counts: [5],
known-accounts: `+known+`, balances: [{min: `+balance+`, max: `+balance+`}]}`))
}

func TestTheRealServiceSavesOrLosesWhatTheLimitsAllow(t *testing.T) {
	// The cap has room for ten sales. Those paid make room for more only once the wallet is back.
	for name, c := range map[string]struct {
		assumptions *Assumptions
		want        Outcome
	}{
		"funded accounts":  {plain(t, "100%", "100"), Outcome{Saved: 1000, SavedSales: 10}},
		"a cent short":     {plain(t, "100%", "99"), Outcome{Lost: 1000}},
		"unknown accounts": {plain(t, "0%", "100"), Outcome{}},
	} {
		runs := 0
		sweep, err := c.assumptions.Sweep(t.Context(), func() { runs++ })
		if err != nil || runs != 4 {
			t.Fatal(runs, err)
		}
		for seed, got := range sweep.Trials[1].Outcomes {
			underFloor := sweep.Trials[0].Outcomes[seed]
			if c.want.AtStake = got.AtStake; got != c.want || got.AtStake < 2900 || underFloor.Saved+underFloor.Lost != 0 {
				t.Errorf("%s: got %+v, and with a lower floor %+v", name, got, underFloor)
			}
		}
	}
}

func TestASweepRepeatsExactlyAndAddsItsOutagesUp(t *testing.T) {
	a := plain(t, "100%", "0")
	a.Outages = append(a.Outages, a.Outages[0])
	first, err := a.Sweep(t.Context(), func() {})
	if err != nil {
		t.Fatal(err)
	}
	if again, err := a.Sweep(t.Context(), func() {}); err != nil || !reflect.DeepEqual(first, again) || first.Trials[1].Outcomes[0].Lost != 2000 {
		t.Errorf("%+v\n%+v, %v", first, again, err)
	}
}

func TestAnInterruptedSweepGivesNoResult(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	if _, err := plain(t, "100%", "100").Sweep(ctx, interrupt); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func BenchmarkOneRunOfTheExample(b *testing.B) {
	a := mustParse(b, Example)
	for b.Loop() {
		if _, err := a.simulate(b.Context(), a.Settings()[12], 0, 1); err != nil {
			b.Fatal(err)
		}
	}
}
