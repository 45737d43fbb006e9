package invariants

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

func operatorsObeyed(e *evidence, f *findings) {
	for _, command := range e.Commands {
		f.Examined++
		c, kind := e.byID[command.PaymentID], e.commandKind(command)
		if problem := e.disobeyed(c, kind, command); problem != "" {
			e.blameUnlessStarved(f, c, command.From, command.To, "%s of a payment that stood at %v %s", kind, command.Before, problem)
		}
	}
	for i := range e.cases {
		if c := &e.cases[i]; c.Exposure == "WRITTEN_OFF" && e.commandOn(c, fault.OperatorWriteOff) == nil {
			f.blame(c, "written off, though no operator asked for that")
		} else if c.collection != nil {
			e.checkCollectionsEnd(c, f)
		}
	}
	before := history.SwitchChange{}
	for _, after := range e.Ledger.Switches {
		checkSwitchChange(before, after, f)
		before = after
	}
}

// disobeyed says what went wrong with a command, if anything.
func (e *evidence) disobeyed(c *caseFile, kind fault.Kind, command history.Command) string {
	want, applies := effectOf(kind, command.Before)
	got := command.After
	// In a real world the database can fail, or a worker move the payment on, between the command and the looks before and after it.
	reliable := e.exact() || len(e.Hits) == 0
	steady := e.exact() || reliable && kind != fault.OperatorRedrive && kind != fault.OperatorCollect && got == command.Before
	switch {
	case reliable && command.Done && !command.Audited, e.exact() && command.Audited && !command.Done:
		return fmt.Sprintf("was done: %t, but is in the audit trail: %t", command.Done, command.Audited)
	case !steady || c == nil || kind == fault.OperatorLiftBar:
	case command.Done != applies:
		return fmt.Sprintf("was done: %t", command.Done)
	case command.Before.Work != workName(command.Before, c.Reason):
		return "should have called its work " + workName(command.Before, c.Reason)
	case got.State != want.State || got.Queue != want.Queue || got.Exposure != want.Exposure:
		return fmt.Sprintf("left it at %v, not at %v", got, want)
	case kind == fault.OperatorClose && applies && (got.LastError != command.Before.LastError || got.Queue == "audit" && !got.Absent):
		return "forgot why its work had failed, or that its debit has not been seen"
	}
	return ""
}

func switchValues(s history.SwitchChange) map[string]any {
	return map[string]any{
		"rollout.kill-switch": s.KillSwitch, "rollout.hold-capture-percent": s.HoldPercent, "standin.enabled": s.StandIn, "standin.currency": s.Currency,
		"standin.floor": s.Floor, "standin.account-cap": s.AccountCap, "standin.account-count": s.AccountCount, "standin.global-cap": s.GlobalCap,
	}
}

// plainValue matches a switch's value as the ledger would print it. Other spellings are not compared.
var plainValue = regexp.MustCompile(`^(true|false|[1-9][0-9]+|[2-9])$`)

// checkSwitchChange requires a change to set the switches that it names, and no others.
func checkSwitchChange(before, after history.SwitchChange, f *findings) {
	want, got := switchValues(before), switchValues(after)
	for pair := range strings.FieldsSeq(after.Changed) {
		name, value, _ := strings.Cut(pair, "=")
		if want[name] = got[name]; plainValue.MatchString(value) {
			want[name] = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(got)) {
		if fmt.Sprint(got[name]) != fmt.Sprint(want[name]) {
			f.blame(nil, "after the change %q, %s is %v, not %v", after.Changed, name, got[name], want[name])
		}
	}
}

// forgiven reports whether an operator lifted the bar of a payment's account during a span.
func (e *evidence) forgiven(c *caseFile, from, to history.Time) bool {
	return slices.ContainsFunc(e.Commands, func(command history.Command) bool {
		lifted := e.byID[command.PaymentID]
		return e.commandKind(command) == fault.OperatorLiftBar && command.Done && lifted != nil && lifted.Account == c.Account && command.Overlaps(from, to)
	})
}

func (e *evidence) commandKind(command history.Command) fault.Kind {
	if command.Fault < 0 || command.Fault >= len(e.Faults) {
		return ""
	}
	return e.Faults[command.Fault].Kind
}

// workName is what the manual calls the open work of a payment.
func workName(s history.Standing, reason string) string {
	byQueue := map[string]string{"": "", "pending": "DECIDE", "audit": "AUDIT"}
	byState := map[string]string{"HELD": "CAPTURE", "CAPTURING": "CAPTURE", "STANDIN_APPROVED": "POST_STANDIN", "REVERSAL_PENDING": "REVERSE"}
	if name, found := byQueue[s.Queue]; found {
		return name
	} else if reason == "WALLET_TIMEOUT" {
		return "RESOLVE_UNKNOWN"
	} else if isUnpaid(s.State) {
		return "COLLECT"
	}
	return byState[s.State]
}

// effectOf is what a command must make of a payment, and whether it applies to it at all.
func effectOf(command fault.Kind, s history.Standing) (after history.Standing, applies bool) {
	switch {
	case command == fault.OperatorWriteOff && s.Exposure == "OPEN" && s.Queue != "work" && s.Queue != "dead":
		s.Exposure = "WRITTEN_OFF"
	case command == fault.OperatorCollect && isUnpaid(s.State) && s.Queue != "work" && s.Queue != "dead":
		s.Queue = "work"
	case command == fault.OperatorWriteOff || command == fault.OperatorCollect || s.Queue != "dead":
		return s, false
	case command == fault.OperatorRedrive:
		s.Queue = "work"
	case s.State == "STANDIN_APPROVED" || s.State == "STANDIN_UNRECOVERED":
		s.State, s.Queue = "STANDIN_UNRECOVERED", "audit"
	case s.HoldEnded && s.State == "CAPTURE_FAILED":
		s.Queue = "audit"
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
		if command.PaymentID == c.ID && e.commandKind(*command) == kind && carriedOut(command) {
			return command
		}
	}
	return nil
}

// carriedOut allows for a real world, in which a command whose acknowledgement was lost may have taken effect.
func carriedOut(command *history.Command) bool {
	before, after := command.Before, command.After
	return command.Done || before.State != after.State || before.Queue != after.Queue || before.Exposure != after.Exposure
}

func (e *evidence) closedByOperator(c *caseFile) bool {
	return e.commandOn(c, fault.OperatorClose) != nil
}
