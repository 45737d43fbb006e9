package chaos

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"safeledger/invariants"
	"safeledger/invariants/history"
)

// External is a World whose service the harness did not start. It has no Ledger and no Desk.
type External interface {
	World
	Terms() Terms
}

// Terms are what the harness must be told about a service that it did not start.
type Terms struct {
	TillKey string
	// SettleWindow is how late the service expects a request to the wallet to take effect.
	SettleWindow time.Duration
	// Wait is how long it may take to put the money right, once the traffic and the faults are over.
	Wait time.Duration
}

// adaptToExternal gives the tills the service's key, and each sale an idempotency key that the service has not seen.
// The service chooses its own references at the wallet, so a movement can be matched to its sale only by account
// and amount. An amount that its account has had before is therefore raised to the next free one.
func (t *tills) adaptToExternal(terms Terms) {
	for scope := range t.bearers {
		t.bearers[scope] = []string{"Bearer " + terms.TillKey}
	}
	type charge struct {
		account string
		amount  int64
	}
	next := map[charge]int64{} // for each charge that is taken, an amount up to which all are
	for i := range t.history.Sales {
		sale := &t.history.Sales[i]
		sale.Scope, sale.Key = "", "ledgerlab-"+t.scenario.Tag+"-"+strconv.Itoa(sale.Number)
		asked := charge{sale.Account, sale.Amount}
		for next[charge{sale.Account, sale.Amount}] != 0 {
			sale.Amount = next[charge{sale.Account, sale.Amount}]
		}
		next[asked], next[charge{sale.Account, sale.Amount}] = sale.Amount+1, sale.Amount+1
	}
	t.history.Settings.SettleWindow, t.history.RestBound = terms.SettleWindow, terms.Wait
	t.giveUpAt = t.scenario.Duration + terms.Wait
	for _, f := range t.scenario.Faults {
		t.giveUpAt = max(t.giveUpAt, scheduledEnd(t.scenario, f)+terms.Wait)
	}
}

// awaitExternal is drain for a service whose ledger cannot be read. It waits until the money is right, the
// wallet has had no call for a while, and the service calls no reversal pending; or until the time is up.
func (r *run) awaitExternal() {
	const pollEvery, quiet = 500 * time.Millisecond, 3 * time.Second
	h := r.history
	// The tills may have gone on for long, repeating a reversal that is never acknowledged.
	trafficOver := min(r.now(), r.scenario.Duration+history.Patience)
	undone := r.tills.undone()
	for sleep(r.ctx, pollEvery) {
		since, healed := r.faults.healed()
		if h.HealedAt = max(trafficOver, since); !healed {
			continue
		}
		delayed, err := r.world.Wallet().Busy(r.ctx)
		r.failOnError("asking the wallet", err)
		r.readWallet()
		lastCall := h.HealedAt
		if n := len(h.Wallet.Journal); n > 0 {
			lastCall = max(lastCall, h.Wallet.Journal[n-1].At)
		}
		if r.now() > h.HealedAt+h.RestBound {
			return
		}
		if delayed > 0 || r.now() < lastCall+quiet || !invariants.MoneyIsRight(h) {
			continue
		}
		for len(undone) > 0 && r.now() <= h.HealedAt+h.RestBound && !undone[0].stillPending() {
			undone = undone[1:]
		}
		if len(undone) == 0 {
			return
		}
	}
}

// undone lists the tills whose sales may leave the service something to give back.
func (t *tills) undone() (undone []*till) {
	for i := range t.all {
		if slices.ContainsFunc(t.all[i].record.Exchanges, func(x history.Exchange) bool {
			return x.Kind == history.Reverse && x.Code == http.StatusAccepted || x.Reason == "WALLET_TIMEOUT"
		}) {
			undone = append(undone, &t.all[i])
		}
	}
	return undone
}

func (t *till) stillPending() bool {
	reply := t.send(ask{kind: history.PaymentStatus, instance: t.plan.Instance, until: t.now() + history.Patience})
	return reply.Status == "REVERSAL_PENDING" || worthRetrying(reply.Code)
}
