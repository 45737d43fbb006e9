package postgres

import (
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
)

// mark is a row that a commit has left. A ledger that lacks it has gone back in time.
// A restore or a failover keeps all commits up to some point, so one mark stands for every earlier commit.
type mark struct {
	id uuid.UUID // of a payment or a reversal; zero if there is no mark
	// version is a payment's Version. For a reversal it is 1 once that is answered.
	version int32
}

// marks is what an instance knows to have been committed.
type marks struct {
	// written has a mark for each of the instance's latest transactions. Those that ran
	// together may have committed in any order, so there are as many as it has connections.
	written []mark
	next    int
	// read is the most recently changed payment that it has read, which may be its own unacknowledged write.
	read          mark
	readChangedAt time.Time
	newest        newest
}

// newest is the last rows of the ledger, whoever wrote them. With these, an idle instance notices the loss of others' writes.
type newest struct {
	payment, reversal        mark
	actionID, switchVersion  int64
	actionAt, switchChangeAt time.Time // An id can be drawn again after a restore, and these tell the two rows apart.
	synchronous              bool      // Every commit waits for a standby.
}

const newestSQL = `
SELECT p.id, coalesce(p.version, 0), r.id, (r.payment_id IS NOT NULL)::integer, coalesce(a.id, 0), a.at, coalesce(s.version, 0), s.at,
	current_setting('synchronous_standby_names') <> ''
FROM (SELECT) one
LEFT JOIN (SELECT id, version FROM payment ORDER BY id DESC LIMIT 1) p ON true
LEFT JOIN (SELECT id, payment_id FROM reversal ORDER BY id DESC LIMIT 1) r ON true
LEFT JOIN (SELECT id, at FROM operator_action ORDER BY id DESC LIMIT 1) a ON true
LEFT JOIN (SELECT version, at FROM switch_change ORDER BY version DESC LIMIT 1) s ON true`

// read must share its transaction with a write. The commit then waits until the standby has all that was read.
func (n *newest) read() *pgx.QueuedQuery {
	return query(newestSQL, nil, []any{
		(*zeronull.UUID)(&n.payment.id), &n.payment.version, (*zeronull.UUID)(&n.reversal.id), &n.reversal.version,
		&n.actionID, (*zeronull.Timestamptz)(&n.actionAt), &n.switchVersion, (*zeronull.Timestamptz)(&n.switchChangeAt), &n.synchronous,
	}, once)
}

func (m *marks) noteWrite(written mark) {
	if written.id != uuid.Nil {
		m.written[m.next], m.next = written, (m.next+1)%len(m.written)
	}
}

func (m *marks) noteRead(read mark, changedAt time.Time) {
	if !changedAt.Before(m.readChangedAt) {
		m.read, m.readChangedAt = read, changedAt
	}
}

const missingSQL = `
SELECT CASE
	WHEN EXISTS (SELECT FROM unnest($1::uuid[], $2::integer[]) AS m(id, version)
		WHERE coalesce((SELECT version FROM payment WHERE id = m.id), (SELECT (payment_id IS NOT NULL)::integer FROM reversal WHERE id = m.id), -1) < m.version)
		THEN 'a change to a payment'
	WHEN $3::bigint > 0 AND NOT EXISTS (SELECT FROM operator_action WHERE id = $3 AND at = $4) THEN 'an operator''s change'
	WHEN $5::bigint > 0 AND NOT EXISTS (SELECT FROM switch_change WHERE version = $5 AND at = $6) THEN 'a change of the switches'
	ELSE '' END`

// findMissing says what kind of write the ledger lacks, or leaves missing empty.
func (m *marks) findMissing(missing *string) *pgx.QueuedQuery {
	n := m.newest
	all := slices.DeleteFunc(slices.Concat(m.written, []mark{m.read, n.payment, n.reversal}), func(m mark) bool { return m.id == uuid.Nil })
	return query(missingSQL, []any{
		mapSlice(all, func(m mark) [16]byte { return m.id }), mapSlice(all, func(m mark) int32 { return m.version }),
		n.actionID, n.actionAt, n.switchVersion, n.switchChangeAt,
	}, []any{missing}, once)
}
