package invariants

import (
	"slices"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

// unfinished reports whether a payment rightly ends with its money still to be put right: an operator gave up
// its capture or refund, or a fault that never heals stands in the way of its work.
func (e *evidence) unfinished(c *caseFile) bool {
	if c.Queue == "" {
		return (c.State == "REVERSAL_PENDING" || c.State == "CAPTURE_FAILED") && e.closedByOperator(c)
	}
	return c.Queue != "pending" && (c.Queue != "audit" || c.drifted() || c.collection != nil) && slices.ContainsFunc(e.Faults, func(f history.Fault) bool { return f.Forever && e.blocks(f, c) })
}

// blocks reports whether a fault strikes a wallet call without which a payment's work cannot finish.
func (e *evidence) blocks(f history.Fault, c *caseFile) bool {
	if f.Kind == fault.WalletBlockAccount {
		return c.journalled("ACCOUNT_BLOCKED", atRest)
	}
	if f.Kind.Target() != fault.WalletRequests || f.Account != "" && f.Account != c.Account {
		return false
	}
	return f.Operation == "" || slices.Contains(c.needs(c.State), f.Operation)
}

// neverHealed reports whether some fault was still on when the run ended.
func (e *evidence) neverHealed() bool {
	return slices.ContainsFunc(e.Faults, func(f history.Fault) bool { return f.Forever })
}
