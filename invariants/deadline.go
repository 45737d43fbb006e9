package invariants

import (
	"fmt"
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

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
		if a == nil || a.Replayed || e.World != fault.Sim {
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
