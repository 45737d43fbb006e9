package faulty

import (
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/walletsim/internal/wire"
)

// journal records requests as they look from outside the wallet. It cannot show what the wallet
// does by itself, such as an expiry or another system's debit.
type journal struct {
	entries []*history.Entry
	holds   map[string]*history.Entry // by a hold's id, an entry that describes the hold
	applied map[change]bool
}

// change is one operation on one debit, credit or hold. It can be applied only once.
type change struct {
	op wire.Op
	id string
}

func newJournal() journal {
	return journal{holds: map[string]*history.Entry{}, applied: map[change]bool{}}
}

// begin returns the part of an entry that is known when its request arrives.
func (j *journal) begin(q wire.Request, now time.Duration) history.Entry {
	e := history.Entry{
		ReceivedAt: now, Op: q.Route.Op().String(),
		Account: q.Account, Reference: q.Reference, Amount: q.Amount, Currency: q.Currency,
	}
	if hold := j.holds[q.HoldID]; hold != nil {
		e.Account, e.Reference, e.Amount, e.Currency, e.ID = hold.Account, hold.Reference, hold.Amount, hold.Currency, hold.ID
	}
	return e
}

// end completes an entry from the true reply, and adds it to the journal.
func (j *journal) end(e *history.Entry, reply wire.Reply, now time.Duration) {
	e.At, e.Result = now, j.resultOf(reply).String()
	e.Unclear = e.Unclear || reply.Result == wire.Unknown
	switch {
	case reply.DescribesMovement():
		e.Reference, e.Amount, e.Currency, e.ID = reply.Reference, reply.Amount, reply.Currency, reply.ID
		if reply.Route.IsV2() && e.Account != "" {
			j.holds[e.ID] = e
		}
	case reply.Result == wire.Duplicate:
		e.ID = reply.ID
	case reply.Result == wire.Found: // It is the lookup of an account.
		e.Currency = reply.Currency
	}
	j.entries = append(j.entries, e)
}

// resultOf tells a change of a hold from a replay, which has the same reply: only the first
// success of each change was applied.
func (j *journal) resultOf(reply wire.Reply) wire.Result {
	if reply.Result != wire.Applied || !reply.Route.IsV2() {
		return reply.Result
	}
	c := change{reply.Route.Op(), reply.ID}
	if releasesExpiredHold := c.op == wire.OpRelease && reply.Status == "EXPIRED"; releasesExpiredHold || j.applied[c] {
		return wire.Replayed
	}
	j.applied[c] = true
	return wire.Applied
}

// snapshot returns a copy of the journal, with shift added to every time.
func (j *journal) snapshot(shift time.Duration) []history.Entry {
	entries := make([]history.Entry, len(j.entries))
	for i, e := range j.entries {
		entries[i] = *e
		entries[i].ReceivedAt += shift
		entries[i].At += shift
		entries[i].Faults = slices.Clone(e.Faults)
	}
	return entries
}
