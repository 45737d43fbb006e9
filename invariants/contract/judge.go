package contract

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

// clockSlack allows for the wallet's clock running a little fast.
const clockSlack = 50 * time.Millisecond

// breach is a broken contract.
type breach struct{ contract, message string }

// judge returns the breach that the trial's latest stage shows, or nil. It assumes that every
// earlier stage was correct.
func (t *trial) judge(latest []exchange) *breach {
	before, _ := t.linearize(t.log[:len(t.log)-len(latest)], t.earliestExpiry)
	x := latest[0]
	ruled := before.rule(x.request, x.got)
	switch {
	case x.racing:
		t.suspect = t.script.contract
	case ruled.want.code == insufficientFunds && x.op == debit && x.got == ruled.want:
		t.suspect = "V4" // The refusal is right. The next reading must show that nothing moved.
	case ruled.contract != "":
		t.suspect = ruled.contract
	}
	for _, x := range latest {
		if x.schemaError != "" {
			return &breach{cmp.Or(before.rule(x.request, x.got).contract, t.suspect), fmt.Sprintf("%s %s: %s", x.method(), x.path(), x.schemaError)}
		}
	}
	if _, ok := t.linearize(t.log, t.earliestExpiry); ok {
		return nil
	}
	if _, ok := t.linearize(t.log, t.anyExpiry); ok {
		return &breach{"H4", "a hold expired before its ttlSeconds had passed"}
	}
	switch {
	case x.racing:
		return t.judgeRace(len(latest))
	case x.op != readFunds:
		return &breach{t.suspect, fmt.Sprintf("%s %s answered %s; it must be %s", x.method(), x.path(), x.describe(x.got), x.describe(ruled.want))}
	case x.got.balance < ruled.want.balance && before.anyFact(refused) && t.suspect == "V6":
		t.suspect = "V4" // a credit let a refused debit through
	}
	return &breach{t.suspect, fmt.Sprintf("the account shows %s; it must show %s", x.got.funds(), ruled.want.funds())}
}

func (t *trial) judgeRace(requests int) *breach {
	missed := func(x exchange) bool { return x.op == findDebit && x.got.items == 0 }
	if _, ok := t.linearize(slices.DeleteFunc(slices.Clone(t.log), missed), t.earliestExpiry); ok && t.suspect != "V6" {
		return &breach{"V5", "a lookup missed a debit that had been acknowledged"}
	}
	return &breach{t.suspect, fmt.Sprintf("the replies to these %d concurrent requests could not come from taking them one at a time, in any order", requests)}
}

// earliestExpiry is the first moment at which a hold may expire. It uses only our own clock,
// so that clock skew cannot look like a breach. A wallet that states expiresAt in whole
// seconds may have rounded it down.
func (t *trial) earliestExpiry(x exchange) time.Time {
	if x.roundedExpiry {
		return x.sent.Add(x.ttl - time.Second - clockSlack)
	}
	return x.sent.Add(x.ttl - clockSlack)
}

// anyExpiry is like earliestExpiry, but lets a short-lived hold expire at any time. If only
// this explains the replies, then a hold expired early.
func (t *trial) anyExpiry(x exchange) time.Time {
	if x.ttl < longTTL {
		return x.sent
	}
	return t.earliestExpiry(x)
}

// linearize looks for an order of the exchanges that respects real time and in which the model
// gives every reply. It returns the account at the end of that order, and whether there is
// such an order.
func (t *trial) linearize(log []exchange, earliestExpiry func(exchange) time.Time) (model, bool) {
	state := model{balance: t.opening.got.balance, available: t.opening.got.available, currency: t.opening.got.currency}
	account := porcupine.Model{
		Init: func() any { return state },
		Step: func(m, q, got any) (bool, any) {
			ruled := m.(model).rule(q.(request), got.(outcome))
			return ruled.want == got, ruled.next
		},
		Equal: func(a, b any) bool { return a.(model).equal(b.(model)) },
	}
	result, info := porcupine.CheckOperationsVerbose(account, t.operations(log, earliestExpiry), 0)
	if result != porcupine.Ok || len(log) == 0 {
		return state, result == porcupine.Ok
	}
	for _, o := range info.PartialLinearizationsOperations()[0][0] {
		// An expiry may be put last without having happened. A reply that shows it has is placed after it.
		if q := o.Input.(request); q.op != expiry || o.Call <= t.offset(log[len(log)-1].answered) {
			state = state.rule(q, o.Output.(outcome)).next
		}
	}
	return state, true
}

func (t *trial) offset(moment time.Time) int64 { return int64(moment.Sub(t.opening.sent)) }

// operations turns the log into porcupine's input. Each hold's expiry is added as a call that
// never returns.
//
// Of the identical requests in a stage that got the same outcome, it keeps two and widens
// their time spans to cover the rest. The others change nothing, and twenty of them would make
// a million orders to try.
func (t *trial) operations(log []exchange, earliestExpiry func(exchange) time.Time) (operations []porcupine.Operation) {
	type copyKey struct {
		request
		outcome
		stage int
	}
	keptCopies := map[copyKey][]int{} // indexes into operations
	expiries := map[string]int64{}    // the earliest expiry of each hold, by reference
	for _, x := range log {
		call, answer := t.offset(x.sent), t.offset(x.answered)
		same := copyKey{x.request, x.got, x.stage}
		if len(keptCopies[same]) < 2 {
			keptCopies[same] = append(keptCopies[same], len(operations))
			operations = append(operations, porcupine.Operation{Input: x.request, Output: x.got, Call: call, Return: answer})
		} else {
			for _, i := range keptCopies[same] {
				operations[i].Call, operations[i].Return = min(operations[i].Call, call), max(operations[i].Return, answer)
			}
		}
		if x.op == hold && x.got.status == http.StatusCreated {
			expiries[x.reference] = min(cmp.Or(expiries[x.reference], math.MaxInt64), t.offset(earliestExpiry(x)))
		}
	}
	for reference, earliest := range expiries {
		operations = append(operations,
			porcupine.Operation{Input: request{op: expiry, reference: reference}, Output: outcome{}, Call: earliest, Return: math.MaxInt64})
	}
	return operations
}
