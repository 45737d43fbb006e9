package contract

import (
	"math"
	"time"

	"github.com/anishathalye/porcupine"
)

// expiryRule says when a hold may expire. If only a looser rule explains the replies, then a hold
// expired at the wrong time.
type expiryRule int

const (
	asPromised expiryRule = iota
	anyTimeEarlier
	anyTimeLater
)

// maxLooseExpiries keeps the search small when any hold may expire at any time.
const maxLooseExpiries = 6

// linearize starts from the checkpoint, and looks for an order of the exchanges that respects
// real time and in which the model gives every reply. It returns the account at the end of that
// order, and whether there is such an order.
func (t *trial) linearize(log []exchange, rule expiryRule) (model, bool) {
	state := t.checkpoint
	if len(log) == 0 || rule != asPromised && len(t.placed) > maxLooseExpiries {
		return state, len(log) == 0
	}
	account := porcupine.Model{
		Init: func() any { return t.checkpoint },
		Step: func(m, q, got any) (bool, any) {
			ruled := m.(model).rule(q.(request), got.(outcome))
			return ruled.want == got, ruled.next
		},
		Equal: func(a, b any) bool { return a.(model).equal(b.(model)) },
	}
	result, info := porcupine.CheckOperationsVerbose(account, append(t.calls(log), t.expiries(log, rule)...), 0)
	if result != porcupine.Ok {
		return state, false
	}
	for _, o := range info.PartialLinearizationsOperations()[0][0] {
		state = state.rule(o.Input.(request), o.Output.(outcome)).next
	}
	return state, true
}

func (t *trial) offset(moment time.Time) int64 { return int64(moment.Sub(t.started)) }

// calls turns the log into porcupine's input.
//
// Of the requests in a stage that are alike and got the same outcome, it keeps two and widens
// their time spans to cover the rest. The others change nothing, and twenty of them would make
// a million orders to try.
func (t *trial) calls(log []exchange) (calls []porcupine.Operation) {
	type likeness struct {
		request
		outcome
		stage int
	}
	kept := map[likeness][]int{} // indexes into calls
	for _, x := range log {
		call, answer := t.offset(x.since), t.offset(x.answered)
		same := likeness{x.request, x.got, x.stage}
		if x.got.code == insufficientFunds {
			same.request.reference, same.key = "", ""
		}
		if len(kept[same]) < 2 {
			kept[same] = append(kept[same], len(calls))
			calls = append(calls, porcupine.Operation{Input: x.request, Output: x.got, Call: call, Return: answer})
			continue
		}
		for _, i := range kept[same] {
			calls[i].Call, calls[i].Return = min(calls[i].Call, call), max(calls[i].Return, answer)
		}
	}
	return calls
}

// expiries adds each hold's expiry as a call that lasts for as long as the hold may expire.
func (t *trial) expiries(log []exchange, rule expiryRule) (calls []porcupine.Operation) {
	var end int64
	for _, x := range log {
		end = max(end, t.offset(x.answered))
	}
	for reference, p := range t.placed {
		call := porcupine.Operation{Input: request{op: expiry, reference: reference}, Output: outcome{}, Call: t.offset(p.earliest), Return: t.offset(p.latest)}
		switch rule {
		case anyTimeEarlier:
			call.Call = t.offset(p.since)
		case anyTimeLater:
			call.Return = math.MaxInt64
		}
		if call.Call <= end {
			calls = append(calls, call)
		}
	}
	return calls
}
