package invariants

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

// request is one till's payment request, for as long as an instance had it in hand.
type request struct {
	history.Window
	account, mode string
	scope         string // empty if its credentials may be another's
}

// bodyStall is how long a simulated till takes over a request of the form stalled-body.
const bodyStall = time.Second

// load is each instance's payment requests, in order of their start.
type load struct {
	byInstance map[int][]request
	others     map[int][]request // the requests that are no payments
	longest    history.Time
	keyChecked map[scopeAt]history.Time // by when an instance had first accepted a scope's key
}

type scopeAt struct {
	instance int
	scope    string
}

func (e *evidence) loadIndex() *load {
	if e.load != nil {
		return e.load
	}
	e.load = &load{byInstance: map[int][]request{}, others: map[int][]request{}, keyChecked: map[scopeAt]history.Time{}}
	for i := range e.cases {
		sale := e.cases[i].sale
		for j := range sale.Exchanges {
			sent := &sale.Exchanges[j]
			r := request{history.Window{From: sent.SentAt, To: sent.DoneAt}, sale.Account, e.cases[i].Mode, sale.Scope}
			if sent.Kind == history.Improper {
				r.scope = ""
			} else if first, checked := e.load.keyChecked[scopeAt{sent.Instance, r.scope}]; sent.Code/100 == 2 && (!checked || sent.DoneAt < first) {
				e.load.keyChecked[scopeAt{sent.Instance, r.scope}] = sent.DoneAt
			}
			if sent.Form == "stalled-body" && sent.Code != 0 { // It is not in hand while its body is awaited.
				r.From = min(r.To, r.From+bodyStall)
			}
			if sent.Code == 0 { // It may outlive its till, and a pause of its instance.
				for hit := range e.wideHits(sent.Instance, r.From, r.To, fault.FreezesSender) {
					r.To = max(r.To, hit.To)
				}
				r.To += max(history.Patience, e.Settings.ServerTotal+time.Second)
			}
			e.load.longest = max(e.load.longest, r.To-r.From)
			if sent.Kind == history.Pay {
				e.load.byInstance[sent.Instance] = append(e.load.byInstance[sent.Instance], r)
			} else {
				e.load.others[sent.Instance] = append(e.load.others[sent.Instance], r)
			}
		}
	}
	for _, requests := range slices.Concat(slices.Collect(maps.Values(e.load.byInstance)), slices.Collect(maps.Values(e.load.others))) {
		slices.SortFunc(requests, func(a, b request) int { return cmp.Compare(a.From, b.From) })
	}
	return e.load
}

// inHand lists those of an instance's requests that overlap a span.
func (e *evidence) inHand(requests []request, from, to history.Time) (overlapping []request) {
	end, _ := slices.BinarySearchFunc(requests, to+1, func(r request, t history.Time) int { return cmp.Compare(r.From, t) })
	for i := end - 1; i >= 0 && requests[i].From >= from-e.loadIndex().longest; i-- {
		if requests[i].To > from {
			overlapping = append(overlapping, requests[i])
		}
	}
	return overlapping
}

// requestsInHand counts the requests of any kind that an instance had at some moment of an exchange.
func (e *evidence) requestsInHand(x *history.Exchange) int {
	l := e.loadIndex()
	return len(e.inHand(l.byInstance[x.Instance], x.SentAt, x.DoneAt)) + len(e.inHand(l.others[x.Instance], x.SentAt, x.DoneAt))
}

// crowdedOutByOneScope reports whether a request was refused with no wait, though all the others that its
// instance had were of one other scope. It was then owed the next place. An instance knows a key's scope
// only once it has checked that key, so this is judged only if it is sure to have checked both.
func (e *evidence) crowdedOutByOneScope(c *caseFile, x *history.Exchange) bool {
	const atOnce, timeToWait = 20 * time.Millisecond, 500 * time.Millisecond
	hurried := x.Kind != history.PaymentStatus && (c.sale.Deadline > 0 || x.Kind == history.Pay && x.SentAt > c.sale.PlannedAt+history.Patience-timeToWait)
	forgetsKeys := slices.ContainsFunc(e.Faults, func(f history.Fault) bool {
		return f.Kind.Target() == fault.Instance || f.Kind == fault.OperatorRevokeKey
	})
	if e.World != fault.Sim || e.more.MaxInFlight < 2 || x.Kind == history.Improper || x.DoneAt-x.SentAt > atOnce || hurried || forgetsKeys {
		return false
	}
	l, inHand := e.loadIndex(), map[string]int{}
	from := x.SentAt - e.more.DecisionCall // A request that has ended since then may have left its place to one that was waiting.
	for _, r := range slices.Concat(e.inHand(l.byInstance[x.Instance], from, x.DoneAt), e.inHand(l.others[x.Instance], from, x.DoneAt)) {
		if at, checked := l.keyChecked[scopeAt{x.Instance, r.scope}]; !checked || at > r.From {
			return false
		}
		inHand[r.scope]++
	}
	return len(inHand) == 2 && inHand[c.sale.Scope] == 1
}

// overloaded reports whether an instance that the sale tried had more payments in
// hand than permits. It is no excuse if one other account, or the other kind of
// call, had nearly all of them. The sale was then owed its share, unless it had no time to wait for that.
func (e *evidence) overloaded(c *caseFile, permits int) bool {
	return c.anyDecider(func(c *caseFile, x *history.Exchange) bool {
		requests := e.inHand(e.loadIndex().byInstance[x.Instance], c.CreatedAt-slack, c.DecidedAt)
		if len(requests) <= permits {
			return false
		}
		alike, busiestOther, byAccount := 0, 0, map[string]int{}
		for _, r := range requests {
			if r.account == c.Account || r.mode == c.Mode || r.mode == "STAND_IN" {
				alike++
			}
			if r.account != c.Account {
				byAccount[r.account]++
				busiestOther = max(busiestOther, byAccount[r.account])
			}
		}
		before := e.timeLost(c, x, c.DecidedAt, history.CallScope, history.CallBegin, history.CallFraud)
		return min(alike, len(requests)-busiestOther) > permits/4 || e.timeout(c, x, x.SentAt+before+e.allowance(), atRest) < 2*e.more.DecisionCall
	})
}
