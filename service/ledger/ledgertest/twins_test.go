package ledgertest_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"pgregory.net/rapid"

	"safeledger/internal/testkit"
	"safeledger/service/ledger"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/ledger/memory"
	"safeledger/service/payment"
)

type store interface {
	ledger.Store
	ledger.Admin
}

// twins does everything to both stores, on one clock.
type twins struct {
	ctx    context.Context
	sql    *ledgertest.Ledger
	memory *memory.Store
	now    time.Time

	ids       int
	refs      []ledger.Ref
	reversals []payment.Reversal
	old       []payment.Change // some applied already, some overtaken
	lifted    map[string]bool  // the accounts whose bar has been lifted
	reached   map[string]bool  // over all runs
}

// start is the time at which each run begins.
var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// newTwins empties l, and switches stand-in on.
func newTwins(ctx context.Context, t *rapid.T, l *ledgertest.Ledger, reached map[string]bool) *twins {
	l.Exec(`DELETE FROM payment; DELETE FROM reversal; DELETE FROM outbox; DELETE FROM relay_lease; DELETE FROM standing;
		DELETE FROM exposure; DELETE FROM till_key; DELETE FROM switch_change; ALTER TABLE switch_change ALTER version RESTART`)
	w := &twins{ctx: ctx, sql: l, now: start, lifted: map[string]bool{}, reached: reached}
	w.memory = memory.New(func() time.Time { return w.now })
	w.wait(0)
	testkit.Must(t, w.act(t, func(s store) error {
		return s.SetSwitches(ctx, map[string]string{"standin.enabled": "true", "standin.currency": "EUR", "standin.floor": "900",
			"standin.account-cap": "1000", "standin.account-count": "3", "standin.global-cap": "1100"}, "who", "why")
	}))
	return w
}

// show is a call's result as text.
func show(v any, err error) string {
	text, jsonErr := json.Marshal(v)
	return fmt.Sprint(string(text), " ", errors.Join(err, jsonErr))
}

// both fails unless do gives the same result and error on each store.
func both[V any](t *rapid.T, w *twins, do func(store) (V, error)) (V, error) {
	t.Helper()
	want := show(do(w.sql.Store))
	v, err := do(w.memory)
	if got := show(v, err); got != want {
		t.Fatalf("the stores differ:\npostgres %s\nmemory   %s", want, got)
	}
	return v, err
}

func (w *twins) act(t *rapid.T, do func(store) error) error {
	t.Helper()
	_, err := both(t, w, func(s store) (any, error) { return nil, do(s) })
	return err
}

func pick[V any](t *rapid.T, label string, from ...V) V {
	if len(from) == 0 {
		t.Skip("nothing to pick for " + label)
	}
	return from[rapid.IntRange(0, len(from)-1).Draw(t, label)]
}

// newID does not rise with time, so that the order of ids is no other order.
func (w *twins) newID() uuid.UUID {
	w.ids++
	return uuid.UUID{byte(w.ids * 157), byte(w.ids >> 8), 1}
}

// span draws from so few lengths that times often tie exactly.
func span(t *rapid.T, label string) time.Duration {
	return pick(t, label, 30*time.Second, 0, time.Microsecond, 5*time.Minute, time.Hour, 30*time.Second+1500*time.Nanosecond)
}

func (w *twins) wait(d time.Duration) {
	w.now = w.now.Add(d).Truncate(time.Microsecond)
	w.sql.Freeze(w.now)
}

func (w *twins) drawIntent(t *rapid.T) ledger.Intent {
	in := ledgertest.Intent(fmt.Sprint("k", rapid.IntRange(0, 9).Draw(t, "key")), pick(t, "mode", payment.HoldCapture, payment.DirectDebit))
	in.ID, in.Scope, in.QuietAfter, in.DueAfter = w.newID(), pick(t, "scope", "a", "b"), span(t, "quiet"), span(t, "due")
	in.Sale = payment.Sale{Account: pick(t, "account", "A", "B"), Amount: pick[int64](t, "amount", 100, 900), Currency: pick(t, "currency", "EUR", "EUR", "JPY")}
	if rapid.IntRange(0, 9).Draw(t, "tombstone") == 7 {
		in = ledger.Intent{Payment: payment.Tombstone(in.ID, in.Scope, in.Key)}
	}
	return in
}

