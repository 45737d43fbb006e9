package model

import (
	"time"

	"safeledger/invariants/history"
)

// change is what the model would commit. Its fields are those of a history.Write.
type change struct {
	history.Row
	TriesStandIn bool
	DueFrom      string
	DueAfter     time.Duration
	Jitter       time.Duration // The work may fall due up to this much later.
	HoldFor      time.Duration
	Standing     string
	walletsWord
}

// walletsWord is what the ledger keeps of the wallet's word while a reversal is open. No later lookup can take it back.
type walletsWord struct{ Known, WasCaptured bool }

// abandoned declines a sale for which money may have moved. It is looked for once nothing more can land.
var abandoned = change{Row: history.Row{State: "REVERSAL_PENDING", Reason: "WALLET_TIMEOUT", Queue: "work"}, DueFrom: history.FromQuiet}

// standingAfter is what a refusal says of its account.
func standingAfter(code string) string {
	if code == "INSUFFICIENT_FUNDS" || code == "ACCOUNT_BLOCKED" || code == "ACCOUNT_NOT_FOUND" {
		return history.Refused
	}
	return ""
}

// write requires a commit of the process, and waits for its end.
func (a *actor) write(paymentID string, want change) *history.Write {
	w := expect(a, a.Writes, history.CallCommit, paymentID)
	got := change{TriesStandIn: true}
	if !w.TriesStandIn {
		got = change{Row: w.Row, DueFrom: w.DueFrom, DueAfter: w.DueAfter, Jitter: want.Jitter, HoldFor: w.HoldFor, Standing: w.Standing}
	}
	if w.State == "REVERSAL_PENDING" && !w.TriesStandIn {
		got.walletsWord = walletsWord{w.Known, w.WasCaptured}
	} else {
		want.walletsWord = walletsWord{}
	}
	if late := got.DueAfter - want.DueAfter; late >= 0 && late <= want.Jitter {
		want.DueAfter = got.DueAfter
	}
	require(a, paymentID, "its commit", got, want)
	a.sleepUntil(w.To)
	return w
}

// commitWork is a commit that no till waits for. It reports whether the change is known to have applied.
func (a *actor) commitWork(paymentID string, c change, alarming bool) bool {
	outcome := a.write(paymentID, c).Outcome
	if outcome == history.Failed {
		a.logs(levelWarn, paymentID)
	} else if outcome == "" && (alarming || c.Queue == "dead") {
		a.logs(levelError, paymentID)
	}
	return outcome == ""
}
