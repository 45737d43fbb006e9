package postgres

import (
	"bytes"
	"slices"

	"github.com/jackc/pgx/v5"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// commitSQL is the one statement that changes a payment. All else in it reads
// from moved, so it happens only for the rows that passed the guard.
const commitSQL = `
WITH moved AS (
	UPDATE payment p SET
		version = p.version + 1, state = c.state, mode = c.mode, reason = c.reason, missed_limit = c.missed_limit,
		wallet_id = c.wallet_id, credit_id = c.credit_id, exposure = c.exposure, events = c.events, closures = c.closures,
		absent = c.absent, drifted = c.drifted, audits = c.audits, queue = c.queue, attempts = c.attempts, last_error = c.last_error,
		decided_at = coalesce(p.decided_at, ledger_now()),
		changed_at = CASE WHEN p.state = c.state THEN p.changed_at ELSE ledger_now() END,
		released_at = CASE WHEN c.exposure_delta < 0 THEN ledger_now() ELSE p.released_at END,
		hold_expires_at = CASE WHEN c.hold_us > 0 THEN ledger_now() + c.hold_us * interval '1 microsecond' ELSE p.hold_expires_at END,
		due_at = CASE WHEN c.queue <> '' THEN c.due_us * interval '1 microsecond' +
			CASE WHEN c.due_since = 1 THEN p.quiet_at WHEN c.due_since = 2 AND p.state = c.state THEN p.changed_at ELSE ledger_now() END END
	FROM (SELECT generate_series(1, cardinality($1::uuid[])) AS n,
		unnest($1::uuid[]) AS id, unnest($2::int[]) AS version, unnest($3::text[]) AS state, unnest($4::text[]) AS mode,
		unnest($5::text[]) AS reason, unnest($6::text[]) AS missed_limit, unnest($7::text[]) AS wallet_id, unnest($8::text[]) AS credit_id,
		unnest($9::text[]) AS exposure, unnest($10::int[]) AS events, unnest($11::int[]) AS closures, unnest($12::bool[]) AS absent,
		unnest($13::bool[]) AS drifted, unnest($14::int[]) AS audits, unnest($15::text[]) AS queue, unnest($16::int[]) AS attempts,
		unnest($17::text[]) AS last_error, unnest($18::text[]) AS from_state, unnest($19::text[]) AS event, unnest($20::int[]) AS due_since,
		unnest($21::bigint[]) AS due_us, unnest($22::bigint[]) AS hold_us, unnest($23::int[]) AS exposure_delta, unnest($24::int[]) AS word) c
	WHERE p.id = c.id AND p.version = c.version
	RETURNING c.n, p.id, p.account, p.amount, p.currency, p.created_at, p.events, p.state, c.from_state, c.event, c.exposure_delta, c.word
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

// hearSQL ends the statement. An approval is dated before its call and a refusal
// after, so a race between them leaves the account refused. A good account is
// rewritten hourly at most, and accounts are locked in order.
const hearSQL = `
SELECT n, CASE
	WHEN word = 2 THEN note_standing(account, NULL, NULL, ledger_now())
	WHEN word = 1 AND (SELECT approved_at > greatest(refused_at, m.created_at - interval '1 hour')
		FROM standing WHERE account = m.account) IS NOT TRUE THEN note_standing(account, currency, created_at, NULL) END
FROM moved m ORDER BY account`

const (
	commitPlain    = commitSQL + hearSQL
	commitCounting = commitSQL + countSQL + hearSQL
)

type changeCall = call[payment.Change, struct{}]

// commitStatement applies calls, and leaves ErrGuardLost in those that lost.
func commitStatement(calls []*changeCall) *pgx.QueuedQuery {
	type change = payment.Change
	// Every instance locks payments in one order, so shared statements cannot deadlock.
	slices.SortFunc(calls, func(a, b *changeCall) int { return bytes.Compare(a.in.ID[:], b.in.ID[:]) })
	presume(calls, ledger.ErrGuardLost)
	sql := commitPlain
	if slices.ContainsFunc(calls, func(c *changeCall) bool { return c.in.ExposureDelta != 0 }) {
		sql = commitCounting
	}
	var n int64
	return query(sql, []any{
		column(calls, func(c *change) [16]byte { return c.ID }),
		column(calls, func(c *change) int32 { return c.Version }),
		column(calls, func(c *change) string { return string(c.State) }),
		column(calls, func(c *change) string { return string(c.Mode) }),
		column(calls, func(c *change) string { return string(c.Reason) }),
		column(calls, func(c *change) string { return string(c.Limit) }),
		column(calls, func(c *change) string { return c.WalletID }),
		column(calls, func(c *change) string { return c.CreditID }),
		column(calls, func(c *change) string { return string(c.Exposure) }),
		column(calls, func(c *change) int32 { return c.Events }),
		column(calls, func(c *change) int32 { return c.Closures }),
		column(calls, func(c *change) bool { return c.Absent }),
		column(calls, func(c *change) bool { return c.Drifted }),
		column(calls, func(c *change) int32 { return c.Audits }),
		column(calls, func(c *change) string { return string(c.Queue) }),
		column(calls, func(c *change) int32 { return c.Attempts }),
		column(calls, func(c *change) string { return c.LastError }),
		column(calls, func(c *change) string { return string(c.From) }),
		column(calls, func(c *change) string { return string(c.Event) }),
		column(calls, func(c *change) int32 { return int32(c.Due.Since) }),
		column(calls, func(c *change) int64 { return c.Due.After.Microseconds() }),
		column(calls, func(c *change) int64 { return c.HoldFor.Microseconds() }),
		column(calls, func(c *change) int32 { return c.ExposureDelta }),
		column(calls, func(c *change) int32 { return int32(c.Word) }),
	}, []any{&n, nil}, func() { calls[n-1].err = nil })
}
