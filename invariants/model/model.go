// Package model is the manual's rules for one instance, written as a program: when a call is made or
// held back, what is stored after each reply, when work is tried again, and what is logged and counted.
//
// Check gives the model the replies that a simulated process got, at the moments that it got them, and
// requires the process to have made the calls that the model makes and no others. The other invariants
// judge outcomes, whatever the design. This one judges the steps, so it sees a fault that no customer
// has felt yet. Like the rest of the judge, it shares no code with the service.
package model

import (
	"fmt"
	"time"

	"safeledger/invariants/history"
)

// Departure is the first step at which a process left the rules. Nothing after it can be judged.
type Departure struct {
	At        history.Time // by the run's clock
	PaymentID string       // empty if the step concerns no one payment
	What      string
}

// instance is the model of one process.
type instance struct {
	clock
	record
	history.Settings
	history.MoreSettings
	hasFraud, hasNotifier bool

	gates     map[gateName]*gate
	permits   map[string]*permits // by pool
	router    router
	workers   workers
	said      outputs
	departure *Departure
}

// Check replays one of a history's processes. It returns how many calls it compared, and nil if they all kept the rules.
func Check(h *history.History, p *history.Process) (compared int, _ *Departure) {
	m := &instance{record: newRecord(p), Settings: h.Settings, MoreSettings: h.Settings.More, hasFraud: h.Fraud, hasNotifier: h.Notify}
	m.said = outputs{log: map[logKey]int{}, counts: map[string]int{}}
	m.router.holdLife = m.HoldTTL
	m.makeGates()
	m.startSales()
	m.startJobs(h.Sink)
	m.run(p.Until)
	m.requireNothingElse()
	m.checkLog()
	if p.Whole && m.departure == nil {
		m.checkMetrics(h.Readings)
	}
	if m.departure != nil {
		m.departure.At += p.Started
	}
	return m.compared, m.departure
}

// noteDeparture keeps the earliest departure.
func (m *instance) noteDeparture(at history.Time, paymentID, format string, args ...any) {
	if m.departure == nil || at < m.departure.At {
		m.departure = &Departure{At: at, PaymentID: paymentID, What: fmt.Sprintf(format, args...)}
	}
}

// depart ends the replay. It does not return.
func (a *actor) depart(paymentID, format string, args ...any) {
	a.noteDeparture(a.now, paymentID, format, args...)
	a.halt()
}

// require ends the replay unless the process has done what the model would.
func require[T comparable](a *actor, paymentID, what string, got, want T) {
	if got != want {
		a.depart(paymentID, "%s is %+v, and by the rules it is %+v", what, got, want)
	}
}

// startJobs starts the periodic jobs and the workers. Each job begins at a random moment, and rests for its period after each turn.
func (m *instance) startJobs(hasSink bool) {
	p := m.Process
	if len(p.Syncs) == 0 {
		return
	}
	m.start(0, func(a *actor) {
		a.readSwitches()
		every := func(period time.Duration, first history.Time, job func(*actor)) {
			m.start(min(first, a.now+period), func(a *actor) {
				for {
					job(a)
					a.sleepUntil(a.now + period)
				}
			})
		}
		scanning := func(call string, period time.Duration) {
			every(period, firstOf(p.Scans, call), func(a *actor) { a.sweep(call) })
		}
		every(m.SwitchesEvery, firstOf(p.Syncs[1:], history.CallSync), (*actor).readSwitches)
		scanning(history.ScanStale, m.SweepEvery)
		scanning(history.ScanDead, min(m.ReviveEvery, m.SweepEvery))
		scanning(history.ScanExpired, m.ReapEvery)
		scanning(history.CallPrune, time.Minute)
		if hasSink {
			every(m.PollEvery, firstOf(p.Rounds, history.CallUndelivered), new(relay).flush)
		}
		a.claimWork()
	})
}
