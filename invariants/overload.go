package invariants

import (
	"cmp"
	"slices"

	"safeledger/invariants/history"
)

// request is one till's payment request, for as long as an instance had it in hand.
type request struct {
	history.Window
	account, mode string
}

// load is each instance's payment requests, in order of their start.
type load struct {
	byInstance map[int][]request
	longest    history.Time
}

func (e *evidence) loadIndex() *load {
	if e.load != nil {
		return e.load
	}
	e.load = &load{byInstance: map[int][]request{}}
	for i := range e.cases {
		sale := e.cases[i].sale
		for j := range sale.Exchanges {
			if sent := &sale.Exchanges[j]; sent.Kind == history.Pay {
				r := request{history.Window{From: sent.SentAt, To: sent.DoneAt}, sale.Account, e.cases[i].Mode}
				if sent.Code == 0 { // it outlives its till
					r.To += e.Settings.ServerTotal
				}
				e.load.byInstance[sent.Instance], e.load.longest = append(e.load.byInstance[sent.Instance], r), max(e.load.longest, r.To-r.From)
			}
		}
	}
	for _, requests := range e.load.byInstance {
		slices.SortFunc(requests, func(a, b request) int { return cmp.Compare(a.From, b.From) })
	}
	return e.load
}

// overloaded reports whether an instance that the sale tried had more payments in
// hand than permits. It is no excuse if one other account, or the other kind of
// call, had nearly all of them. The sale was then owed its share, unless it had no time to wait for that.
func (e *evidence) overloaded(c *caseFile, permits int) bool {
	x := e.loadIndex()
	from, to := c.CreatedAt-slack, c.DecidedAt
	return slices.ContainsFunc(c.sale.Exchanges, func(sent history.Exchange) bool {
		if sent.Kind != history.Pay || sent.SentAt > c.CreatedAt+slack {
			return false
		}
		requests := x.byInstance[sent.Instance]
		end, _ := slices.BinarySearchFunc(requests, to+1, func(r request, t history.Time) int { return cmp.Compare(r.From, t) })
		inHand, alike, busiestOther, byAccount := 0, 0, 0, map[string]int{}
		for i := end - 1; i >= 0 && requests[i].From >= from-x.longest; i-- {
			r := requests[i]
			if r.To <= from {
				continue
			}
			inHand++
			if r.account == c.Account || r.mode == c.Mode || r.mode == "STAND_IN" {
				alike++
			}
			if r.account != c.Account {
				byAccount[r.account]++
				busiestOther = max(busiestOther, byAccount[r.account])
			}
			if inHand > permits && min(alike, inHand-busiestOther) > permits/4 {
				return true
			}
		}
		return inHand > permits && e.shortOfTime(c)
	})
}
