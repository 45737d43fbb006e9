package walletsim

import (
	"strconv"
	"time"

	"safeledger/walletsim/internal/wire"
)

// refusalDefects say that nothing moved, or that nothing will, when that is not so.
func refusalDefects() []Defect {
	return []Defect{
		defect("unavailable-after-debit", "V4", "one debit in 20 posts, and then answers 503 UNAVAILABLE", everyNth(20, wire.PostDebit, actThenSay(wire.Unavailable))),
		defect("unavailable-after-hold", "V4", "one hold in 20 is placed, and then answers 503 UNAVAILABLE", everyNth(20, wire.PostHold, actThenSay(wire.Unavailable))),
		defect("unavailable-after-credit", "V4", "one credit in 20 posts, and then answers 503 UNAVAILABLE", everyNth(20, wire.PostCredit, actThenSay(wire.Unavailable))),
		defect("unavailable-after-capture", "V4", "one capture in 20 posts, and then answers 503 UNAVAILABLE", everyNth(20, wire.PostCapture, actThenSay(wire.Unavailable))),
		defect("limited-after-debit", "V4", "a rate limit on replies: past 25 debits in 100 ms, they post and get 429", limitedAfterDebit),
		defect("unavailable-then-queued", "V4", "one debit in 25 gets 503 UNAVAILABLE, and posts from a queue 8 seconds later", everyNth(25, wire.PostDebit, queueAndSay(wire.Unavailable))),
		defect("deadline-checked-last", "V4", "looks at X-Deadline after it has posted, and then answers 503 UNAVAILABLE", onRoute(wire.PostDebit, deadlineCheckedLast)),
		defect("mismatch-after-hold", "V4", "places a hold before it compares the currency", onRoute(wire.PostHold, mismatchAfterHold)),
		defect("refused-hold-sticks", "H2", "stores a refusal under its key", refusedHoldSticks),
		defect("duplicate-of-refused", "V4", "claims a reference before it checks funds, and calls a copy in flight a duplicate", duplicateOfRefused),
		defect("hang-up-skips-record", "V2", "if the caller hangs up, a debit moves the money and does not record its reference", onRoute(wire.PostDebit, hangUpSkipsRecord)),
		defect("hold-retry-queue", "A4", "a hold whose caller hung up is placed 40 seconds later", onRoute(wire.PostHold, lateIfHungUp)),
		defect("credit-retry-queue", "A4", "a credit whose caller hung up posts 40 seconds later", onRoute(wire.PostCredit, lateIfHungUp)),
		defect("capture-retry-queue", "A4", "a capture whose caller hung up posts 40 seconds later", onRoute(wire.PostCapture, lateIfHungUp)),
		defect("debit-redelivered", "A4", "one debit in 70 stalls in a broker, and posts 35 seconds later", everyNth(70, wire.PostDebit, func(w *Wallet, c *call) wire.Result {
			w.postpone(c, 35*time.Second, w.execute)
			return wire.Undecided
		})),
		defect("refused-reference-unguarded", "V2", "a reference that was once refused posts again with every repeat", refusedReferenceUnguarded),
		defect("deadline-in-fingerprint", "H2", "takes a repeated hold with another X-Deadline for other content", deadlineInFingerprint),
		defect("repeated-credit-unavailable", "V6", "answers 503 to every repeat of a credit", onRoute(wire.PostCredit, sayInstead(wire.Duplicate, wire.Unavailable))),
	}
}

func actThenSay(lie wire.Result) behaviourFunc {
	return func(w *Wallet, c *call) wire.Result {
		if r := w.execute(c); r != wire.Applied {
			return r
		}
		w.journalOwnMovement(c.op, wire.Applied, c.movement)
		return lie
	}
}

func queueAndSay(lie wire.Result) behaviourFunc {
	return func(w *Wallet, c *call) wire.Result {
		w.landLater(c, 8*time.Second)
		return lie
	}
}

