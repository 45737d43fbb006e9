package invariants

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"safeledger/invariants/history"
)

// loss is what a fault took from the ledger of a payment, and the sink could not give back. All else must be as if nothing had happened.
type loss int

const (
	lostNothing  loss = iota
	lostChanges       // Its decision stands, and some later change of state is lost.
	lostDecision      // The ledger has it as undecided, or knows it only from the wallet's statement.
	lostRow           // The ledger knows nothing of it.
)

// withoutLostReversals is the sales as the other invariants must see them. No event names a reversal, so
// the id of a lost one is unknown afterwards, and its key starts a new one.
func (e *evidence) withoutLostReversals() []history.Sale {
	r := &e.Recovery
	if !r.Happened() {
		return e.Sales
	}
	sales := slices.Clone(e.Sales)
	for i := range sales {
		all := sales[i].Exchanges
		if !slices.ContainsFunc(all, func(x history.Exchange) bool {
			return x.Code == 202 && x.SentAt < r.From && slices.Contains(r.LostReversals, x.ID)
		}) {
			continue
		}
		sales[i].Exchanges = nil
		for _, x := range all {
			switch {
			case x.SentAt < r.From:
			case x.Kind == history.ReverseStatus || x.Kind == history.Improper:
				continue
			case x.Kind == history.Reverse:
				x.ReversalKey += " after the recovery"
			}
			sales[i].Exchanges = append(sales[i].Exchanges, x)
		}
	}
	return sales
}

// fileLosses marks the payments that were lost for good. Such a payment's key may be free again, and then has a second case file.
func (e *evidence) fileLosses() {
	r := &e.Recovery
	if !r.Happened() {
		return
	}
	received, byID, byKey := map[string]int{}, map[string]int{}, map[[2]string]int{}
	for i := range e.Deliveries {
		if d := &e.Deliveries[i]; d.At <= r.ExportedAt {
			received[d.PaymentID] = max(received[d.PaymentID], d.Seq)
		}
	}
	for i := range e.cases {
		byID[e.cases[i].ID], byKey[[2]string{e.cases[i].sale.Scope, e.cases[i].sale.Key}] = i, i
	}
	for _, lost := range r.Lost {
		known := max(lost.KeptEvents, received[lost.ID])
		at, stored := byID[lost.ID]
		switch {
		case known == 0 && !lost.KeptRow:
			if !stored {
				gone := lost.Payment
				gone.State, gone.Queue = "", ""
				at, e.cases = len(e.cases), append(e.cases, caseFile{Payment: &gone, loss: lostRow})
			}
			c := &e.cases[at]
			c.loss, c.sale = max(c.loss, lostDecision), noSale
			if successor, sold := byKey[[2]string{lost.Scope, lost.Key}]; sold {
				c.sale = e.cases[successor].splitSale(r.From)
			}
		case !stored: // It should have been rebuilt, and the other invariants miss it.
		case known == 0:
			e.cases[at].loss, e.cases[at].answer = lostDecision, nil
		default:
			rebuilt := *e.cases[at].Payment
			rebuilt.CreatedAt, rebuilt.Limit = lost.CreatedAt, lost.Limit // Events say neither.
			if e.cases[at].Payment = &rebuilt; known < lost.Events {
				e.cases[at].loss, e.cases[at].freedBeforeLoss = lostChanges, lost.ReleasedAt
			}
		}
	}
}

// splitSale leaves the case file what its till asked by key from a time on, and returns what came before.
func (c *caseFile) splitSale(at history.Time) *history.Sale {
	earlier, later := *c.sale, *c.sale
	earlier.Exchanges, later.Exchanges = nil, nil
	for _, x := range c.sale.Exchanges {
		if x.SentAt < at {
			earlier.Exchanges = append(earlier.Exchanges, x)
		} else if x.Form != "by-id" && x.Kind != history.Improper {
			later.Exchanges = append(later.Exchanges, x)
		}
	}
	c.sale, c.answer = &later, later.Decision()
	return &earlier
}

