package invariants

import (
	"fmt"
	"slices"
	"time"

	"safeledger/invariants/history"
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
			if problem := c.misanswered(x); problem != "" {
				f.blame(c, "%s", problem)
			}
		}
		if firsts > 1 {
			f.blame(c, "%d answers each claimed to be the first", firsts)
		}
	})
}

func (c *caseFile) misanswered(x *history.Exchange) string {
	switch {
	case x.Code == 0 || x.Code == 503 || x.Kind == history.Pay && x.Code == 409:
	case x.Kind == history.Pay && x.Code == 201:
		if x.Body != c.answer.Body {
			return fmt.Sprintf("one key got two answers: %s and %s", c.answer.Body, x.Body)
		}
	case x.Kind == history.Reverse && x.Code == 202:
		if first := c.asked(history.Reverse, 202); x.Body != first.Body {
			return fmt.Sprintf("one reversal got two answers: %s and %s", first.Body, x.Body)
		}
	case x.Kind == history.PayChanged:
		if x.Code != 422 && !c.tombstone() {
			return fmt.Sprintf("the key with another amount got %d, not 422", x.Code)
		}
	case x.Code != 200:
		return fmt.Sprintf("a well-formed %s request got %d %s", x.Kind, x.Code, x.Status)
	}
	return ""
}

// overrun is how far past a deadline an answer may come: the trip there and back, and the commit.
const overrun = 50 * time.Millisecond

func deadlineSLI(e *evidence, f *findings) {
	inTime := 0
	var firstLate *caseFile
	e.each(f, func(c *caseFile) bool { return c.sale != noSale }, func(c *caseFile) {
		a := c.answer
		if a != nil && a.DoneAt-c.sale.PlannedAt <= history.Patience {
			inTime++
		} else if firstLate == nil {
			firstLate = c
		}
		// Only virtual time is free of noise at this scale.
		if a == nil || a.Replayed || e.World != "sim" {
			return
		}
		allowed := e.Settings.ServerTotal
		if c.sale.Deadline > 0 {
			allowed = min(allowed, c.sale.Deadline)
		}
		if took := a.DoneAt - a.SentAt; took > allowed+overrun && !e.hindered(a.SentAt, a.DoneAt) {
			f.blame(c, "the answer took %s, though the deadline was %s and nothing held the service up", took, allowed)
		}
	})
	if f.Examined == 0 {
		return
	}
	objective := e.Expect.DeadlineSLI
	f.Note = fmt.Sprintf("%.2f%% decided within 3 s", 100*float64(inTime)/float64(f.Examined))
	if objective == 0 {
		return
	}
	f.Note += fmt.Sprintf("; the objective is %.2f%%", 100*objective)
	lastSale := slices.MaxFunc(e.Sales, func(a, b history.Sale) int { return int(a.PlannedAt - b.PlannedAt) }).PlannedAt
	if slices.ContainsFunc(e.Stalls, func(w history.Window) bool {
		return w.To-w.From > history.Patience/10 && w.From < lastSale+history.Patience
	}) {
		f.doubt("%s; but the load generator itself lagged", f.Note)
	} else if float64(inTime) < objective*float64(f.Examined)-1e-9 {
		f.blame(firstLate, "%s", f.Note)
	}
}
