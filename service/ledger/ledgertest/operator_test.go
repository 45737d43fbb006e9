package ledgertest_test

import (
	"errors"
	"time"

	"pgregory.net/rapid"

	"safeledger/internal/testkit"
	"safeledger/service/ledger"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/payment"
)

// This file has the twins' steps for an operator's commands, which each store has in a form of its own.

// leaveUnpaid makes a stand-in that its customer does not pay, and perhaps writes it off.
func (w *twins) leaveUnpaid(t *rapid.T) {
	p := w.pending(t, pick(t, "account", "A", "B"))
	commit := func(c payment.Change) {
		testkit.Must(t, w.act(t, func(s store) error { return s.Commit(w.ctx, c) }))
		p = w.load(t, ledger.Ref{Scope: p.Scope, ID: p.ID})
	}
	commit(p.StandIn(ledgertest.GoodStanding(p.Currency), time.Hour))
	w.wait(span(t, "wait"))
	commit((&payment.Claim{Payment: p, WasQuiet: true}).NotFound("INSUFFICIENT_FUNDS", ledgertest.Audits))
	if rapid.Bool().Draw(t, "written off") {
		c, err := p.WriteOff()
		testkit.Must(t, errors.Join(err, w.sql.Store.CommitAction(w.ctx, c, "who", "why", "write-off"), w.memory.Commit(w.ctx, c)))
	}
	w.reached["a debt after a lifted bar"] = w.reached["a debt after a lifted bar"] || w.lifted[p.Account]
}

func (w *twins) liftBar(t *rapid.T) {
	account := pick(t, "account", "A", "B")
	err := w.sql.Store.LiftBar(w.ctx, account, "who", "why")
	if !errors.Is(err, ledger.ErrNotFound) {
		testkit.Must(t, err)
	}
	testkit.Equal(t, "a bar was lifted", err == nil, w.memory.LiftBar(account))
	if err == nil {
		w.lifted[account], w.reached["a lifted bar"] = true, true
	}
}

// revoke issues three keys in one scope, and revokes the second.
func (w *twins) revoke(t *rapid.T) {
	var hashes [3][32]byte
	for i := range hashes {
		hashes[i] = [32]byte{w.newID()[0], byte(w.ids >> 8)}
		testkit.Must(t, w.act(t, func(s store) error { return s.IssueKey(w.ctx, "a", hashes[i], "test", "test") }))
	}
	testkit.Must(t, w.sql.Store.RevokeKey(w.ctx, w.sql.Int(`SELECT id FROM till_key WHERE hash = $1`, hashes[1][:]), "who", "why"))
	w.memory.RevokeKey(hashes[1])
	for _, hash := range hashes {
		_, _ = both(t, w, func(s store) (string, error) { return s.Scope(w.ctx, hash) })
	}
}
