package chaos

import (
	"cmp"
	"net/url"
	"slices"
	"sync"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios"
)

const (
	retryEvery = 200 * time.Millisecond
	// A probed sale's till asks again after it has its answer, in every way that it can.
	probeFirst, probeEvery, probeAgain = 20, 50, 40
)

// tills are open-loop: each sale starts on time, however slow the last one is.
type tills struct {
	*run
	urls     []*url.URL
	giveUpAt history.Time // bounds the retries of a reversal that is never acknowledged
}

// till follows the till contract for one sale.
type till struct {
	*tills
	plan   *sale
	mu     sync.Mutex // a sale can have several requests in flight
	record *history.Sale
}

func newTills(r *run) *tills {
	t := &tills{run: r, giveUpAt: r.scenario.Duration + r.restBound()}
	for _, f := range r.scenario.Faults {
		t.giveUpAt += f.For
	}
	for instance := range r.scenario.Instances {
		base, err := url.Parse(r.world.URL(instance + 1))
		r.must("reading an instance's URL", err)
		t.urls = append(t.urls, base)
	}
	return t
}

// sell returns when every till is done.
func (t *tills) sell(sales []sale) {
	t.history.Sales = make([]history.Sale, len(sales))
	accounts := make([]string, t.scenario.Accounts.Count+1)
	for n := range accounts {
		accounts[n] = scenarios.AccountNo(n)
	}
	var staff sync.WaitGroup
	defer staff.Wait()
	for i := range sales {
		s := &sales[i]
		if !t.sleepUntil(s.begins()) {
			return
		}
		t.history.Sales[i] = history.Sale{
			Key: saleKey(s.number), Account: accounts[s.Account], Amount: s.Amount, Currency: t.scenario.Accounts.Currency,
			PlannedAt: s.At, Deadline: s.Deadline,
		}
		staff.Go((&till{tills: t, plan: s, record: &t.history.Sales[i]}).serve)
	}
}

func (t *till) serve() {
	var beside sync.WaitGroup
	next := t.plan.Instance + 1
	if t.plan.Reverse != 0 {
		beside.Go(func() { t.reverse(t.plan.At+t.plan.Reverse, next) })
	}
	if t.plan.Double {
		beside.Go(func() { t.pay(t.plan.At+time.Microsecond, next) })
	}
	decided := t.pay(t.plan.At, t.plan.Instance)
	beside.Wait()
	if !decided && t.plan.Reverse == 0 {
		t.reverse(0, next)
	}
	if t.plan.probed() && sleep(t.ctx, time.Second) {
		t.probe()
	}
}

func (s *sale) probed() bool { return s.number <= probeFirst || s.number%probeEvery == 0 }

// pay repeats the key on the next instance until there is a decision or patience runs out.
func (t *till) pay(at history.Time, instance int) (decided bool) {
	until := t.plan.At + history.Patience
	for ; at < until && t.sleepUntil(at); instance++ {
		if e := t.send(history.Pay, instance, until, ""); !worthRetrying(e.Code) {
			return e.Code == 201
		}
		at = t.now() + retryEvery
	}
	t.sleepUntil(until)
	return false
}

// reverse repeats the reversal until it is acknowledged.
func (t *till) reverse(at history.Time, instance int) {
	for ; at < t.giveUpAt && t.sleepUntil(at); instance++ {
		if e := t.send(history.Reverse, instance, t.now()+history.Patience, ""); !worthRetrying(e.Code) {
			return
		}
		at = t.now() + retryEvery
	}
}

func worthRetrying(code int) bool { return code == 0 || code == 409 || code == 503 }

// probe asks only about a key that the ledger is known to hold, so it starts no payment.
func (t *till) probe() {
	ask := func(kind, id string) {
		t.send(kind, t.plan.Instance+len(t.record.Exchanges), t.now()+history.Patience, id)
	}
	acknowledged := slices.IndexFunc(t.record.Exchanges, func(e history.Exchange) bool { return e.Kind == history.Reverse && e.Code == 202 })
	if acknowledged >= 0 {
		ask(history.ReverseStatus, t.record.Exchanges[acknowledged].ID)
		ask(history.Reverse, "")
	}
	if acknowledged >= 0 || t.record.Decision() != nil {
		ask(history.PaymentStatus, "")
		ask(history.Pay, "")
		ask(history.PayChanged, "")
	}
}

// askAgain probes a few sales once more at rest, when their payments have moved on.
func (t *tills) askAgain(sales []sale) {
	stride := 1 + len(sales)/probeAgain
	for i := range t.history.Sales {
		record := &t.history.Sales[i]
		if i%stride == 0 && t.ctx.Err() == nil {
			(&till{tills: t, plan: &sales[i], record: record}).probe()
		}
		slices.SortFunc(record.Exchanges, func(a, b history.Exchange) int {
			return cmp.Or(cmp.Compare(a.SentAt, b.SentAt), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Instance, b.Instance))
		})
	}
}
