package run

import (
	"fmt"
	"slices"
	"strings"

	"safeledger/invariants/history"
	"safeledger/reports/page"
)

// LogText is the service's log, as a history has kept it.
func LogText(h *history.History) []byte {
	var text []byte
	for _, n := range h.Notes {
		if n.Level != "" {
			line := joinWords(n.Text, textIf(n.PaymentID != "", "payment="+n.PaymentID), textIf(len(n.Source) > 0, "["+strings.Join(n.Source, "")+"]"))
			text = fmt.Appendf(text, "%12.6f instance-%d %-5s %s\n", n.To.Seconds(), n.Instance, n.Level, page.Line(line))
		}
	}
	if len(h.Notes) >= history.MaxNotes {
		text = append(text, "The record is full, and ends here.\n"...)
	}
	return text
}

func noteStep(h *history.History, n *history.Note) step {
	text := joinWords(n.Level, n.Text)
	if took := n.To - n.From; took >= minNoticeableDelay {
		text += ", " + page.Span(took) + " after it was sent"
	}
	if h.Instances > 1 {
		text += fmt.Sprint(" (instance ", n.Instance, ")")
	}
	at := n.To
	if n.To-n.From < minNoticeableDelay && !strings.Contains(n.Text, " call: ") { // A commit comes before its effect, and a call's outcome after.
		at = n.From
	}
	return step{At: at, Lane: serviceLane, Text: text, Source: n.Source, began: n.From, logged: n.Level != "", breaker: isBreakerChange(n)}
}

// serviceSteps are what the instances logged and did about a payment. A line that names no payment
// belongs to it if it was logged at the very instant at which one of its calls ended.
func serviceSteps(h *history.History, ids []string) (steps []step) {
	var own *history.Note
	for i := range h.Notes {
		switch n := &h.Notes[i]; {
		case slices.Contains(ids, n.PaymentID):
			own = n
		case n.PaymentID != "" || isBreakerChange(n) || own == nil || own.To != n.To || own.Instance != n.Instance:
			continue
		}
		steps = append(steps, noteStep(h, &h.Notes[i]))
	}
	return steps
}

func isBreakerChange(n *history.Note) bool {
	return n.Level != "" && strings.HasPrefix(n.Text, "breaker ")
}

// breakerSteps are the changes of breakers during a span, and the openings that were still in force when it began.
func breakerSteps(h *history.History, during history.Window) (steps []step) {
	var before []*history.Note
	breakerOf := func(n *history.Note) string { // Its first two attributes name it.
		words := slices.DeleteFunc(strings.Fields(n.Text), func(word string) bool {
			return !strings.HasPrefix(word, "caller=") && !strings.HasPrefix(word, "operation=")
		})
		return fmt.Sprint(n.Instance, words)
	}
	for i := range h.Notes {
		if n := &h.Notes[i]; isBreakerChange(n) && n.To < during.From {
			before = append(slices.DeleteFunc(before, func(earlier *history.Note) bool { return breakerOf(earlier) == breakerOf(n) }), n)
		} else if isBreakerChange(n) && n.To <= during.To {
			steps = append(steps, noteStep(h, n))
		}
	}
	for _, n := range before {
		if strings.HasPrefix(n.Text, "breaker opened") {
			steps = append(steps, noteStep(h, n))
		}
	}
	return steps
}

// deliverySteps are the events of a payment that the sink accepted.
func deliverySteps(h *history.History, ids []string) (steps []step) {
	for _, d := range h.Deliveries {
		if slices.Contains(ids, d.PaymentID) {
			steps = append(steps, step{At: d.At, Lane: sinkLane, Text: fmt.Sprintf("takes event %d, %s", d.Seq, d.Type)})
		}
	}
	return steps
}
