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

// judge looks at the trial's latest stage, given that all before it was right.
func (t *trial) judge(latest []exchange) *breach {
	before, _ := t.explain(t.log[:len(t.log)-len(latest)], t.earliestExpiry)
	x := latest[0]
	ruled := before.rule(x.request, x.got)
	switch {
	case x.racing:
		t.suspect = t.script.contract
	case ruled.want.code == insufficientFunds && x.op == debit && x.got == ruled.want:
		t.suspect = "V4" // rightly refused: what remains to be seen is that nothing moved
	case ruled.contract != "":
		t.suspect = ruled.contract
	}
	for _, x := range latest {
		if x.flaw != "" {
			return &breach{cmp.Or(before.rule(x.request, x.got).contract, t.suspect), fmt.Sprintf("%s %s: %s", x.method(), x.path(), x.flaw)}
		}
	}
	if _, ok := t.explain(t.log, t.earliestExpiry); ok {
		return nil
	}
	if _, ok := t.explain(t.log, t.anyExpiry); ok {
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
	if _, ok := t.explain(slices.DeleteFunc(slices.Clone(t.log), missed), t.earliestExpiry); ok && t.suspect != "V6" {
		return &breach{"V5", "a lookup missed a debit that had been acknowledged"}
	}
	return &breach{t.suspect, fmt.Sprintf("the replies to these %d concurrent requests could not come from taking them one at a time, in any order", requests)}
}

// earliestExpiry is by our clock alone, so that skew accuses nobody. A wallet
// that states expiresAt in whole seconds may have rounded it down.
func (t *trial) earliestExpiry(x exchange) time.Time {
	if x.roundedExpiry {
		return x.sent.Add(x.ttl - time.Second - clockSlack)
	}
	return x.sent.Add(x.ttl - clockSlack)
}

// anyExpiry lets the holds that are meant to run out do so at any time.
func (t *trial) anyExpiry(x exchange) time.Time {
	if x.ttl < longTTL {
		return x.sent
	}
	return t.earliestExpiry(x)
}

// explain looks for an order of the exchanges, true to real time, in which the
// model gives every reply. It returns the account at the end of that order.
func (t *trial) explain(log []exchange, earliestExpiry func(exchange) time.Time) (model, bool) {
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

// operations adds each hold's expiry as a call that never returns. Of copies
// with one outcome it keeps two, stretched over the rest: the others change
// nothing, and twenty would make a million orders to try.
func (t *trial) operations(log []exchange, earliestExpiry func(exchange) time.Time) (operations []porcupine.Operation) {
	type sameness struct {
		request
		outcome
		stage int
	}
	twins, expiries := map[sameness][]int{}, map[string]int64{}
	for _, x := range log {
		call, answer := t.offset(x.sent), t.offset(x.answered)
		same := sameness{x.request, x.got, x.stage}
		if len(twins[same]) < 2 {
			twins[same] = append(twins[same], len(operations))
			operations = append(operations, porcupine.Operation{Input: x.request, Output: x.got, Call: call, Return: answer})
		} else {
			for _, i := range twins[same] {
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
