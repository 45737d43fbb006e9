package postgres_test

import (
	"errors"
	"log/slog"
	"testing"
	"time"

	"safeledger/internal/testkit"
	"safeledger/service/ledger"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/ledger/postgres"
	"safeledger/service/payment"
)

// fleet is a ledger whose instances act only when a test tells them to.
type fleet struct {
	*ledgertest.Ledger
	t *testing.T
}

func newFleet(t *testing.T) fleet {
	t.Parallel()
	return fleet{ledgertest.At(t, testkit.DurableDatabase(t)), t}
}

type instance struct {
	*postgres.Store
	fleet
	name string
}

func (f fleet) start(name string) instance {
	in := instance{f.Open(postgres.Config{Serving: true, Log: slog.New(slog.DiscardHandler)}), f, name}
	_ = in.sync() // It fails on a fenced ledger, as a test then sees for itself.
	return in
}

func (in instance) sync() error {
	_, err := in.Sync(in.t.Context(), in.name, 0)
	return err
}

// verdict is nil once the instance serves, or else the fence that it reports.
func (in instance) verdict() (err error) {
	testkit.Await(in.t, in.name+" to serve or be fenced", func() bool { err = in.sync(); return err == nil || errors.Is(err, postgres.ErrFenced) })
	return err
}

func (in instance) wantFenced(fenced bool) {
	in.t.Helper()
	testkit.Equal(in.t, in.name+" is fenced", in.verdict() != nil, fenced)
	testkit.Equal(in.t, in.name+" reports a fence", in.Fenced() != nil, fenced)
}

// restore loses what sql takes away, and writes the rows anew as loading a dump does.
func (f fleet) restore(sql string) {
	f.Exec(sql + `; UPDATE origin SET made_at = made_at; UPDATE fence SET place = place`)
}

// restart is the same with the lineage kept, as by a disk snapshot.
func (f fleet) restart(sql string) { f.Exec(sql + `; UPDATE fence SET place = 'another'`) }

func TestEachKindOfLostWriteFencesTheLedgerForAll(t *testing.T) {
	t.Parallel()
	const undoChange = `UPDATE payment SET version = version - 1`
	for name, c := range map[string]struct {
		write func(instance, payment.Payment) error
		lose  string
	}{
		"an intent": {func(in instance, _ payment.Payment) error {
			return in.Begin(in.t.Context(), ledgertest.Intent("lost", payment.DirectDebit))
		}, `DELETE FROM payment WHERE idem_key = 'lost'`},
		"a change": {func(in instance, p payment.Payment) error { return in.Commit(in.t.Context(), ledgertest.Reverse(&p)) }, undoChange},
		"a stand-in's transaction": {func(in instance, p payment.Payment) error {
			_, err := in.CommitStandIn(in.t.Context(), p, func(payment.Standing) payment.Change { return ledgertest.Reverse(&p) })
			return err
		}, undoChange},
		"a claim": {func(in instance, _ payment.Payment) error {
			_, err := in.Claim(in.t.Context(), ledgertest.EveryLane(1, time.Minute))
			return err
		}, undoChange},
		"a reversal": {func(in instance, p payment.Payment) error {
			_, err := in.SaveReversal(in.t.Context(), payment.Reversal{ID: ledgertest.Intent("", "").ID, Scope: p.Scope, Key: "r", PaymentID: p.ID})
			return err
		}, `UPDATE reversal SET payment_id = NULL`},
		"a change that it has only read": {func(in instance, p payment.Payment) error {
			in.Exec(`UPDATE payment SET version = version + 1`)
			_, err := in.Load(in.t.Context(), ledger.Ref{Scope: p.Scope, ID: p.ID})
			return err
		}, undoChange},
		"another's payment": {func(in instance, _ payment.Payment) error {
			in.Live(ledgertest.Intent("lost", payment.DirectDebit))
			return in.sync()
		}, `DELETE FROM payment WHERE idem_key = 'lost'`},
		"an operator's action whose id is drawn again": {func(in instance, _ payment.Payment) error {
			return errors.Join(in.fleet.Store.IssueKey(in.t.Context(), "shop", [32]byte{}, "ops", "new"), in.sync())
		}, `UPDATE operator_action SET at = at + '1 s'`},
		"a switch": {func(in instance, _ payment.Payment) error {
			return errors.Join(in.fleet.Store.SetSwitches(in.t.Context(), map[string]string{"rollout.kill-switch": "true"}, "ops", "stop"), in.sync())
		}, `DELETE FROM switch_change`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			p := f.Live(ledgertest.Intent("k", payment.HoldCapture), ledgertest.Approve)
			writer := f.start("writer")
			testkit.Must(t, c.write(writer, p))
			f.restart(c.lose)
			writer.wantFenced(true)
			f.start("newcomer").wantFenced(true)
			_, err := f.Store.Resume(t.Context(), time.Second, "ops", "checked")
			testkit.Must(t, err)
			testkit.Await(t, "the writer to serve again", func() bool { return writer.sync() == nil })
			writer.wantFenced(false)
		})
	}
}

