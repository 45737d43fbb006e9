package sim

import (
	"cmp"
	"context"
	"time"

	"safeledger/service/ledger"
	"safeledger/service/ledger/memory"
)

// fullStore is a store as both the service and the harness use it.
type fullStore interface {
	ledger.Store
	ledger.Admin
}

// database is the in-memory store or the PostgreSQL one. As a ledger.Admin it gives the harness direct
// access, which no fault touches.
type database struct {
	store fullStore
	// runOutside runs a call outside the bubble, as PostgreSQL needs. It is nil for the in-memory store,
	// which can be called directly.
	runOutside func(call func()) error
	// transcript, if set, receives each call.
	transcript *transcript
}

func inMemory(now func() time.Time, t *transcript) database {
	if t != nil {
		t.now = now
	}
	return database{store: memory.New(now), transcript: t}
}

// perform makes one call on the store. The caller's context is not passed on: one made in a bubble cannot be used outside it.
// The call may be made again on another store, so it must have no effect but on the store.
func perform[T any](d database, ask asking[T], call func(context.Context, fullStore) (T, error)) (T, error) {
	if d.transcript != nil {
		return transcribe(d.transcript, d.store, ask, call)
	} else if d.runOutside == nil {
		return call(context.Background(), d.store)
	}
	var answer T
	var callErr error
	err := d.runOutside(func() { answer, callErr = call(context.Background(), d.store) })
	return answer, cmp.Or(err, callErr)
}

func (d database) do(call func(context.Context, fullStore) error) error {
	_, err := perform(d, nil, func(ctx context.Context, l fullStore) (struct{}, error) { return struct{}{}, call(ctx, l) })
	return err
}

func (d database) IssueKey(_ context.Context, scope string, keyHash [32]byte, who, why string) error {
	return d.do(func(ctx context.Context, l fullStore) error { return l.IssueKey(ctx, scope, keyHash, who, why) })
}

func (d database) SetSwitches(_ context.Context, changes map[string]string, who, why string) error {
	return d.do(func(ctx context.Context, l fullStore) error { return l.SetSwitches(ctx, changes, who, why) })
}

func (d database) Export(_ context.Context, r ledger.Range, v ledger.Visitor) error {
	export := func(ctx context.Context, l fullStore) error { return l.Export(ctx, r, v) }
	if d.transcript == nil {
		return d.do(export)
	}
	// The visitor must see the rows only once, so the transcript gets an export of its own.
	_, err := perform(d, always[[]any](r), func(ctx context.Context, l fullStore) ([]any, error) { return memory.ExportedRows(ctx, l, r) })
	return cmp.Or(err, export(context.Background(), d.store))
}

func (d database) Stats(context.Context) (ledger.Stats, error) {
	return perform(d, always[ledger.Stats]("stats"), func(ctx context.Context, l fullStore) (ledger.Stats, error) { return l.Stats(ctx) })
}
