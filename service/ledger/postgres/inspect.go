package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// read runs an operator's queries on one snapshot. They take no lock, and may
// take longer than a till's statements are allowed.
func (s *Store) read(ctx context.Context, queries ...*pgx.QueuedQuery) error {
	err := pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, untuned); err != nil {
			return err
		}
		return tx.SendBatch(ctx, &pgx.Batch{QueuedQueries: queries}).Close()
	})
	if err != nil {
		return fmt.Errorf("reading the ledger: %w", err)
	}
	return nil
}

// Listing is a set of payments that an index keeps apart from the settled ones.
type Listing string

// The listings, each oldest first.
const (
	OpenWork      Listing = `queue IN ('dead', 'pending', 'work')`
	Drifted       Listing = `drifted`
	Uncaptured    Listing = `state = 'CAPTURE_FAILED'`
	Exposed       Listing = `exposure = 'OPEN'`
	ClosedRefunds Listing = `state = 'REVERSAL_PENDING' AND queue = ''`
	Barring       Listing = barring
)

// List shows visit each payment of a listing.
func (s *Store) List(ctx context.Context, which Listing, visit func(*payment.Payment)) error {
	var p payment.Payment
	// The subquery keeps the order from tempting the planner into walking the primary key.
	return s.read(ctx, query(`SELECT `+paymentColumns+` FROM (SELECT * FROM payment p WHERE `+string(which)+` OFFSET 0) p ORDER BY id`,
		nil, paymentTargets(&p), func() { visit(&p) }))
}

// Find reads the payments that ref names. With no Scope it looks in all of
// them, so a key may name several.
func (s *Store) Find(ctx context.Context, ref ledger.Ref) ([]payment.Payment, error) {
	const inScope = ` AND $2 IN ('', scope)`
	if ref.Key != "" {
		return s.payments(ctx, `idem_key = $1`+inScope+` ORDER BY scope`, ref.Key, ref.Scope)
	}
	return s.payments(ctx, `id = $1`+inScope, [16]byte(ref.ID), ref.Scope)
}

// Events lists those of a payment's events that retention has kept.
func (s *Store) Events(ctx context.Context, id uuid.UUID) (events []ledger.Event, err error) {
	var e ledger.Event
	err = s.send(ctx, query(`SELECT `+eventColumns+` FROM outbox o WHERE payment_id = $1 ORDER BY seq`,
		[]any{[16]byte(id)}, eventTargets(&e), func() { events = append(events, e) }))
	return events, err
}

// Key is a till key as the ledger knows it.
type Key struct {
	ID         int64      `json:"id"`
	Scope      string     `json:"scope"`
	Hash       string     `json:"sha256"`
	CreatedAt  time.Time  `json:"createdAt"`
	RevokedAt  *time.Time `json:"revokedAt"`
	LastUsedAt *time.Time `json:"lastUsedAt"` // within a few seconds
	Label      string     `json:"label"`
}

// Keys lists every till key.
func (s *Store) Keys(ctx context.Context) (keys []Key, err error) {
	err = s.read(ctx, collect(&keys, `SELECT id, scope, encode(hash, 'hex'), created_at, revoked_at, used_at, label
		FROM till_key LEFT JOIN till_key_use ON key_id = id ORDER BY id`))
	return keys, err
}

// Instance is what a serving instance last reported.
type Instance struct {
	Name       string    `json:"name"`
	Applied    int64     `json:"applied"`
	Current    bool      `json:"current"`
	SeenAt     time.Time `json:"seenAt"`
	SecondsAgo int64     `json:"secondsAgo"` // on the ledger's clock
}

// SwitchLog lists every change of the switches, oldest first.
func (s *Store) SwitchLog(ctx context.Context) (changes []ledger.SwitchChange, err error) {
	var c ledger.SwitchChange
	err = s.read(ctx, query(switchChangesSQL, nil, switchChangeTargets(&c), func() { changes = append(changes, c) }))
	return changes, err
}

// Instances lists the instances that have read the switches.
func (s *Store) Instances(ctx context.Context) (instances []Instance, err error) {
	err = s.read(ctx, collect(&instances, `SELECT name, applied, applied = (SELECT coalesce(max(version), 0) FROM switch_change), seen_at,
		floor(extract(epoch FROM ledger_now() - seen_at))::bigint FROM instance ORDER BY name`))
	return instances, err
}

// EarlierReleaseIsRunning reports whether an instance from before schema 4 has lately read the switches.
func (s *Store) EarlierReleaseIsRunning(ctx context.Context) (running bool, err error) {
	err = s.read(ctx, query(`SELECT EXISTS (SELECT FROM instance WHERE status IS NULL AND seen_at > ledger_now() - $1::interval)`,
		[]any{3 * witnessAge}, []any{&running}, once))
	return running, err
}
