package walletsim

import (
	"maps"
	"slices"
	"strings"
	"time"

	"safeledger/walletsim/internal/wire"
)

func postingDefects() []Defect {
	return []Defect{
		defect("debit-funds-race", "V1", "checks funds, then posts without a lock", onRoute(wire.PostDebit, debitFundsRace)),
		defect("debit-reference-race", "V2", "looks the reference up, then posts without a unique index", onRoute(wire.PostDebit, referenceRace)),
		defect("funds-before-duplicate", "V2", "checks funds before it looks for a duplicate", onRoute(wire.PostDebit, fundsBeforeDuplicate)),
		defect("reuse-as-duplicate", "V3", "calls any known reference a duplicate, whatever its amount", onRoute(wire.PostDebit, reuseAsDuplicate)),
		defect("refusal-sticks", "V4", "stores a refusal under its reference and repeats it for good", refusalSticks),
		defect("refusal-collected-later", "V4", "keeps a debit that lacked funds, and collects it after the next credit", refusalCollectedLater),
		defect("prefix-lookup", "V5", "lookup matches the start of a reference", onRoute(wire.GetDebits, prefixLookup)),
		defect("lagging-lookup", "V5", "lookup reads a replica that is two seconds behind", laggingLookup),
		defect("credit-reference-race", "V6", "looks a credit's reference up, then posts without a unique index", onRoute(wire.PostCredit, referenceRace)),
		defect("credit-erases-debit", "V6", "a refund deletes the debit of the same reference", onRoute(wire.PostCredit, creditErasesDebit)),
		defect("retry-queue", "A4", "a debit whose caller hung up goes to a queue, and lands 2 to 34 seconds later", retryQueue),
	}
}

func debitFundsRace(w *Wallet, c *call) wire.Result {
	return w.checkThenAct(c, c.checkPosting(), func(c *call) wire.Result {
		if r := c.checkPosting(); r != wire.Undecided && r != wire.InsufficientFunds {
			return r
		}
		return c.post()
	})
}

func referenceRace(w *Wallet, c *call) wire.Result {
	return w.checkThenAct(c, c.checkPosting(), func(c *call) wire.Result {
		if r := c.checkAccount(c.op); r != wire.Undecided {
			return r
		}
		return c.post()
	})
}

func fundsBeforeDuplicate(w *Wallet, c *call) wire.Result {
	if r := c.checkAccount(wire.OpDebit); r == wire.InsufficientFunds {
		return r
	}
	return w.execute(c)
}

func reuseAsDuplicate(w *Wallet, c *call) wire.Result {
	if r := w.execute(c); r != wire.ReferenceReused {
		return r
	}
	c.id = c.derivedID(wire.OpDebit)
	return wire.Duplicate
}

func refusalSticks() behaviourFunc {
	refused := map[string]bool{}
	return onRoute(wire.PostDebit, func(w *Wallet, c *call) wire.Result {
		id := c.derivedID(wire.OpDebit)
		if refused[id] || c.checkPosting() == wire.InsufficientFunds {
			refused[id] = true
			return wire.InsufficientFunds
		}
		return w.execute(c)
	})()
}

func refusalCollectedLater() behaviourFunc {
	owed := map[*account][]call{}
	return func(w *Wallet, c *call) wire.Result {
		r := w.execute(c)
		if c.op == wire.OpDebit && r == wire.InsufficientFunds {
			owed[c.account] = append(owed[c.account], *c)
		} else if c.op == wire.OpCredit && r == wire.Applied {
			for _, debit := range owed[c.account] {
				if w.execute(&debit) == wire.Applied {
					w.journalOwnMovement(wire.OpDebit, wire.Applied, debit.movement)
				}
			}
			delete(owed, c.account)
		}
		return r
	}
}

func prefixLookup(w *Wallet, c *call) wire.Result {
	for _, reference := range slices.Sorted(maps.Keys(c.account.debits)) {
		if strings.HasPrefix(reference, c.reference) {
			c.reference = reference
			break
		}
	}
	return w.execute(c)
}

func laggingLookup() behaviourFunc {
	visibleAt := map[string]time.Duration{}
	return func(w *Wallet, c *call) wire.Result {
		r := w.execute(c)
		if c.op == wire.OpDebit && r == wire.Applied {
			visibleAt[c.id] = w.now + 2*time.Second
		} else if c.route == wire.GetDebits && w.now < visibleAt[c.id] {
			c.id, c.amount, c.currency = "", 0, ""
			return wire.NotFound
		}
		return r
	}
}

func creditErasesDebit(w *Wallet, c *call) wire.Result {
	r := w.execute(c)
	if r == wire.Applied {
		delete(c.account.debits, c.reference)
	}
	return r
}

func retryQueue() behaviourFunc {
	backoffs := []time.Duration{2 * time.Second, 34 * time.Second, 12 * time.Second}
	queued := 0
	return onRoute(wire.PostDebit, func(w *Wallet, c *call) wire.Result {
		c.effects.NeverAbandoned = true
		return w.checkThenAct(c, wire.Undecided, func(c *call) wire.Result {
			if !c.unclear {
				return w.execute(c)
			}
			w.postpone(c, backoffs[queued%len(backoffs)], w.execute)
			queued++
			return wire.Undecided
		})
	})()
}
