package chaos

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios"
)

const (
	retryEvery = 200 * time.Millisecond

	// To probe a sale is to ask about it again, in every way that a till can, after it has
	// its answer. The first probeFirst sales are probed, and then every probeEvery-th.
	probeFirst, probeEvery = 20, 50
	// probesAtRest is about how many sales are probed once more at the end of the run.
	probesAtRest = 40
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
		r.failOnError("reading an instance's URL", err)
		t.urls = append(t.urls, base)
	}
	return t
}

// sell starts each sale's till at its planned time, and returns when every till is done.
func (t *tills) sell(sales []sale) {
	t.history.Sales = make([]history.Sale, len(sales))
	accounts := make([]string, t.scenario.Accounts.Count+1)
	for n := range accounts {
		accounts[n] = scenarios.AccountNo(n)
	}
	var running sync.WaitGroup
	defer running.Wait()
	for i := range sales {
		s := &sales[i]
		if !t.sleepUntil(s.begins()) {
			return
		}
		t.history.Sales[i] = history.Sale{
			Key: saleKey(s.number), Account: accounts[s.Account], Amount: s.Amount, Currency: t.scenario.Accounts.Currency,
			PlannedAt: s.At, Deadline: s.Deadline,
		}
		running.Go((&till{tills: t, plan: s, record: &t.history.Sales[i]}).serve)
	}
}

// serve pays, and sends the reversal or the duplicate that the plan asks for to the next instance. A
// sale that gets no decision is reversed, as the till contract requires.
func (t *till) serve() {
	var concurrent sync.WaitGroup
	next := t.plan.Instance + 1
	if t.plan.Reverse != 0 {
		concurrent.Go(func() { t.reverse(t.plan.At+t.plan.Reverse, next) })
	}
	if t.plan.Double {
		concurrent.Go(func() { t.pay(t.plan.At+time.Microsecond, next) })
	}
	decided := t.pay(t.plan.At, t.plan.Instance)
	concurrent.Wait()
	if !decided && t.plan.Reverse == 0 {
		t.reverse(0, next)
	}
	if t.plan.probed() && sleep(t.ctx, time.Second) {
		t.probe()
	}
}

func (s *sale) probed() bool { return s.number <= probeFirst || s.number%probeEvery == 0 }

// pay repeats the key on the next instance until there is a decision or the till's time is up.
func (t *till) pay(at history.Time, instance int) (decided bool) {
	until := t.plan.At + history.Patience
	for ; at < until && t.sleepUntil(at); instance++ {
		if e := t.send(history.Pay, instance, until, ""); !worthRetrying(e.Code) {
			return e.Code == http.StatusCreated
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

// worthRetrying reports whether a till repeats a request after this status. 0 means no reply.
func worthRetrying(code int) bool {
	return code == 0 || code == http.StatusConflict || code == http.StatusServiceUnavailable
}

// probe asks only about a key that the ledger is known to hold, so it starts no payment.
func (t *till) probe() {
	ask := func(kind, id string) {
		t.send(kind, t.plan.Instance+len(t.record.Exchanges), t.now()+history.Patience, id)
	}
	acknowledged := slices.IndexFunc(t.record.Exchanges, func(e history.Exchange) bool { return e.Kind == history.Reverse && e.Code == http.StatusAccepted })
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

// probeAtRest probes a few sales once more at rest, when their payments have moved on.
func (t *tills) probeAtRest(sales []sale) {
	stride := 1 + len(sales)/probesAtRest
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
