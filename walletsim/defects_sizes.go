package walletsim

import (
	"strings"
	"time"

	"safeledger/walletsim/internal/wire"
)

// sizeDefects show only with certain references, keys, amounts or TTLs.
func sizeDefects() []Defect {
	return []Defect{
		defect("reference-cut-to-35", "V2", "stores only the first 35 characters of a reference", storingReferenceAs(func(r string) string { return r[:min(len(r), 35)] })),
		defect("refund-reference-cut", "V6", "stores only the first 36 characters of a credit's reference", onRoute(wire.PostCredit, refundReferenceCut)),
		defect("reference-cut-to-64", "V2", "stores only the first 64 characters of a reference", storingReferenceAs(func(r string) string { return r[:min(len(r), 64)] })),
		defect("reference-ignores-case", "V5", "compares references without regard to letter case", storingReferenceAs(strings.ToLower)),
		defect("key-cut-to-40", "H2", "stores only the first 40 characters of a key", always(keyCut)),
		defect("amount-through-float", "V2", "posts a debit through a float of major units, so that some lose a minor unit", onRoute(wire.PostDebit, amountThroughFloat)),
		defect("small-debits-not-recorded", "V2", "a fast path for debits under 100 does not look for a duplicate", onRoute(wire.PostDebit, smallDebitsRepeat)),
		defect("small-debits-stale-funds", "V1", "debits up to 500 check a copy of the funds that is up to 2 seconds old", smallDebitsStaleFunds),
		defect("first-page-of-holds", "H1", "a debit's check of funds counts only 25 live holds", onRoute(wire.PostDebit, firstPageOfHolds)),
		defect("large-debit-invalid", "V1", "answers 400 to a debit over 500,000", onRoute(wire.PostDebit, largeDebitInvalid)),
		defect("ttl-capped", "H4", "grants no hold more than 15 minutes", onRoute(wire.PostHold, ttlCapped)),
		defect("expires-at-local-time", "H4", "writes expiresAt in local time, two hours ahead, and calls it UTC", onRoute(wire.PostHold, expiresAtLocalTime)),
		defect("replay-extends-hold", "H2", "a repeated hold starts its TTL again", onRoute(wire.PostHold, replayExtendsHold)),
	}
}

// storingReferenceAs files debits and credits under another reference, and echoes the caller's.
func storingReferenceAs(stored func(string) string) func() behaviourFunc {
	return always(func(w *Wallet, c *call) wire.Result {
		if c.route.IsV2() {
			return w.execute(c)
		}
		given := c.reference
		defer func() { c.reference = given }()
		c.reference = stored(given)
		return w.execute(c)
	})
}

func refundReferenceCut(w *Wallet, c *call) wire.Result {
	return storingReferenceAs(func(r string) string { return r[:min(len(r), 36)] })()(w, c)
}

func keyCut(w *Wallet, c *call) wire.Result {
	c.key = c.key[:min(len(c.key), 40)]
	return w.execute(c)
}

func amountThroughFloat(w *Wallet, c *call) wire.Result {
	r := w.execute(c)
	if r == wire.Applied {
		major := float64(c.amount) / 100
		c.account.Balance += c.amount - int64(major*100)
	}
	return r
}

func smallDebitsRepeat(w *Wallet, c *call) wire.Result {
	if c.amount < 100 {
		delete(c.account.debits, c.reference)
	}
	return w.execute(c)
}

func largeDebitInvalid(w *Wallet, c *call) wire.Result {
	if c.amount > 500_000 && c.amount <= c.account.available() {
		c.invalidReason = "the amount is over the limit for one transaction"
		return wire.InvalidRequest
	}
	return w.execute(c)
}

func ttlCapped(w *Wallet, c *call) wire.Result {
	c.effects.MaxHoldTTL = 15 * time.Minute
	return w.execute(c)
}

func expiresAtLocalTime(w *Wallet, c *call) wire.Result {
	r := w.execute(c)
	if r == wire.Applied {
		c.hold.expiresAt += 2 * time.Hour
	}
	return r
}

func replayExtendsHold(w *Wallet, c *call) wire.Result {
	r := w.execute(c)
	if r == wire.Replayed && c.hold.status == held {
		c.hold.expiresAt = w.now + c.hold.ttl
	}
	return r
}

func smallDebitsStaleFunds() behaviourFunc {
	type reading struct {
		available int64
		until     time.Duration
	}
	cache := map[*account]*reading{}
	return onRoute(wire.PostDebit, func(w *Wallet, c *call) wire.Result {
		r := c.checkPosting()
		if c.amount > 500 || r != wire.Undecided && r != wire.InsufficientFunds {
			return w.execute(c)
		}
		if cached := cache[c.account]; cached == nil || w.now > cached.until || cached.available < c.amount {
			cache[c.account] = &reading{c.account.available(), w.now + 2*time.Second}
		}
		if cache[c.account].available < c.amount {
			return wire.InsufficientFunds
		}
		cache[c.account].available -= c.amount
		return c.post()
	})()
}

func firstPageOfHolds(w *Wallet, c *call) wire.Result {
	if c.checkPosting() != wire.InsufficientFunds {
		return w.execute(c)
	}
	live := 0
	for _, h := range w.holds {
		if h.account == c.account && h.status == held {
			live++
		}
	}
	if live > 25 {
		return debitIgnoresHolds(w, c)
	}
	return w.execute(c)
}
