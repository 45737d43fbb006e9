package exposure

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"safeledger/invariants/history"
	"safeledger/reports/page"
)

// CSV is the file that lists each payment.
const CSV = "payments.csv"

const (
	topAccounts = 10
	maxChanges  = 200 // of switches, on the page
)

//go:embed exposure.html
var exposureHTML string

var exposurePage = page.New(exposureHTML)

// Report is the exposure report on one period of a run or a ledger.
type Report struct {
	page.Source
	Period   history.Window
	Books    []*Book
	Warnings []string // reasons to doubt the figures

	masks    map[string]string      // by account number
	switches []history.SwitchChange // up to the period's end
	outages  []history.Window
	inferred bool // whether the outages were inferred from sales
}

// New works out the report for [period.From, period.To).
func New(h *history.History, period history.Window) *Report {
	r := &Report{Source: page.Source{Header: h.Header}, Period: period, Books: Books(&h.Ledger, period)}
	r.masks = masks(r.Books)
	r.outages, r.inferred = outages(h, period)
	for _, change := range h.Ledger.Switches {
		if change.At < period.To {
			r.switches = append(r.switches, change)
		}
	}
	if period.To >= Whole(h).To {
		r.checkCounters(h.Ledger.Exposure)
	}
	return r
}

// checkCounters compares the payments with the counters that enforce the caps.
func (r *Report) checkCounters(counters []history.Exposure) {
	excess := map[string]int64{}
	for _, counter := range counters {
		if counter.Account == "" {
			excess[counter.Currency] += counter.Amount
		}
	}
	for _, b := range r.Books {
		excess[b.Currency] -= b.Closing()
	}
	for _, code := range slices.Sorted(maps.Keys(excess)) {
		if excess[code] != 0 {
			r.Warnings = append(r.Warnings, fmt.Sprintf("The counter that enforces the global cap differs from these payments by %s. Tell the service's engineers.", page.Money(excess[code], code)))
		}
	}
}

// Write writes the page and the CSV into dir.
func (r *Report) Write(dir string) error {
	return errors.Join(page.Write(dir, exposurePage, r), r.sheet().Write(dir, CSV))
}

// Conclusion is the report in a few sentences, the main one first.
func (r *Report) Conclusion() (sentences []string) {
	for _, b := range r.Books {
		money := func(minor int64) string { return page.Money(minor, b.Currency) }
		if b.Approved.Count+b.CarriedIn.Count == 0 {
			continue
		}
		text := fmt.Sprintf("Stand-in approved %s in %s", money(b.Approved.Amount), page.Plural(b.Approved.Count, "sale"))
		if b.CarriedIn.Count > 0 {
			text += ", on top of " + money(b.CarriedIn.Amount) + " carried in"
		}
		text += ". Of that, " + moneyOrNothing(b.ByStatus[Recovered].Amount, b) + " was recovered"
		if reversed := b.ByStatus[Reversed]; reversed.Count > 0 {
			text += ", " + money(reversed.Amount) + " was reversed"
		}
		sentences = append(sentences, fmt.Sprintf("%s, %s is lost so far, and %s is outstanding.",
			text, moneyOrNothing(b.Lost(), b), moneyOrNothing(b.ByStatus[Outstanding].Amount, b)))
	}
	if len(sentences) == 0 {
		sentences = append(sentences, "No sale was approved in stand-in, so no money was at risk.")
	}
	sentences[0] = r.Headline(sentences[0])
	for _, b := range r.Books {
		if b.Peak.Amount > 0 {
			sentences = append(sentences, fmt.Sprintf("The most that customers owed at one time was %s%s.", page.Money(b.Peak.Amount, b.Currency), r.againstCap(b)))
		}
		if declined := b.AllDeclined(); declined.Count > 0 {
			sentences = append(sentences, fmt.Sprintf("The limits turned away %s worth %s. The costliest reason: %s.",
				page.Plural(declined.Count, "sale"), page.Money(declined.Amount, b.Currency), r.Refusals(b)[0].Why))
		}
	}
	return sentences
}

func moneyOrNothing(minor int64, b *Book) string {
	if minor == 0 {
		return "nothing"
	}
	return page.Money(minor, b.Currency)
}

func (r *Report) switchesAt(at history.Time) (inForce history.SwitchChange) {
	for _, change := range r.switches {
		if change.At <= at {
			inForce = change
		}
	}
	return inForce
}

