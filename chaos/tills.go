package chaos

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"safeledger/invariants/history"
)

const (
	retryEvery = 200 * time.Millisecond
	// earlyRead is how long after a sale a till with quirks may ask for its status.
	earlyRead = 2500 * time.Microsecond
)

// tills are open-loop: each sale starts on time, however slow the last one is.
type tills struct {
	*run
	urls     []*url.URL
	lost     map[int]bool // the instances that a fault strikes for ever
	giveUpAt history.Time // bounds the retries of a reversal that is never acknowledged

	all     []till       // in order of their start
	started atomic.Int64 // how many of them have begun

	bearers    [][]string // the Authorization header of each scope, and at 0 that of the spare key
	onSpareKey atomic.Bool
}

// till follows the till contract for one sale.
type till struct {
	*tills
	index  int // in all
	plan   *sale
	mu     sync.Mutex // a sale can have several requests in flight
	record *history.Sale
}

func newTills(r *run, sales []sale) *tills {
	s := r.scenario
	t := &tills{run: r, all: make([]till, len(sales)), lost: map[int]bool{}, bearers: [][]string{{"Bearer " + spareKey}}}
	t.prepareRecords(sales)
	t.giveUpAt = s.Duration + r.restBound()
	for _, f := range s.Faults {
		t.giveUpAt += f.For
		t.lost[f.Instance] = t.lost[f.Instance] || f.Forever
	}
	for instance := range s.Instances {
		base, err := url.Parse(r.world.URL(instance + 1))
		r.failOnError("reading an instance's URL", err)
		t.urls = append(t.urls, base)
	}
	for scope := range s.Tills.Scopes {
		t.bearers = append(t.bearers, []string{"Bearer " + tillKey(scope+1)})
	}
	return t
}

func (t *tills) prepareRecords(sales []sale) {
	s := t.scenario
	// Sales share these texts, which saves memory in a large run.
	accounts, scopes := make([]string, s.Accounts.Count+1), make([]string, s.Tills.Scopes+1)
	for n := range accounts {
		accounts[n] = s.Account(n)
	}
	for n := range scopes {
		scopes[n] = scopeName(n)
	}
	t.history.Sales = make([]history.Sale, len(sales))
	for i := range sales {
		planned, record := &sales[i], &t.history.Sales[i]
		*record = history.Sale{
			Number: planned.number, Scope: scopes[planned.Scope], Key: saleKey(planned.nthInScope, s.Tills.Quirks),
			Account: accounts[planned.Account], Amount: planned.Amount, Currency: cmp.Or(planned.Currency, s.CurrencyOf(planned.Account)),
			PlannedAt: planned.At, Deadline: planned.Deadline,
		}
		if planned.UnknownAccount {
			record.Account = accounts[0]
		}
		t.all[i].tills, t.all[i].index, t.all[i].plan, t.all[i].record = t, i, planned, record
	}
}

// credentials is the Authorization header of a scope's tills.
func (t *tills) credentials(scope int) []string {
	if scope == 1 && t.onSpareKey.Load() {
		scope = 0
	}
	return t.bearers[scope]
}

// sell starts each sale's till at its planned time, and returns when every till is done.
func (t *tills) sell() {
	var running sync.WaitGroup
	defer running.Wait()
	for i := 0; i < len(t.all) && t.sleepUntil(t.all[i].plan.begins()); i++ {
		t.started.Add(1)
		running.Go(t.all[i].serve)
	}
}

// serve pays, and sends the reversal or the duplicate that the plan asks for to the next instance. A
// sale that gets no decision is reversed, as the till contract requires.
func (t *till) serve() {
	var concurrent sync.WaitGroup
	next := t.plan.Instance + 1
	if t.plan.Reverse != 0 {
		concurrent.Go(func() { t.reverse(t.plan.At+t.plan.Reverse, ask{instance: next}) })
	}
	if t.plan.Double {
		concurrent.Go(func() { t.pay(t.plan.At+time.Microsecond, next) })
	}
	if t.scenario.Tills.Quirks && t.plan.number%3 == 0 { // It asks while the sale may still be undecided.
		concurrent.Go(func() {
			if t.sleepUntil(t.plan.At + earlyRead) {
				t.send(ask{kind: history.PaymentStatus, instance: t.wellInstance(next), until: t.now() + history.Patience})
			}
		})
	}
	if t.scenario.Tills.Quirks && t.plan.number%5 == 1 { // It must keep no other request out.
		concurrent.Go(func() {
			t.send(ask{kind: history.Improper, form: stalledBody, instance: t.wellInstance(t.plan.Instance), until: t.now() + history.Patience})
		})
	}
	decided := t.pay(t.plan.At, t.plan.Instance)
	concurrent.Wait()
	if !decided && t.plan.Reverse == 0 {
		t.reverse(0, ask{instance: next})
	}
	if t.plan.probed() && sleep(t.ctx, time.Second) {
		t.probe()
	}
}

// pay repeats the key on the next instance until there is a decision or the till's time is up.
func (t *till) pay(at history.Time, instance int) (decided bool) {
	policy, until := t.scenario.Tills.Retry, t.plan.At+history.Patience
	var overdue sync.WaitGroup
	var final atomic.Int64 // the status of a reply that ends the attempts
	pause := cmp.Or(policy.Every, retryEvery)
	for attempt := 1; at < until && t.sleepUntil(at) && final.Load() == 0; attempt++ {
		a := ask{kind: history.Pay, instance: instance + attempt - 1, until: until}
		waitAtMost(policy.Timeout, &overdue, func() {
			if e := t.send(a); !worthRetrying(e.Code) {
				final.CompareAndSwap(0, int64(e.Code))
			}
		})
		if final.Load() != 0 || attempt == policy.Attempts {
			break
		}
		at, pause = t.now()+pause, time.Duration(float64(pause)*cmp.Or(policy.Backoff, 1))
	}
	if overdue.Wait(); final.Load() == 0 {
		t.sleepUntil(until)
	}
	return final.Load() == http.StatusCreated
}

// waitAtMost does work, and leaves it running in a group if it outlasts a timeout. Zero is no timeout.
func waitAtMost(timeout time.Duration, group *sync.WaitGroup, work func()) {
	if timeout == 0 {
		work()
		return
	}
	waiting, done := context.WithCancel(context.Background())
	group.Go(func() { defer done(); work() })
	sleep(waiting, timeout)
}

// reverse repeats a reversal until it is acknowledged. Its pauses grow to a tenth of the time that it has tried for.
func (t *till) reverse(at history.Time, a ask) {
	const pauseDivisor, longestPause = 10, time.Minute
	a.kind = history.Reverse
	for began := max(at, t.now()); at < t.giveUpAt && t.sleepUntil(at); a.instance++ {
		a.until = t.now() + history.Patience
		if e := t.send(a); !worthRetrying(e.Code) {
			return
		}
		at = t.now() + min(max(retryEvery, (t.now()-began)/pauseDivisor), longestPause)
	}
}

// worthRetrying reports whether a till repeats a request after this status. 0 means no reply.
func worthRetrying(code int) bool {
	return code == 0 || code == http.StatusConflict || code == http.StatusServiceUnavailable
}
