package walletsim

import (
	"strings"
	"time"

	"safeledger/walletsim/internal/wire"
)

// rareDefects move the wrong amount, most of them only now and then.
func rareDefects() []Defect {
	return []Defect{
		defect("debit-posted-twice", "V1", "an internal retry takes one debit in 50 twice", everyNth(50, wire.PostDebit, movesTwice)),
		defect("credit-lost", "V6", "one credit in 30 is acknowledged and recorded, and never reaches the balance", everyNth(30, wire.PostCredit, neverMoves)),
		defect("capture-lost", "H3", "one capture in 15 frees the hold and takes nothing", everyNth(15, wire.PostCapture, neverMoves)),
		defect("balance-lost-update", "V1", "a debit writes back the balance that it read a moment before", onRoute(wire.PostDebit, balanceLostUpdate)),
		defect("debit-always-repeats", "V2", "posts a repeated reference again", onRoute(wire.PostDebit, debitAlwaysRepeats)),
		defect("refund-frees-reference", "V2", "a refund lets its debit's reference post again", onRoute(wire.PostDebit, refundFreesReference)),
		defect("credit-needs-debit", "V6", "refuses a credit whose reference names no debit, and so cannot refund a capture", onRoute(wire.PostCredit, creditNeedsDebit)),
		defect("release-frees-nothing", "H4", "a release ends the hold, and leaves its amount held", onRoute(wire.PostRelease, releaseFreesNothing)).lasting(),
		defect("credits-compared-roughly", "V3", "compares a repeated credit's amount in whole major units", onRoute(wire.PostCredit, creditsComparedRoughly)),
		defect("copies-coalesced", "V3", "calls a debit a duplicate of one in flight under its reference, whatever their amounts", copiesCoalesced),
		defect("capture-loses-credit", "H3", "a capture writes back the balance that it read, over a credit that came in between", captureLosesCredit),
		defect("capture-fee", "H3", "a capture also takes a fee of 25", onRoute(wire.PostCapture, afterwards(0, func(_ *Wallet, c *call) { c.account.Balance -= 25 }))),
	}
}

func movesTwice(w *Wallet, c *call) wire.Result {
	c.move(c.op)
	return w.execute(c)
}

func neverMoves(w *Wallet, c *call) wire.Result {
	balance := c.account.Balance
	defer func() { c.account.Balance = balance }()
	return w.execute(c)
}

func balanceLostUpdate(w *Wallet, c *call) wire.Result {
	read := c.account.Balance
	w.postpone(c, 2*time.Millisecond, func(c *call) wire.Result {
		r := w.execute(c)
		if r == wire.Applied {
			c.account.Balance = read - c.amount
		}
		return r
	})
	return wire.Undecided
}

func debitAlwaysRepeats(w *Wallet, c *call) wire.Result {
	if c.checkPosting() == wire.Duplicate {
		delete(c.account.debits, c.reference)
	}
	return w.execute(c)
}

func refundFreesReference(w *Wallet, c *call) wire.Result {
	if _, refunded := c.account.credits["rev-"+c.reference]; refunded {
		return debitAlwaysRepeats(w, c)
	}
	return w.execute(c)
}

func creditNeedsDebit(w *Wallet, c *call) wire.Result {
	if _, found := c.account.debits[strings.TrimPrefix(c.reference, "rev-")]; found {
		return w.execute(c)
	}
	c.invalidReason = "the account has no debit that this refunds"
	return wire.InvalidRequest
}

func releaseFreesNothing(w *Wallet, c *call) wire.Result {
	r := w.execute(c)
	if r == wire.Applied {
		c.account.held += c.amount
	}
	return r
}

func creditsComparedRoughly(w *Wallet, c *call) wire.Result {
	if first, known := c.account.credits[c.reference]; known && first/100 == c.amount/100 {
		c.amount = first
	}
	return w.execute(c)
}

func copiesCoalesced() behaviourFunc {
	inFlightUntil := map[string]time.Duration{}
	return onRoute(wire.PostDebit, func(w *Wallet, c *call) wire.Result {
		if w.now < inFlightUntil[c.derivedID(wire.OpDebit)] {
			return reuseAsDuplicate(w, c)
		}
		r := w.execute(c)
		if r == wire.Applied {
			inFlightUntil[c.id] = w.now + 200*time.Microsecond
		}
		return r
	})()
}

func captureLosesCredit() behaviourFunc {
	credited := map[*account]int64{}
	return func(w *Wallet, c *call) wire.Result {
		if c.route == wire.PostCapture {
			before := credited[c.account]
			return w.checkThenAct(c, wire.Undecided, func(c *call) wire.Result {
				r := w.execute(c)
				if r == wire.Applied {
					c.account.Balance -= credited[c.account] - before
				}
				return r
			})
		}
		r := w.execute(c)
		if c.route == wire.PostCredit && r == wire.Applied {
			credited[c.account] += c.amount
		}
		return r
	}
}
