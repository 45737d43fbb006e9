package model

import (
	"safeledger/invariants/history"
)

// job is one claimed item in a worker's hands.
type job struct {
	*actor
	history.Item
	lane                int
	claimedAt, leasedAt history.Time
	calls               int
	wasRefused, drifted bool
}

// do makes the item's calls, and returns what to commit. After a refusal it looks, and acts on what the wallet shows.
func (j *job) do() change {
	switch j.lane {
	case captureLane:
		return j.capture()
	case postLane:
		if j.OnHold && !j.HoldEnded { // A collection first makes sure of how the hold has ended.
			return j.capture()
		}
		return j.post()
	case auditLane:
		return j.audit()
	}
	return j.compensate()
}

// ask makes one call. It first renews a lease that could run out under a call that follows another.
func (j *job) ask(operation string) reply {
	if j.calls++; j.calls > 1 && j.now+j.AsyncCall+claimWait > j.leasedAt+j.lease() {
		j.leasedAt = j.now
		if !j.commitWork(j.PaymentID, change{Row: j.Row, DueAfter: j.lease(), walletsWord: j.word()}, false) {
			return reply{outcome: leaseLost}
		}
	}
	by := j.now + j.AsyncCall + j.DeadlineReserve
	if operation == history.OpCapture || operation == history.OpDebit { // A call that takes money must keep within what its claim has armed.
		by = j.claimedAt + claimWait + j.AsyncCall
	}
	r := j.callWallet(call{
		claimant: claimant{scope: j.Scope, account: j.Account}, name: operation, paymentID: j.PaymentID,
		pool: workersPool, gate: j.gates[gateName{workersPool, operation}], by: by, limit: j.AsyncCall,
	})
	j.wasRefused = j.wasRefused || r.refused()
	return r
}

// word is what the worker has learnt so far, which each of its commits must carry.
func (j *job) word() walletsWord { return walletsWord{j.Known, j.WasCaptured} }

// askAndLook is a call's reply, and what the wallet shows. The two differ only after a refusal.
func (j *job) askAndLook(operation string) (r, shown reply) {
	if r = j.ask(operation); r.refused() {
		return r, j.ask(history.OpLookup)
	}
	return r, r
}

// ends is the change that takes the payment to a state, with no work left.
func (j *job) ends(state string) change {
	return change{Row: history.Row{State: state, Reason: j.Reason}}
}

func (j *job) capture() change {
	switch r, shown := j.askAndLook(history.OpCapture); {
	case !shown.answered():
		return j.retry(shown)
	case shown.holdStatus == "HELD":
		return j.retry(r)
	case shown.holdStatus == "CAPTURED":
		return j.ends("CAPTURED")
	case unpaid(j.State): // The collection goes on by a debit, under a claim of its own.
		return change{Row: history.Row{State: j.State, Queue: "work"}}
	}
	return j.ends("CAPTURE_FAILED")
}

// unpaid reports whether only an operator's collection takes money in a state.
func unpaid(state string) bool { return state == "STANDIN_UNRECOVERED" || state == "CAPTURE_FAILED" }

func (j *job) post() change {
	r, shown := j.askAndLook(history.OpDebit)
	var c change
	switch {
	case shown.found():
		return j.ends("DEBITED")
	case !shown.answered():
		c = j.retry(shown)
	case r.outcome == invalidRequest:
		return j.retry(r)
	default:
		if c = j.notFound("STANDIN_UNRECOVERED"); unpaid(j.State) {
			c.State = j.State
		}
		if c.LastError = r.outcome; !j.WasQuiet {
			c.Jitter = j.PollEvery
		}
	}
	c.Standing = standingAfter(r.outcome)
	return c
}

// notFound closes the payment only if it was quiet when it was claimed.
func (j *job) notFound(final string) change {
	if !j.WasQuiet {
		c := change{Row: j.Row, DueFrom: history.FromQuiet, walletsWord: j.word()}
		c.LastError = ""
		return c
	}
	return j.auditedLater(final, 0)
}

func (j *job) auditedLater(state string, auditsDone int) change {
	c := j.ends(state)
	if auditsDone < len(j.AuditAfter) {
		c.Queue, c.DueFrom, c.DueAfter = "audit", history.FromChange, j.AuditAfter[auditsDone]
		if j.CollectionAsked {
			c.DueFrom = history.FromQuiet
		}
	}
	return c
}

func (j *job) audit() change {
	switch shown := j.ask(history.OpLookup); {
	case !shown.answered():
		return j.retry(shown)
	case shown.found():
		return j.drift()
	}
	return j.auditedLater(j.State, j.Audits+1)
}

// drift starts the repair of a payment whose movement has turned up after all.
func (j *job) drift() change {
	j.drifted, j.Known = true, true
	switch j.State {
	case "STANDIN_UNRECOVERED", "CAPTURE_FAILED":
		return j.ends("DEBITED")
	case "REVERSED":
		c := j.ends("REVERSAL_PENDING")
		c.Queue, c.walletsWord = "work", j.word()
		return c
	}
	return change{Row: j.Row, walletsWord: j.word()}
}
