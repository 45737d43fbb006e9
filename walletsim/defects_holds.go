package walletsim

import (
	"time"

	"safeledger/walletsim/internal/wire"
)

func holdDefects() []Defect {
	return []Defect{
		defect("hold-funds-race", "H1", "checks funds, then places the hold without a lock", onRoute(wire.PostHold, holdFundsRace)),
		defect("debit-ignores-holds", "H1", "the old debit path checks the balance, not what is available", onRoute(wire.PostDebit, debitIgnoresHolds)),
		defect("hold-key-race", "H2", "looks the key up, then stores it without a unique index", onRoute(wire.PostHold, holdKeyRace)),
		defect("capture-forgets-key", "H2", "refuses a repeated capture instead of replaying it", onRoute(wire.PostCapture, captureForgetsKey)),
		defect("capture-checks-funds", "H3", "a capture needs available funds besides its own hold", onRoute(wire.PostCapture, captureChecksFunds)),
		defect("capture-release-race", "H4", "checks that a hold is active, then ends it without a lock", func() behaviourFunc { return endingRace }),
		defect("release-frees-twice", "H4", "every release frees the amount again", onRoute(wire.PostRelease, releaseFreesTwice)).lasting(),
		defect("early-expiry", "H4", "a sweeper takes holds that would expire within its next two seconds", onRoute(wire.PostHold, earlyExpiry)),
		defect("capture-after-expiry", "H5", "captures a hold that has expired", onRoute(wire.PostCapture, captureAfterExpiry)),
		defect("refused-release-stored", "H5", "refuses to release a captured hold, and answers 200 when that key is repeated", onRoute(wire.PostRelease, refusedReleaseStored)),
		defect("release-deletes-hold", "H2", "a release deletes the hold's key and reference, so a repeated hold is placed anew", onRoute(wire.PostHold, releaseDeletesHold)),
		defect("release-after-capture", "H5", "answers 200 to the release of a captured hold", onRoute(wire.PostRelease, releaseAfterCapture)),
	}
}

func holdFundsRace(w *Wallet, c *call) wire.Result {
	return w.checkThenAct(c, w.checkHold(c), func(c *call) wire.Result {
		if r := w.checkHold(c); r != wire.Undecided && r != wire.InsufficientFunds {
			return r
		}
		return w.placeHold(c)
	})
}

func debitIgnoresHolds(w *Wallet, c *call) wire.Result {
	if c.checkPosting() == wire.InsufficientFunds && c.amount <= c.account.Balance {
		return c.post()
	}
	return w.execute(c)
}

func holdKeyRace(w *Wallet, c *call) wire.Result {
	return w.checkThenAct(c, w.checkHold(c), func(c *call) wire.Result {
		if r := c.checkAccount(wire.OpHold); r != wire.Undecided {
			return r
		}
		first := w.holds[c.derivedID(wire.OpHold)]
		w.placeHold(c)
		if first != nil { // The key now has a second hold, which needs an id of its own.
			for w.holds[c.id] != nil {
				c.id += "x"
			}
			c.hold.id = c.id
			w.holds[first.id] = first
			w.holds[c.id] = c.hold
		}
		return wire.Applied
	})
}

func captureForgetsKey(w *Wallet, c *call) wire.Result {
	if r := w.execute(c); r != wire.Replayed {
		return r
	}
	return wire.HoldNotActive
}

func captureChecksFunds(w *Wallet, c *call) wire.Result {
	if c.hold != nil && c.hold.status == held && c.amount > c.account.available() {
		return wire.InsufficientFunds
	}
	return w.execute(c)
}

func endingRace(w *Wallet, c *call) wire.Result {
	if c.route != wire.PostCapture && c.route != wire.PostRelease {
		return w.execute(c)
	}
	return w.checkThenAct(c, w.checkEnding(c), func(c *call) wire.Result {
		if _, stored := w.keys[idempotencyKey{c.op, c.key}]; stored {
			return w.execute(c)
		}
		return w.endAgain(c)
	})
}

// endAgain ends a hold whatever its status, without freeing its amount twice.
func (w *Wallet) endAgain(c *call) wire.Result {
	if c.hold.status != held {
		c.account.held += c.amount
	}
	return w.endHold(c)
}

func releaseFreesTwice(w *Wallet, c *call) wire.Result {
	_, stored := w.keys[idempotencyKey{c.op, c.key}]
	r := w.execute(c)
	if r == wire.Replayed && !stored {
		c.account.held -= c.amount
	}
	return r
}

func earlyExpiry(w *Wallet, c *call) wire.Result {
	r := w.execute(c)
	if h := c.hold; r == wire.Applied {
		w.events.add(max(w.now, h.expiresAt-2*time.Second), func() { w.expire(h) })
	}
	return r
}

func captureAfterExpiry(w *Wallet, c *call) wire.Result {
	if r := w.execute(c); r != wire.HoldNotActive || c.hold.status != expired {
		return r
	}
	return w.endAgain(c)
}

func releaseAfterCapture(w *Wallet, c *call) wire.Result {
	if r := w.execute(c); r != wire.HoldNotActive {
		return r
	}
	c.status = released
	return wire.Replayed
}

func refusedReleaseStored(w *Wallet, c *call) wire.Result {
	r := w.execute(c)
	if r == wire.HoldNotActive {
		w.storeReply(c, storedReply{c.hold, released})
	}
	return r
}

func releaseDeletesHold(w *Wallet, c *call) wire.Result {
	if id := c.derivedID(wire.OpHold); w.holds[id] != nil && w.holds[id].status == released {
		delete(w.holds, id)
		delete(w.keys, idempotencyKey{c.op, c.key})
	}
	return w.execute(c)
}
