package walletsim

import (
	"time"

	"safeledger/walletsim/internal/wire"
)

// trueReply is the reply to a call that has ended, before any fault spoils it.
func (w *Wallet) trueReply(c *call) wire.Reply {
	reply := wire.Reply{
		Route: c.route, Result: c.result, ID: c.id, Reference: c.reference, Amount: c.amount, Currency: c.currency,
		Balance: c.balance, Available: c.available, Detail: c.invalidReason,
	}
	if c.hold != nil {
		reply.Status = statusNames[c.status]
		reply.ExpiresAt = w.start.Add(c.expiresAt).UTC().Format(time.RFC3339Nano)
	}
	return reply
}
