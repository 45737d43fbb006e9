package whatif

import (
	"math"
	"reflect"
	"strings"
	"testing"
)

// edited is the example with pairs of old and new text.
func edited(pairs ...string) []byte {
	return []byte(strings.NewReplacer(pairs...).Replace(string(Example)))
}

func mustParse(tb testing.TB, data []byte) *Assumptions {
	tb.Helper()
	a, err := Parse("w.yaml", data)
	if err != nil {
		tb.Fatal(err)
	}
	return a
}

func TestTheExampleReadsTheSameHoweverItWasSaved(t *testing.T) {
	clean, rough := mustParse(t, Example), mustParse(t, append([]byte("\ufeff"), edited("\n", "\r\n", "EUR", "eur", "80%", "0.8")...))
	if !reflect.DeepEqual(clean, rough) || len(clean.Settings()) != 25 || clean.Seeds != 20 {
		t.Errorf("%+v\n%+v", clean, rough)
	}
}

func TestEachMistakeGetsOneMessage(t *testing.T) {
	for want, data := range map[string][]byte{
		"w.yaml:9: known-accounts: a bare 80 is ambiguous": edited("80%", "80"),
		"outages[1]: a bare 10 is ambiguous":               edited("[10m]", "[10]"),
		"loss-budget: is needed":                           edited("loss-budget:", "#"),
		"floors[1]: must be a whole number":                edited("[1000,", "[10.50,"),
		"w.yaml:21: floors: 2,500 is ambiguous":            edited("[1000, 2000, 3000, 5000, 10000]", "[2,500]"),
		"global-caps: 1,250,500 is ambiguous":              edited("[500000,", "[1,250,500,"),
		"baskets[1].share: a bare 60 is ambiguous":         edited("60%", "60"),
		"legacy.amount.max: 10,000 is ambiguous":           edited("max: 10000}", "max: 10,000}"),
		"baskets: the shares add up to 90%":                edited("60%", "50%"),
		"balances[2].max: must be from 2000":               edited("max: 20000}", "max: 20}"),
		"the limit is 25000":                               edited("[10m]", "[10h]"),
		"seeds: must be from 2":                            edited("seeds: 20", "seeds: 1"),
		"1025 settings":                                    edited("[3]", "["+strings.Repeat("1,", 41)+"]"),
		"currency: must be an ISO 4217":                    edited("currency: EUR", "currency: euro"),
	} {
		if _, err := Parse("w.yaml", data); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want only %q", err, want)
		}
	}
}

func TestTheScenarioFollowsTheAssumptions(t *testing.T) {
	a := mustParse(t, Example)
	s := a.scenario(0, 1)
	if !reflect.DeepEqual(s, a.scenario(0, 1)) || reflect.DeepEqual(s.Sales, a.scenario(0, 2).Sales) {
		t.Error("the seed alone must decide the customers")
	}
	if err := s.Complete(); err != nil {
		t.Fatal(err)
	}
	outage, legacy := s.Faults[0], s.Faults[1]
	var known, poor, during, small float64
	for _, sale := range s.Sales {
		switch {
		case sale.At < outage.At:
			if known++; s.Accounts.Balance-sale.Amount < 20000 {
				poor++
			}
		case sale.At < outage.At+outage.For:
			if during++; sale.Amount < 1500 {
				small++
			}
		}
	}
	shoppers := float64(s.Accounts.Count)
	for name, pair := range map[string][2]float64{
		"known": {known / shoppers, 0.8}, "poor": {poor / known, 0.15}, "small baskets": {small / during, 0.6},
		"sales rate": {during / 600, 5}, "legacy rate": {legacy.Rate / shoppers * 5000, 0.5},
	} {
		if math.Abs(pair[0]-pair[1]) > 0.03 {
			t.Errorf("%s: got %v, want %v", name, pair[0], pair[1])
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(Example)
	f.Add(edited("80%", "0%", "[10m]", "[1s, 2s]", "rate: 0.5", "rate: 0"))
	f.Fuzz(func(t *testing.T, data []byte) {
		a, err := Parse("w.yaml", data)
		if err != nil {
			return
		}
		s := a.scenario(0, 1)
		s.Switches = a.Settings()[0].Switches(a.Currency)
		if err := s.Complete(); err != nil {
			t.Errorf("a valid file made an invalid scenario: %v", err)
		}
	})
}