// exposureForgotten reports whether a stand-in may have counted toward the limits at a time, in a way that the ledger has since lost.
func (e *evidence) exposureForgotten(at history.Time) bool {
	return at < e.Recovery.From && slices.ContainsFunc(e.Recovery.Lost, func(lost history.Loss) bool {
		c := e.byID[lost.ID]
		return lost.Exposure != "" && lost.DecidedAt <= at && c != nil && c.loss != lostNothing
	})
}

func recoveryIsWhole(e *evidence, f *findings) {
	r := &e.Recovery
	if !r.Happened() {
		return
	}
	f.Examined = len(r.Lost)
	e.checkFence(f)
	var forgotten, liveHolds int
	var declared []history.Money
	for i := range e.cases {
		c := &e.cases[i]
		if c.loss < lostDecision {
			continue
		}
		forgotten++
		// A hold is on no statement, so one that the ledger knows nothing of is left to expire.
		if net, held := c.cost(atRest); (net != 0 || held && c.loss != lostRow) && !e.unfinished(c) {
			c.mustBeWhole(f, atRest, "its decision was lost for good")
		} else if held {
			liveHolds++
		}
		if answer := c.sale.Decision(); answer != nil && answer.Status == "APPROVED" && !e.settledOtherwise(c) {
			declared = append(declared, history.Money{Amount: c.sale.Amount, Currency: c.sale.Currency})
		}
	}
	for _, failure := range r.Failures {
		f.blame(nil, "%s", failure)
	}
	f.Note = fmt.Sprintf("%d lost, %d for good; declared loss: %s; holds left to expire: %d", len(r.Lost), forgotten, describeSales(declared), liveHolds)
}

// settledOtherwise reports whether a sale whose approval was lost costs its shop nothing: its till reversed it, or repeated it and was paid.
func (e *evidence) settledOtherwise(c *caseFile) bool {
	return slices.ContainsFunc(e.cases, func(other caseFile) bool {
		paid := other.State == "DEBITED" || other.State == "CAPTURED"
		return other.sale.Number == c.sale.Number && (paid || other.asked(history.Reverse, 0) != nil)
	})
}

func describeSales(sales []history.Money) string {
	sums := map[string]int64{}
	for _, sale := range sales {
		sums[sale.Currency] += sale.Amount
	}
	parts := []string{fmt.Sprintf("%d approved sales", len(sales))}
	for _, currency := range slices.Sorted(maps.Keys(sums)) {
		parts = append(parts, fmt.Sprintf("%d in minor units of %s", sums[currency], currency))
	}
	return strings.Join(parts, ", ")
}

// checkFence requires silence from the loss until the resume. Only a request or a worker that had a payment in hand may finish its calls.
func (e *evidence) checkFence(f *findings) {
	r := &e.Recovery
	for i := range e.Sales {
		for _, x := range e.Sales[i].Exchanges {
			if x.SentAt > r.From && x.DoneAt < r.To && x.Kind != history.Improper && x.Code != 0 && x.Code != 503 {
				f.blame(&caseFile{Payment: &history.Payment{Key: e.Sales[i].Key}}, "a %s request got %d %s from a ledger that had gone back and was not yet resumed", x.Kind, x.Code, x.Status)
			}
		}
	}
	inHandUntil := r.From + max(e.lease(), e.Settings.ServerTotal)
	for i := range e.cases {
		c := &e.cases[i]
		for _, entry := range c.entries {
			inHand := slices.Contains(r.Open, c.ID) && (entry.ReceivedAt < inHandUntil || e.delayedByFault(entry))
			if entry.Result == history.Applied && entry.Op != history.OpExpire && entry.ReceivedAt > r.From && entry.ReceivedAt < r.To && !inHand {
				f.blame(c, "a %s of %d was sent for a ledger that had gone back and was not yet resumed", entry.Op, entry.Amount)
			}
		}
	}
}