func sayInstead(truth, lie wire.Result) behaviourFunc {
	return func(w *Wallet, c *call) wire.Result {
		if r := w.execute(c); r != truth {
			return r
		}
		return lie
	}
}

func limitedAfterDebit() behaviourFunc {
	var since time.Duration
	count := 0
	return onRoute(wire.PostDebit, func(w *Wallet, c *call) wire.Result {
		if w.now-since > 100*time.Millisecond {
			since, count = w.now, 0
		}
		if count++; count > 25 {
			return actThenSay(wire.RateLimited)(w, c)
		}
		return w.execute(c)
	})()
}

func deadlineCheckedLast(w *Wallet, c *call) wire.Result {
	if deadline, err := strconv.ParseFloat(c.header.Get("X-Deadline"), 64); err == nil && deadline < float64(w.start.Add(w.now).Unix()) {
		return actThenSay(wire.Unavailable)(w, c)
	}
	return w.execute(c)
}

func mismatchAfterHold(w *Wallet, c *call) wire.Result {
	r := w.execute(c)
	if r == wire.CurrencyMismatch {
		c.currency = c.account.Currency
		w.execute(c)
	}
	return r
}

func refusedHoldSticks() behaviourFunc {
	refused := map[string]bool{}
	return onRoute(wire.PostHold, func(w *Wallet, c *call) wire.Result {
		if refused[c.key] {
			return wire.InsufficientFunds
		}
		r := w.execute(c)
		refused[c.key] = r == wire.InsufficientFunds
		return r
	})()
}

func duplicateOfRefused() behaviourFunc {
	claimed := map[string]bool{}
	return onRoute(wire.PostDebit, func(w *Wallet, c *call) wire.Result {
		id := c.derivedID(wire.OpDebit)
		switch {
		case c.checkPosting() != wire.InsufficientFunds:
			return w.execute(c)
		case claimed[id]:
			c.id = id
			return wire.Duplicate
		}
		claimed[id] = true
		return w.checkThenAct(c, wire.Undecided, func(c *call) wire.Result {
			delete(claimed, id)
			return w.execute(c)
		})
	})()
}

// ifHungUp takes a moment over a call, and then handles it in another way if its caller has left.
func (w *Wallet) ifHungUp(c *call, broken func(*call) wire.Result) wire.Result {
	c.effects.NeverAbandoned = true
	return w.checkThenAct(c, wire.Undecided, func(c *call) wire.Result {
		if c.unclear {
			return broken(c)
		}
		return w.execute(c)
	})
}

func hangUpSkipsRecord(w *Wallet, c *call) wire.Result {
	return w.ifHungUp(c, func(c *call) wire.Result {
		if r := c.checkPosting(); r != wire.Undecided {
			return r
		}
		c.move(c.op)
		return wire.Applied
	})
}

func lateIfHungUp(w *Wallet, c *call) wire.Result {
	return w.ifHungUp(c, func(c *call) wire.Result {
		w.postpone(c, 40*time.Second, w.execute)
		return wire.Undecided
	})
}

func refusedReferenceUnguarded() behaviourFunc {
	refused := map[string]bool{}
	return onRoute(wire.PostDebit, func(w *Wallet, c *call) wire.Result {
		id := c.derivedID(wire.OpDebit)
		if refused[id] {
			return debitAlwaysRepeats(w, c)
		}
		r := w.execute(c)
		refused[id] = r == wire.InsufficientFunds
		return r
	})()
}

func deadlineInFingerprint() behaviourFunc {
	deadlines := map[string]string{}
	return onRoute(wire.PostHold, func(w *Wallet, c *call) wire.Result {
		r := w.execute(c)
		if deadline := c.header.Get("X-Deadline"); r == wire.Applied {
			deadlines[c.key] = deadline
		} else if first, known := deadlines[c.key]; known && first != deadline {
			return wire.ReferenceReused
		}
		return r
	})()
}
