package walletsim

import "time"

func holdDefects() []Defect {
	return []Defect{
		{"hold-funds-race", "H1", "checks funds, then places the hold without a lock", on(postHold, holdFundsRace)},
		{"debit-ignores-holds", "H1", "the old debit path checks the balance, not what is available", on(postDebit, debitIgnoresHolds)},
		{"hold-key-race", "H2", "looks the key up, then stores it without a unique index", on(postHold, holdKeyRace)},
		{"capture-forgets-key", "H2", "refuses a repeated capture instead of replaying it", on(postCapture, captureForgetsKey)},
		{"capture-checks-funds", "H3", "a capture needs available funds besides its own hold", on(postCapture, captureChecksFunds)},
		{"capture-release-race", "H4", "checks that a hold is active, then ends it without a lock", func() behaviourFunc { return endingRace }},
		{"release-frees-twice", "H4", "every release frees the amount again", on(postRelease, releaseFreesTwice)},
		{"early-expiry", "H4", "a sweeper takes holds that would expire within its next two seconds", on(postHold, earlyExpiry)},
		{"capture-after-expiry", "H5", "captures a hold that has expired", on(postCapture, captureAfterExpiry)},
		{"release-after-capture", "H5", "answers 200 to the release of a captured hold", on(postRelease, releaseAfterCapture)},
	}
}

func holdFundsRace(w *Wallet, c *call) result {
	return w.checkThenAct(c, w.vetHold(c), func(c *call) result {
		if r := w.vetHold(c); r != undecided && r != insufficientFunds {
			return r
		}
		return w.place(c)
	})
}

func debitIgnoresHolds(w *Wallet, c *call) result {
	if c.vetPosting() == insufficientFunds && c.amount <= c.account.Balance {
		return c.post()
	}
	return w.obey(c)
}

func holdKeyRace(w *Wallet, c *call) result {
	return w.checkThenAct(c, w.vetHold(c), func(c *call) result {
		if r := c.vet(opHold); r != undecided {
			return r
		}
		first := w.holds[c.derivedID(opHold)]
		w.place(c)
		if first != nil { // a second row, with an id of its own
			for w.holds[c.id] != nil {
				c.id += "x"
			}
			c.hold.id = c.id
			w.holds[first.id], w.holds[c.id] = first, c.hold
		}
		return applied
	})
}

func captureForgetsKey(w *Wallet, c *call) result {
	if r := w.obey(c); r != replayed {
		return r
	}
	return holdNotActive
}

func captureChecksFunds(w *Wallet, c *call) result {
	if c.hold != nil && c.hold.status == held && c.amount > c.account.available() {
		return insufficientFunds
	}
	return w.obey(c)
}

func endingRace(w *Wallet, c *call) result {
	if c.route != postCapture && c.route != postRelease {
		return w.obey(c)
	}
	return w.checkThenAct(c, w.vetEnding(c), func(c *call) result {
		if _, stored := w.keys[idempotencyKey{c.op, c.key}]; stored {
			return w.obey(c)
		}
		return w.endAgain(c)
	})
}

// endAgain ends a hold whatever its status, without freeing its amount twice.
func (w *Wallet) endAgain(c *call) result {
	if c.hold.status != held {
		c.account.held += c.amount
	}
	return w.end(c)
}

func releaseFreesTwice(w *Wallet, c *call) result {
	_, stored := w.keys[idempotencyKey{c.op, c.key}]
	r := w.obey(c)
	if r == replayed && !stored {
		c.account.held -= c.amount
	}
	return r
}

func earlyExpiry(w *Wallet, c *call) result {
	r := w.obey(c)
	if h := c.hold; r == applied {
		w.agenda.add(max(w.now, h.expiresAt-2*time.Second), func() { w.expire(h) })
	}
	return r
}

func captureAfterExpiry(w *Wallet, c *call) result {
	if r := w.obey(c); r != holdNotActive || c.hold.status != expired {
		return r
	}
	return w.endAgain(c)
}

func releaseAfterCapture(w *Wallet, c *call) result {
	if r := w.obey(c); r != holdNotActive {
		return r
	}
	c.status = released
	return replayed
}
