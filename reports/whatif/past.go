package whatif

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"safeledger/invariants/history"
	"safeledger/reports/exposure"
	"safeledger/service/payment"
)

// fate is what became of a sale that found the wallet unavailable.
type fate uint8

const (
	declined fate = iota // so nobody knows whether it would have been paid
	paid
	lost
	cancelled
	outstanding
)

// never is the time at which an unpaid stand-in stops counting toward the caps.
const never = history.Time(math.MaxInt64)

// pastSale is a real sale that found the wallet unavailable. Its times count from the Unix epoch.
type pastSale struct {
	at, releasedAt history.Time
	amount         int64
	account        int32
	known          bool
	fate           fate
}

func newPastSale(p *payment.Payment, account int32, known bool) pastSale {
	s := pastSale{at: history.Time(p.DecidedAt.UnixNano()), releasedAt: never, amount: p.Amount, account: account, known: known}
	if !p.ReleasedAt.IsZero() {
		s.releasedAt = history.Time(p.ReleasedAt.UnixNano())
	}
	switch {
	case p.Exposure == "":
		s.fate = declined
	case p.UnpaidStandIn():
		s.fate = lost
	case p.State == payment.Debited:
		s.fate = paid
	case p.State == payment.StandInApproved:
		s.fate = outstanding
	default:
		s.fate = cancelled
	}
	return s
}

// Past is the outages that a ledger has seen, in one currency.
type Past struct {
	Outages  []history.Window // counted from the Unix epoch
	From, To time.Time        // the first and the last sale that was read
	AtStake  int64            // all their sales
	Actual   Replay           // what really happened

	sales     []pastSale // in order of time
	byRelease []int      // places in sales, in order of releasedAt
	accounts  int
	settled   int // how many stand-ins were paid or lost
	unpaid    int // how many of those were lost
}

// Replay is what a setting does to the sales of past outages.
type Replay struct {
	Sales                int
	Approved, Paid, Lost int64
	// Unknown is what was really declined, or is not settled yet. The rest of Approved was cancelled at the till.
	Unknown int64
}

func (r *Replay) add(s *pastSale) {
	r.Sales++
	r.Approved += s.amount
	switch s.fate {
	case paid:
		r.Paid += s.amount
	case lost:
		r.Lost += s.amount
	case declined, outstanding:
		r.Unknown += s.amount
	case cancelled:
	}
}

// Past is the outages of one currency. It has none if the ledger has no such sales.
func (o *Observer) Past(currency string) *Past {
	t := cmp.Or(o.byCurrency[currency], new(traffic))
	p := &Past{From: t.first, To: t.last, sales: slices.Clone(t.past)}
	slices.SortStableFunc(p.sales, func(x, y pastSale) int { return cmp.Compare(x.at, y.at) })
	moments := make([]history.Time, len(p.sales))
	numbers := map[int32]int32{} // The accounts are numbered afresh, so that a replay needs no room for those that met no outage.
	for i := range p.sales {
		s := &p.sales[i]
		if _, seen := numbers[s.account]; !seen {
			numbers[s.account] = int32(len(numbers))
		}
		s.account, moments[i] = numbers[s.account], s.at
		p.AtStake += s.amount
	}
	p.accounts = len(numbers)
	p.Outages = exposure.InferOutages(moments)
	for i := range p.sales {
		s := &p.sales[i]
		switch s.fate {
		case declined: // Had it been approved, it would have been collected when its outage ended.
			s.releasedAt = p.Outages[sort.Search(len(p.Outages), func(n int) bool { return p.Outages[n].To >= s.at })].To + 1
		case paid, lost:
			if p.settled++; s.fate == lost {
				p.unpaid++
			}
			p.Actual.add(s)
		case cancelled, outstanding:
			p.Actual.add(s)
		}
		p.byRelease = append(p.byRelease, i)
	}
	slices.SortStableFunc(p.byRelease, func(i, j int) int { return cmp.Compare(p.sales[i].releasedAt, p.sales[j].releasedAt) })
	return p
}

// Replay puts the real sales of past outages to the rule under another setting. A sale that really
// stood in counts toward the caps for as long as it really did.
func (p *Past) Replay(setting Setting) (replay Replay) {
	r, debts, approved := newRule(setting), make([]debt, p.accounts), make([]bool, len(p.sales))
	book := func(s *pastSale, sign int64) {
		r.GlobalAmount += sign * s.amount
		debts[s.account].owed += sign * s.amount
		debts[s.account].count += int32(sign)
	}
	releases := p.byRelease
	for i := range p.sales {
		s := &p.sales[i]
		for ; len(releases) > 0 && p.sales[releases[0]].releasedAt < s.at; releases = releases[1:] {
			if approved[releases[0]] {
				book(&p.sales[releases[0]], -1)
			}
		}
		r.setKnown(s.known)
		if d := debts[s.account]; r.missed(s.amount, d.owed, int64(d.count)) == "" {
			approved[i] = true
			book(s, 1)
			replay.add(s)
		}
	}
	return replay
}

// lossRate is the share of the settled stand-ins' money that was lost.
func (p *Past) lossRate() float64 {
	return float64(p.Actual.Lost) / float64(max(p.Actual.Lost+p.Actual.Paid, 1))
}

// knownShare is the share of the outages' customers who qualified for stand-in, and how many customers there were.
func (p *Past) knownShare() (share float64, customers int) {
	known, sales := 0, p.sales
	for _, outage := range p.Outages {
		seen := map[int32]bool{}
		for ; len(sales) > 0 && sales[0].at <= outage.To; sales = sales[1:] {
			if s := sales[0]; !seen[s.account] && s.known {
				known++
			}
			seen[sales[0].account] = true
		}
		customers += len(seen)
	}
	return float64(known) / float64(max(customers, 1)), customers
}
