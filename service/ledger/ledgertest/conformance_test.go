package ledgertest_test

import (
	"errors"
	"testing"
	"time"

	"pgregory.net/rapid"

	"safeledger/internal/testkit"
	"safeledger/service/ledger"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/payment"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC // pgx gives times in the local zone, and results are compared as text
	testkit.Main(m)
}

func TestBothStoresBehaveAlike(t *testing.T) {
	l, reached := ledgertest.New(t), map[string]bool{}
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		w := newTwins(ctx, t, l, reached)
		approve := func(t *rapid.T, mode payment.Mode) {
			id := w.newID()
			in := ledgertest.Intent(id.String(), mode)
			in.ID, w.refs = id, append(w.refs, ledger.Ref{Scope: in.Scope, ID: id})
			testkit.Must(t, w.act(t, func(s store) error {
				return errors.Join(s.Begin(ctx, in), s.Commit(ctx, ledgertest.Approve(&in.Payment)))
			}))
		}
		approve(t, payment.DirectDebit) // so that account A starts in good standing
		t.Repeat(map[string]func(*rapid.T){
			"begin": w.begin, "begin and move": func(t *rapid.T) { w.begin(t); w.move(t) }, "move": w.move, "stand in": w.standIn,
			"claim": w.claim, "reversal": w.reversal, "relay": w.relay, "administer": w.administer, "survey": w.survey,
			"default": func(t *rapid.T) { w.leaveUnpaid(t); w.standIn(t) }, "lift a bar": func(t *rapid.T) { w.liftBar(t); w.standIn(t) }, "revoke": w.revoke,
			"wait":          func(t *rapid.T) { w.wait(span(t, "wait")); w.survey(t) },
			"hold and wait": func(t *rapid.T) { approve(t, payment.HoldCapture); w.wait(span(t, "wait")); w.survey(t) },
			"load": func(t *rapid.T) {
				w.load(t, ledger.Ref{Scope: pick(t, "scope", "a", "b"), Key: pick(t, "key", "", "k0", "k1"), ID: pick(t, "payment", w.refs...).ID})
			},
			"commit late": func(t *rapid.T) {
				c := pick(t, "change", w.old...)
				testkit.Equal(t, "a late commit", w.act(t, func(s store) error { return s.Commit(ctx, c) }), ledger.ErrGuardLost)
			},
			"commit off the machine": func(t *rapid.T) {
				p := w.load(t, pick(t, "payment", w.refs...))
				c := payment.Change{Payment: p, From: p.State, Event: payment.EventApproved}
				testkit.Equal(t, "refused", errors.Is(w.act(t, func(s store) error { return s.Commit(ctx, c) }), payment.ErrIllegalChange), true)
			},
			"export": func(t *rapid.T) {
				edge := func(label string) time.Time { return pick(t, label, time.Time{}, start, w.now) }
				w.export(t, ledger.Range{From: edge("from"), To: edge("to"), StandInOnly: rapid.Bool().Draw(t, "stand-in only")})
			},
		})
		w.export(t, ledger.Range{})
	})
	required := []string{"a stand-in on its standing", "a claim from work", "a claim from audit", "a pruning", "a lifted bar", "a debt after a lifted bar", "overdue 0", "overdue 1", "overdue 2"}
	for _, edge := range payment.Machine {
		required = append(required, string(edge.To))
	}
	for _, what := range required {
		if !reached[what] {
			t.Errorf("no run reached %s", what)
		}
	}
}
