package walletsim

import (
	"cmp"
	"time"

	"safeledger/walletsim/internal/wire"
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
	op  wire.Op
	key string
}

// storedReply is the first successful reply under a key. A repeat gets it again.
type storedReply struct {
	hold   *hold
	status holdStatus
}

// checkHold returns the result of a request that must not place a hold, or undecided if it
// may. A known reference under a new key gets the hold that it already has.
func (w *Wallet) checkHold(c *call) wire.Result {
	stored, seen := w.keys[idempotencyKey{c.op, c.key}]
	if !seen {
		h := w.holds[c.derivedID(wire.OpHold)]
		if h == nil {
			return c.checkAccount(wire.OpHold)
		}
		stored = storedReply{h, h.status}
	}
	if h := stored.hold; h.account != c.account || h.reference != c.reference ||
		h.amount != c.amount || h.currency != c.currency || h.ttl != c.ttl {
		return wire.ReferenceReused
	}
	w.storeReply(c, stored)
	return wire.Replayed
}

func (w *Wallet) placeHold(c *call) wire.Result {
	h := w.newHold(c)
	w.events.add(h.expiresAt, func() { w.expire(h) })
	return wire.Applied
}

func (w *Wallet) newHold(c *call) *hold {
	h := &hold{movement: c.movement, ttl: c.ttl, expiresAt: w.now + min(c.ttl, cmp.Or(c.effects.MaxHoldTTL, c.ttl))}
	h.id = c.derivedID(wire.OpHold)
	h.account.held += h.amount
	w.holds[h.id] = h
	w.storeReply(c, storedReply{h, held})
	return h
}

// checkEnding returns the result of a capture or release that must not end its hold, or
// undecided if it may.
func (w *Wallet) checkEnding(c *call) wire.Result {
	stored, seen := w.keys[idempotencyKey{c.op, c.key}]
	switch h := c.hold; {
	case h == nil:
		return wire.HoldNotFound
	case seen && stored.hold != h:
		return wire.ReferenceReused
	case seen: // The stored reply is replayed below.
	case h.status == held:
		return wire.Undecided
	case c.op == wire.OpCapture || h.status == captured:
		return wire.HoldNotActive
	default: // Releasing a hold that is already released or expired succeeds.
		stored = storedReply{h, h.status}
	}
	w.storeReply(c, stored)
	return wire.Replayed
}

func (w *Wallet) endHold(c *call) wire.Result {
	h := c.hold
	h.account.held -= h.amount
	h.status = released
	if c.op == wire.OpCapture {
		h.status = captured
		h.move(wire.OpCapture)
	}
	w.storeReply(c, storedReply{h, h.status})
	return wire.Applied
}

func (w *Wallet) expire(h *hold) {
	if h.status == held {
		h.status = expired
		h.account.held -= h.amount
		w.journalOwnMovement(wire.OpExpire, wire.Applied, h.movement)
	}
}

func (w *Wallet) findHold(c *call) wire.Result {
	h, absent := c.hold, wire.HoldNotFound
	if c.route == wire.GetHolds {
		h, absent = w.holds[c.derivedID(wire.OpHold)], wire.NotFound
	}
	if h == nil {
		return absent
	}
	c.hold, c.movement, c.status = h, h.movement, h.status
	return wire.Found
}

// storeReply stores a reply under the call's key, and copies it into the call.
func (w *Wallet) storeReply(c *call, reply storedReply) {
	w.keys[idempotencyKey{c.op, c.key}] = reply
	c.hold, c.movement, c.status = reply.hold, reply.hold.movement, reply.status
}
