package chaos

import (
	"context"
	"encoding/hex"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"safeledger/scenarios/fault"
	"safeledger/service/ledger/postgres"
	"safeledger/service/operate"
	"safeledger/service/payment"
	"safeledger/service/tillkey"
)

// Desk is how an operator's commands reach a world's ledger. audited says whether the audit trail gained a line.
type Desk interface {
	// Change tries to redrive, close, write off or collect a payment, or to lift the bar on its account.
	Change(ctx context.Context, command fault.Kind, p payment.Payment) (done, audited bool)
	RevokeKey(ctx context.Context, key string) (audited bool, err error)
	SetSwitches(ctx context.Context, changes map[string]string) error
	// Review compares the operator's lists with all the ledger's payments, and says where they differ.
	Review(ctx context.Context, all []payment.Payment) (flaws []string, err error)
}

// EventDesk is a Desk that also has the commands for events.
type EventDesk interface {
	// ParkEvents parks the events that were refused with one error, redrives them, and says what went wrong, if anything.
	ParkEvents(ctx context.Context) (parked int, flaw string, err error)
}

// ServiceDesk is the Desk of a PostgreSQL ledger: the code behind the service's own commands.
type ServiceDesk struct{ operate.Desk }

// Signature signs every command of a scenario.
var Signature = operate.Signature{Who: "ledgerlab", Why: "a step of the scenario"}

// Change implements Desk.
func (d ServiceDesk) Change(ctx context.Context, command fault.Kind, p payment.Payment) (done, audited bool) {
	return d.AuditedChange(ctx, command, p, func() bool {
		var err error
		switch command {
		case fault.OperatorCollect:
			_, err = d.Collect(ctx, p.ID, Signature)
		case fault.OperatorClose:
			_, err = d.Close(ctx, p.ID, Signature)
		case fault.OperatorWriteOff:
			_, err = d.WriteOff(ctx, p.ID, Signature)
		case fault.OperatorLiftBar:
			_, err = d.LiftBar(ctx, p.Account, Signature)
		default:
			return d.redrive(ctx, p.ID)
		}
		return err == nil
	})
}

// redrive makes a dry run first, as a careful operator does. If that changed anything, the real one finds nothing to do.
func (d ServiceDesk) redrive(ctx context.Context, id uuid.UUID) (done bool) {
	const itemsPerSecond = 1000
	for _, dryRun := range []bool{true, false} {
		result, err := d.Redrive(ctx, operate.Redrive{Filter: operate.Filter{IDs: []uuid.UUID{id}}, Limit: 1, Rate: itemsPerSecond, DryRun: dryRun}, Signature)
		done = err == nil && result.Redriven.Count > 0
	}
	return done
}

// RevokeKey implements Desk. It names the key by its id, as an operator who does not have the key must.
func (d ServiceDesk) RevokeKey(ctx context.Context, key string) (audited bool, err error) {
	_, audited = d.Audited(ctx, func() bool {
		var keys []postgres.Key
		keys, err = d.Store.Keys(ctx)
		hash := tillkey.Hash(key)
		if at := slices.IndexFunc(keys, func(k postgres.Key) bool { return k.Hash == hex.EncodeToString(hash[:]) }); at >= 0 {
			_, err = d.Desk.RevokeKey(ctx, strconv.FormatInt(keys[at].ID, 10), Signature)
		}
		return err == nil
	})
	return audited, err
}

// SetSwitches implements Desk.
func (d ServiceDesk) SetSwitches(ctx context.Context, changes map[string]string) error {
	_, err := d.Desk.SetSwitches(ctx, Pairs(changes), Signature)
	return err
}

// Pairs is changes of switches as an operator gives them.
func Pairs(changes map[string]string) (pairs []string) {
	for name, value := range changes {
		pairs = append(pairs, name+"="+value)
	}
	return pairs
}

// Audited gives a command, and reports whether it was done and whether the audit trail gained a line with the right signature.
func (d ServiceDesk) Audited(ctx context.Context, command func() (done bool)) (done, audited bool) {
	const most = 10_000
	before, _ := d.Store.Actions(ctx, "", most) // While the database is down, nothing is listed.
	done = command()
	after, _ := d.Store.Actions(ctx, "", most)
	return done, len(after) > len(before) && after[0].Who == Signature.Who && after[0].Why == Signature.Why
}

// AuditedChange is Audited for a command on a payment. A collection that is asked for again succeeds, and counts as done only if it leaves a trace.
func (d ServiceDesk) AuditedChange(ctx context.Context, command fault.Kind, p payment.Payment, give func() (done bool)) (done, audited bool) {
	done, audited = d.Audited(ctx, give)
	repeated := command == fault.OperatorCollect && p.CollectionAsked && (p.Collecting() || p.State == payment.Debited || p.State == payment.Captured)
	return done && (audited || !repeated), audited
}