func (r *Report) againstCap(b *Book) string {
	limits := r.switchesAt(b.Peak.At)
	if limits.Currency != b.Currency || limits.GlobalCap == 0 {
		return ""
	}
	return fmt.Sprintf(", %s of the %s cap", page.Percent(float64(b.Peak.Amount)/float64(limits.GlobalCap)), page.Money(limits.GlobalCap, b.Currency))
}

// Facts are a book's peak exposure, recovery times, oldest debt and outages.
func (r *Report) Facts(b *Book) []page.Fact {
	recovery, oldest := "nothing was recovered", "nothing is outstanding"
	if len(b.Recovery) > 0 {
		recovery = fmt.Sprintf("half within %s,\nall within %s", page.Span(b.Recovery.At(0.5)), page.Span(b.Recovery.At(1)))
	}
	if b.ByStatus[Outstanding].Count > 0 {
		oldest = page.Span(b.Oldest) + " old at the end"
	}
	var down time.Duration
	for _, w := range r.outages {
		down += min(w.To, r.Period.To) - max(w.From, r.Period.From)
	}
	return []page.Fact{
		{Label: "Most owed at one time", Value: page.Money(b.Peak.Amount, b.Currency) + "\nat " + r.When(b.Peak.At)},
		{Label: "Time to recover", Value: recovery},
		{Label: "Oldest outstanding", Value: oldest},
		{Label: "Wallet outages", Value: page.Count(len(r.outages)) + ", lasting " + page.Span(down) + " in all"},
	}
}

// Refusal is the sales that one limit declined.
type Refusal struct {
	Sum
	Why, Switch string
}

var limits = map[string]Refusal{
	"switched-off":    {Why: "stand-in was switched off", Switch: "standin.enabled"},
	"currency":        {Why: "stand-in was set up for another currency", Switch: "standin.currency"},
	"floor":           {Why: "the sale was larger than the floor limit", Switch: "standin.floor"},
	"unpaid-debt":     {Why: "an earlier stand-in on the account was unrecovered or written off"},
	"refused-account": {Why: "the wallet had last found the account short of funds, blocked or unknown"},
	"unknown-account": {Why: "the wallet had not approved the account lately"},
	"account-cap":     {Why: "the account had reached its cap", Switch: "standin.account-cap"},
	"account-count":   {Why: "the account had used up its number of sales", Switch: "standin.account-count"},
	"global-cap":      {Why: "the global cap was reached", Switch: "standin.global-cap"},
}

// Refusals are a book's declined sales, the costliest limit first.
func (*Report) Refusals(b *Book) (rows []Refusal) {
	for name, sum := range b.Declined {
		rows = append(rows, Refusal{sum, cmp.Or(limits[name].Why, name), limits[name].Switch})
	}
	slices.SortFunc(rows, func(x, y Refusal) int { return cmp.Or(cmp.Compare(y.Amount, x.Amount), cmp.Compare(x.Why, y.Why)) })
	return rows
}

// Top is the accounts with the most at risk, masked.
func (r *Report) Top(b *Book) []Account {
	top := slices.Clone(b.Accounts[:min(len(b.Accounts), topAccounts)])
	for i := range top {
		top[i].No = r.masks[top[i].No]
	}
	return top
}

// Changes are the switch changes of the period, after the one in force at its start.
func (r *Report) Changes() []history.SwitchChange {
	first := max(len(r.switches)-maxChanges, 0)
	for first+1 < len(r.switches) && r.switches[first+1].At < r.Period.From {
		first++
	}
	return r.switches[first:]
}

// Pairs splits a change into its NAME=VALUE words.
func (*Report) Pairs(changed string) []string { return strings.Fields(changed) }

// InForce is the limits at the period's end.
func (r *Report) InForce() []page.Fact {
	s := r.switchesAt(r.Period.To)
	if !s.StandIn {
		return []page.Fact{{Label: "Stand-in", Value: "switched off"}}
	}
	return []page.Fact{
		{Label: "Floor: the largest sale", Value: page.Money(s.Floor, s.Currency)},
		{Label: "Cap on one account", Value: page.Money(s.AccountCap, s.Currency)},
		{Label: "Open sales on one account", Value: page.Count(s.AccountCount)},
		{Label: "Global cap", Value: page.Money(s.GlobalCap, s.Currency)},
	}
}
