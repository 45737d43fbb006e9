package whatif

import (
	"sort"
	"time"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// Observer gathers a ledger's figures from its payments, which it must see in about their order of
// time. Its memory follows the number of accounts and of sales in outages, not that of all payments.
type Observer struct {
	from       time.Time
	byCurrency map[string]*traffic
	switches   []ledger.SwitchChange
}

// NewObserver measures the payments created from a time on, or all of them if that is zero. It also
// returns the time from which it must be shown payments: earlier ones say which accounts were known.
func NewObserver(from time.Time) (o *Observer, readFrom time.Time) {
	if !from.IsZero() {
		readFrom = from.Add(-knownFor)
	}
	return &Observer{from: from, byCurrency: map[string]*traffic{}}, readFrom
}

// Switches notes a change of the switches. They must come oldest first.
func (o *Observer) Switches(change ledger.SwitchChange) { o.switches = append(o.switches, change) }

// Payment notes one payment.
func (o *Observer) Payment(p *payment.Payment) {
	if p.Tombstone() || p.State == payment.Pending {
		return
	}
	t := o.byCurrency[p.Currency]
	if t == nil {
		t = &traffic{numbers: map[string]int32{}, baskets: make([]basketBand, len(basketEdges)), rule: newRule(noLimits)}
		o.byCurrency[p.Currency] = t
	}
	number, seen := t.numbers[p.Account]
	if !seen {
		number = int32(len(t.accounts))
		t.numbers[p.Account], t.accounts = number, append(t.accounts, account{})
	}
	if !p.CreatedAt.Before(o.from) {
		t.addSale(p, number)
	}
	t.accounts[number].noteAnswer(p)
}

// traffic is the sales of one currency.
type traffic struct {
	numbers  map[string]int32 // each account's place in accounts
	accounts []account
	rule     *rule

	sales       int
	first, last time.Time
	byHour      [hoursPerDay]int
	baskets     []basketBand // one for each of basketEdges

	known   int   // sales on accounts that qualified for stand-in
	knownBy []int // the value of known after 1, 2, 4, 8 and so on sales

	recent         []recentSale // those within repeatWindow, oldest first
	recentAccounts int          // how many accounts made them
	repeats        int          // sales by one of those accounts
	chances        float64      // the sum over all sales of recentAccounts

	past []pastSale // the sales that found the wallet unavailable
}

type account struct {
	approvedAt, refusedAt, inDebtFrom time.Time
	sales, recentSales                int32
}

type recentSale struct {
	at      time.Time
	account int32
}

type basketBand struct {
	sales       int
	least, most int64
}

// basketEdges are the upper ends of the bands into which sales are sorted. They are round
// numbers, as floors are, so that a band seldom lies on both sides of a floor.
var basketEdges = func() (edges []int64) {
	for unit := int64(1); unit <= largestBalance; unit *= 10 {
		for _, tenths := range []int64{15, 20, 25, 30, 40, 50, 75, 100} {
			edges = append(edges, unit*tenths/10)
		}
	}
	return distinct(edges)
}()

func (t *traffic) addSale(p *payment.Payment, number int32) {
	if t.sales == 0 || p.CreatedAt.Before(t.first) {
		t.first = p.CreatedAt
	}
	if p.CreatedAt.After(t.last) {
		t.last = p.CreatedAt
	}
	t.sales++
	t.accounts[number].sales++
	t.byHour[p.CreatedAt.UTC().Hour()]++
	amount := min(p.Amount, largestBalance)
	band := &t.baskets[sort.Search(len(basketEdges), func(i int) bool { return basketEdges[i] >= amount })]
	if band.sales++; band.sales == 1 {
		band.least = amount
	}
	band.least, band.most = min(band.least, amount), max(band.most, amount)
	t.noteRepeat(p.CreatedAt, number)

	known := t.qualified(p, &t.accounts[number])
	if known {
		t.known++
	}
	if t.sales == 1<<len(t.knownBy) {
		t.knownBy = append(t.knownBy, t.known)
	}
	if p.Exposure != "" || p.Limit != "" {
		t.past = append(t.past, newPastSale(p, number, known))
	}
}

func (t *traffic) noteRepeat(at time.Time, number int32) {
	for ; len(t.recent) > 0 && at.Sub(t.recent[0].at) > repeatWindow; t.recent = t.recent[1:] {
		old := &t.accounts[t.recent[0].account]
		if old.recentSales--; old.recentSales == 0 {
			t.recentAccounts--
		}
	}
	t.chances += float64(t.recentAccounts)
	buyer := &t.accounts[number]
	if buyer.recentSales++; buyer.recentSales > 1 {
		t.repeats++
	} else {
		t.recentAccounts++
	}
	t.recent = append(t.recent, recentSale{at, number})
}

// qualified reports whether a sale's account could stand in. It takes the service's own word where
// the service got as far as asking, and otherwise puts the account's earlier payments to the rule.
func (t *traffic) qualified(p *payment.Payment, a *account) bool {
	switch p.Limit {
	case payment.UnpaidDebt, payment.RefusedAccount, payment.UnknownAccount:
		return false
	case payment.AccountCap, payment.AccountCount, payment.GlobalCap:
		return true
	default:
		r := t.rule
		r.Now, r.ApprovedAt, r.RefusedAt = p.CreatedAt, a.approvedAt, a.refusedAt
		r.InDebt = !a.inDebtFrom.IsZero() && a.inDebtFrom.Before(p.CreatedAt)
		return p.Exposure != "" || r.missed(p.Amount, 0, 0) == ""
	}
}

// noteAnswer notes what the wallet said of the account when it answered a payment.
func (a *account) noteAnswer(p *payment.Payment) {
	var answer payment.Change
	switch answer.NoteRefusal(string(p.Reason)); {
	case answer.AccountStatus == payment.AccountRefused:
		a.refusedAt = p.DecidedAt
	case p.Reason == "" && p.Mode != payment.StandIn:
		a.approvedAt = p.CreatedAt
	case p.UnpaidStandIn() && a.inDebtFrom.IsZero():
		a.inDebtFrom = p.ChangedAt
	}
}
