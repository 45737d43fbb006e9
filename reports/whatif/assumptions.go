// Package whatif tries candidate stand-in limits on the real service, in
// simulated outages built from a risk owner's assumptions. It reports, for each
// setting, the sales that it saves against the money that it loses.
package whatif

import (
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"safeledger/internal/yamlfile"
	"safeledger/reports/page"
	"safeledger/scenarios"
	"safeledger/service/switches"
)

// Example is a what-if file to start from.
//
//go:embed example.yaml
var Example []byte

// The limits on a sweep.
const (
	MaxSettings = 1000
	MaxRuns     = 100_000
	// MaxSales is for one outage. Each may need a warm-up sale as well.
	MaxSales = scenarios.MaxListedSales / 2
)

const defaultSeeds = 20

// Assumptions is a what-if file. Amounts are minor units.
type Assumptions struct {
	Currency      string          `yaml:"currency"`
	Outages       []time.Duration `yaml:"outages"`
	SalesRate     float64         `yaml:"sales-rate"`
	Accounts      int             `yaml:"accounts"`
	KnownAccounts yamlfile.Share  `yaml:"known-accounts"`
	Baskets       Bands           `yaml:"baskets"`
	Balances      Bands           `yaml:"balances"`
	Legacy        Legacy          `yaml:"legacy"`

	Floors        []int64 `yaml:"floors"`
	GlobalCaps    []int64 `yaml:"global-caps"`
	AccountCaps   []int64 `yaml:"account-caps"`
	AccountCounts []int64 `yaml:"account-counts"`

	LossBudget int64 `yaml:"loss-budget"`
	Seeds      int   `yaml:"seeds"`
}

// Legacy is what other systems take from the same accounts.
type Legacy struct {
	Rate   float64         `yaml:"rate"`
	Amount scenarios.Range `yaml:"amount"`
}

// Bands is a distribution of amounts.
type Bands []Band

// Band is a share of amounts, spread evenly from Min to Max.
type Band struct {
	Share yamlfile.Share `yaml:"share"`
	Min   int64          `yaml:"min"`
	Max   int64          `yaml:"max"`
}

// Parse reads and validates a what-if file. name is the file's, for messages.
func Parse(name string, data []byte) (*Assumptions, error) {
	a := &Assumptions{Seeds: defaultSeeds}
	if err := yamlfile.Decode(name, data, a); err != nil {
		return nil, err
	}
	return a, nil
}

// Validate attaches every problem to its field. No assumption about the business has a
// default, because our guess would be mistaken for the risk owner's own figure.
func (a *Assumptions) Validate(root yamlfile.Field) {
	for _, name := range []string{"currency", "outages", "sales-rate", "accounts", "known-accounts", "baskets", "balances",
		"floors", "global-caps", "account-caps", "account-counts", "loss-budget"} {
		if !root.Key(name).Written() {
			root.Key(name).Errorf("is needed; `ledgerlab exposure --example` prints a whole file")
		}
	}
	scenarios.Currency(root.Key("currency"), &a.Currency)
	yamlfile.Between(root.Key("sales-rate"), a.SalesRate, 0.001, 1000)
	yamlfile.Between(root.Key("accounts"), a.Accounts, 1, 1_000_000_000)
	a.Baskets.validate(root.Key("baskets"), 1)
	a.Balances.validate(root.Key("balances"), 0)
	if a.Legacy.Rate != 0 {
		yamlfile.Between(root.Key("legacy").Key("rate"), a.Legacy.Rate, 0.0001, scenarios.MaxRate)
	}
	a.Legacy.Amount.Validate(root.Key("legacy").Key("amount"))
	yamlfile.Between(root.Key("loss-budget"), a.LossBudget, 0, switches.MaxCap)
	yamlfile.Between(root.Key("seeds"), a.Seeds, 2, 1000)

	validateList(root.Key("outages"), a.Outages, time.Second, 24*time.Hour)
	for i, outage := range a.Outages {
		if n := a.salesIn(outage); n > MaxSales {
			root.Key("outages").Item(i).Errorf("at this sales rate it has %d sales; the limit is %d", n, MaxSales)
		} else if a.legacyRate(min(n, a.Accounts))*(outage+recoveryTime).Seconds() > scenarios.MaxMovements/2 {
			root.Key("legacy").Key("rate").Errorf("makes over %d debits on the accounts that shop in one outage", scenarios.MaxMovements/2)
		}
	}
	settings := validateList(root.Key("floors"), a.Floors, 1, switches.MaxCap) *
		validateList(root.Key("global-caps"), a.GlobalCaps, 1, switches.MaxCap) *
		validateList(root.Key("account-caps"), a.AccountCaps, 1, switches.MaxCap) *
		validateList(root.Key("account-counts"), a.AccountCounts, 1, 1_000_000)
	if runs := settings * float64(a.Seeds*len(a.Outages)); settings > MaxSettings || runs > MaxRuns {
		root.Errorf("this makes %.0f settings and %.0f runs; the limits are %d and %d", settings, runs, MaxSettings, MaxRuns)
	}
}

