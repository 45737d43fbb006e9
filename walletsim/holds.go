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

// idempotencyKey is a key in its namespace, which is the operation.
type idempotencyKey struct {
	op  op
	key string
}

// storedReply is a success, as it was first told.
type storedReply struct {
	hold   *hold
	status holdStatus
}

// vetHold answers a hold request that must not place a hold. A known reference
// under a new key gets the hold that it already has.
func (w *Wallet) vetHold(c *call) result {
	stored, seen := w.keys[idempotencyKey{c.op, c.key}]
	if !seen {
		h := w.holds[c.derivedID(opHold)]
		if h == nil {
			return c.vet(opHold)
		}
		stored = storedReply{h, h.status}
	}
	if h := stored.hold; h.account != c.account || h.reference != c.reference ||
		h.amount != c.amount || h.currency != c.currency || h.ttl != c.ttl {
		return referenceReused
	}
	w.succeed(c, stored)
	return replayed
}

func (w *Wallet) place(c *call) result {
	h := &hold{movement: c.movement, ttl: c.ttl, expiresAt: w.now + min(c.ttl, cmp.Or(c.holdLife, c.ttl))}
	h.id = c.derivedID(opHold)
	h.account.held += h.amount
	w.holds[h.id] = h
	w.agenda.add(h.expiresAt, func() { w.expire(h) })
	w.succeed(c, storedReply{h, held})
	return applied
}

// vetEnding answers a capture or release that must not end its hold.
func (w *Wallet) vetEnding(c *call) result {
	stored, seen := w.keys[idempotencyKey{c.op, c.key}]
	switch h := c.hold; {
	case h == nil:
		return holdNotFound
	case seen && stored.hold != h:
		return referenceReused
	case seen:
	case h.status == held:
		return undecided
	case c.op == opCapture || h.status == captured:
		return holdNotActive
	default:
		stored = storedReply{h, h.status}
	}
	w.succeed(c, stored)
	return replayed
}

func (w *Wallet) end(c *call) result {
	h := c.hold
	h.account.held -= h.amount
	h.status = released
	if c.op == opCapture {
		h.status = captured
		h.move(opCapture)
	}
	w.succeed(c, storedReply{h, h.status})
	return applied
}

func (w *Wallet) expire(h *hold) {
	if h.status == held {
		h.status = expired
		h.account.held -= h.amount
		w.note(opExpire, applied, h.movement)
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

// succeed stores a reply under the call's key, and makes it the call's own.
func (w *Wallet) succeed(c *call, reply storedReply) {
	w.keys[idempotencyKey{c.op, c.key}] = reply
	c.hold, c.movement, c.status = reply.hold, reply.hold.movement, reply.status
}