func TestAChangedLineageNeedsEveryRunningInstanceToVouch(t *testing.T) {
	f := newFleet(t)
	one, two, gone := f.start("one"), f.start("two"), f.start("gone")
	f.start("long dead")
	f.Exec(`UPDATE instance SET seen_at = seen_at - interval '1 minute' WHERE name = 'long dead'`)
	gone.Close()
	f.Exec(`UPDATE instance SET seen_at = now() WHERE name <> 'long dead'`)
	f.restore(`SELECT`)

	newcomer := f.start("newcomer")
	newcomer.wantFenced(true)
	one.wantFenced(true) // The other may have written what only it knows of.
	two.wantFenced(false)
	testkit.Await(t, "the others to follow", func() bool { return one.sync() == nil && newcomer.sync() == nil })
	fence, err := f.Store.Fence(t.Context())
	testkit.Must(t, err)
	testkit.Equal(t, "the fence", fence, postgres.Fence{})
}

func TestAnInstanceThatWasOutOfTouchCannotVouch(t *testing.T) {
	f := newFleet(t)
	paused := f.start("paused")
	f.Advance(time.Hour)
	f.start("stopped").Close()
	f.restore(`SELECT`)
	paused.wantFenced(true)
}

func TestARestartWaitsForOtherInstancesButNotForEver(t *testing.T) {
	f := newFleet(t)
	survivor := f.start("survivor")
	f.start("crashed")
	f.Exec(`UPDATE instance SET seen_at = now()`)
	f.restart(`SELECT`)
	testkit.Equal(t, "served at once", survivor.sync() == nil, false)
	survivor.wantFenced(false)
}

func TestABackupFromBeforeTheLastRecoveryIsFenced(t *testing.T) {
	f := newFleet(t)
	testkit.Must(t, f.Store.RaiseFence(t.Context(), "ops", "first"))
	_, err := f.Store.Resume(t.Context(), time.Second, "ops", "checked")
	testkit.Must(t, err)
	in := f.start("one")
	in.wantFenced(false)
	f.restart(`UPDATE fence SET resumed_at = 'epoch'`)
	in.wantFenced(true)
}

func TestALedgerWithoutItsFenceRowIsFencedAndCanBeResumed(t *testing.T) {
	f := newFleet(t)
	f.Exec(`DELETE FROM fence`)
	in := f.start("one")
	in.wantFenced(true)
	_, err := f.Store.Resume(t.Context(), time.Second, "ops", "checked")
	testkit.Must(t, err)
	testkit.Await(t, "the instance to serve", func() bool { return in.sync() == nil })
}

func TestACommitThatOutlivesItsTicketCountsAsUnknown(t *testing.T) {
	f := newFleet(t)
	in := f.start("one")
	p := f.Live(ledgertest.Intent("k", payment.DirectDebit))
	_, err := in.CommitStandIn(t.Context(), p, func(payment.Standing) payment.Change {
		f.restart(`SELECT`)
		in.wantFenced(false) // This checks the new server, and knows nothing of the commit that is about to be made.
		return ledgertest.StandIn(&p)
	})
	testkit.Equal(t, "acknowledged", err == nil, false)
}
