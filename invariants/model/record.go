package model

import (
	"slices"
	"sort"

	"safeledger/invariants/history"
)

// record is a process's steps, and which of them the model has made too.
type record struct {
	*history.Process
	matched  map[*history.Step]bool
	compared int
}

func newRecord(p *history.Process) record {
	return record{Process: p, matched: make(map[*history.Step]bool, len(p.Requests)+len(p.Writes)+len(p.Claims)+len(p.Syncs)+len(p.Scans))}
}

// step is a pointer to one of the history's kinds of step.
type step[T any] interface {
	*T
	Common() *history.Step
}

// expect finds the call that the model makes now among those that the process made. It ends the replay if there is none.
func expect[T any, S step[T]](a *actor, steps []T, call, paymentID string) S {
	at := sort.Search(len(steps), func(i int) bool { return S(&steps[i]).Common().From >= a.now })
	for ; at < len(steps) && S(&steps[at]).Common().From == a.now; at++ {
		if s := S(&steps[at]).Common(); s.Call == call && (s.PaymentID == paymentID || s.PaymentID == "") && !a.matched[s] {
			a.matched[s] = true
			a.compared++
			return &steps[at]
		}
	}
	a.depart(paymentID, "a %s call was due, and was not made", call)
	return nil
}

// firstOf is when the first of some steps made a call.
func firstOf[T any, S step[T]](steps []T, call string) history.Time {
	for i := range steps {
		if s := S(&steps[i]).Common(); s.Call == call {
			return s.From
		}
	}
	return history.Never
}

func anyEndsAfter[T any, S step[T]](steps []T, at history.Time) bool {
	return slices.ContainsFunc(steps, func(s T) bool { return S(&s).Common().To > at })
}

// requireNothingElse looks for calls that the process made and the model did not.
func (m *instance) requireNothingElse() {
	unmatched(m, m.Requests)
	unmatched(m, m.Writes)
	unmatched(m, m.Claims)
	unmatched(m, m.Scans)
	unmatched(m, m.Syncs)
	unmatched(m, m.Rounds)
	unmatched(m, m.Reports)
}

func unmatched[T any, S step[T]](m *instance, steps []T) {
	for i := range steps {
		if s := S(&steps[i]).Common(); !m.matched[s] {
			m.noteDeparture(s.From, s.PaymentID, "a %s call was made, and none was due", s.Call)
			return
		}
	}
}
