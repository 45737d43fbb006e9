package postgres

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"safeledger/service/payment"
)

// standInLock orders stand-in approvals and switch changes over all instances.
// It must be a statement of its own: the next one then sees what the last holder wrote.
const standInLock = `SELECT pg_advisory_xact_lock(7379726564676572)`

type standIn struct {
	payment.Sale
	decide func(payment.Standing) payment.Change
}

// CommitStandIn implements ledger.Store.
func (s *Store) CommitStandIn(ctx context.Context, p payment.Payment, decide func(payment.Standing) payment.Change) (payment.Change, error) {
	return s.standIns.do(ctx, standIn{p.Sale, decide})
}

// unpaidStandIn is Payment.UnpaidStandIn.
const unpaidStandIn = `(p.state = 'STANDIN_UNRECOVERED' OR p.exposure = 'WRITTEN_OFF') AND p.state NOT IN ('DEBITED', 'REVERSED')`

const standingSQL = `
SELECT ledger_now(), ` + currentSwitches + `, CASE WHEN s.currency = sale.currency THEN s.approved_at END, s.refused_at,
	EXISTS (SELECT FROM payment p WHERE p.account = sale.account AND ` + unpaidStandIn + ` AND p.changed_at > coalesce(s.lifted_at, '-infinity')),
	coalesce(own.amount, 0), coalesce(own.count, 0), coalesce(total.amount, 0)
FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS sale(account, currency, n)
LEFT JOIN standing s ON s.account = sale.account
LEFT JOIN exposure own ON own.account = sale.account AND own.currency = sale.currency
LEFT JOIN exposure total ON total.account = '' AND total.currency = sale.currency
ORDER BY n`

// standInAll decides its calls one after another under one lock.
func (s *Store) standInAll(ctx context.Context, calls []*call[standIn, payment.Change]) error {
	return s.with(ctx, func(c *session) error {
		c.lockWait = longestLockWait // Instances take turns at the stand-in lock all through an outage.
		var standings []payment.Standing
		var row payment.Standing
		err := c.send(statement("BEGIN"), statement(standInLock), query(standingSQL, []any{
			column(calls, func(in *standIn) string { return in.Account }),
			column(calls, func(in *standIn) string { return in.Currency }),
		}, []any{
			&row.Now, &row.Switches, (*zeronull.Timestamptz)(&row.ApprovedAt), (*zeronull.Timestamptz)(&row.RefusedAt), &row.InDebt,
			&row.AccountAmount, &row.AccountCount, &row.GlobalAmount,
		}, func() { standings = append(standings, row) }))
		if sqlState(err) == lockNotAvailable { // It is no one row's fault, so the calls are not to be tried singly.
			return errors.New("another session holds the stand-in lock")
		} else if err != nil {
			return err
		}
		undecided := make([]standInTurn, len(calls))
		for i, sale := range calls {
			undecided[i] = standInTurn{sale, standings[i]}
		}
		return commitInTurn(c, undecided)
	})
}

// standInTurn is a call with what the ledger held for it when the transaction took the lock.
type standInTurn struct {
	*call[standIn, payment.Change]
	standing payment.Standing
}

// commitInTurn decides the calls, and ends the transaction. An approval can still lose its guard, to a
// reversal for example. If a sale was declined behind such an approval, the others are decided again without it.
func commitInTurn(c *session, turns []standInTurn) error {
	changes, declinedBehindApproval := decideInTurn(turns)
	c.note = func(m *marks) { m.noteWrite(changesMark(changes)) }
	statements := []*pgx.QueuedQuery{commitStatement(changes), statement("COMMIT")}
	if declinedBehindApproval {
		statements = []*pgx.QueuedQuery{statement("SAVEPOINT undecided"), statements[0]}
	}
	err := c.send(statements...)
	for i, turn := range turns {
		turn.err = changes[i].err
	}
	if err != nil || !declinedBehindApproval {
		return err
	}
	others := slices.DeleteFunc(slices.Clone(turns), func(t standInTurn) bool { return t.err != nil && t.out.ExposureDelta > 0 })
	if len(others) == len(turns) {
		return c.send(statement("COMMIT"))
	}
	if err := c.send(statement("ROLLBACK TO undecided")); err != nil {
		return err
	}
	return commitInTurn(c, others)
}

// decideInTurn decides each call against its standing plus what those before it reserved.
func decideInTurn(turns []standInTurn) (changes []*changeCall, declinedBehindApproval bool) {
	var approved []payment.Sale
	for _, turn := range turns {
		for _, earlier := range approved {
			reserve(&turn.standing, turn.in.Sale, earlier)
		}
		turn.out = turn.in.decide(turn.standing)
		changes = append(changes, &changeCall{in: turn.out})
		if turn.out.ExposureDelta > 0 {
			approved = append(approved, turn.in.Sale)
		} else if approved != nil {
			declinedBehindApproval = true
		}
	}
	return changes, declinedBehindApproval
}

// reserve adds an approved sale to the standing of one that is still to be decided.
func reserve(standing *payment.Standing, of, approved payment.Sale) {
	if of.Currency != approved.Currency {
		return
	}
	standing.GlobalAmount += approved.Amount
	if of.Account == approved.Account {
		standing.AccountAmount += approved.Amount
		standing.AccountCount++
	}
}
