package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/reports/page"
	"safeledger/scenarios/fault"
)

const (
	maxTimelines = 12  // for one run
	maxSteps     = 100 // in one timeline
)

// The lanes of a timeline.
const (
	tillLane    = "till"
	serviceLane = "service"
	ledgerLane  = "ledger"
	walletLane  = "wallet"
	sinkLane    = "sink"
	faultLane   = "fault"
	judgeLane   = "judge"
)

// step is one thing that happened to a payment.
type step struct {
	At    history.Time
	Lane  string
	Text  string
	Probe bool // The harness only checked an answer.

	// The rest is for the service's lane.
	Source  []string
	Suspect bool // In this step the service left the rules.
	began   history.Time
	logged  bool // It is a line of the log.
	breaker bool // That line is about a breaker, and so about no one payment.
}

// Brief is the code behind the step, as a lane has room for it: two functions, unless the step is the suspect.
func (s step) Brief() (positions []string) {
	for depth, position := range s.Source {
		if depth < 2 || s.Suspect {
			positions = append(positions, strings.Replace(position, " service/", " ", 1))
		}
	}
	return positions
}

// Where is the code behind the step, on one line.
func (s step) Where() string { return strings.Join(s.Source, " ← ") }

// When is the step's time as shown.
func (s step) When() string { return page.Offset(s.At) }

// Timeline is one payment's steps across till, service, ledger and wallet, as plain text, with what the checks say of it.
// Either the sale's key or the payment's id is enough; it is empty if h has neither.
func Timeline(h *history.History, key, paymentID string, checks ...verdict.Check) string {
	return newStory(h, verdict.Violation{Key: key, PaymentID: paymentID}, checks).text()
}

func formatTimeline(steps []step) string {
	var b strings.Builder
	for _, s := range steps {
		fmt.Fprintf(&b, "%11s  %-7s %s", page.Line(s.When()), s.Lane, page.Line(s.Text))
		if len(s.Source) > 0 {
			fmt.Fprintf(&b, "  [%s]", page.Line(strings.Join(s.Brief(), " ← ")))
		}
		b.WriteByte('\n')
	}
	return b.String()
}

// paymentTimeline is a payment's steps in order of time, with the judge's departures among them.
func paymentTimeline(h *history.History, key, paymentID string, departures ...step) []step {
	var steps []step
	var ids []string
	number := 0 // of the sale
	if paymentID != "" {
		ids = append(ids, paymentID)
	}
	// Scopes may use the same key, so the payment's own scope is the one that counts.
	inScope := func(string) bool { return true }
	if at := slices.IndexFunc(h.Ledger.Payments, func(p history.Payment) bool { return p.ID == paymentID }); at >= 0 {
		inScope = func(scope string) bool { return scope == h.Ledger.Payments[at].Scope }
	}
	var rows []*history.Payment
	for i := range h.Ledger.Payments {
		if p := &h.Ledger.Payments[i]; p.ID == paymentID || key != "" && p.Key == key && inScope(p.Scope) {
			rows = append(rows, p)
			ids = append(ids, p.ID)
			key = cmp.Or(key, p.Key)
		}
	}
	for i := range h.Sales {
		if sale := &h.Sales[i]; sale.Key == key && inScope(sale.Scope) {
			steps = append(steps, tillSteps(sale)...)
			number = sale.Number
			if h.World == fault.External {
				ids = append(ids, referencesOf(h, sale)...)
			}
			if answer := sale.Decision(); answer != nil && answer.ID != "" {
				ids = append(ids, answer.ID)
			}
		}
	}
	for _, p := range rows {
		steps = append(steps, step{At: p.CreatedAt, Lane: ledgerLane, Text: joinWords("stores payment", textIf(p.ID != paymentID || len(p.ID) < idLength, p.ID), p.Mode)})
	}
	for i := range h.Wallet.Journal {
		if e := &h.Wallet.Journal[i]; slices.ContainsFunc(ids, func(id string) bool { return madeFor(e, id) }) {
			steps = append(steps, walletSteps(h, e)...)
		}
	}
	for _, e := range h.Ledger.Events {
		if slices.Contains(ids, e.PaymentID) {
			steps = append(steps, step{At: e.At, Lane: ledgerLane, Text: fmt.Sprintf("%s → %s (%s)", e.From, e.To, e.Type)})
		}
	}
	if len(steps) == 0 {
		return nil
	}
	steps = sortByTime(slices.Concat(steps, causeSteps(h, number, ids), deliverySteps(h, ids), serviceSteps(h, ids), departures))
	for _, departure := range departures {
		markSuspect(steps, departure.At)
	}
	during := history.Window{From: steps[0].At, To: steps[0].At}
	for _, s := range steps {
		if !s.Probe {
			during.To = s.At
		}
	}
	steps = shorten(sortByTime(slices.Concat(faultSteps(h, during), steps, breakerSteps(h, during))))
	if len(h.Notes) >= history.MaxNotes && h.Notes[len(h.Notes)-1].To < during.To {
		steps = sortByTime(append(steps, step{At: h.Notes[len(h.Notes)-1].To, Lane: faultLane, Text: "the record of the service's steps is full, and ends here"}))
	}
	for _, p := range rows {
		end := joinWords("ends as", p.State, p.Reason, textIf(p.Queue != "" && p.Queue != "none", "in queue "+p.Queue), textIf(p.Drifted, "after drift"))
		steps = append(steps, step{At: max(h.EndedAt, steps[len(steps)-1].At), Lane: ledgerLane, Text: end})
	}
	return steps
}

