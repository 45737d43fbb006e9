package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/reports/page"
)

const (
	maxTimelines = 12 // for one run
	maxSteps     = 60 // in one timeline
)

// step is one thing that happened to a payment.
type step struct {
	At   history.Time
	Lane string // till, ledger, wallet or fault
	Text string
}

// When is the step's time as shown.
func (s step) When() string { return page.Offset(s.At) }

// Timeline is one payment's steps across till, ledger and wallet, as plain text.
// Either the sale's key or the payment's id is enough; it is empty if h has neither.
func Timeline(h *history.History, key, paymentID string) string {
	return formatTimeline(paymentTimeline(h, key, paymentID))
}

func formatTimeline(steps []step) string {
	var b strings.Builder
	for _, s := range steps {
		fmt.Fprintf(&b, "%11s  %-6s  %s\n", page.Line(s.When()), s.Lane, page.Line(s.Text))
	}
	return b.String()
}

// violationTimelines builds the timelines of up to maxTimelines payments that violations name.
// It takes the first violation of every check before the second of any.
func violationTimelines(h *history.History, checks []verdict.Check) map[string][]step {
	timelines := map[string][]step{}
	for nth := range maxTimelines {
		for _, c := range checks {
			if nth >= len(c.Violations) || len(timelines) == maxTimelines {
				continue
			}
			if v := c.Violations[nth]; paymentLabel(v) != "" && timelines[paymentLabel(v)] == nil {
				timelines[paymentLabel(v)] = paymentTimeline(h, v.Key, v.PaymentID)
			}
		}
	}
	return timelines
}

func paymentTimeline(h *history.History, key, paymentID string) []step {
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
			if answer := sale.Decision(); answer != nil && answer.ID != "" {
				ids = append(ids, answer.ID)
			}
		}
	}
	for _, p := range rows {
		steps = append(steps, step{p.CreatedAt, "ledger", joinWords("stores payment", p.ID, p.Mode)})
	}
	for i := range h.Wallet.Journal {
		if e := &h.Wallet.Journal[i]; slices.Contains(ids, paymentOf(e)) {
			steps = append(steps, walletSteps(h, e)...)
		}
	}
	for _, e := range h.Ledger.Events {
		if slices.Contains(ids, e.PaymentID) {
			steps = append(steps, step{e.At, "ledger", fmt.Sprintf("%s → %s (%s)", e.From, e.To, e.Type)})
		}
	}
	if len(steps) == 0 {
		return nil
	}
	steps = append(steps, causeSteps(h, number, ids)...)
	faults := faultSteps(h, sortByTime(steps))
	steps = shorten(sortByTime(append(faults, steps...)))
	for _, p := range rows {
		end := joinWords("ends as", p.State, p.Reason, textIf(p.Queue != "" && p.Queue != "none", "in queue "+p.Queue), textIf(p.Drifted, "after drift"))
		steps = append(steps, step{max(h.EndedAt, steps[len(steps)-1].At), "ledger", end})
	}
	return steps
}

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
		heard := "gets no reply"
		if e.Code != 0 {
			heard = joinWords(fmt.Sprint("hears ", e.Code), e.Status, e.Reason, textIf(e.StandIn, "(stand-in)"), textIf(e.Replayed, "(replayed)"))
		}
		steps = append(steps, step{e.SentAt, "till", fmt.Sprintf("%s%s, at instance %d", cmp.Or(asks[e.Kind], e.Kind), textIf(e.Form != "", " ("+e.Form+")"), e.Instance)}, step{e.DoneAt, "till", heard})
	}
	return steps
}

func walletSteps(h *history.History, e *history.Entry) (steps []step) {
	text := joinWords(e.Op, textIf(e.Amount != 0 && e.Op != history.OpLookup, page.Money(e.Amount, e.Currency)), e.Result)
	if late := e.At - e.ReceivedAt; late >= minNoticeableDelay && e.Op != history.OpExpire {
		steps = append(steps, step{e.ReceivedAt, "wallet", "receives a " + e.Op})
		text += ", " + page.Span(late) + " after it came"
	}
	for _, i := range e.Faults {
		if i >= 0 && i < len(h.Faults) {
			text += ", struck by " + string(h.Faults[i].Kind)
		}
	}
	return append(steps, step{e.At, "wallet", text + textIf(e.Unclear, "; the caller never learns this")})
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
			steps = append(steps, step{hit.From, "fault", joinWords(kind(hit.Fault), "hits its", hit.Call, "call:", cmp.Or(hit.Error, "delayed"))})
		}
	}
	for _, command := range h.Commands {
		if command.Done && slices.Contains(ids, command.PaymentID) {
			steps = append(steps, step{command.From, "ledger", kind(command.Fault)})
		}
	}
	return steps
}

// faultSteps are the starts and ends of the faults that overlap a timeline.
func faultSteps(h *history.History, timeline []step) (steps []step) {
	first, last := timeline[0].At, timeline[len(timeline)-1].At
	for _, f := range h.Faults {
		if f.Fired == 0 || !f.Overlaps(first, last) {
			continue
		}
		name := string(f.Kind) + textIf(f.Instance != 0, fmt.Sprint(" on instance ", f.Instance))
		if f.From == f.To {
			steps = append(steps, step{f.From, "fault", name})
			continue
		}
		steps = append(steps, step{f.From, "fault", name + " begins"})
		if f.To <= last {
			steps = append(steps, step{f.To, "fault", name + " ends"})
		}
	}
	return steps
}

// shorten drops repeats from a long timeline, such as those of a till retrying through an
// outage. The first and the last of each stay, and so does every movement of money.
func shorten(steps []step) []step {
	if len(steps) <= maxSteps/2 {
		return steps
	}
	total, seen := map[string]int{}, map[string]int{}
	for _, s := range steps {
		total[s.Text]++
	}
	var kept []step
	for _, s := range steps {
		seen[s.Text]++
		switch nth, of := seen[s.Text], total[s.Text]; {
		case of <= 2 || s.Lane == "ledger" || strings.Contains(s.Text, history.Applied):
		case nth == 1 || nth == of:
			s.Text += fmt.Sprintf(" (%d of %d)", nth, of)
		default:
			continue
		}
		kept = append(kept, s)
	}
	if extra := len(kept) - maxSteps; extra > 0 {
		kept = slices.Replace(kept, maxSteps/2, maxSteps/2+extra, step{kept[maxSteps/2].At, "fault", page.Plural(extra, "step") + " left out"})
	}
	return kept
}

func joinWords(parts ...string) string {
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

func textIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
