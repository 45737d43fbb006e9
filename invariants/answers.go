package invariants

import (
	"cmp"
	"fmt"
	"slices"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

func oneAnswer(e *evidence, f *findings) {
	for _, c := range e.repeatedKeys {
		f.blame(c, "the ledger has more than one payment under this key")
	}
	e.each(f, func(*caseFile) bool { return true }, func(c *caseFile) {
		sale := c.sale
		if c.stored() && !c.tombstone() && (c.Account != sale.Account || c.Amount != sale.Amount || c.Currency != sale.Currency) {
			f.blame(c, "the ledger has %d %s from %s, which no till asked for under this key", c.Amount, c.Currency, c.Account)
		}
		if a := c.answer; a != nil && (a.ID != c.ID || c.State == "PENDING" || a.Reason != c.Reason || (a.Status == "APPROVED") != (c.Reason == "")) {
			f.blame(c, "the till was told %s, but the ledger has %s %s", a.Body, c.State, c.Reason)
		}
		firsts := 0
		for i := range sale.Exchanges {
			x := &sale.Exchanges[i]
			if x.Kind == history.Pay && x.Code == 201 && !x.Replayed {
				firsts++
			}
			if problem := e.misanswered(c, x); problem != "" {
				f.blame(c, "%s", problem)
			}
		}
		if firsts > 1 {
			f.blame(c, "%d answers each claimed to be the first", firsts)
		}
	})
}

// misanswered says what is wrong with one answer to a till, if anything is.
func (e *evidence) misanswered(c *caseFile, x *history.Exchange) string {
	switch {
	case x.Kind == history.Improper: // That is for replies-are-true.
	case x.Code == 0 || x.Code == 503 || x.Kind == history.Pay && x.Code == 409: // These only tell the till to ask again.
	case x.Kind == history.Pay && x.Code == 201:
		if x.Body != c.answer.Body {
			return fmt.Sprintf("one key got two answers: %s and %s", c.answer.Body, x.Body)
		}
	case x.Kind == history.Reverse && x.Code == 202:
		first := c.sale.Exchanges[slices.IndexFunc(c.sale.Exchanges, func(other history.Exchange) bool {
			return other.Kind == x.Kind && other.Code == x.Code && other.ReversalKey == x.ReversalKey
		})]
		if x.Body != first.Body {
			return fmt.Sprintf("one reversal got two answers: %s and %s", first.Body, x.Body)
		}
	case x.Kind == history.PayChanged:
		if x.Code != 422 && !c.tombstone() {
			return fmt.Sprintf("the key with another %s got %d, not 422", cmp.Or(x.Form, "amount"), x.Code)
		}
	case x.Kind == history.PaymentStatus && (x.Code == 409 || x.Code == 404 && (!c.stored() || e.storedBy(c) > x.SentAt-slack)): // It came early.
	case x.Code != 200:
		return fmt.Sprintf("a well-formed %s request got %d %s", x.Kind, x.Code, x.Status)
	}
	return ""
}

// storedBy is when every reader could see a payment. In a real world its row bears the time at which the insert began.
func (e *evidence) storedBy(c *caseFile) history.Time {
	if e.World == fault.Sim {
		return c.CreatedAt
	}
	return c.DecidedAt
}
