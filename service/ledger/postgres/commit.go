package postgres

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// Commit implements ledger.Store.
func (s *Store) Commit(ctx context.Context, c payment.Change) error {
	_, err := s.commits.do(ctx, c)
	return err
}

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
	FROM unnest($1::uuid[], $2::int[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[], $9::text[],
		$10::int[], $11::int[], $12::bool[], $13::bool[], $14::int[], $15::text[], $16::int[], $17::text[],
		$18::text[], $19::text[], $20::int[], $21::bigint[], $22::bigint[], $23::int[], $24::int[])
		WITH ORDINALITY AS c(id, version, state, mode, reason, missed_limit, wallet_id, credit_id, exposure,
		events, closures, absent, drifted, audits, queue, attempts, last_error,
		from_state, event, due_since, due_us, hold_us, exposure_delta, word, n)
	WHERE p.id = c.id AND p.version = c.version
	RETURNING c.n, p.id, p.account, p.amount, p.currency, p.created_at, p.events, p.state, c.from_state, c.event, c.exposure_delta, c.word
), published AS (
	INSERT INTO outbox (payment_id, seq, at, type, from_state, to_state)
	SELECT id, events, ledger_now(), event, from_state, state FROM moved WHERE event <> ''
), heard AS (
	-- An approval is dated before its call and a refusal after, so a race between
	-- them leaves the account refused. A good account is rewritten hourly at most.
	INSERT INTO standing AS s (account, currency, approved_at, refused_at)
	SELECT account, max(currency) FILTER (WHERE word = 1), max(created_at) FILTER (WHERE word = 1), max(ledger_now()) FILTER (WHERE word = 2)
	FROM moved m
	WHERE word = 2 OR word = 1 AND (SELECT approved_at > greatest(refused_at, m.created_at - interval '1 hour')
		FROM standing WHERE account = m.account) IS NOT TRUE
	GROUP BY account ORDER BY account
	ON CONFLICT (account) DO UPDATE SET currency = coalesce(excluded.currency, s.currency),
		approved_at = greatest(s.approved_at, excluded.approved_at), refused_at = greatest(s.refused_at, excluded.refused_at)
), counted AS (
	INSERT INTO exposure AS e (currency, account, amount, count, approved)
	SELECT currency, counter, sum(amount * exposure_delta), sum(exposure_delta), sum(amount * greatest(exposure_delta, 0))
	FROM moved, unnest(ARRAY['', account]) AS counter WHERE exposure_delta <> 0
	GROUP BY counter, currency ORDER BY counter, currency
	ON CONFLICT (account, currency) DO UPDATE SET
		amount = e.amount + excluded.amount, count = e.count + excluded.count, approved = e.approved + excluded.approved
)
SELECT n FROM moved`

type changeCall = call[payment.Change, struct{}]

func (s *Store) commitAll(calls []*changeCall) error {
	return s.send(context.Background(), commitStatement(calls))
}

// commitStatement applies calls, and leaves ErrGuardLost in those that lost.
func commitStatement(calls []*changeCall) *pgx.QueuedQuery {
	type change = payment.Change
	// Every instance locks payments in one order, so shared statements cannot deadlock.
	slices.SortFunc(calls, byPaymentID)
	presume(calls, ledger.ErrGuardLost)
	var n int64
	return query(commitSQL, []any{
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
	}, []any{&n}, func() { calls[n-1].err = nil })
}
