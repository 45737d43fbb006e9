package invariants

import (
	"slices"
	"strings"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

// An alarm is an error that the service logs of a payment.
type alarm struct {
	begins string
	// may says whether the payment can have had that error, and must whether it surely had it, if no fault hindered the service.
	may, must func(*evidence, *caseFile) bool
}

func never(*evidence, *caseFile) bool { return false }

func (e *evidence) anyCall(c *caseFile, kind fault.Kind) bool {
	return slices.ContainsFunc(c.entries, func(entry *history.Entry) bool {
		return e.struckByKind(entry, kind)
	})
}

func drifted(_ *evidence, c *caseFile) bool { return c.Drifted }

func endedUncaptured(e *evidence, c *caseFile) bool {
	return c.entered("CAPTURE_FAILED") != nil && !e.closedByOperator(c)
}

func calledInvalid(_ *evidence, c *caseFile) bool {
	return slices.ContainsFunc(c.entries, func(entry *history.Entry) bool { return entry.Result == "INVALID_REQUEST" && !entry.Unclear })
}

var alarms = []alarm{
	{"drift", drifted, drifted},
	{"a hold ended uncaptured", endedUncaptured, endedUncaptured},
	{"the wallet called a request invalid", calledInvalid, calledInvalid},
	{"the wallet holds another movement", func(e *evidence, c *caseFile) bool { return e.anyCall(c, fault.WalletGarbledReply) }, never},
	{"the wallet no longer shows", func(e *evidence, c *caseFile) bool { return e.anyCall(c, fault.WalletForget) }, never},
	{
		"work is DEAD",
		func(e *evidence, c *caseFile) bool { _, _, dead := e.ownObstacles(c); return dead != atRest },
		func(_ *evidence, c *caseFile) bool {
			return slices.ContainsFunc(c.entries, func(entry *history.Entry) bool {
				return entry.Op == history.OpCredit && refused(entry) && c.Queue != "work"
			})
		},
	},
}

func (e *evidence) checkErrors(f *findings) {
	logged := map[*caseFile][]string{}
	for _, line := range e.Errors {
		c := e.byID[line.PaymentID]
		logged[c] = append(logged[c], line.Message)
		at := slices.IndexFunc(alarms, func(a alarm) bool { return strings.HasPrefix(line.Message, a.begins) })
		if f.Examined++; c != nil && at >= 0 && !alarms[at].may(e, c) {
			f.blame(c, "the log has the error %q, and nothing of the kind happened", line.Message)
		}
	}
	for i := 0; i < len(e.cases) && len(e.Faults) > 0; i++ {
		c := &e.cases[i]
		for _, a := range alarms {
			if len(c.entries) > 0 && a.must(e, c) && c.lastCallAt() < e.EndedAt-history.Patience && e.undisturbed(c, c.CreatedAt, e.EndedAt) &&
				!slices.ContainsFunc(logged[c], func(message string) bool { return strings.HasPrefix(message, a.begins) }) {
				f.blame(c, "the log lacks the error %q", a.begins)
			}
		}
	}
}
