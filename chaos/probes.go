package chaos

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"safeledger/invariants/history"
)

const (
	// To probe a sale is to ask about it again, in every way that a till can, after it has
	// its answer. The first probeFirst sales are probed, and then every probeEvery-th.
	probeFirst, probeEvery = 20, 50
	// probesAtRest is about how many sales are probed once more at the end of the run.
	probesAtRest = 40
	// After a recovery, every repeatEvery-th sale is sent again.
	repeatEvery = 2
)

func (s *sale) probed() bool { return s.number <= probeFirst || s.number%probeEvery == 0 }

// probe asks only about a key that the ledger is known to hold, so it starts no payment unless the ledger has lost the key.
func (t *till) probe() {
	paymentID, reversals, sent := t.known()
	interrupted := false // The key may then be free again, and a changed sale would be taken.
	send := func(a ask) {
		if sent++; !interrupted {
			a.instance, a.until = t.wellInstance(t.plan.Instance+sent), t.now()+history.Patience
			interrupted = worthRetrying(t.send(a).Code) && t.scenario.LosesCommits()
		}
	}
	for _, r := range reversals {
		send(ask{kind: history.ReverseStatus, id: r.ID, reversalKey: r.ReversalKey})
		if r.ReversalKey != "" {
			send(ask{kind: history.Improper, form: reusedReversalKey, reversalKey: r.ReversalKey})
			continue
		}
		send(ask{kind: history.Reverse})
		if t.scenario.Tills.Quirks {
			send(ask{kind: history.Improper, form: strangersReversal, id: r.ID})
			send(ask{kind: history.Improper, form: reusedReversalKey})
		}
	}
	if len(reversals) == 0 && paymentID == "" {
		return
	}
	send(ask{kind: history.PaymentStatus, id: paymentID})
	send(ask{kind: history.Pay})
	send(ask{kind: history.PayChanged})
	if t.scenario.Tills.Quirks && paymentID != "" {
		send(ask{kind: history.Improper, form: t.choose(alwaysImproper), id: paymentID})
	}
}

// known is what the till has learned so far: its payment's id, the first acknowledgement of each reversal, and how many requests it has made.
func (t *till) known() (paymentID string, reversals []history.Exchange, sent int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if decision := t.record.Decision(); decision != nil {
		paymentID = decision.ID
	}
	for _, e := range t.record.Exchanges {
		sameKey := func(other history.Exchange) bool { return other.ReversalKey == e.ReversalKey }
		if e.Kind == history.Reverse && e.Code == http.StatusAccepted && !slices.ContainsFunc(reversals, sameKey) {
			reversals = append(reversals, e)
		}
	}
	return paymentID, reversals, len(t.record.Exchanges)
}

// choose draws one of some forms, by the seed, the sale and the present moment.
func (t *till) choose(forms []string) string {
	return forms[draw(t.scenario.Seed, t.record.Key, strconv.FormatInt(int64(t.now()), 10))%uint64(len(forms))]
}

// wellInstance is the first instance from this one on that no fault strikes for ever.
func (t *tills) wellInstance(instance int) int {
	for t.lost[1+(instance-1)%len(t.urls)] {
		instance++
	}
	return instance
}

// probeAtRest probes a few sales once more at rest, when their payments have moved on.
func (t *tills) probeAtRest() {
	stride := 1 + len(t.all)/probesAtRest
	if t.scenario.LosesCommits() { // Only keys that were repeated after the recovery are sure to start nothing.
		stride *= repeatEvery
	}
	for i := range t.all {
		if i%stride == 0 && t.ctx.Err() == nil {
			t.all[i].probe()
		}
		slices.SortFunc(t.all[i].record.Exchanges, func(a, b history.Exchange) int {
			return cmp.Or(cmp.Compare(a.SentAt, b.SentAt), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Instance, b.Instance), cmp.Compare(a.DoneAt, b.DoneAt))
		})
	}
}

// repeatAfterRecovery has the tills repeat their reversals, as the runbook asks of them, and some of their sales.
func (t *tills) repeatAfterRecovery() {
	for i := range int(t.started.Load()) {
		till := &t.all[i]
		if _, reversals, _ := till.known(); len(reversals) > 0 {
			till.reverse(0, ask{instance: till.plan.Instance})
		}
		if i%repeatEvery == 0 && t.ctx.Err() == nil {
			till.probe()
		}
	}
}

// lastPaymentOfScope is the id of a payment that one of the last few tills before this one made in the same scope, or "".
func (t *till) lastPaymentOfScope() string {
	const searched = 3
	for at := max(0, t.index-searched); at < t.index; at++ {
		if id, _, _ := t.all[at].known(); t.all[at].plan.Scope == t.plan.Scope {
			return id
		}
	}
	return ""
}