func (w *twins) begin(t *rapid.T) {
	in := w.drawIntent(t)
	if w.act(t, func(s store) error { return s.Begin(w.ctx, in) }) == nil {
		w.refs = append(w.refs, ledger.Ref{Scope: in.Scope, ID: in.ID})
	}
}

func (w *twins) load(t *rapid.T, ref ledger.Ref) payment.Payment {
	p, _ := both(t, w, func(s store) (payment.Payment, error) { return s.Load(w.ctx, ref) })
	return p
}

// move takes one payment a few steps on.
func (w *twins) move(t *rapid.T) {
	ref := pick(t, "payment", w.refs...)
	for range pick(t, "steps", 3, 1, 5) {
		moves := ledgertest.Moves(w.load(t, ref))
		if len(moves) == 0 {
			return
		}
		c := pick(t, "move", moves...)
		testkit.Must(t, w.act(t, func(s store) error { return s.Commit(w.ctx, c) }))
		w.old = append(w.old, c, moves[0])
		w.reached[string(c.State)] = true
	}
}

func (w *twins) standIn(t *rapid.T) {
	w.begin(t)
	p := w.load(t, pick(t, "payment", w.refs[max(0, len(w.refs)-1):]...))
	if p.State != payment.Pending {
		return
	}
	p.Version += pick[int32](t, "stale", 0, 0, 1)
	_, _ = both(t, w, func(s store) (any, error) {
		var read payment.Standing
		c, err := s.CommitStandIn(w.ctx, p, func(s payment.Standing) payment.Change { read = s; return p.StandIn(s, 2*time.Hour) })
		w.reached["a stand-in on its standing"] = w.reached["a stand-in on its standing"] || c.ExposureDelta > 0
		return []any{read, c}, err
	})
}

func (w *twins) claim(t *rapid.T) {
	lease := ledger.Lease{Limit: pick(t, "limit", 2, 1, 9), For: span(t, "lease"), QuietAfter: span(t, "quiet")}
	for _, lane := range rapid.Permutation(payment.Lanes).Draw(t, "lanes") {
		skip := pick(t, "skip", nil, nil, []string{"A"}, []string{"B", "C"})
		lease.Lanes = append(lease.Lanes, ledger.LaneLimit{Lane: lane, Limit: pick(t, "lane limit", 9, 1), Skip: skip})
	}
	claims, err := both(t, w, func(s store) ([]payment.Claim, error) {
		claims, err := s.Claim(w.ctx, lease)
		if err != nil {
			return nil, err
		}
		return slices.SortedFunc(claims, func(a, b payment.Claim) int { return bytes.Compare(a.ID[:], b.ID[:]) }), nil
	})
	testkit.Must(t, err)
	for _, c := range claims {
		w.reached[string(c.State)], w.reached["a claim from "+string(c.Queue)] = true, true
	}
}

func (w *twins) reversal(t *rapid.T) {
	r := payment.Reversal{ID: w.newID(), Scope: pick(t, "scope", "a", "b"), Key: pick(t, "key", "r1", "r2"), Target: pick(t, "target", "key:1", "key:2")}
	if rapid.Bool().Draw(t, "answered") {
		r.PaymentID, r.Awaits = pick(t, "payment", w.refs...).ID, pick[int32](t, "awaits", 1, 0, 2)
	}
	_, err := both(t, w, func(s store) (payment.Reversal, error) { return s.SaveReversal(w.ctx, r) })
	testkit.Must(t, err)
	w.reversals = append(w.reversals, r)
	scope, id := pick(t, "scope", "a", "b"), pick(t, "reversal", w.reversals...).ID
	_, _ = both(t, w, func(s store) (payment.Reversal, error) { return s.Reversal(w.ctx, scope, id) })
}

