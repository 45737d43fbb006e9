package postgres

import (
	"context"
	"iter"
	"slices"
	"strings"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// A claim moves due_at to the end of its lease, so abandoned work falls due
// again by itself. It skips locked rows, so it waits for nobody. The lanes are
// read in the order given, and no further than the limit needs. The changes to
// state and quiet_at are those of Payment.Claimed.
var claimSQL = `
WITH before AS MATERIALIZED (
	SELECT due.* FROM unnest($4::text[], $5::integer[], $6::text[]) AS lane(name, most, skip), LATERAL (
		SELECT id, quiet_at FROM payment
		WHERE queue IN ('work', 'audit') AND work_lane(queue, state, mode, wallet_id, was_captured) = lane.name
			AND due_at <= ledger_now() AND account <> ALL (string_to_array(lane.skip, ' '))
		ORDER BY due_at, id LIMIT lane.most FOR NO KEY UPDATE SKIP LOCKED
	) due LIMIT $1
)
UPDATE payment p SET
	version = p.version + 1,
	due_at = ledger_now() + $2::bigint * interval '1 microsecond',
	state = CASE WHEN p.state = 'HELD' THEN 'CAPTURING' ELSE p.state END,
	changed_at = CASE WHEN p.state = 'HELD' THEN ledger_now() ELSE p.changed_at END,
	quiet_at = CASE WHEN p.state IN ('HELD', 'CAPTURING', 'STANDIN_APPROVED') OR p.queue = 'work' AND p.state IN ('STANDIN_UNRECOVERED', 'CAPTURE_FAILED')
		THEN greatest(p.quiet_at, ledger_now() + $3::bigint * interval '1 microsecond') ELSE p.quiet_at END
FROM before
WHERE p.id = before.id
RETURNING ` + paymentColumns + `, before.quiet_at <= ledger_now()`

// Claim implements ledger.Store.
func (s *Store) Claim(ctx context.Context, lease ledger.Lease) (iter.Seq[payment.Claim], error) {
	var claims []payment.Claim
	var row payment.Claim
	note := func(m *marks) { m.noteWrite(mark{row.ID, row.Version}) }
	err := s.sendNoting(ctx, note, query(claimSQL, []any{
		lease.Limit, lease.For.Microseconds(), lease.QuietAfter.Microseconds(),
		mapSlice(lease.Lanes, func(l ledger.LaneLimit) string { return string(l.Lane) }),
		mapSlice(lease.Lanes, func(l ledger.LaneLimit) int { return l.Limit }),
		mapSlice(lease.Lanes, func(l ledger.LaneLimit) string { return strings.Join(l.Skip, " ") }), // No account has a space.
	}, paymentTargets(&row.Payment, &row.WasQuiet), func() { claims = append(claims, row) }))
	if err != nil {
		return nil, err
	}
	return slices.Values(claims), nil
}

var overdueSQL = [...]string{
	ledger.StaleRequests: `queue = 'pending' AND due_at <= ledger_now() ORDER BY due_at, id`,
	ledger.DeadWork:      `queue = 'dead' AND due_at <= ledger_now() ORDER BY due_at, id`,
	ledger.ExpiredHolds:  `state = 'HELD' AND hold_expires_at <= ledger_now() ORDER BY hold_expires_at, id`,
}

// Overdue implements ledger.Store.
func (s *Store) Overdue(ctx context.Context, which ledger.Overdue, limit int) ([]payment.Payment, error) {
	return s.payments(ctx, overdueSQL[which]+` LIMIT $1`, limit)
}

// payments reads the rows that meet a condition.
func (s *Store) payments(ctx context.Context, where string, args ...any) ([]payment.Payment, error) {
	var found []payment.Payment
	var row payment.Payment
	err := s.send(ctx, query(`SELECT `+paymentColumns+` FROM payment p WHERE `+where, args,
		paymentTargets(&row), func() { found = append(found, row) }))
	return found, err
}