// referencesOf are those under which another team's service has moved a sale's money. Its amount tells it from the account's other sales.
func referencesOf(h *history.History, sale *history.Sale) (references []string) {
	for i := range h.Wallet.Journal {
		if e := &h.Wallet.Journal[i]; e.Account == sale.Account && e.Amount == sale.Amount && e.Op != history.OpLegacy && e.Op != history.OpTopUp {
			references = append(references, paymentOf(e))
		}
	}
	return references
}

// madeFor reports whether a wallet call was made for a payment, even under a reference that is wrong.
func madeFor(e *history.Entry, id string) bool {
	return paymentOf(e) == id || len(id) == idLength && strings.Contains(e.Reference, id)
}

const idLength = 36

// paymentOf is the id of the payment that a wallet call was made for.
func paymentOf(e *history.Entry) string { return strings.TrimPrefix(e.Reference, "rev-") }

func sortByTime(steps []step) []step {
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.At, b.At) })
	return steps
}

func tillSteps(sale *history.Sale) (steps []step) {
	asks := map[string]string{
		history.Pay:           fmt.Sprintf("pays %s from %s", page.Money(sale.Amount, sale.Currency), sale.Account),
		history.PayChanged:    "reuses the key for another sale",
		history.Improper:      "sends an improper request",
		history.Reverse:       "reverses",
		history.PaymentStatus: "asks about the payment",
		history.ReverseStatus: "asks about the reversal",
	}
	for _, e := range sale.Exchanges {
		heard, probe := "gets no reply", isProbe(sale, &e)
		if e.Code != 0 {
			heard = joinWords(fmt.Sprint("hears ", e.Code), e.Status, e.Reason, textIf(e.StandIn, "(stand-in)"), textIf(e.Replayed, "(replayed)"))
		}
		steps = append(steps, step{At: e.SentAt, Lane: tillLane, Text: fmt.Sprintf("%s%s, at instance %d", cmp.Or(asks[e.Kind], e.Kind), textIf(e.Form != "", " ("+e.Form+")"), e.Instance), Probe: probe},
			step{At: e.DoneAt, Lane: tillLane, Text: heard, Probe: probe})
	}
	return steps
}

// isProbe reports whether a request is one that no real till needs: anything but a sale or a
// reversal, or a repeat of one that had its answer.
func isProbe(sale *history.Sale, e *history.Exchange) bool {
	return e.Kind != history.Pay && e.Kind != history.Reverse || slices.ContainsFunc(sale.Exchanges, func(earlier history.Exchange) bool {
		return earlier.Kind == e.Kind && earlier.ReversalKey == e.ReversalKey && earlier.Code/100 == 2 && earlier.DoneAt < e.SentAt
	})
}

