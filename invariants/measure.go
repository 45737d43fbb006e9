package invariants

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
)

// Measure says how a run went for its tills and their customers.
func Measure(h *history.History) *verdict.Measures {
	asTold := *h
	asTold.Recovery = history.Recovery{} // A sale counts once, even if the ledger has forgotten it and taken its key anew.
	e := gather(&asTold)
	m := &verdict.Measures{Outcomes: map[string]int{}, MoneyLost: []verdict.Loss{}, Overloaded: e.generatorLagged() || e.mostlyStarved()}
	payable := e.payable()
	losses := map[string]verdict.Loss{}
	for i := range e.cases {
		c := &e.cases[i]
		if !c.sold() {
			continue
		}
		m.Outcomes[c.outcome()]++
		if payable(c) {
			if m.Payable++; c.toldApproved() {
				m.PayableApproved++
			}
		}
		if paid, held := c.cost(atRest); paid != c.owed() && !held {
			loss := losses[c.sale.Currency]
			loss.Currency = c.sale.Currency
			loss.Unpaid += max(c.owed()-paid, 0)
			loss.Unrefunded += max(paid-c.owed(), 0)
			losses[loss.Currency] = loss
		}
	}
	for _, currency := range slices.Sorted(maps.Keys(losses)) {
		m.MoneyLost = append(m.MoneyLost, losses[currency])
	}
	all := e.latencies()
	m.Latency = verdict.Latency{P50: percentile(all, 0.5), P95: percentile(all, 0.95), P99: percentile(all, 0.99), Max: percentile(all, 1)}
	return m
}

func (c *caseFile) sold() bool         { return c.sale != noSale }
func (c *caseFile) toldApproved() bool { return c.answer != nil && c.answer.Status == "APPROVED" }

func (c *caseFile) outcome() string {
	switch {
	case c.answer == nil:
		return verdict.NoDecision
	case c.toldApproved() && c.answer.StandIn:
		return verdict.StoodIn
	}
	return cmp.Or(c.answer.Reason, c.answer.Status)
}

// owed is what a sale should have cost its customer in the end.
func (c *caseFile) owed() int64 {
	reversed := c.State == "REVERSED" || c.State == "REVERSAL_PENDING" || slices.ContainsFunc(c.sale.Exchanges, func(x history.Exchange) bool {
		return x.Kind == history.Reverse && x.Code >= http.StatusOK && x.Code < http.StatusMultipleChoices
	})
	approved := slices.ContainsFunc(c.sale.Exchanges, func(x history.Exchange) bool { return x.Kind == history.Pay && x.Status == "APPROVED" })
	if !approved || reversed {
		return 0
	}
	return c.sale.Amount
}

// latency runs from a sale's planned start to its decision. It is atRest if there was none.
func (c *caseFile) latency() time.Duration {
	if c.answer == nil {
		return atRest
	}
	return c.answer.DoneAt - c.sale.PlannedAt
}

// latencies are those of all the sales, in ascending order.
func (e *evidence) latencies() []time.Duration {
	all := make([]time.Duration, 0, len(e.Sales))
	for i := range e.cases {
		if c := &e.cases[i]; c.sold() {
			all = append(all, c.latency())
		}
	}
	slices.Sort(all)
	return all
}

// percentile is in milliseconds. It is nil if it falls on a sale that got no decision.
func percentile(ascending []time.Duration, share float64) *float64 {
	at := rank(share, len(ascending)) - 1
	if at < 0 || ascending[at] == atRest {
		return nil
	}
	return new(float64(ascending[at].Microseconds()) / 1000)
}

// payable returns a test of whether the wallet would have paid a sale. It leaves out those that the
// fraud check rejects and those that their till withdrew. It never takes the service's word for a refusal.
func (e *evidence) payable() func(*caseFile) bool {
	funds := e.funds()
	return func(c *caseFile) bool {
		if !c.sold() || e.Fraud && history.Fraudulent(c.sale.Amount) || c.withdrawn() {
			return false
		}
		decided := c.waitEnded()
		if taken := c.taken(); taken != nil && taken.At <= decided+slack {
			return true
		}
		refused := slices.ContainsFunc(refusals, func(code string) bool { return c.journalled(code, decided) })
		account := funds[c.sale.Account]
		return !refused && account != nil && account.currency == c.sale.Currency && account.at(c.sale.PlannedAt) >= c.sale.Amount
	}
}

// withdrawn reports whether a sale was declined because its till had already reversed it.
func (c *caseFile) withdrawn() bool {
	reversal := c.asked(history.Reverse, 0)
	return c.answer != nil && c.answer.Reason == "REVERSED_BEFORE_AUTH" && reversal != nil && reversal.SentAt <= c.answer.DoneAt
}

// funds is what an account had available over time.
type funds struct {
	currency  string
	changedAt []history.Time
	available []int64 // at the start, and then after each change
}

func (f *funds) at(t history.Time) int64 {
	changes, _ := slices.BinarySearch(f.changedAt, t)
	return f.available[changes]
}

// fundsChange is the sign with which each movement changes what an account has available.
var fundsChange = map[string]int64{
	history.OpDebit: -1, history.OpLegacy: -1, history.OpHold: -1,
	history.OpCredit: 1, history.OpTopUp: 1, history.OpRelease: 1, history.OpExpire: 1,
}

// funds replays the wallet's journal, and gives each account's funds by its number.
func (e *evidence) funds() map[string]*funds {
	all := make(map[string]*funds, len(e.Wallet.Accounts))
	for _, account := range e.Wallet.Accounts {
		all[account.No] = &funds{currency: account.Currency, available: []int64{account.Opening}}
	}
	for _, alias := range e.Wallet.Aliases {
		all[alias.No] = all[alias.WalletNo]
	}
	for i := range e.Wallet.Journal {
		entry := &e.Wallet.Journal[i]
		if f := all[entry.Account]; f != nil && entry.Result == history.Applied {
			f.changedAt = append(f.changedAt, entry.At)
			f.available = append(f.available, f.available[len(f.available)-1]+fundsChange[entry.Op]*entry.Amount)
		}
	}
	return all
}
