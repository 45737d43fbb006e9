package ledgertest_test

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"safeledger/internal/testkit"
	"safeledger/service/ledger"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/ledger/memory"
	"safeledger/service/payment"
)

// A new field of Payment fails this test until both stores keep it.
func TestBothStoresKeepEveryFieldOfAPayment(t *testing.T) {
	for name, s := range map[string]store{"memory": memory.New(func() time.Time { return time.Now().UTC() }), "postgres": ledgertest.New(t).Store} {
		in := ledgertest.Intent("k", payment.DirectDebit)
		testkit.Must(t, s.Begin(t.Context(), in))
		load := func() payment.Payment {
			p, err := s.Load(t.Context(), ledger.Ref{Scope: in.Scope, ID: in.ID})
			testkit.Must(t, err)
			return p
		}
		// The first change has the store set every time, and leaves work open.
		change := ledgertest.StandIn(&in.Payment)
		change.HoldFor, change.ExposureDelta = time.Hour, -1
		testkit.Must(t, s.Commit(t.Context(), change))
		open := load()
		for field, value := range reflect.ValueOf(open).Fields() {
			if field.Type == reflect.TypeFor[time.Time]() && value.IsZero() {
				t.Errorf("%s has no %s", name, field.Name)
			}
		}

		// The second fills every other field, and ends the work, which makes the memory store pack the row.
		change = payment.Change{Payment: filled(open), From: open.State}
		change.Queue = payment.NoQueue
		testkit.Must(t, s.Commit(t.Context(), change))
		want := change.Payment
		want.Version, want.DueAt = want.Version+1, time.Time{}
		testkit.Equal(t, name, fmt.Sprint(load()), fmt.Sprint(want))
	}
}

// filled gives a value to every field that has none.
func filled(p payment.Payment) payment.Payment {
	for _, value := range reflect.ValueOf(&p).Elem().Fields() {
		switch {
		case !value.IsZero():
		case value.Kind() == reflect.Bool:
			value.SetBool(true)
		case value.CanInt():
			value.SetInt(7)
		default: // This panics for a type that the test does not know yet.
			value.SetString("filled")
		}
	}
	return p
}
