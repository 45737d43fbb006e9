// Package whatif advises a risk owner on stand-in limits. It draws many crowds of
// customers from their assumptions, and lets the service's own stand-in rule decide
// every sale under every candidate setting. It chooses a setting on some crowds,
// measures it on others, and confirms it by simulating the whole service.
package whatif

import (
	_ "embed"
	"math"
	"slices"
	"time"

	"safeledger/internal/yamlfile"
)

// Example is a what-if file to start from.
//
//go:embed example.yaml
var Example []byte

// Assumptions is a what-if file.
type Assumptions struct {
	Currency        string          `yaml:"currency"`
	Outages         []time.Duration `yaml:"outages"`
	SalesRate       float64         `yaml:"sales-rate"`
	SalesByHour     []float64       `yaml:"sales-by-hour"` // instead of SalesRate
	Accounts        int             `yaml:"accounts"`
	RepeatCustomers yamlfile.Share  `yaml:"repeat-customers"`
	KnownAccounts   yamlfile.Share  `yaml:"known-accounts"`
	Baskets         Bands           `yaml:"baskets"`
	Balances        Bands           `yaml:"balances"`
	LossRate        yamlfile.Share  `yaml:"loss-rate"` // instead of Balances
	Legacy          Legacy          `yaml:"legacy"`
	Drainers        yamlfile.Share  `yaml:"drainers"`
	DrainSales      int             `yaml:"drain-sales"`
	Margin          yamlfile.Share  `yaml:"margin"`

	Floors        []Amount `yaml:"floors"`
	GlobalCaps    []Amount `yaml:"global-caps"`
	AccountCaps   []Amount `yaml:"account-caps"`
	AccountCounts []int64  `yaml:"account-counts"`

	LossBudget Amount         `yaml:"loss-budget"`
	BudgetRisk yamlfile.Share `yaml:"budget-risk"`
	Seeds      int            `yaml:"seeds"`
	// KeepFigures stops a ledger's figures from replacing those of the file.
	KeepFigures bool `yaml:"keep-figures"`

	draft bool            // Any field may be left out, because a ledger will supply the rest.
	given map[string]bool // the fields that the file spells out
}

// Legacy is what other systems take from the same accounts.
type Legacy struct {
	Rate   float64 `yaml:"rate"`
	Amount Range   `yaml:"amount"`
}

// Range is the amounts from Min to Max, all equally likely.
type Range struct {
	Min Amount `yaml:"min"`
	Max Amount `yaml:"max"`
}

// Bands is a distribution of amounts.
type Bands []Band

// Band is a share of amounts.
type Band struct {
	Share yamlfile.Share `yaml:"share"`
	Range `yaml:",inline"`
}

// defaults has the fields that a file may leave out. The page says which of them were assumed.
func defaults() *Assumptions {
	return &Assumptions{Drainers: 0.002, DrainSales: 10, Margin: 0.25, BudgetRisk: 0.02, Seeds: 1000,
		Legacy: Legacy{Amount: Range{Amount{Minor: 100}, Amount{Minor: 5000}}}}
}

// Parse reads and validates a what-if file. name is the file's, for messages.
func Parse(name string, data []byte) (*Assumptions, error) { return parse(name, data, false) }

// ParseDraft is Parse for a file that a ledger will complete, so that it may leave out any field.
func ParseDraft(name string, data []byte) (*Assumptions, error) { return parse(name, data, true) }

func parse(name string, data []byte, draft bool) (*Assumptions, error) {
	a := defaults()
	a.draft = draft
	if err := yamlfile.Decode(name, data, a); err != nil {
		return nil, err
	}
	return a, nil
}

// Settings is every combination of the candidates, once each, the tightest first: in order of
// global cap, because that bounds the loss whatever happens, and then of the other limits.
func (a *Assumptions) Settings() (all []Setting) {
	for _, globalCap := range distinct(minors(a.GlobalCaps)) {
		for _, floor := range distinct(minors(a.Floors)) {
			for _, accountCap := range distinct(minors(a.AccountCaps)) {
				for _, count := range distinct(a.AccountCounts) {
					all = append(all, Setting{Floor: floor, AccountCap: accountCap, AccountCount: count, GlobalCap: globalCap})
				}
			}
		}
	}
	return all
}

func distinct(values []int64) []int64 { return slices.Compact(slices.Sorted(slices.Values(values))) }

func minors(amounts []Amount) (all []int64) {
	for _, amount := range amounts {
		all = append(all, amount.Minor)
	}
	return all
}

// leastSeeds leaves two seeds beyond the 99th percentile.
const leastSeeds = 200

// SeedsUsed is how many seeds choose a setting. As many again measure it. A file that asks for too
// few to show that a chance is below BudgetRisk gets more.
func (a *Assumptions) SeedsUsed() int {
	needed := math.Ceil(math.Log(tailChance) / math.Log1p(-float64(a.BudgetRisk)))
	return max(a.Seeds, leastSeeds, int(needed))
}

// peakRate is the most sales a second.
func (a *Assumptions) peakRate() float64 {
	if len(a.SalesByHour) > 0 {
		return slices.Max(a.SalesByHour)
	}
	return a.SalesRate
}

// span is the least and the most that the bands can give.
func (bands Bands) span() (least, most int64) {
	least = math.MaxInt64
	for _, band := range bands {
		least, most = min(least, band.Min.Minor), max(most, band.Max.Minor)
	}
	return least, most
}
