package postgres

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// StuckEvent is an undelivered event that the sink has refused, or that an operator has parked.
type StuckEvent struct {
	ID        string    `json:"id"` // as the sink knows it
	PaymentID uuid.UUID `json:"paymentId"`
	Type      string    `json:"type"`
	At        time.Time `json:"at"`
	Parked    bool      `json:"parked"`
	Attempts  int32     `json:"attempts"`
	LastError string    `json:"lastError"`
}

// EventFilter picks stuck events. An empty field picks all.
type EventFilter struct {
	IDs    []string // of events, or of their payments
	Error  string   // a part of the last error
	Parked *bool
	Limit  int
}

// pickedEvents takes an EventFilter as $1 to $4.
const pickedEvents = `
FROM outbox o WHERE delivered_at IS NULL AND retry_at IS NOT NULL AND (attempts > 0 OR retry_at = ` + parked + `)
	AND (coalesce(cardinality($1::text[]), 0) = 0 OR payment_id::text = ANY ($1) OR payment_id || '_' || seq = ANY ($1))
	AND strpos(lower(coalesce(last_error, '')), lower($2)) > 0 AND (retry_at = ` + parked + `) = coalesce($3, retry_at = ` + parked + `)
ORDER BY position LIMIT $4`

const stuckColumns = `o.payment_id || '_' || o.seq, o.payment_id, o.type, o.at, o.retry_at = ` + parked + `, o.attempts, coalesce(o.last_error, '')`

// StuckEvents lists stuck events, oldest first, and counts them all.
func (s *Store) StuckEvents(ctx context.Context, f EventFilter) (events []StuckEvent, count int, err error) {
	err = s.read(ctx, collect(&events, `SELECT `+stuckColumns+pickedEvents, f.IDs, f.Error, f.Parked, f.Limit),
		query(`SELECT count(*) FROM (SELECT `+pickedEvents+`) events`, []any{f.IDs, f.Error, f.Parked, nil}, []any{&count}, once))
	return events, count, err
}

// ParkEvents sets stuck events aside, with the later events of their payments, and lists them all.
func (s *Store) ParkEvents(ctx context.Context, f EventFilter, who, why string) ([]StuckEvent, error) {
	f.Parked = new(false)
	return s.moveEvents(ctx, f, `retry_at = `+parked, who, why, "park-event")
}

// RedriveEvents has stuck or parked events sent now, with the other events of their
// payments, and lists them all. It also ends any pause that the sink has asked for.
func (s *Store) RedriveEvents(ctx context.Context, f EventFilter, who, why string) ([]StuckEvent, error) {
	events, err := s.moveEvents(ctx, f, `retry_at = ledger_now(), attempts = 0`, who, why, "redrive-event")
	if err != nil {
		return nil, err
	}
	return events, s.send(ctx, statement(`
		WITH resumed AS (UPDATE relay_lease SET paused_until = '-infinity' WHERE paused_until > ledger_now() RETURNING holder)
		`+recordAction+`'relay' FROM resumed`, who, why, "resume-relay"))
}

// moveEvents keeps a payment's undelivered events together, since they can only be sent in order.
func (s *Store) moveEvents(ctx context.Context, f EventFilter, assignments, who, why, action string) (events []StuckEvent, err error) {
	err = s.send(ctx, collect(&events, `
		WITH picked AS (SELECT DISTINCT payment_id FROM (SELECT payment_id `+pickedEvents+`) events),
		recorded AS (INSERT INTO operator_action (at, who, why, action, subject) SELECT ledger_now(), $5, $6, $7, payment_id::text FROM picked),
		moved AS (UPDATE outbox o SET `+assignments+` FROM picked WHERE o.payment_id = picked.payment_id AND delivered_at IS NULL RETURNING o.*)
		SELECT `+stuckColumns+` FROM moved o ORDER BY position`, f.IDs, f.Error, f.Parked, f.Limit, who, why, action))
	return events, err
}
