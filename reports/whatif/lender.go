package whatif

import (
	"sort"

	"safeledger/service/payment"
)

// Outcome is what one setting did under one seed.
type Outcome struct {
	AtStake    int64 // every ordinary sale that found the wallet unavailable
	Saved      int64 // approved in stand-in, and then paid
	SavedSales int
	Lost       int64 // approved in stand-in, and never paid
	Drained    int64 // the part of Lost that drainers took
}

func (o *Outcome) add(more Outcome) {
	o.AtStake += more.AtStake
	o.Saved += more.Saved
	o.SavedSales += more.SavedSales
	o.Lost += more.Lost
	o.Drained += more.Drained
}

// lender decides a crowd's sales under one setting after another. It reuses its memory.
type lender struct {
	crowd
	smallest int64  // basket
	hopeful  []sale // the sales that some setting could approve
	debts    []debt // by customer
	// decided, if set, is told of each sale that is put to the rule. Any other was declined.
	decided func(number int32, amount int64, approved bool)
}

// debt is what one customer has had in stand-in. Debts are collected in order of approval, so
// whether a sale will be paid is known as it is approved.
type debt struct {
	owed, paid int64
	count      int32
	refused    bool // The wallet will refuse one of them.
}

// prepare readies the lender for the crowd that was last drawn. It sets aside the sales that the
// rule declines with nothing owed and the highest floor, because every setting declines those.
func (l *lender) prepare(a *Assumptions) {
	l.smallest, _ = a.Baskets.span()
	loosest := noLimits
	loosest.Floor = 0
	for _, floor := range a.Floors {
		loosest.Floor = max(loosest.Floor, floor.Minor)
	}
	r := newRule(loosest)
	l.hopeful = l.hopeful[:0]
	for _, s := range l.sales[:l.tillsBack] {
		if r.setKnown(l.customers[s.customer].known); r.missed(s.amount, 0, 0) == "" {
			l.hopeful = append(l.hopeful, s)
		}
	}
	l.debts = append(l.debts[:0], make([]debt, len(l.customers))...)
}

// lend is what a setting does in the crowd's outage. capped says whether the global cap declined any sale.
func (l *lender) lend(setting Setting) (o Outcome, capped bool) {
	clear(l.debts)
	r := newRule(setting)
	o.AtStake = l.atStake
	collected := sort.Search(len(l.hopeful), func(i int) bool { return int(l.hopeful[i].number) >= l.workersBack })
	for _, s := range l.hopeful[:collected] {
		d := &l.debts[s.customer]
		if l.decide(r, s, d.owed, int64(d.count), &o) != payment.GlobalCap {
			continue
		}
		// Nothing is repaid yet, so once the smallest sale is over the global cap, all the rest are.
		if capped = true; r.missed(l.smallest, 0, 0) == payment.GlobalCap {
			break
		}
	}
	// From here on each debt is collected at once. Only what was refused still counts toward the caps.
	for _, s := range l.hopeful[collected:] {
		r.GlobalAmount, r.InDebt = o.Lost, l.debts[s.customer].refused
		capped = l.decide(r, s, 0, 0, &o) == payment.GlobalCap || capped
	}
	return o, capped
}

// lendAll adds what each setting does to its total. The settings come in order of global cap. Once
// a cap has declined nothing, a higher one would decide every sale alike, so it is not tried.
func (l *lender) lendAll(settings []Setting, totals []Outcome) {
	uncapped := map[Setting]Outcome{} // by the other three limits
	for i, setting := range settings {
		others := setting
		others.GlobalCap = 0
		o, known := uncapped[others]
		if !known {
			var capped bool
			if o, capped = l.lend(setting); !capped {
				uncapped[others] = o
			}
		}
		totals[i].add(o)
	}
}

// drainAmount is what a drainer asks for. They have learnt the limits, and take the most that the
// floor and the room on their account allow. No sale is smaller than the smallest basket.
func drainAmount(floor, room, smallest int64) int64 {
	return max(min(floor, room, largestBalance), smallest)
}

// decide puts one sale to the rule, and books it if it is approved.
func (l *lender) decide(r *rule, s sale, owed, count int64, into *Outcome) payment.Limit {
	amount := s.amount
	if amount == 0 {
		amount = drainAmount(r.Switches.Floor, r.Switches.AccountCap-owed, l.smallest)
	}
	missed := r.missed(amount, owed, count)
	if l.decided != nil {
		l.decided(s.number, amount, missed == "")
	}
	if missed != "" {
		return missed
	}
	d, c := &l.debts[s.customer], &l.customers[s.customer]
	r.GlobalAmount += amount
	d.owed += amount
	d.count++
	if d.paid+amount <= c.left {
		d.paid += amount
		into.Saved += amount
		into.SavedSales++
		return ""
	}
	d.refused = true
	into.Lost += amount
	if c.drainer {
		into.Drained += amount
	}
	return ""
}
