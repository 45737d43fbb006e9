package invariants

import (
	"slices"

	"safeledger/invariants/history"
)

const driftEvent = "ReconciliationDriftDetected"

// legal is every published transition, and its event's type.
var legal = map[[2]string]string{
	{"PENDING", "DEBITED"}:                      "PaymentApproved",
	{"PENDING", "HELD"}:                         "PaymentApproved",
	{"PENDING", "STANDIN_APPROVED"}:             "PaymentApproved",
	{"PENDING", "DECLINED"}:                     "PaymentDeclined",
	{"PENDING", "REVERSAL_PENDING"}:             "PaymentDeclined",
	{"HELD", "CAPTURE_FAILED"}:                  "PaymentCaptureFailed",
	{"CAPTURING", "CAPTURE_FAILED"}:             "PaymentCaptureFailed",
	{"CAPTURING", "CAPTURED"}:                   "PaymentCaptured",
	{"STANDIN_APPROVED", "DEBITED"}:             "StandInRecovered",
	{"STANDIN_APPROVED", "STANDIN_UNRECOVERED"}: "StandInUnrecovered",
	{"DEBITED", "REVERSAL_PENDING"}:             "PaymentReversalRequested",
	{"HELD", "REVERSAL_PENDING"}:                "PaymentReversalRequested",
	{"CAPTURING", "REVERSAL_PENDING"}:           "PaymentReversalRequested",
	{"CAPTURED", "REVERSAL_PENDING"}:            "PaymentReversalRequested",
	{"CAPTURE_FAILED", "REVERSAL_PENDING"}:      "PaymentReversalRequested",
	{"STANDIN_APPROVED", "REVERSAL_PENDING"}:    "PaymentReversalRequested",
	{"STANDIN_UNRECOVERED", "REVERSAL_PENDING"}: "PaymentReversalRequested",
	{"REVERSAL_PENDING", "REVERSED"}:            "PaymentReversed",
	{"REVERSED", "REVERSAL_PENDING"}:            driftEvent,
	{"STANDIN_UNRECOVERED", "DEBITED"}:          driftEvent,
	{"REVERSAL_PENDING", "REVERSAL_PENDING"}:    driftEvent, // found while a till's reversal was being worked
}

var publicStatuses = map[string][]string{
	history.Pay:           {"APPROVED", "DECLINED"},
	history.PayChanged:    {"DECLINED"},
	history.PaymentStatus: {"APPROVED", "DECLINED", "REVERSAL_PENDING", "REVERSED"},
	history.Reverse:       {"PENDING", "COMPLETED"},
	history.ReverseStatus: {"PENDING", "COMPLETED"},
}

func ledgerMatchesWallet(e *evidence, f *findings) {
	e.eachInBooks(f, (*caseFile).stored, func(c *caseFile) {
		if !c.stateFitsJournal() && !e.unfinished(c) {
			net, held := c.cost(atRest)
			f.blame(c, "the ledger says %s in mode %s, but the journal shows a net of %d (hold live: %t)", c.State, c.Mode, net, held)
		}
		if (c.Queue == "" || c.Queue == "audit") && !e.unfinished(c) { // Open work may not have learned its ids yet.
			if ids, credit := c.walletIDs(), idOf(c.moved(history.OpCredit)); !slices.Contains(ids, c.WalletID) || c.CreditID != credit {
				f.blame(c, "the ledger has the wallet ids %q, and the journal %q", []string{c.WalletID, c.CreditID}, []string{ids[0], credit})
			}
		}
		for _, event := range c.events {
			if c.typesOf(event) == nil {
				f.blame(c, "%s to %s is not a legal transition", event.From, event.To)
			}
		}
		var completed []string // the ids of reversals
		for i := range c.sale.Exchanges {
			x := &c.sale.Exchanges[i]
			if x.Code/100 == 2 && x.Kind != history.Improper && !slices.Contains(publicStatuses[x.Kind], x.Status) {
				f.blame(c, "a till was shown the status %q", x.Status)
			} else if slices.Contains(completed, x.ID) && x.Kind == history.ReverseStatus && x.Status == "PENDING" {
				f.blame(c, "a COMPLETED reversal became PENDING again")
			}
			if x.Status == "COMPLETED" {
				completed = append(completed, x.ID)
			}
		}
	})
}

func idOf(entry *history.Entry) string {
	if entry == nil {
		return ""
	}
	return entry.ID
}

func (c *caseFile) stateFitsJournal() bool {
	if taken := c.taken(); taken != nil && (taken.Op == history.OpHold) != (c.Mode == "HOLD_CAPTURE") {
		return false
	}
	net, held := c.cost(atRest)
	switch c.State {
	case "DEBITED":
		return c.moved(history.OpDebit) != nil && net == c.Amount
	case "CAPTURED":
		return c.moved(history.OpCapture) != nil && net == c.Amount
	case "DECLINED", "STANDIN_UNRECOVERED":
		return c.taken() == nil
	case "REVERSED", "CAPTURE_FAILED":
		return net == 0 && !held
	default: // The payment is still open, which comes-to-rest reports.
		return true
	}
}
