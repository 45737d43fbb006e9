package ledgertest_test

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"safeledger/internal/testkit"
	"safeledger/service/ledger"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/payment"
)

// The simulator makes one call at a time, so only this test holds statements of many rows to the in-memory store.
func TestCallsThatShareAStatementEndAsIfMadeOneByOne(t *testing.T) {
	l, reached := ledgertest.New(t), map[string]bool{}
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		w := newTwins(ctx, t, l, reached)
		var keys []rival
		for _, scope := range []string{"a", "b"} {
			hash := [32]byte{scope[0]}
			testkit.Must(t, w.act(t, func(s store) error { return s.IssueKey(ctx, scope, hash, "test", "test") }))
			keys = append(keys, func(s store) (any, error) { return s.Scope(ctx, hash) })
		}
		for _, account := range sharedAccounts {
			p := w.pending(t, account)
			testkit.Must(t, w.act(t, func(s store) error { return s.Commit(ctx, ledgertest.Approve(&p)) }))
		}
		for range 3 {
			w.wait(time.Second)
			w.standInsTogether(t)
			w.together(t, several(t, w.drawWrite))
			w.together(t, slices.Concat(several(t, w.drawLoad), keys, keys))
		}
		w.export(t, ledger.Range{})
	})
	for _, what := range []string{"shared intents", "shared changes", "shared stand-ins"} {
		if !reached[what] {
			t.Errorf("no run reached %s", what)
		}
	}
}

var sharedAccounts = []string{"A", "B", "C"}

// rival is a call that is made at the same time as others.
type rival func(store) (any, error)

func several[V any](t *rapid.T, draw func(t *rapid.T, nth int) V) (all []V) {
	for nth := range rapid.IntRange(6, 11).Draw(t, "calls") {
		all = append(all, draw(t, nth))
	}
	return all
}

// together makes calls at once on PostgreSQL, and then one by one in memory, with those that succeeded first.
// If turns is given, it ranks those among themselves.
func (w *twins) together(t *rapid.T, calls []rival, turns ...*int64) {
	shown, failed, order := make([]string, len(calls)), make([]int64, len(calls)), make([]int, len(calls))
	var running sync.WaitGroup
	for i, call := range calls {
		order[i] = i
		running.Go(func() {
			v, err := call(w.sql.Store)
			if shown[i] = show(v, err); err != nil {
				failed[i] = 1
			}
		})
	}
	running.Wait()
	turnOf := make([]int64, len(calls))
	for i, turn := range turns {
		turnOf[i] = *turn
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(failed[a], failed[b]), cmp.Compare(turnOf[a], turnOf[b]))
	})
	for _, i := range order {
		if got := show(calls[i](w.memory)); got != shown[i] {
			t.Fatalf("the stores differ on call %d of the order %v:\npostgres %s\nmemory   %s", i, order, shown[i], got)
		}
	}
	const shared = `SELECT count(*) FROM (SELECT FROM payment WHERE %s GROUP BY xmin::text HAVING count(*) > 1) transactions`
	for what, rows := range map[string]string{
		"shared intents": "version = 0", "shared changes": "version > 0 AND mode <> 'STAND_IN' AND missed_limit = ''", "shared stand-ins": "mode = 'STAND_IN' AND version = 1",
	} {
		w.reached[what] = w.reached[what] || w.sql.Int(fmt.Sprintf(shared, rows)) > 0
	}
}

// pending begins a payment under a key of its own.
func (w *twins) pending(t *rapid.T, account string) payment.Payment {
	id := w.newID()
	in := ledgertest.Intent(id.String(), payment.DirectDebit)
	in.ID, in.Account, in.Amount = id, account, pick[int64](t, "amount", 100, 300, 500)
	testkit.Must(t, w.act(t, func(s store) error { return s.Begin(w.ctx, in) }))
	w.refs = append(w.refs, ledger.Ref{Scope: in.Scope, ID: id})
	return in.Payment
}

func (w *twins) standInsTogether(t *rapid.T) {
	var decisions atomic.Int64
	var turns []*int64
	calls := several(t, func(t *rapid.T, _ int) rival {
		p, turn := w.pending(t, pick(t, "account", sharedAccounts...)), new(int64)
		p.Version += pick[int32](t, "stale", 0, 0, 0, 1)
		turns = append(turns, turn)
		return func(s store) (any, error) {
			c, err := s.CommitStandIn(w.ctx, p, func(s payment.Standing) payment.Change {
				*turn = decisions.Add(1)
				return p.StandIn(s, time.Hour)
			})
			if err != nil { // What it would have been depends on its turn, and means nothing.
				return nil, err
			}
			return c, nil
		}
	})
	w.together(t, calls, turns...)
}

// drawWrite draws an intent, a change or a reversal. Intents may want the same key, and changes the same payment.
func (w *twins) drawWrite(t *rapid.T, nth int) rival {
	moves := ledgertest.Moves(w.load(t, pick(t, "payment", w.refs...)))
	switch kind := pick(t, "write", "change", "change", "intent", "reversal"); {
	case kind == "change" && len(moves) > 0:
		c := pick(t, "move", moves...)
		return func(s store) (any, error) { return nil, s.Commit(w.ctx, c) }
	case kind == "reversal": // Of two reversals with one key, either may be stored, so those of a statement differ in key or scope.
		r := payment.Reversal{ID: w.newID(), Scope: string(rune('a' + nth%2)), Key: fmt.Sprint("r", nth/2), Target: pick(t, "target", "key:1", "key:2")}
		if rapid.Bool().Draw(t, "answered") {
			r.PaymentID, r.Awaits = pick(t, "payment", w.refs...).ID, pick[int32](t, "awaits", 1, 0)
		}
		return func(s store) (any, error) { return s.SaveReversal(w.ctx, r) }
	}
	in := w.drawIntent(t)
	return func(s store) (any, error) { return nil, s.Begin(w.ctx, in) }
}

func (w *twins) drawLoad(t *rapid.T, _ int) rival {
	ref := ledger.Ref{Scope: pick(t, "scope", w.refs[0].Scope, "a", "b"), Key: pick(t, "key", "", "", "k0", "k1"), ID: pick(t, "payment", w.refs...).ID}
	return func(s store) (any, error) { return s.Load(w.ctx, ref) }
}
