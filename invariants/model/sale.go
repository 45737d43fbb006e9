package model

import (
	"time"

	"safeledger/invariants/history"
)

// sale is a till's request to pay.
type sale struct {
	*actor
	*history.Intent
	id string
	by history.Time // when its calls must be over
}

// startSales starts each till's request as it stores its intent, and each reversal as it commits.
func (m *instance) startSales() {
	m.start(0, func(a *actor) {
		for i := range m.Intents {
			in := &m.Intents[i]
			a.sleepUntil(in.From)
			m.start(a.now, func(a *actor) { (&sale{actor: a, Intent: in, id: in.PaymentID}).pay() })
		}
	})
	m.start(0, func(a *actor) {
		for i := range m.Writes {
			if w := &m.Writes[i]; w.ReversedFrom != "" {
				a.sleepUntil(w.From)
				m.start(a.now, func(a *actor) { a.reverse(w) })
			}
		}
	})
}

// reverse is the commit of a till's reversal. Its work waits until the payment is quiet, unless the ledger knows what was taken.
func (a *actor) reverse(w *history.Write) {
	a.matched[&w.Step] = true
	require(a, w.PaymentID, "whether its reversal waits until it is quiet", w.DueFrom == history.FromQuiet, !w.Known)
	require(a, w.PaymentID, "whether its reversal remembers a capture", w.WasCaptured, w.ReversedFrom == "CAPTURED" || w.HoldEnded)
	if a.sleepUntil(w.To); w.Outcome == "" {
		if a.wakeWorkers(); w.ReversedFrom == "PENDING" {
			a.countDecision(w.Reason)
		}
	}
}

func (s *sale) pay() {
	deadline := s.Arrived + max(0, min(s.Patience, s.ServerTotal))
	s.by = deadline - s.DeadlineReserve
	require(s.actor, s.id, "its mode", s.Mode, s.route(s.Account))
	left := max(0, deadline-s.now)
	require(s.actor, s.id, "the time until its intent is quiet", s.QuietAfter, left+s.SettleWindow)
	require(s.actor, s.id, "the time until its intent is stale", s.StaleAfter, left+s.MoreSettings.StaleAfter)
	s.sleepUntil(s.To)
	var stored history.Row
	if s.Outcome == "" {
		stored = s.commit(s.decide())
		if approved := stored.State != "" && stored.Reason == ""; approved {
			s.announce(stored)
		}
		require(s.actor, s.id, "the time of its answer", s.Answered, s.now)
	} else {
		s.sleepUntil(s.Answered)
	}
	if s.Mode == onHold {
		s.router.decided(stored.State == "HELD")
	}
}

const directDebit, onHold = "DIRECT_DEBIT", "HOLD_CAPTURE"

func (s *sale) call(name, pool string, limit time.Duration) call {
	return call{
		claimant: claimant{scope: s.Scope, account: s.Account}, name: name, paymentID: s.id,
		pool: pool, gate: s.gates[gateName{pool, name}], by: s.by, limit: limit,
	}
}

// tell calls the fraud service or the notifier.
func (s *sale) tell(neighbour string, limit time.Duration) reply {
	r := s.make(s.call(neighbour, neighbour, limit))
	if r.attempted && !r.found() && r.outcome != history.Rejected {
		s.logs(levelWarn, "")
	}
	return r
}

func declined(reason string) change {
	return change{Row: history.Row{State: "DECLINED", Reason: reason}, Standing: standingAfter(reason)}
}

// decide asks the fraud service and then the wallet. Only a wallet that is certainly down leads to stand-in.
func (s *sale) decide() change {
	if s.hasFraud {
		switch r := s.tell(history.CallFraud, s.FraudCall); {
		case r.outcome == history.Rejected:
			return declined("FRAUD_REJECTED")
		case r.outcome == noTime:
			return declined(noTime)
		case !r.found():
			return declined("FRAUD_UNAVAILABLE")
		}
	}
	take := history.OpDebit
	if s.Mode == onHold {
		take = history.OpHold
	}
	switch r := s.callWallet(s.call(take, tillsPool, s.DecisionCall)); {
	case r.found():
		return s.approve(r)
	case r.ambiguous():
		return s.lookAgain()
	case r.outcome == invalidRequest:
		return declined("WALLET_REJECTED")
	case r.refused() || r.outcome == noTime:
		return declined(r.outcome)
	case r.outcome == noPermit || r.outcome == rateLimited || !s.router.switches.StandIn:
		return declined("WALLET_UNAVAILABLE")
	}
	return change{TriesStandIn: true}
}

// lookAgain approves a sale in doubt only if a lookup shows its debit or its live hold.
func (s *sale) lookAgain() change {
	r := s.callWallet(s.call(history.OpLookup, tillsPool, s.LookupCall))
	if r.found() && (s.Mode != onHold || r.holdStatus == "HELD") {
		return s.approve(r)
	}
	c := abandoned
	c.Known = r.found()
	return c
}

// approve believes a hold's expiresAt. A short hold's capture goes ahead of those that have longer.
func (s *sale) approve(r reply) change {
	if s.Mode != onHold {
		return change{Row: history.Row{State: "DEBITED"}, Standing: history.Approved}
	}
	life := max(s.HoldTTL, r.holdLeft)
	if s.isShort(r.holdLeft) {
		life = max(r.holdLeft, time.Millisecond)
		s.count("wallet_short_holds_total")
		s.logs(levelWarn, s.id)
	}
	s.noteHoldLife(life)
	return change{Row: history.Row{State: "HELD", Queue: "work"}, Standing: history.Approved, HoldFor: life, DueAfter: min(0, life-s.HoldTTL)}
}

// isShort reports whether the wallet has granted a hold under nine tenths of --hold-ttl.
func (m *instance) isShort(life time.Duration) bool { return life < m.HoldTTL-m.HoldTTL/10 }

// commit stores a decision, or learns which one the ledger holds. The row is empty if the outcome stays unknown.
func (s *sale) commit(c change) history.Row {
	const tries = 5
	for range tries {
		wrote := s.write(s.id, c)
		if wrote.Outcome == "" {
			s.countDecision(wrote.Reason)
			return wrote.Row
		}
		read := expect(s.actor, s.Writes, history.CallLoad, s.id)
		s.sleepUntil(read.To)
		if read.Outcome != "" {
			break
		} else if read.State != "PENDING" {
			if s.logs(levelInfo, s.id); wrote.Outcome != history.GuardLost {
				s.countDecision(read.Reason)
			}
			return read.Row
		}
	}
	return history.Row{}
}

// announce tells the workers and the notifier of an approval.
func (s *sale) announce(stored history.Row) {
	if stored.Queue == "work" {
		s.wakeWorkers()
	}
	if s.hasNotifier {
		s.tell(history.CallNotify, s.NotifyCall)
	}
}
