package run

import (
	"fmt"
	"time"

	"safeledger/invariants/history"
	"safeledger/reports/page"
)

// refundWaits times each refund or release. The wait starts when the money was both taken and
// known to be owed, and ends when the customer had it back. unpaid counts those that never
// ended.
func refundWaits(h *history.History) (waits page.Spread, unpaid int) {
	due, taken := map[string]history.Time{}, map[string]history.Time{}
	for _, e := range h.Ledger.Events {
		if _, seen := due[e.PaymentID]; e.To == "REVERSAL_PENDING" && !seen {
			due[e.PaymentID] = e.At
		}
	}
	for i := range h.Wallet.Journal {
		e := &h.Wallet.Journal[i]
		id := paymentOf(e)
		since, owed := due[id]
		if !owed || e.Result != history.Applied {
			continue
		}
		switch takenAt, out := taken[id]; {
		case e.Op == history.OpDebit || e.Op == history.OpHold:
			taken[id] = e.At
		case out && (e.Op == history.OpCredit || e.Op == history.OpRelease || e.Op == history.OpExpire):
			waits = append(waits, max(e.At-max(since, takenAt), 0))
			delete(taken, id)
		}
	}
	return page.NewSpread(waits), len(taken)
}

func (d describer) addRefunds() {
	waits, unpaid := refundWaits(d.h)
	owed := textIf(unpaid > 0, "; "+page.Count(unpaid)+" never paid")
	if len(waits) == 0 {
		d.addFact("Refunds", "none paid"+owed)
		return
	}
	d.addFact("Refunds", fmt.Sprintf("%s paid; wait: %s%s", page.Count(len(waits)), waits, owed))
	unit, name := page.Unit(waits.At(1))
	paid := page.Series{Name: "refunds and releases", Style: page.Steps, Colour: page.Green}
	paid.Add(0, 0)
	points := min(len(waits), slots)
	for i := 1; i <= points; i++ {
		share := float64(i) / float64(points)
		paid.Add(float64(waits.At(share))/float64(unit), 100*share*float64(len(waits))/float64(len(waits)+unpaid))
	}
	d.Figures = append(d.Figures, page.Chart{Title: "How long customers waited for refunds",
		Caption: "From when the money was both taken and known to be owed.",
		X:       page.Axis{Label: "Wait (" + name + ")"}, Y: page.Axis{Label: "Paid by then (%)", Max: 104},
		Series: []page.Series{paid}}.Draw())
}

// addLandings reports landing delays: the time from a request's reaching the wallet to its
// taking effect.
func (d describer) addLandings() {
	var longest [slots]time.Duration
	var overall time.Duration
	var landed, beyond int
	window := d.h.Settings.SettleWindow
	for i := range d.h.Wallet.Journal {
		e := &d.h.Wallet.Journal[i]
		if e.Result != history.Applied || e.Op == history.OpExpire || e.Op == history.OpLegacy || e.Op == history.OpTopUp {
			continue
		}
		delay := e.At - e.ReceivedAt
		slot := d.whole.Slot(e.ReceivedAt, slots)
		longest[slot] = max(longest[slot], delay)
		overall = max(overall, delay)
		landed++
		if delay > window {
			beyond++
		}
	}
	if landed == 0 {
		return
	}
	d.addFact("Landing delay", fmt.Sprintf("longest %s; %s past the %s settle window", page.Span(overall), page.Count(beyond), page.Span(window)))
	if overall < minNoticeableDelay {
		return
	}
	unit, name := page.Unit(max(overall, window))
	inside := page.Series{Name: "longest delay", Style: page.Dots, Colour: page.Blue}
	outside := page.Series{Name: "past the window", Style: page.Crosses, Colour: page.Vermilion}
	for slot, delay := range longest {
		x, y := d.whole.Edge(float64(slot)+0.5, slots), float64(delay)/float64(unit)
		if delay > window {
			outside.Add(x, y)
		} else if delay >= minNoticeableDelay {
			inside.Add(x, y)
		}
	}
	d.plot(d.whole, page.Chart{Title: "Landing delays against the settle window", Caption: "From reaching the wallet to taking effect, if over 0.1 s.",
		Y:      page.Axis{Label: "Delay (" + name + ")"},
		Series: []page.Series{inside, outside, horizontalLine(d.whole, "settle window", float64(window)/float64(unit))}})
}

func (d describer) addDrift() {
	var bySlot [slots]int
	total := 0
	for _, e := range d.h.Ledger.Events {
		if e.Type == "ReconciliationDriftDetected" {
			bySlot[d.whole.Slot(e.At, slots)]++
			total++
		}
	}
	if total == 0 {
		d.addFact("Drift", "none reported")
		return
	}
	d.addFact("Drift", page.Plural(total, "late movement")+" reported")
	sum := 0
	found := page.Series{Name: "reported so far", Style: page.Steps, Colour: page.Vermilion}
	found.Add(0, 0)
	for slot, n := range bySlot {
		sum += n
		found.Add(d.whole.Edge(float64(slot)+0.5, slots), float64(sum))
	}
	d.plot(d.whole, page.Chart{Title: "Drift", Caption: "Movements that landed after we had closed their payment.",
		Y: page.Axis{Label: "Movements", Whole: true}, Series: []page.Series{found}})
}