func walletSteps(h *history.History, e *history.Entry) (steps []step) {
	text := joinWords(e.Op, textIf(e.Amount != 0 && e.Op != history.OpLookup, page.Money(e.Amount, e.Currency)), e.Result)
	if e.Op != history.OpLookup && len(strings.TrimPrefix(e.Reference, "rev-")) > idLength {
		text += ", under the reference " + e.Reference
	}
	if late := e.At - e.ReceivedAt; late >= minNoticeableDelay && e.Op != history.OpExpire {
		steps = append(steps, step{At: e.ReceivedAt, Lane: walletLane, Text: "receives a " + e.Op})
		text += ", " + page.Span(late) + " after it came"
	}
	for _, i := range e.Faults {
		if i >= 0 && i < len(h.Faults) {
			text += ", struck by " + string(h.Faults[i].Kind)
		}
	}
	return append(steps, step{At: e.At, Lane: walletLane, Text: text + textIf(e.Unclear, "; the caller never learns this")})
}

// causeSteps are the hits on a payment's own calls, and what operators did to it.
func causeSteps(h *history.History, sale int, ids []string) (steps []step) {
	kind := func(i int) string {
		if i < 0 || i >= len(h.Faults) {
			return "a fault"
		}
		return string(h.Faults[i].Kind)
	}
	for _, hit := range h.Hits {
		if sale != 0 && hit.Sale == sale || slices.Contains(ids, hit.PaymentID) {
			steps = append(steps, step{At: hit.From, Lane: faultLane, Text: joinWords(kind(hit.Fault), "hits its", hit.Call, "call:", cmp.Or(hit.Error, "delayed"), textIf(hit.Error == "" && hit.Delay > 0, "by "+page.Span(hit.Delay)))})
		}
	}
	for _, command := range h.Commands {
		if command.Done && slices.Contains(ids, command.PaymentID) {
			steps = append(steps, step{At: command.From, Lane: ledgerLane, Text: kind(command.Fault)})
		}
	}
	return steps
}

// faultSteps are the starts and ends of the faults that overlap a timeline.
func faultSteps(h *history.History, during history.Window) (steps []step) {
	first, last := during.From, during.To
	for _, f := range h.Faults {
		if f.Fired == 0 || !f.Overlaps(first, last) {
			continue
		}
		name := string(f.Kind) + textIf(f.Instance != 0, fmt.Sprint(" on instance ", f.Instance))
		if f.From == f.To {
			steps = append(steps, step{At: f.From, Lane: faultLane, Text: name})
			continue
		}
		steps = append(steps, step{At: f.From, Lane: faultLane, Text: name + " begins"})
		if f.To <= last {
			steps = append(steps, step{At: f.To, Lane: faultLane, Text: name + " ends"})
		}
	}
	return steps
}

// shorten drops repeats from a long timeline, such as those of a till retrying through an
// outage. The first and the last of each stay, and so does every movement of money.
func shorten(steps []step) []step {
	if len(steps) <= maxSteps/3 {
		return steps
	}
	total, seen := map[string]int{}, map[string]int{}
	for _, s := range steps {
		total[s.kind()]++
	}
	var kept []step
	for _, s := range steps {
		seen[s.kind()]++
		switch nth, of := seen[s.kind()], total[s.kind()]; {
		case of <= 2 || s.Lane == ledgerLane || s.Suspect || strings.Contains(s.Text, history.Applied):
		case nth == 1 || nth == of:
			s.Text += fmt.Sprintf(" (%d of %d)", nth, of)
		default:
			continue
		}
		kept = append(kept, s)
	}
	if extra := len(kept) - maxSteps; extra > 0 {
		middle := slices.DeleteFunc(slices.Clone(kept[maxSteps/2:maxSteps/2+extra]), func(s step) bool { return !s.Suspect && s.Lane != judgeLane })
		gap := step{At: kept[maxSteps/2].At, Lane: faultLane, Text: page.Plural(extra-len(middle), "step") + " left out"}
		kept = slices.Replace(kept, maxSteps/2, maxSteps/2+extra, append([]step{gap}, middle...)...)
	}
	return kept
}

// kind is equal for steps that repeat each other.
func (s step) kind() string { return fmt.Sprint(s.Text, s.Probe) }

func joinWords(parts ...string) string {
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

func textIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