// validateList checks a list's values. It returns the length as a float64, so that a product
// of lengths cannot overflow.
func validateList[T ~int64](f yamlfile.Field, values []T, least, most T) float64 {
	if len(values) == 0 || len(values) > MaxSettings {
		f.Errorf("must list from 1 to %d values", MaxSettings)
	}
	for i, value := range values {
		yamlfile.Between(f.Item(i), value, least, most)
	}
	return float64(len(values))
}

func (bands Bands) validate(f yamlfile.Field, least int64) {
	if len(bands) == 0 || len(bands) > 50 {
		f.Errorf("must list from 1 to 50 bands, such as {share: 100%%, min: 100, max: 5000}")
		return
	}
	if len(bands) == 1 {
		yamlfile.Default(f.Item(0).Key("share"), &bands[0].Share, 1)
	}
	total := 0.0
	for i, band := range bands {
		total += float64(band.Share)
		if !f.Item(i).Key("max").Written() {
			f.Item(i).Key("max").Errorf("is needed")
		}
		yamlfile.Between(f.Item(i).Key("min"), band.Min, least, scenarios.MaxAmount-1)
		yamlfile.Between(f.Item(i).Key("max"), band.Max, band.Min, scenarios.MaxAmount-1)
	}
	if math.Abs(total-1) > 1e-6 {
		f.Errorf("the shares add up to %s, not 100%%", page.Percent(total))
	}
}

// Settings is every combination of the candidates, once each.
func (a *Assumptions) Settings() (all []Setting) {
	distinct := func(values []int64) []int64 { return slices.Compact(slices.Sorted(slices.Values(values))) }
	for _, floor := range distinct(a.Floors) {
		for _, globalCap := range distinct(a.GlobalCaps) {
			for _, accountCap := range distinct(a.AccountCaps) {
				for _, count := range distinct(a.AccountCounts) {
					all = append(all, Setting{Floor: floor, AccountCap: accountCap, AccountCount: count, GlobalCap: globalCap})
				}
			}
		}
	}
	return all
}

// Facts are the assumptions in words and real money.
func (a *Assumptions) Facts() []page.Fact {
	between := func(least, most int64) string {
		return page.Money(least, a.Currency) + " to " + page.Amount(most, a.Currency)
	}
	describe := func(bands Bands) string {
		var parts []string
		for _, b := range bands {
			parts = append(parts, b.Share.String()+": "+between(b.Min, b.Max))
		}
		return strings.Join(parts, "\n")
	}
	var outages []string
	for _, outage := range a.Outages {
		outages = append(outages, page.Span(outage))
	}
	legacy := "none"
	if a.Legacy.Rate > 0 {
		legacy = fmt.Sprintf("%v a second, of %s", a.Legacy.Rate, between(a.Legacy.Amount.Min, a.Legacy.Amount.Max))
	}
	return []page.Fact{
		{Label: "Outages", Value: strings.Join(outages, ", ")},
		{Label: "Sales", Value: fmt.Sprint(a.SalesRate, " a second")},
		{Label: "Accounts", Value: page.Count(a.Accounts) + ", of which " + a.KnownAccounts.String() + " known"},
		{Label: "Loss budget", Value: page.Money(a.LossBudget, a.Currency)},
		{Label: "Basket sizes", Value: describe(a.Baskets)},
		{Label: "Balances", Value: describe(a.Balances)},
		{Label: "Legacy debits", Value: legacy},
	}
}
