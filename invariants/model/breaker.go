package model

import (
	"slices"
	"time"

	"safeledger/invariants/history"
)

const (
	// fewAccounts is the most accounts whose trouble is taken for their own.
	fewAccounts = 3
	// remembered is how many accounts a breaker keeps in mind.
	remembered = 20
)

// openingRule is what differs between the tills' breakers and the workers'.
type openingRule struct {
	window, failedPercent, slowPercent int
	slowAfter                          time.Duration
	oneSuccessCloses                   bool
}

// result is what a call shows a breaker.
type result struct {
	failed, ignored bool
	took            time.Duration
}

// sighting is an account's latest call.
type sighting struct {
	account string
	at      history.Time
	bad     bool
}

type breaker struct {
	*instance
	openingRule
	phase int // rises whenever it opens or closes. A call counts only in the phase that admitted it.
	memory
}

// memory is all that a breaker forgets when it closes.
type memory struct {
	latest   []result   // the window
	answered []sighting // oldest first
	asking   []sighting // whose calls have come since it opened

	open               bool // or half-open
	openedAt, restEnds history.Time
	rest               time.Duration
	probes, goodProbes int
	confined           bool     // It turns away only the suspects.
	suspects           []string // It opened on them, or their probes have failed.
	pardoned           string   // the account whose failed probe has not opened it again
}

func (b *breaker) resting() bool { return b.open && b.now < b.restEnds }

func (b *breaker) suspected(account string) bool { return slices.Contains(b.suspects, account) }

// admit decides on a call. An admitted one must give its result to count.
func (b *breaker) admit(account string) (count func(result), admitted bool) {
	phase, passesBy := b.phase, b.confined && !b.suspected(account)
	if b.open {
		b.asking = b.see(b.asking, account, false)
	}
	if b.open && !passesBy {
		leavesItToOthers := !b.confined && b.suspected(account) && b.othersAsk(account)
		if b.resting() || leavesItToOthers || b.probes >= b.BreakerProbes {
			return nil, false
		}
		b.probes++
	}
	return func(r result) { b.take(account, r, !passesBy && phase == b.phase) }, true
}

// take notes the result of a call. One that does not count can still close the breaker, or add to its suspects.
func (b *breaker) take(account string, r result, counts bool) {
	if r.ignored {
		b.asking = without(b.asking, account)
		if counts && b.open {
			b.probes--
		}
		return
	}
	bad, bystander := r.failed || r.took > b.slowAfter, b.confined && !b.suspected(account)
	if b.open && !bad && (bystander || b.oneSuccessCloses) {
		b.close()
		counts = false
	}
	b.answered = b.see(b.answered, account, bad)
	switch {
	case !counts && bystander && bad:
		b.chooseSuspects()
	case counts && b.open:
		b.takeProbe(account, bad)
	case counts && b.windowTrips(r) && b.troubleIsShared():
		b.open, b.openedAt = true, b.now
		b.chooseSuspects()
		b.beginRest(b.BreakerOpen)
	}
}

// takeProbe closes the breaker after enough good probes, and doubles its rest after a bad one.
// While others are asking, one account's bad probes are pardoned.
func (b *breaker) takeProbe(account string, bad bool) {
	if !bad {
		if b.goodProbes++; b.goodProbes >= b.BreakerProbes {
			b.close()
		}
		return
	}
	if !b.suspected(account) {
		b.suspects = last(append(b.suspects, account), remembered)
	}
	if !b.confined && (b.pardoned == account || b.pardoned == "" && b.othersAsk(account)) {
		b.pardoned = account
		b.probes--
		return
	}
	b.beginRest(min(2*b.rest, b.BreakerOpenMax))
}

func (b *breaker) beginRest(rest time.Duration) {
	b.phase++
	b.rest, b.restEnds, b.probes, b.goodProbes, b.pardoned = rest, b.now+rest, 0, 0, ""
	b.logs(levelWarn, "")
}

func (b *breaker) close() {
	b.phase++
	b.memory = memory{}
	b.logs(levelInfo, "")
}

// windowTrips adds a call to the window, and reports whether it is one of too many that failed or were slow.
func (b *breaker) windowTrips(r result) bool {
	b.latest = last(append(b.latest, r), b.window)
	tooMany := func(percent int, bad func(result) bool) bool {
		return bad(r) && 100*countOf(b.latest, bad) >= percent*len(b.latest)
	}
	return len(b.latest) >= b.BreakerMinCalls &&
		(tooMany(b.failedPercent, func(r result) bool { return r.failed }) || tooMany(b.slowPercent, func(r result) bool { return r.took > b.slowAfter }))
}

// troubleIsShared reports whether all the accounts seen lately are failing, or several that are a large share of them.
func (b *breaker) troubleIsShared() bool {
	seen := b.lately(b.answered)
	failing := countOf(seen, func(s sighting) bool { return s.bad })
	return failing == len(seen) || failing > 1 && b.largeShare(failing, len(seen))
}

func (b *breaker) largeShare(part, whole int) bool {
	return 100*part >= whole*min(50, b.failedPercent, b.slowPercent)
}

// chooseSuspects confines the breaker to the failing accounts, unless they are many and a large share.
func (b *breaker) chooseSuspects() {
	b.suspects = nil
	for _, s := range b.answered {
		if s.bad {
			b.suspects = append(b.suspects, s.account)
		}
	}
	if b.confined = len(b.suspects) <= fewAccounts || !b.largeShare(len(b.suspects), len(b.answered)); !b.confined {
		b.suspects = nil
	}
}

func (b *breaker) othersAsk(account string) bool {
	return slices.ContainsFunc(b.lately(b.asking), func(s sighting) bool { return s.account != account && !b.suspected(s.account) })
}

// lately lists the sightings of the last --breaker-open.
func (b *breaker) lately(all []sighting) []sighting {
	return last(all, countOf(all, func(s sighting) bool { return b.now-s.at <= b.BreakerOpen }))
}

func (b *breaker) see(all []sighting, account string, bad bool) []sighting {
	return last(append(without(all, account), sighting{account, b.now, bad}), remembered)
}

func without(all []sighting, account string) []sighting {
	return slices.DeleteFunc(all, func(s sighting) bool { return s.account == account })
}

func (b *breaker) room(wanted int) room {
	free := b.BreakerProbes - b.probes
	switch {
	case !b.open:
		return room{calls: wanted}
	case b.confined && (b.resting() || free == 0):
		return room{calls: wanted, barred: b.suspects}
	case b.resting():
		return room{}
	}
	return room{calls: min(wanted, free), suspects: b.suspects}
}

// gauge is a breaker as the metrics show it.
type gauge struct {
	State int // 0 closed, 1 half-open, 2 open
	For   time.Duration
}

func (b *breaker) gauge() gauge {
	switch {
	case b.resting():
		return gauge{2, b.now - b.openedAt}
	case b.open:
		return gauge{1, b.now - b.openedAt}
	}
	return gauge{}
}

func last[T any](all []T, most int) []T { return all[max(0, len(all)-most):] }

func countOf[T any](all []T, matches func(T) bool) (count int) {
	for _, one := range all {
		if matches(one) {
			count++
		}
	}
	return count
}
