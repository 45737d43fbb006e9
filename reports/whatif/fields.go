package whatif

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"safeledger/internal/yamlfile"
	"safeledger/service/switches"
)

// field is one top-level field of an assumptions file: how it is checked, explained and written.
type field struct {
	name, meaning string
	needed        bool
	alternative   string // a field that may be given instead, but not as well
	validate      func(*Assumptions, yamlfile.Field)
	text          func(*Assumptions) string // its value in YAML
}

// fields is in the order in which a file is written.
var fields = []field{
	{name: "currency", meaning: "The currency of every amount.", needed: true,
		text: func(a *Assumptions) string { return a.Currency }},
	{name: "outages", meaning: "The outages that the loss budget must cover. Their losses are added up.", needed: true,
		validate: func(a *Assumptions, f yamlfile.Field) { validateList(f, a.Outages, MaxOutages, time.Second, MaxOutage) },
		text:     func(a *Assumptions) string { return listText(a.Outages, yamlfile.Duration) }},
	{name: "sales-rate", meaning: "Sales a second.", needed: true, alternative: "sales-by-hour",
		validate: func(a *Assumptions, f yamlfile.Field) { yamlfile.Between(f, a.SalesRate, leastRate, MaxRate) },
		text:     func(a *Assumptions) string { return numberText(a.SalesRate) }},
	{name: "sales-by-hour", meaning: "Sales a second in each hour of the day, from midnight UTC. An outage may start at any time.",
		validate: (*Assumptions).validateHours,
		text:     func(a *Assumptions) string { return listText(a.SalesByHour, numberText) }},
	{name: "accounts", meaning: "How many accounts might shop during an outage.", needed: true,
		validate: func(a *Assumptions, f yamlfile.Field) { yamlfile.Between(f, a.Accounts, 1, maxAccounts) },
		text:     func(a *Assumptions) string { return strconv.Itoa(a.Accounts) }},
	{name: "repeat-customers", meaning: "The share of sales made by someone who bought in the last 10 minutes, beyond what chance gives.",
		text: func(a *Assumptions) string { return a.RepeatCustomers.String() }},
	{name: "known-accounts", meaning: "The share of customers who qualify for stand-in: the wallet approved them lately, and they owe nothing.", needed: true,
		text: func(a *Assumptions) string { return a.KnownAccounts.String() }},
	{name: "baskets", meaning: "The sizes of sales, spread evenly within each band.", needed: true,
		validate: func(a *Assumptions, f yamlfile.Field) { a.validateBands(f, a.Baskets, 1) },
		text:     func(a *Assumptions) string { return a.bandsText(a.Baskets) }},
	{name: "balances", meaning: "What accounts hold when an outage starts.", needed: true, alternative: "loss-rate",
		validate: func(a *Assumptions, f yamlfile.Field) { a.validateBands(f, a.Balances, 0) },
		text:     func(a *Assumptions) string { return a.bandsText(a.Balances) }},
	{name: "loss-rate", meaning: "The share of ordinary stand-in money that is never paid.",
		text: func(a *Assumptions) string { return a.LossRate.String() }},
	{name: "legacy", meaning: "Debits a second by other systems, over all accounts. They go on during an outage.",
		validate: (*Assumptions).validateLegacy,
		text: func(a *Assumptions) string {
			return fmt.Sprintf("{rate: %s, amount: {%s}}", numberText(a.Legacy.Rate), a.rangeText(a.Legacy.Amount))
		}},
	{name: "drainers", meaning: "The share of customers who notice the outage, and take all that they can on an empty account.",
		text: func(a *Assumptions) string { return a.Drainers.String() }},
	{name: "drain-sales", meaning: "How many more sales each of them tries, one every 30 seconds.",
		validate: func(a *Assumptions, f yamlfile.Field) { yamlfile.Between(f, a.DrainSales, 0, 1000) },
		text:     func(a *Assumptions) string { return strconv.Itoa(a.DrainSales) }},
	{name: "margin", meaning: "What you earn on a saved sale, as a share of its amount.",
		text: func(a *Assumptions) string { return a.Margin.String() }},
	limitsField("floors", "Candidates for the largest sale that may stand in. Every combination of candidates is tried.", func(a *Assumptions) []Amount { return a.Floors }),
	limitsField("global-caps", "Candidates for what all accounts together may owe.", func(a *Assumptions) []Amount { return a.GlobalCaps }),
	limitsField("account-caps", "Candidates for what one account may owe.", func(a *Assumptions) []Amount { return a.AccountCaps }),
	{name: "account-counts", meaning: "Candidates for how many unpaid sales one account may have.", needed: true,
		validate: func(a *Assumptions, f yamlfile.Field) { validateList(f, a.AccountCounts, MaxSettings, 1, 1_000_000) },
		text: func(a *Assumptions) string {
			return listText(a.AccountCounts, func(n int64) string { return strconv.FormatInt(n, 10) })
		}},
	{name: "loss-budget", meaning: "What you accept losing over all the outages.", needed: true,
		validate: func(a *Assumptions, f yamlfile.Field) { a.LossBudget.validate(f, a.Currency, 0, switches.MaxCap) },
		text:     func(a *Assumptions) string { return a.LossBudget.text(a.Currency) }},
	{name: "budget-risk", meaning: "The chance that you accept of losing more than that.",
		validate: func(a *Assumptions, f yamlfile.Field) { yamlfile.Between(f, a.BudgetRisk, 0.001, 0.5) },
		text:     func(a *Assumptions) string { return a.BudgetRisk.String() }},
	{name: "seeds", meaning: "How many trials choose a setting. As many again measure it.",
		validate: func(a *Assumptions, f yamlfile.Field) { yamlfile.Between(f, a.Seeds, 2, 100_000) },
		text:     func(a *Assumptions) string { return strconv.Itoa(a.Seeds) }},
}

const (
	leastRate   = 0.001
	maxAccounts = 1_000_000_000
)

func limitsField(name, meaning string, candidates func(*Assumptions) []Amount) field {
	return field{name: name, meaning: meaning, needed: true,
		validate: func(a *Assumptions, f yamlfile.Field) { a.validateLimits(f, candidates(a)) },
		text: func(a *Assumptions) string {
			return listText(candidates(a), func(amount Amount) string { return amount.text(a.Currency) })
		}}
}

func listText[T any](values []T, text func(T) string) string {
	items := make([]string, len(values))
	for i, value := range values {
		items[i] = text(value)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func numberText(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

func (a *Assumptions) rangeText(r Range) string {
	return "min: " + r.Min.text(a.Currency) + ", max: " + r.Max.text(a.Currency)
}

func (a *Assumptions) bandsText(bands Bands) string {
	var text strings.Builder
	for _, band := range bands {
		fmt.Fprintf(&text, "\n  - {share: %s, %s}", band.Share, a.rangeText(band.Range))
	}
	return text.String()
}
