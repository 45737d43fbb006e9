package walletsim

import (
	"time"

	"safeledger/walletsim/internal/wire"
)

// ageDefects show only after time has passed, or after many other requests.
func ageDefects() []Defect {
	forgetPosting := func(_ *Wallet, c *call) { delete(*c.account.postings(c.op), c.reference) }
	forgetKey := func(w *Wallet, c *call) { delete(w.keys, idempotencyKey{c.op, c.key}) }
	return []Defect{
		defect("forgets-reference", "V2", "forgets a debit's reference after 5 seconds", onRoute(wire.PostDebit, afterwards(5*time.Second, forgetPosting))),
		defect("forgets-credit", "V6", "forgets a credit's reference after a minute", onRoute(wire.PostCredit, afterwards(time.Minute, forgetPosting))),
		defect("forgets-capture-key", "H2", "forgets a capture's key after 45 seconds", onRoute(wire.PostCapture, afterwards(45*time.Second, forgetKey))),
		defect("lookup-misses-archive", "V5", "lookup does not search debits older than 40 seconds", lookupSees(func(age time.Duration, _ int) bool { return age < 40*time.Second })),
		defect("lookup-first-page", "V5", "lookup searches only an account's latest 200 debits", lookupSees(func(_ time.Duration, newer int) bool { return newer < 200 })),
		defect("lookup-caches-absence", "V5", "remembers for 10 seconds that a lookup found nothing", lookupCachesAbsence),
		defect("old-repeat-needs-funds", "V2", "checks funds before it looks for a duplicate, unless the debit is under 10 seconds old", oldRepeatNeedsFunds),
		defect("keys-evicted", "H2", "keeps only the latest 256 keys", keysEvicted),
		defect("captured-hold-archived", "H5", "after 12 seconds, answers 200 to the release of a captured hold", capturedHoldArchived),
		defect("timer-outlives-release", "H4", "a released hold frees its amount again at its expiresAt", onRoute(wire.PostRelease, timerOutlivesRelease)).lasting(),
		defect("ended-holds-purged", "H2", "deletes a released hold after 20 seconds", onRoute(wire.PostRelease, afterwards(20*time.Second, func(w *Wallet, c *call) { delete(w.holds, c.id) }))),
		defect("holds-swept-at-30s", "H4", "expires every hold after 30 seconds, whatever its expiresAt", onRoute(wire.PostHold, afterwards(30*time.Second, func(w *Wallet, c *call) { w.expire(c.hold) }))),
		defect("expiry-only-when-read", "H4", "a hold expires, and frees its funds, only when that hold is asked for", lazyExpiry(false)),
		defect("capture-ignores-ttl", "H5", "holds expire when an account or hold is read, and a capture does not look at the time", lazyExpiry(true)),
		defect("expiry-refunds-capture", "H4", "the expiry job also frees the amount of a hold that was captured", onRoute(wire.PostCapture, expiryRefundsCapture)),
		defect("refusal-retried-by-batch", "V4", "a batch retries each refused debit after 35 seconds, into overdraft", onRoute(wire.PostDebit, refusalRetriedByBatch)).lasting(),
	}
}

// lookupSees hides from lookups the debits that fail a test of their age, and of how many came after them.
func lookupSees(visible func(age time.Duration, newer int) bool) func() behaviourFunc {
	return func() behaviourFunc {
		type posting struct {
			at     time.Duration
			number int
		}
		posted := map[string]posting{}
		return func(w *Wallet, c *call) wire.Result {
			r := w.execute(c)
			if c.route == wire.PostDebit && r == wire.Applied {
				posted[c.id] = posting{w.now, len(c.account.debits)}
			} else if p := posted[c.id]; c.route == wire.GetDebits && !visible(w.now-p.at, len(c.account.debits)-p.number) {
				c.id, c.amount, c.currency = "", 0, ""
				return wire.NotFound
			}
			return r
		}
	}
}

func lookupCachesAbsence() behaviourFunc {
	absentUntil := map[string]time.Duration{}
	return onRoute(wire.GetDebits, func(w *Wallet, c *call) wire.Result {
		id := c.derivedID(wire.OpDebit)
		if w.now < absentUntil[id] {
			return wire.NotFound
		}
		r := w.execute(c)
		if r == wire.NotFound {
			absentUntil[id] = w.now + 10*time.Second
		}
		return r
	})()
}

// lazyExpiry has no expiry job. With wholeAccount, every call but a capture expires the holds of
// its account that are due. Otherwise a call expires only the hold that it names.
func lazyExpiry(wholeAccount bool) func() behaviourFunc {
	return func() behaviourFunc {
		live := map[*account][]*hold{}
		return func(w *Wallet, c *call) wire.Result {
			var kept []*hold
			for _, h := range live[c.account] {
				noticed := wholeAccount && c.route != wire.PostCapture || !wholeAccount && c.route.IsV2() && h.reference == c.reference
				if noticed && w.now >= h.expiresAt {
					w.expire(h)
				}
				if h.status == held {
					kept = append(kept, h)
				}
			}
			live[c.account] = kept
			if c.route != wire.PostHold || !w.wouldApply(c) {
				return w.execute(c)
			}
			live[c.account] = append(kept, w.newHold(c))
			return wire.Applied
		}
	}
}

func expiryRefundsCapture(w *Wallet, c *call) wire.Result {
	r := w.execute(c)
	if h := c.hold; r == wire.Applied {
		w.events.add(h.expiresAt, func() { h.account.Balance += h.amount })
	}
	return r
}

func refusalRetriedByBatch(w *Wallet, c *call) wire.Result {
	r := w.execute(c)
	if late := *c; r == wire.InsufficientFunds {
		w.events.add(w.now+35*time.Second, func() {
			if r := late.checkPosting(); r == wire.Undecided || r == wire.InsufficientFunds {
				w.journalOwnMovement(late.op, late.post(), late.movement)
			}
		})
	}
	return r
}

func oldRepeatNeedsFunds() behaviourFunc {
	cachedUntil := map[string]time.Duration{}
	return onRoute(wire.PostDebit, func(w *Wallet, c *call) wire.Result {
		if w.now < cachedUntil[c.derivedID(wire.OpDebit)] {
			return w.execute(c)
		}
		r := fundsBeforeDuplicate(w, c)
		if r == wire.Applied {
			cachedUntil[c.id] = w.now + 10*time.Second
		}
		return r
	})()
}

func keysEvicted() behaviourFunc {
	var kept []idempotencyKey
	return func(w *Wallet, c *call) wire.Result {
		r := w.execute(c)
		if r == wire.Applied && c.route.IsV2() {
			if kept = append(kept, idempotencyKey{c.op, c.key}); len(kept) > 256 {
				delete(w.keys, kept[0])
				kept = kept[1:]
			}
		}
		return r
	}
}

func capturedHoldArchived() behaviourFunc {
	archived := map[*hold]bool{}
	return func(w *Wallet, c *call) wire.Result {
		switch {
		case c.route == wire.PostCapture:
			return afterwards(12*time.Second, func(_ *Wallet, c *call) { archived[c.hold] = true })(w, c)
		case c.route == wire.PostRelease && archived[c.hold]:
			return releaseAfterCapture(w, c)
		}
		return w.execute(c)
	}
}

func timerOutlivesRelease(w *Wallet, c *call) wire.Result {
	r := w.execute(c)
	if h := c.hold; r == wire.Applied {
		w.events.add(h.expiresAt, func() { h.account.held -= h.amount })
	}
	return r
}
