package walletsim

import (
	"maps"
	"slices"
	"strings"
	"time"
)

func postingDefects() []Defect {
	return []Defect{
		{"debit-funds-race", "V1", "checks funds, then posts without a lock", onRoute(postDebit, debitFundsRace)},
		{"debit-reference-race", "V2", "looks the reference up, then posts without a unique index", onRoute(postDebit, referenceRace)},
		{"funds-before-duplicate", "V2", "checks funds before it looks for a duplicate", onRoute(postDebit, fundsBeforeDuplicate)},
		{"reuse-as-duplicate", "V3", "calls any known reference a duplicate, whatever its amount", onRoute(postDebit, reuseAsDuplicate)},
		{"refusal-sticks", "V4", "stores a refusal under its reference and repeats it for good", refusalSticks},
		{"refusal-collected-later", "V4", "keeps a debit that lacked funds, and collects it after the next credit", refusalCollectedLater},
		{"prefix-lookup", "V5", "lookup matches the start of a reference", onRoute(getDebits, prefixLookup)},
		{"lagging-lookup", "V5", "lookup reads a replica that is two seconds behind", laggingLookup},
		{"credit-reference-race", "V6", "looks a credit's reference up, then posts without a unique index", onRoute(postCredit, referenceRace)},
		{"credit-erases-debit", "V6", "a refund deletes the debit of the same reference", onRoute(postCredit, creditErasesDebit)},
		{"retry-queue", "A4", "a debit whose caller hung up goes to a queue, and lands 2 to 34 seconds later", retryQueue},
	}
}

func debitFundsRace(w *Wallet, c *call) result {
	return w.checkThenAct(c, c.checkPosting(), func(c *call) result {
		if r := c.checkPosting(); r != undecided && r != insufficientFunds {
			return r
		}
		return c.post()
	})
}

func referenceRace(w *Wallet, c *call) result {
	return w.checkThenAct(c, c.checkPosting(), func(c *call) result {
		if r := c.checkAccount(c.op); r != undecided {
			return r
		}
		return c.post()
	})
}

func fundsBeforeDuplicate(w *Wallet, c *call) result {
	if r := c.checkAccount(opDebit); r == insufficientFunds {
		return r
	}
	return w.execute(c)
}

func reuseAsDuplicate(w *Wallet, c *call) result {
	if r := w.execute(c); r != referenceReused {
		return r
	}
	c.id = c.derivedID(opDebit)
	return duplicate
}

func refusalSticks() behaviourFunc {
	refused := map[string]bool{}
	return onRoute(postDebit, func(w *Wallet, c *call) result {
		id := c.derivedID(opDebit)
		if refused[id] || c.checkPosting() == insufficientFunds {
			refused[id] = true
			return insufficientFunds
		}
		return w.execute(c)
	})()
}

func refusalCollectedLater() behaviourFunc {
	owed := map[*account][]call{}
	return func(w *Wallet, c *call) result {
		r := w.execute(c)
		if c.op == opDebit && r == insufficientFunds {
			owed[c.account] = append(owed[c.account], *c)
		} else if c.op == opCredit && r == applied {
			for _, debit := range owed[c.account] {
				if w.execute(&debit) == applied {
					w.journalOwnMovement(opDebit, applied, debit.movement)
				}
			}
			delete(owed, c.account)
		}
		return r
	}
}

func prefixLookup(w *Wallet, c *call) result {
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
	return func(w *Wallet, c *call) result {
		r := w.execute(c)
		if c.op == opDebit && r == applied {
			visibleAt[c.id] = w.now + 2*time.Second
		} else if c.route == getDebits && w.now < visibleAt[c.id] {
			c.id, c.amount, c.currency = "", 0, ""
			return notFound
		}
		return r
	}
}

func creditErasesDebit(w *Wallet, c *call) result {
	r := w.execute(c)
	if r == applied {
		delete(c.account.debits, c.reference)
	}
	return r
}

func retryQueue() behaviourFunc {
	backoffs := []time.Duration{2 * time.Second, 34 * time.Second, 12 * time.Second}
	queued := 0
	return onRoute(postDebit, func(w *Wallet, c *call) result {
		c.neverAbandoned = true
		return w.checkThenAct(c, undecided, func(c *call) result {
			if !c.unclear {
				return w.execute(c)
			}
			w.postpone(c, backoffs[queued%len(backoffs)], w.execute)
			queued++
			return undecided
		})
	})()
}
