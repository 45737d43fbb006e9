package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"safeledger/service/ledger"
	"safeledger/service/payment"
	"safeledger/service/resilience"
)

// gauge reports one reading. Its labels are pairs of name and value.
type gauge func(name, help string, value float64, labels ...string)

// watch has read called at each scrape.
func (m *Metrics) watch(read func(gauge)) { m.Registry.MustRegister(scraper(read)) }

type scraper func(gauge)

// Describe names nothing, which lets the readings differ from scrape to scrape.
func (scraper) Describe(chan<- *prometheus.Desc) {}

func (s scraper) Collect(out chan<- prometheus.Metric) {
	s(func(name, help string, value float64, labels ...string) {
		named := prometheus.Labels{}
		for i := 0; i < len(labels); i += 2 {
			named[labels[i]] = labels[i+1]
		}
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("safeledger_"+name, help, nil, named), prometheus.GaugeValue, value)
	})
}

// WatchPool reports a bulkhead or the database pool.
func (m *Metrics) WatchPool(name string, usage func() (inUse, limit int)) {
	m.watch(func(report gauge) {
		inUse, limit := usage()
		report("pool_in_use", "Permits or connections held.", float64(inUse), "pool", name)
		report("pool_max", "Permits or connections there are.", float64(limit), "pool", name)
	})
}

// WatchTillsBreaker reports the worse of the tills' breakers.
func (m *Metrics) WatchTillsBreaker(read func() (resilience.BreakerState, time.Duration)) {
	m.watch(func(report gauge) {
		state, since := read()
		report("breaker_state", "The worse of the tills' breakers: 0 closed, 1 half-open, 2 open.", float64(state))
		report("breaker_open_seconds", "How long that breaker has not been closed.", since.Seconds())
	})
}

// WatchBreaker reports the breaker of one caller's calls of one operation.
func (m *Metrics) WatchBreaker(caller, operation string, breaker *resilience.Breaker) {
	m.watch(func(report gauge) {
		state, since := breaker.State()
		labels := []string{"caller", caller, "operation", operation}
		report("call_breaker_state", "0 closed, 1 half-open, 2 open.", float64(state), labels...)
		report("call_breaker_open_seconds", "How long the breaker has not been closed.", since.Seconds(), labels...)
	})
}

// WatchRouting reports the switches that this instance has applied, and why it places no holds.
func (m *Metrics) WatchRouting(read func() (ledger.Routing, time.Duration), diversion func() payment.Diversion) {
	m.watch(func(report gauge) {
		routing, age := read()
		limits := routing.Switches
		report("switches_version", "The switch change that this instance has applied.", float64(routing.Version))
		report("switches_age_seconds", "Age of the switches; past 5, payments go to direct debit.", age.Seconds())
		report("capture_lag_seconds", "How long the oldest uncaptured hold has waited.", routing.CaptureLag.Seconds())
		report("capture_backlog", "Holds that are waiting for a worker.", float64(routing.Backlog.Waiting))
		now := diversion()
		for _, why := range payment.Diversions {
			report("holds_paused", "1 for the reason why the whole cohort goes to direct debit now.", oneIf(why == now), "reason", string(why))
		}
		if limits.StandIn {
			report("standin_global_cap", "The global cap in minor units, while stand-in is on.", float64(limits.GlobalCap), "currency", limits.Currency)
		}
	})
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// WatchDatabase reports whether payments can commit, the fence, and the checks of the database that do not stop sales.
func (m *Metrics) WatchDatabase(refusal, fence func() error, failing func() map[string]bool) {
	m.watch(func(report gauge) {
		report("ledger_unfit", "1 while the database answers but no payment can safely commit.", oneIf(refusal() != nil))
		report("ledger_fenced", "1 while the ledger may have gone back in time, and waits for an operator.", oneIf(fence() != nil))
		for check, fails := range failing() {
			report("ledger_check_failing", "1 while this check of the database fails.", oneIf(fails), "check", check)
		}
	})
}

// WatchLog reports how many lines the log has lost.
func (m *Metrics) WatchLog(lost func() int64) {
	m.make.NewCounterFunc(prometheus.CounterOpts{Namespace: "safeledger", Name: "log_lines_lost_total", Help: "Lines that the log's reader did not take."},
		func() float64 { return float64(lost()) })
}

// scrapeLimit keeps a stalled database from holding up the other readings.
const scrapeLimit = time.Second

// WatchLedger reports what is open in the shared ledger. Every instance
// reports the same values, so aggregate them with max, not sum.
func (m *Metrics) WatchLedger(read func(context.Context) (ledger.Stats, error)) {
	m.watch(func(report gauge) {
		ctx, cancel := context.WithTimeout(context.Background(), scrapeLimit)
		defer cancel()
		const up = "Whether the ledger answered this scrape."
		stats, err := read(ctx)
		if err != nil {
			report("ledger_up", up, 0)
			return
		}
		report("ledger_up", up, 1)
		reportOpen(report, stats.Open)
		report("drifted_payments", "Payments whose debit or hold landed after they were closed on its absence.", float64(stats.Drifted))
		report("capture_failed_payments", "Approved payments whose hold ended uncaptured.", float64(stats.CaptureFailed))
		report("outbox_undelivered", "Events not yet delivered, counted up to 10,000.", float64(stats.Undelivered))
		report("outbox_oldest_seconds", "Age of the oldest undelivered event.", stats.OldestUndelivered.Seconds())
		report("outbox_stuck", "Events that the sink has refused and that are still being tried, counted up to 10,000.", float64(stats.StuckEvents))
		report("outbox_parked", "Events that an operator has set aside, counted up to 10,000.", float64(stats.ParkedEvents))
		for _, owed := range stats.ClosedRefunds {
			report("closed_refunds", "Refunds that an operator has closed unpaid.", float64(owed.Count), "currency", owed.Currency)
			report("closed_refunds_amount", "Their sum, in minor units.", float64(owed.Amount), "currency", owed.Currency)
		}
		for _, total := range stats.Exposure {
			report("standin_exposure", "Outstanding plus unrecovered stand-ins, in minor units.", float64(total.Amount), "currency", total.Currency)
			report("standin_approved", "Stand-ins ever approved, in minor units.", float64(total.Approved), "currency", total.Currency)
		}
	})
}

func reportOpen(report gauge, open []ledger.Open) {
	sum := func(matches func(ledger.Open) bool) (count, oldest float64) {
		for _, o := range open {
			if matches(o) {
				count, oldest = count+float64(o.Count), max(oldest, o.Oldest.Seconds())
			}
		}
		return count, oldest
	}
	for _, state := range []payment.State{payment.Pending, payment.Held, payment.Capturing, payment.StandInApproved, payment.ReversalPending} {
		count, oldest := sum(func(o ledger.Open) bool { return o.State == state })
		report("payments_open", "Payments with work still to do.", count, "state", string(state))
		report("payments_open_oldest_seconds", "Longest that one has been in the state.", oldest, "state", string(state))
	}
	for _, queue := range []payment.Queue{payment.QueueWork, payment.QueueDead} {
		count, oldest := sum(func(o ledger.Open) bool { return o.Queue == queue })
		report("work_items", "Open work items.", count, "queue", string(queue))
		report("work_oldest_seconds", "Age of the oldest.", oldest, "queue", string(queue))
	}
}
