package walletsim

import (
	"cmp"
	"time"
)

type holdStatus uint8

const (
	held holdStatus = iota
	captured
	released
	expired
)

var statusNames = [...]string{"HELD", "CAPTURED", "RELEASED", "EXPIRED"}

type hold struct {
	movement
	ttl, expiresAt time.Duration
	status         holdStatus
}

// idempotencyKey identifies a stored reply. Each operation has its own set of keys.
type idempotencyKey struct {
	op  op
	key string
}

// storedReply is the first successful reply under a key. A repeat gets it again.
type storedReply struct {
	hold   *hold
	status holdStatus
}

// checkHold returns the result of a request that must not place a hold, or undecided if it
// may. A known reference under a new key gets the hold that it already has.
func (w *Wallet) checkHold(c *call) result {
	stored, seen := w.keys[idempotencyKey{c.op, c.key}]
	if !seen {
		h := w.holds[c.derivedID(opHold)]
		if h == nil {
			return c.checkAccount(opHold)
		}
		stored = storedReply{h, h.status}
	}
	if h := stored.hold; h.account != c.account || h.reference != c.reference ||
		h.amount != c.amount || h.currency != c.currency || h.ttl != c.ttl {
		return referenceReused
	}
	w.storeReply(c, stored)
	return replayed
}

func (w *Wallet) placeHold(c *call) result {
	h := &hold{movement: c.movement, ttl: c.ttl, expiresAt: w.now + min(c.ttl, cmp.Or(c.maxHoldTTL, c.ttl))}
	h.id = c.derivedID(opHold)
	h.account.held += h.amount
	w.holds[h.id] = h
	w.events.add(h.expiresAt, func() { w.expire(h) })
	w.storeReply(c, storedReply{h, held})
	return applied
}

// checkEnding returns the result of a capture or release that must not end its hold, or
// undecided if it may.
func (w *Wallet) checkEnding(c *call) result {
	stored, seen := w.keys[idempotencyKey{c.op, c.key}]
	switch h := c.hold; {
	case h == nil:
		return holdNotFound
	case seen && stored.hold != h:
		return referenceReused
	case seen: // The stored reply is replayed below.
	case h.status == held:
		return undecided
	case c.op == opCapture || h.status == captured:
		return holdNotActive
	default: // Releasing a hold that is already released or expired succeeds.
		stored = storedReply{h, h.status}
	}
	w.storeReply(c, stored)
	return replayed
}

func (w *Wallet) endHold(c *call) result {
	h := c.hold
	h.account.held -= h.amount
	h.status = released
	if c.op == opCapture {
		h.status = captured
		h.move(opCapture)
	}
	w.storeReply(c, storedReply{h, h.status})
	return applied
}

func (w *Wallet) expire(h *hold) {
	if h.status == held {
		h.status = expired
		h.account.held -= h.amount
		w.journalOwnMovement(opExpire, applied, h.movement)
	}
}

func (w *Wallet) findHold(c *call) result {
	h, absent := c.hold, holdNotFound
	if c.route == getHolds {
		h, absent = w.holds[c.derivedID(opHold)], notFound
	}
	if h == nil {
		return absent
	}
	c.hold, c.movement, c.status = h, h.movement, h.status
	return found
}

// storeReply stores a reply under the call's key, and copies it into the call.
func (w *Wallet) storeReply(c *call, reply storedReply) {
	w.keys[idempotencyKey{c.op, c.key}] = reply
	c.hold, c.movement, c.status = reply.hold, reply.hold.movement, reply.status
}
