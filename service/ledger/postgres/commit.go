package postgres

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

var changeArrays = paymentArrays(byChange, func(c *payment.Change) *payment.Payment { return &c.Payment },
	arrayOf("id", "uuid", func(c *payment.Change) [16]byte { return c.ID }),
	arrayOf("version", "integer", func(c *payment.Change) int32 { return c.Version }),
	arrayOf("from_state", "text", func(c *payment.Change) string { return string(c.From) }),
	arrayOf("event", "text", func(c *payment.Change) string { return string(c.Event) }),
	arrayOf("due_since", "integer", func(c *payment.Change) int32 { return int32(c.Due.Since) }),
	arrayOf("due", "interval", func(c *payment.Change) time.Duration { return c.Due.After }),
	arrayOf("hold", "interval", func(c *payment.Change) time.Duration { return c.HoldFor }),
	arrayOf("exposure_delta", "integer", func(c *payment.Change) int32 { return c.ExposureDelta }),
	arrayOf("account_status", "integer", func(c *payment.Change) int32 { return int32(c.AccountStatus) }))

// commitSQL is the one statement that changes a payment. All else in it reads
// from moved, so it happens only for the rows that passed the guard.
var commitSQL = `
WITH moved AS (
	UPDATE payment p SET
		version = p.version + 1, ` + listFields("NAME = c.NAME", byChange) + `,
		decided_at = coalesce(p.decided_at, ledger_now()),
		changed_at = CASE WHEN p.state = c.state THEN p.changed_at ELSE ledger_now() END,
		released_at = CASE WHEN c.exposure_delta < 0 THEN ledger_now() ELSE p.released_at END,
		hold_expires_at = CASE WHEN c.hold > '0' THEN ledger_now() + c.hold ELSE p.hold_expires_at END,
		due_at = CASE WHEN c.queue <> '' THEN c.due +
			CASE WHEN c.due_since = ` + fmt.Sprint(payment.Quiet) + ` THEN p.quiet_at
				WHEN c.due_since = ` + fmt.Sprint(payment.LastChange) + ` AND p.state = c.state THEN p.changed_at ELSE ledger_now() END END
	FROM ` + changeArrays.table() + `
	WHERE p.id = c.id AND p.version = c.version
	RETURNING c.n, p.id, p.account, p.amount, p.currency, p.created_at, p.events, p.state, c.from_state, c.event, c.exposure_delta, c.account_status
), published AS (
	INSERT INTO outbox (payment_id, seq, at, type, from_state, to_state)
	SELECT id, events, ledger_now(), event, from_state, state FROM moved WHERE event <> ''
)`

// countSQL joins commitSQL when a stand-in is among the changes. The server
// sets up every part of a statement on each call, used or not.
const countSQL = `, counted AS (
	INSERT INTO exposure AS e (currency, account, amount, count, approved)
	SELECT currency, counter, sum(amount * exposure_delta), sum(exposure_delta), sum(amount * greatest(exposure_delta, 0))
	FROM moved, unnest(ARRAY['', account]) AS counter WHERE exposure_delta <> 0
	GROUP BY counter, currency ORDER BY counter, currency
	ON CONFLICT (account, currency) DO UPDATE SET
		amount = e.amount + excluded.amount, count = e.count + excluded.count, approved = e.approved + excluded.approved
)`

// updateStandingsSQL ends the statement, by updating the accounts' standings.
// An approval is dated before its call and a refusal
// after, so a race between them leaves the account refused. A good account is
// rewritten hourly at most, and accounts are locked in order.
var updateStandingsSQL = `
SELECT n, CASE
	WHEN account_status = ` + fmt.Sprint(payment.AccountRefused) + ` THEN note_standing(account, NULL, NULL, ledger_now())
	WHEN account_status = ` + fmt.Sprint(payment.AccountApproved) + `
		AND (SELECT approved_at > greatest(refused_at, m.created_at - interval '1 hour')
		FROM standing WHERE account = m.account) IS NOT TRUE THEN note_standing(account, currency, created_at, NULL) END
FROM moved m ORDER BY account`

var (
	commitPlain    = commitSQL + updateStandingsSQL
	commitCounting = commitSQL + countSQL + updateStandingsSQL
)

type changeCall = call[payment.Change, struct{}]

// commitStatement applies calls, and leaves ErrGuardLost in those that lost. A
// change that the state machine forbids is not sent, and its call gets that error.
func commitStatement(calls []*changeCall) *pgx.QueuedQuery {
	calls = slices.DeleteFunc(slices.Clone(calls), func(c *changeCall) bool {
		c.err = c.in.Check()
		return c.err != nil
	})
	// Every instance locks payments in one order, so shared statements cannot deadlock.
	slices.SortFunc(calls, func(a, b *changeCall) int { return bytes.Compare(a.in.ID[:], b.in.ID[:]) })
	presume(calls, ledger.ErrGuardLost)
	sql := commitPlain
	if slices.ContainsFunc(calls, func(c *changeCall) bool { return c.in.ExposureDelta != 0 }) {
		sql = commitCounting
	}
	var n int
	return query(sql, changeArrays.arguments(inputs(calls)), []any{&n, nil}, func() { calls[n-1].err = nil })
}
