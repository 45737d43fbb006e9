package model

import "safeledger/invariants/history"

// lastErrors has the ledger's names for the outcomes that are not the wallet's own codes.
var lastErrors = map[string]string{
	history.NotSent: "NO_CONNECTION", history.NoReply: "NO_REPLY", history.Failed: "UNREADABLE_REPLY", history.Mismatch: mismatchError,
}

const mismatchError = "REFERENCE_REUSED"

// retry puts off work whose call settled nothing. A call that the wallet never considered costs no attempt.
func (j *job) retry(r reply) change {
	c := change{Row: j.Row, Standing: standingAfter(r.outcome), walletsWord: j.word()}
	if c.LastError = lastErrors[r.outcome]; c.LastError == "" {
		c.LastError = r.outcome
	}
	costsAttempt := j.wasRefused || r.attempted && r.outcome != history.NotSent && r.outcome != rateLimited
	if costsAttempt {
		c.Attempts++
	}
	soonest, latest := r.retryAfter, r.retryAfter+min(j.BackoffMax, j.BackoffBase<<min(c.Attempts, 20))
	if j.Queue == "work" && (r.refused() || costsAttempt && c.Attempts >= j.MaxAttempts) {
		c.Queue, soonest = "dead", max(j.ReviveEvery, r.retryAfter)
		latest = soonest
	}
	// A capture is tried ever more often as its hold runs out.
	if left := j.HoldLeft - (j.now - j.claimedAt); j.State == "CAPTURING" && left > 0 {
		most := max(left/4, j.BackoffBase, min(r.retryAfter, left/2))
		soonest, latest = min(soonest, most), min(latest, most)
	}
	c.DueAfter, c.Jitter = soonest, latest-soonest
	return c
}
