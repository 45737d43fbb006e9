package sim

import (
	"cmp"
	"context"
	"time"

	"safeledger/service/ledger"
	"safeledger/service/ledger/memory"
)

// wholeLedger is a store as both the service and the harness use it.
type wholeLedger interface {
	ledger.Store
	ledger.Admin
}

// database is one of the two stores. As a ledger.Admin it is the harness's own way in, which no fault touches.
type database struct {
	store wholeLedger
	// handOver runs a call where the store can be used. It is nil if that is anywhere.
	handOver func(call func()) error
}

func inMemory(now func() time.Time) database { return database{store: memory.New(now)} }

// perform makes one call on the store. The caller's context is not passed on: one made in a bubble cannot be used outside it.
func perform[T any](d database, call func(context.Context, wholeLedger) (T, error)) (T, error) {
	if d.handOver == nil {
		return call(context.Background(), d.store)
	}
	var answer T
	var callErr error
	err := d.handOver(func() { answer, callErr = call(context.Background(), d.store) })
	return answer, cmp.Or(err, callErr)
}

func (d database) do(call func(context.Context, wholeLedger) error) error {
	_, err := perform(d, func(ctx context.Context, l wholeLedger) (struct{}, error) { return struct{}{}, call(ctx, l) })
	return err
}

func (d database) IssueKey(_ context.Context, scope string, keyHash [32]byte, who, why string) error {
	return d.do(func(ctx context.Context, l wholeLedger) error { return l.IssueKey(ctx, scope, keyHash, who, why) })
}

func (d database) SetSwitches(_ context.Context, changes map[string]string, who, why string) error {
	return d.do(func(ctx context.Context, l wholeLedger) error { return l.SetSwitches(ctx, changes, who, why) })
}

func (d database) Export(_ context.Context, r ledger.Range, v ledger.Visitor) error {
	return d.do(func(ctx context.Context, l wholeLedger) error { return l.Export(ctx, r, v) })
}

func (d database) Stats(context.Context) (ledger.Stats, error) {
	return perform(d, func(ctx context.Context, l wholeLedger) (ledger.Stats, error) { return l.Stats(ctx) })
}
