package model

import (
	"time"

	"safeledger/invariants/history"
)

// compensate returns whatever was taken. What the ledger has recorded is returned whatever a lookup says.
func (j *job) compensate() change {
	var shown reply
	if j.Known {
		if shown = j.confirm(); shown.outcome == history.Mismatch {
			return j.retry(shown)
		}
	} else {
		switch shown = j.ask(history.OpLookup); {
		case !shown.answered():
			return j.retry(shown)
		case !shown.found():
			return j.notFound("REVERSED")
		case j.Absent:
			return j.drift()
		}
		j.Known = true
	}
	if !j.OnHold || j.WasCaptured {
		return j.refund()
	}
	if !shown.found() || shown.holdStatus == "HELD" {
		var r reply
		if r, shown = j.askAndLook(history.OpRelease); !shown.answered() {
			return j.retry(shown)
		} else if shown.holdStatus == "HELD" {
			return j.retry(r)
		}
	}
	if shown.holdStatus == "CAPTURED" {
		j.WasCaptured = true
		return j.refund()
	}
	return j.ends("REVERSED")
}

// confirm looks up a known movement, unless such a lookup has failed or been slow in the last 10 s.
func (j *job) confirm() reply {
	began := j.now
	if began < j.workers.confirmAfter && j.LastError != mismatchError {
		return reply{outcome: "skipped"}
	}
	shown := j.ask(history.OpLookup)
	if shown.attempted && !shown.healthy() || j.now-began > j.BreakerSlowCall {
		j.workers.confirmAfter = j.now + 10*time.Second
	}
	if shown.outcome == history.Absent || shown.outcome == holdNotFound || j.WasCaptured && !j.HoldEnded && shown.found() && shown.holdStatus != "CAPTURED" {
		j.count("wallet_forgotten_total")
		j.logs(levelError, j.PaymentID)
	}
	return shown
}

func (j *job) refund() change {
	if r := j.ask(history.OpCredit); !r.found() {
		return j.retry(r)
	}
	return j.ends("REVERSED")
}
