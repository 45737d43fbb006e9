package walletsim

import (
	"maps"
	"slices"
	"strings"
	"time"
)

func postingDefects() []Defect {
	return []Defect{
		{"debit-funds-race", "V1", "checks funds, then posts without a lock", on(postDebit, debitFundsRace)},
		{"debit-reference-race", "V2", "looks the reference up, then posts without a unique index", on(postDebit, referenceRace)},
		{"funds-before-duplicate", "V2", "checks funds before it looks for a duplicate", on(postDebit, fundsBeforeDuplicate)},
		{"reuse-as-duplicate", "V3", "calls any known reference a duplicate, whatever its amount", on(postDebit, reuseAsDuplicate)},
		{"refusal-sticks", "V4", "stores a refusal under its reference and repeats it for good", refusalSticks},
		{"refusal-collected-later", "V4", "keeps a debit that lacked funds, and collects it after the next credit", refusalCollectedLater},
		{"prefix-lookup", "V5", "lookup matches the start of a reference", on(getDebits, prefixLookup)},
		{"lagging-lookup", "V5", "lookup reads a replica that is two seconds behind", laggingLookup},
		{"credit-reference-race", "V6", "looks a credit's reference up, then posts without a unique index", on(postCredit, referenceRace)},
		{"credit-erases-debit", "V6", "a refund deletes the debit of the same reference", on(postCredit, creditErasesDebit)},
		{"retry-queue", "A4", "a debit whose caller hung up goes to a queue, and lands 2 to 34 seconds later", retryQueue},
	}
}

func debitFundsRace(w *Wallet, c *call) result {
	return w.checkThenAct(c, c.vetPosting(), func(c *call) result {
		if r := c.vetPosting(); r != undecided && r != insufficientFunds {
			return r
		}
		return c.post()
	})
}

func referenceRace(w *Wallet, c *call) result {
	return w.checkThenAct(c, c.vetPosting(), func(c *call) result {
		if r := c.vet(c.op); r != undecided {
			return r
		}
		return c.post()
	})
}

func fundsBeforeDuplicate(w *Wallet, c *call) result {
	if r := c.vet(opDebit); r == insufficientFunds {
		return r
	}
	return w.obey(c)
}

func reuseAsDuplicate(w *Wallet, c *call) result {
	if r := w.obey(c); r != referenceReused {
		return r
	}
	c.id = c.derivedID(opDebit)
	return duplicate
}

func refusalSticks() behaviourFunc {
	refused := map[string]bool{}
	return on(postDebit, func(w *Wallet, c *call) result {
		id := c.derivedID(opDebit)
		if refused[id] || c.vetPosting() == insufficientFunds {
			refused[id] = true
			return insufficientFunds
		}
		return w.obey(c)
	})()
}

func refusalCollectedLater() behaviourFunc {
	owed := map[*account][]call{}
	return func(w *Wallet, c *call) result {
		r := w.obey(c)
		if c.op == opDebit && r == insufficientFunds {
			owed[c.account] = append(owed[c.account], *c)
		} else if c.op == opCredit && r == applied {
			for _, debit := range owed[c.account] {
				if w.obey(&debit) == applied {
					w.note(opDebit, applied, debit.movement)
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
	return w.obey(c)
}

func laggingLookup() behaviourFunc {
	visibleAt := map[string]time.Duration{}
	return func(w *Wallet, c *call) result {
		r := w.obey(c)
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
	r := w.obey(c)
	if r == applied {
		delete(c.account.debits, c.reference)
	}
	return r
}

func retryQueue() behaviourFunc {
	backoffs := []time.Duration{2 * time.Second, 34 * time.Second, 12 * time.Second}
	queued := 0
	return on(postDebit, func(w *Wallet, c *call) result {
		c.insistent = true
		return w.checkThenAct(c, undecided, func(c *call) result {
			if !c.unclear {
				return w.obey(c)
			}
			w.postpone(c, backoffs[queued%len(backoffs)], w.obey)
			queued++
			return undecided
		})
	})()
}
