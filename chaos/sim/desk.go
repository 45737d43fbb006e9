package sim

import (
	"context"

	"safeledger/chaos"
	"safeledger/scenarios/fault"
	"safeledger/service/ledger/memory"
	"safeledger/service/ledger/postgres"
	"safeledger/service/operate"
	"safeledger/service/payment"
	"safeledger/service/tillkey"
)

// desk is the database as an operator's commands reach it.
type desk struct{ database }

// SetSwitches implements chaos.Desk.
func (d desk) SetSwitches(_ context.Context, changes map[string]string) error {
	return d.do(func(ctx context.Context, l fullStore) error { return deskOf(l).SetSwitches(ctx, changes) })
}

// Change implements chaos.Desk.
func (d desk) Change(_ context.Context, command fault.Kind, p payment.Payment) (done, audited bool) {
	type result struct{ done, audited bool }
	r, _ := perform(d.database, nil, func(ctx context.Context, l fullStore) (r result, _ error) { // If the database fails, the command is not done.
		r.done, r.audited = deskOf(l).Change(ctx, command, p)
		return r, nil
	})
	return r.done, r.audited
}

// RevokeKey implements chaos.Desk.
func (d desk) RevokeKey(_ context.Context, key string) (audited bool, err error) {
	return perform(d.database, nil, func(ctx context.Context, l fullStore) (bool, error) { return deskOf(l).RevokeKey(ctx, key) })
}

// Review implements chaos.Desk.
func (d desk) Review(_ context.Context, all []payment.Payment) (flaws []string, err error) {
	return perform(d.database, nil, func(ctx context.Context, l fullStore) ([]string, error) { return deskOf(l).Review(ctx, all) })
}

func deskOf(l fullStore) chaos.Desk {
	if store, isPostgres := l.(*postgres.Store); isPostgres {
		return chaos.ServiceDesk{Desk: operate.Desk{Store: store}}
	}
	return memoryDesk{l.(*memory.Store)}
}

// memoryDesk applies the operator's rules to the in-memory ledger. That keeps no audit trail, so it counts what is done as audited.
type memoryDesk struct{ store *memory.Store }

var operatorsRules = map[fault.Kind]func(*payment.Payment) (payment.Change, error){
	fault.OperatorRedrive:  (*payment.Payment).Redrive,
	fault.OperatorClose:    (*payment.Payment).Close,
	fault.OperatorCollect:  (*payment.Payment).Collect,
	fault.OperatorWriteOff: (*payment.Payment).WriteOff,
}

func (d memoryDesk) Change(ctx context.Context, command fault.Kind, p payment.Payment) (done, audited bool) {
	if command == fault.OperatorLiftBar {
		done = d.store.LiftBar(p.Account)
		return done, done
	}
	change, err := operatorsRules[command](&p)
	done = err == nil && d.store.Commit(ctx, change) == nil
	return done, done
}

func (d memoryDesk) SetSwitches(ctx context.Context, changes map[string]string) error {
	return d.store.SetSwitches(ctx, changes, chaos.Signature.Who, chaos.Signature.Why)
}

// Review finds nothing, since only the PostgreSQL ledger has the operator's lists.
func (memoryDesk) Review(context.Context, []payment.Payment) ([]string, error) { return nil, nil }

func (d memoryDesk) RevokeKey(_ context.Context, key string) (audited bool, err error) {
	d.store.RevokeKey(tillkey.Hash(key))
	return true, nil
}
