package whatif

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"safeledger/internal/testkit"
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
	clean, rough := mustParse(t, Example), mustParse(t, append([]byte("\ufeff"), edited("\n", "\r\n", "EUR ", "eur\u00a0", "80%", "0.8")...))
	if !reflect.DeepEqual(clean, rough) || len(clean.Settings()) != 25 {
		t.Errorf("%+v\n%+v", clean, rough)
	}
}

func TestAnAmountIsReadInItsCurrencysOwnDecimals(t *testing.T) {
	for text, want := range map[string]int64{"2500": 2500, "2_500": 2500, "EUR 25.00": 2500, "EUR25": 2500, "eur 25.5": 2550, "EUR 1,250.00": 125000,
		"EUR 1_250": 125000, "JPY 2,500": 2500, "KWD 2.5": 2500, "KWD 1.250": 1250, "EUR 0.07": 7} {
		var a Amount
		if err := a.UnmarshalText([]byte(text)); err != nil || a.Minor != want {
			t.Errorf("%s: got %d, %v", text, a.Minor, err)
		}
	}
	for _, text := range []string{"25.00", "2.500", "EUR 25,00", "EUR 2,500", "EUR 2.500", "EUR 1.000,00", "EUR 1 000", "JPY 2.5", "KWD 1,250", "XYZ 5", "EUR -5", "€25", "EUR", "EUR 99999999999999999999"} {
		if a := new(Amount); a.UnmarshalText([]byte(text)) == nil {
			t.Errorf("%s was read as %d", text, a.Minor)
		}
	}
}

func TestTheReleasedExampleStillGivesAdviceAndSaysWhatWasAssumed(t *testing.T) {
	data, err := os.ReadFile("testdata/released-example.yaml")
	testkit.Must(t, err)
	a := mustParse(t, data)
	r := advise(t, a)
	if r.Advised == nil || r.Advised.Drained == 0 || a.Settings()[0] != (Setting{1000, 10000, 3, 500000}) || a.LossBudget.Minor != 75000 {
		t.Fatal(r.Conclusion())
	}
	wantOnPage(t, r, "had to be assumed", "(margin)", "(drainers)", "The file asks for 20 trials")
}

func TestEachMistakeGetsOneMessage(t *testing.T) {
	const floors = "[EUR 10.00, EUR 20.00, EUR 30.00, EUR 50.00, EUR 100.00]"
	for want, data := range map[string][]byte{
		"w.yaml:10: known-accounts: a bare 80 is ambiguous": edited("80%", "80"),
		"outages[1]: a bare 10 is ambiguous":                edited("[10m]", "[10]"),
		"loss-budget: is needed":                            edited("loss-budget:", "#"),
		"floors[1]: must be a whole number":                 edited(floors, "[10.50]"),
		"w.yaml:24: floors: 2,500 is ambiguous":             edited(floors, "[2,500]"),
		"floors: 1,250,500 is ambiguous":                    edited(floors, "[1,250,500]"),
		"floors: EUR 2.00 and then 500 is ambiguous":        edited(floors, "[EUR 2,500]"),
		"leave out the commas between thousands":            edited(floors, "[EUR 2,500.00]"),
		"floors[1]: is in USD, but the file's currency is":  edited(floors, "[USD 25.00]"),
		"baskets[1].share: a bare 60 is ambiguous":          edited("60%", "60"),
		"legacy.amount.max: the comma in 10,000 is ambig":   edited("max: EUR 100.00}", "max: 10,000}"),
		"baskets: the shares add up to 90%":                 edited("60%", "50%"),
		"balances[2].max: must be from EUR 20.00":           edited("max: EUR 200.00}", "max: 20}"),
		"it has 2001600 sales; the limit is 2000000":        edited("[10m]", "[1h]", "sales-rate: 5 ", "sales-rate: 556 "),
		"seeds: must be from 2":                             edited("seeds: 1000", "seeds: 1"),
		"25 settings times 50000 seeds":                     edited("seeds: 1000", "seeds: 50000"),
		"1025 settings":                                     edited("[3]", "["+strings.Repeat("1,", 41)+"]"),
		"currency: must be an ISO 4217":                     edited("currency: EUR", "currency: euro"),
		"budget-risk: must be from 0.1% to 50%":             edited("budget-risk: 2%", "budget-risk: 0%"),
		"sales-by-hour: must list 24 rates":                 edited("sales-rate: 5 ", "sales-by-hour: [1, 2] "),
		"loss-rate: cannot be given beside balances":        edited("margin:", "loss-rate:"),
	} {
		if _, err := Parse("w.yaml", data); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want only %q", err, want)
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
		small, _ := a.scaledDown(a.Outages[0])
		var l lender
		l.meet(&small, 0, 1)
		if o, _ := l.lend(a.Settings()[0]); o.Lost > a.Settings()[0].GlobalCap || min(o.Lost, o.Saved) < 0 {
			t.Errorf("%+v", o)
		}
	})
}
