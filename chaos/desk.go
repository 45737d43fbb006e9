package chaos

import (
	"context"
	"strconv"

	"github.com/google/uuid"

	"safeledger/scenarios/fault"
	"safeledger/service/operate"
	"safeledger/service/payment"
)

// Desk is how an operator's commands reach a world's ledger. audited says whether the audit trail gained a line.
type Desk interface {
	// Change tries to redrive, close or write off a payment, or to lift the bar on its account.
	Change(ctx context.Context, command fault.Kind, p payment.Payment) (done, audited bool)
	RevokeKey(ctx context.Context, key string) (audited bool, err error)
	SetSwitches(ctx context.Context, changes map[string]string) error
	// Review compares the operator's lists with all the ledger's payments, and says where they differ.
	Review(ctx context.Context, all []payment.Payment) (flaws []string, err error)
}

// ServiceDesk is the Desk of a PostgreSQL ledger: the code behind the service's own commands.
type ServiceDesk struct{ operate.Desk }

// Signature signs every command of a scenario.
var Signature = operate.Signature{Who: "ledgerlab", Why: "a step of the scenario"}

// Change implements Desk.
func (d ServiceDesk) Change(ctx context.Context, command fault.Kind, p payment.Payment) (done, audited bool) {
	before := d.auditLines(ctx, p.ID.String())
	var err error
	switch command {
	case fault.OperatorClose:
		_, err = d.Close(ctx, p.ID, Signature)
	case fault.OperatorWriteOff:
		_, err = d.WriteOff(ctx, p.ID, Signature)
	case fault.OperatorLiftBar: // It is recorded under the debts that it forgives, and not under this payment.
		before = d.auditLines(ctx, "")
		_, err = d.LiftBar(ctx, p.Account, Signature)
		return err == nil, d.auditLines(ctx, "") > before
	default:
		return d.redrive(ctx, p.ID), d.auditLines(ctx, p.ID.String()) > before
	}
	return err == nil, d.auditLines(ctx, p.ID.String()) > before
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

// RevokeKey implements Desk.
func (d ServiceDesk) RevokeKey(ctx context.Context, key string) (audited bool, err error) {
	revoked, err := d.Desk.RevokeKey(ctx, key, Signature)
	const issuedAndRevoked = 2
	return d.auditLines(ctx, strconv.FormatInt(revoked.ID, 10)) == issuedAndRevoked, err
}

// SetSwitches implements Desk.
func (d ServiceDesk) SetSwitches(ctx context.Context, changes map[string]string) error {
	var pairs []string
	for name, value := range changes {
		pairs = append(pairs, name+"="+value)
	}
	_, err := d.Desk.SetSwitches(ctx, pairs, Signature)
	return err
}

// auditLines counts the lines about a subject. It is 0 while the database is down.
func (d ServiceDesk) auditLines(ctx context.Context, subject string) int {
	const most = 1000
	actions, _ := d.Store.Actions(ctx, subject, most)
	return len(actions)
}