func (w *twins) relay(t *rapid.T) {
	limit := pick(t, "limit", 20, 2)
	ask := ledger.RelayLease{Holder: pick(t, "holder", "one", "one", "two"), For: span(t, "lease"), Fresh: limit, Retries: pick(t, "retries", 20, 1)}
	notices, err := both(t, w, func(s store) ([]ledger.Notice, error) { return s.Undelivered(w.ctx, ask) })
	testkit.Must(t, err)
	report := func(r ledger.RelayReport) {
		r.Holder = ask.Holder
		testkit.Must(t, w.act(t, func(s store) error { return s.Relayed(w.ctx, r) }))
	}
	for _, n := range notices {
		switch pick(t, "fate", "taken", "taken", "untouched", "refused", "behind") {
		case "taken":
			w.wait(time.Microsecond) // which of two events delivered at one moment is pruned first is unspecified
			report(ledger.RelayReport{Delivered: []ledger.Event{n.Event}})
		case "refused":
			report(ledger.RelayReport{Deferred: []ledger.Deferral{{Event: n.Event, Wait: span(t, "wait"), Failure: "400"}}})
		case "behind":
			report(ledger.RelayReport{Deferred: []ledger.Deferral{{Event: n.Event, Wait: span(t, "wait")}}})
		}
	}
	if pick(t, "yields", false, false, true) {
		report(ledger.RelayReport{Yield: true, Pause: pick(t, "pause", 0, time.Second)})
	}
	keep := pick(t, "keep", 0, time.Hour)
	pruned, err := both(t, w, func(s store) (int, error) { return s.Prune(w.ctx, keep, limit) })
	testkit.Must(t, err)
	w.reached["a pruning"] = w.reached["a pruning"] || pruned > 0
}

func (w *twins) administer(t *rapid.T) {
	changes := pick(t, "switches", map[string]string{"standin.account-count": "1"}, map[string]string{"standin.enabled": "false"},
		map[string]string{"rollout.hold-capture-percent": "101"}, map[string]string{"rollout.kill-switch": "true", "standin.currency": "jpy"})
	_ = w.act(t, func(s store) error { return s.SetSwitches(w.ctx, changes, "who", "why") })
	made, scope := [32]byte{w.newID()[0], byte(w.ids >> 8)}, pick(t, "scope", "a", "b")
	testkit.Must(t, w.act(t, func(s store) error { return s.IssueKey(w.ctx, scope, made, "test", "test") }))
	asked := pick(t, "key", made, [32]byte{31: 1})
	_, _ = both(t, w, func(s store) (string, error) { return s.Scope(w.ctx, asked) })
}

func (w *twins) export(t *rapid.T, within ledger.Range) {
	_, err := both(t, w, func(s store) ([]any, error) { return memory.ExportedRows(w.ctx, s, within) })
	testkit.Must(t, err)
}

func (w *twins) survey(t *rapid.T) {
	limit := pick(t, "limit", 9, 1)
	_, err := both(t, w, func(s store) (any, error) {
		stats, statsErr := s.Stats(w.ctx)
		routing, syncErr := s.Sync(w.ctx, "one", 0)
		seen, errs := []any{stats, routing}, []error{statsErr, syncErr}
		for _, which := range []ledger.Overdue{ledger.StaleRequests, ledger.DeadWork, ledger.ExpiredHolds} {
			found, err := s.Overdue(w.ctx, which, limit)
			seen, errs = append(seen, found), append(errs, err)
			w.reached[fmt.Sprint("overdue ", which)] = w.reached[fmt.Sprint("overdue ", which)] || len(found) > 0
		}
		return seen, errors.Join(errs...)
	})
	testkit.Must(t, err)
}
