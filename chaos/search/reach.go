package search

import (
	"fmt"
	"net/http"
	"strings"

	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/scenarios/fault"
	"safeledger/service/payment"
)

// Reach counts how often a search got to each transition, wallet outcome, fault and rare path.
type Reach map[string]int

// rarePaths are lines of the service's own log, and what add infers from a history.
var rarePaths = []string{
	"a decision lost its guard", "an unacknowledged decision was settled", "a lookup settled an ambiguous call",
	"a till was told OUTCOME_UNKNOWN", "a worker lost its guard", "a capture beat a release",
	"swept a stale request", "work is DEAD", "revived DEAD work", "reaped an expired hold", "breaker opened", "breaker closed",
	"tombstone", "a till was told IN_FLIGHT", "an event was delivered twice",
}

// Required is all that a search must reach to be conclusive.
func Required() []string {
	var required []string
	for _, edge := range payment.Machine {
		required = append(required, transition(string(edge.From), string(edge.To)))
	}
	for _, op := range fault.WalletCalls {
		for _, outcome := range []string{"success", "rejected", "ambiguous", "unavailable"} {
			required = append(required, walletCall(op, outcome))
		}
	}
	for _, kind := range fault.Definitions() {
		if !kind.Unsearched {
			required = append(required, "fault "+string(kind.Kind))
		}
	}
	for _, reason := range []payment.Reason{
		payment.InsufficientFunds, payment.AccountBlocked, payment.WalletRejected, payment.FraudRejected, payment.ReversedBeforeAuth,
		payment.WalletUnavailable, payment.WalletTimeout, payment.FraudUnavailable, payment.DeadlineExceeded,
	} {
		required = append(required, "declined "+string(reason))
	}
	for _, limit := range []payment.Limit{
		payment.SwitchedOff, payment.OverFloor, payment.RefusedAccount, payment.UnknownAccount,
		payment.AccountCap, payment.AccountCount, payment.GlobalCap,
	} {
		required = append(required, "limit "+string(limit))
	}
	return append(required, rarePaths...)
}

func transition(from, to string) string    { return from + " to " + to }
func walletCall(op, outcome string) string { return "wallet call " + op + " " + outcome }

// add counts what one run reached. marks are the service's log lines, as sim.Options.Mark gives them.
func (r Reach) add(h *history.History, marks []string) {
	for _, mark := range marks {
		r[mark]++
	}
	for _, e := range h.Ledger.Events {
		r[transition(e.From, e.To)]++
		// The step from HELD to CAPTURING has no event, so it is inferred from the step after it.
		if e.From == string(payment.Capturing) {
			r[transition(string(payment.Held), e.From)]++
		}
	}
	for i := range h.Wallet.Journal {
		e := &h.Wallet.Journal[i]
		byService := e.Reference != "" && e.Op != history.OpExpire
		succeeded := !e.Unclear && (e.Result == history.Applied || e.Result == history.Found)
		if byService && succeeded {
			r[walletCall(e.Op, "success")]++
		}
	}
	for _, f := range h.Faults {
		r["fault "+string(f.Kind)] += min(f.Fired, 1)
	}
	for i := range h.Ledger.Payments {
		switch p := &h.Ledger.Payments[i]; {
		case p.Amount == 0:
			r["tombstone"]++
		case p.Limit != "":
			r["limit "+p.Limit]++
			fallthrough
		case p.Reason != "":
			r["declined "+p.Reason]++
		}
	}
	for i := range h.Sales {
		for _, x := range h.Sales[i].Exchanges {
			if x.Code == http.StatusConflict {
				r["a till was told IN_FLIGHT"]++
			}
		}
	}
	if h.Sink {
		r["an event was delivered twice"] += max(0, len(h.Deliveries)-len(h.Ledger.Events))
	}
}

// check is inconclusive unless everything in Required was reached.
func (r Reach) check(runs int) verdict.Check {
	required := Required()
	var missed []string
	rarest := required[0]
	for _, name := range required {
		if r[name] == 0 {
			missed = append(missed, name)
		} else if r[name] < r[rarest] {
			rarest = name
		}
	}
	check := verdict.Check{Name: "reach", Verdict: verdict.Pass, Examined: len(required) - len(missed)}
	check.Note = fmt.Sprintf("%d scenarios reached all %d; the rarest, %d times: %s", runs, len(required), r[rarest], rarest)
	if len(missed) > 0 {
		check.Verdict, check.Note = verdict.Inconclusive, fmt.Sprintf("%d scenarios never reached: %s", runs, strings.Join(missed, "; "))
	}
	return check
}
