package invariants

import (
	"slices"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

func operatorsObeyed(e *evidence, f *findings) {
	for _, command := range e.Commands {
		f.Examined++
		c, kind := e.byID[command.PaymentID], e.commandKind(command)
		after, applies := effectOf(kind, command.Before)
		switch {
		// In a real world the payment can move on, or the database fail, between the command and the looks before and after it.
		case !e.exact():
		case command.Audited != command.Done:
			f.blame(c, "%s: done is %t, but in the audit trail is %t", kind, command.Done, command.Audited)
		case command.PaymentID == "":
		case command.Done != applies:
			f.blame(c, "%s of a payment that stood at %v: done is %t", kind, command.Before, command.Done)
		case command.After != after:
			f.blame(c, "%s took a payment from %v to %v, not to %v", kind, command.Before, command.After, after)
		}
	}
	for i := range e.cases {
		if c := &e.cases[i]; c.Exposure == "WRITTEN_OFF" && e.commandOn(c, fault.OperatorWriteOff) == nil {
			f.blame(c, "written off, though no operator asked for that")
		}
	}
}

func (e *evidence) commandKind(command history.Command) fault.Kind {
	if command.Fault < 0 || command.Fault >= len(e.Faults) {
		return ""
	}
	return e.Faults[command.Fault].Kind
}

// effectOf is what a command must make of a payment, and whether it applies to it at all.
func effectOf(command fault.Kind, s history.Standing) (after history.Standing, applies bool) {
	switch {
	case command == fault.OperatorWriteOff && s.Exposure == "OPEN" && s.Queue != "work" && s.Queue != "dead":
		s.Exposure = "WRITTEN_OFF"
	case command == fault.OperatorWriteOff || s.Queue != "dead":
		return s, false
	case command == fault.OperatorRedrive:
		s.Queue = "work"
	case s.State == "STANDIN_APPROVED":
		s.State, s.Queue = "STANDIN_UNRECOVERED", "audit"
	case s.State == "REVERSAL_PENDING":
		s.Queue = ""
	default:
		s.State, s.Queue = "CAPTURE_FAILED", ""
	}
	return s, true
}

// commandOn is the last command of a kind that was carried out on a payment, or nil.
func (e *evidence) commandOn(c *caseFile, kind fault.Kind) *history.Command {
	for i := len(e.Commands) - 1; i >= 0; i-- {
		command := &e.Commands[i]
		// In a real world, a command whose acknowledgement was lost may have been carried out.
		if command.PaymentID == c.ID && e.commandKind(*command) == kind && (command.Done || command.Before != command.After) {
			return command
		}
	}
	return nil
}

func (e *evidence) closedByOperator(c *caseFile) bool {
	return e.commandOn(c, fault.OperatorClose) != nil
}

// unfinished reports whether a payment rightly ends with its money still to be put right: an operator gave up
// its capture or refund, or a fault that never heals stands in the way of its work.
func (e *evidence) unfinished(c *caseFile) bool {
	if c.Queue == "" {
		return (c.State == "REVERSAL_PENDING" || c.State == "CAPTURE_FAILED") && e.closedByOperator(c)
	}
	return c.Queue != "pending" && (c.Queue != "audit" || c.drifted()) && slices.ContainsFunc(e.Faults, func(f history.Fault) bool { return f.Forever && e.blocks(f, c) })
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
