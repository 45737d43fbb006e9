package postgres

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// Action is one line of the audit trail.
type Action struct {
	At      time.Time `json:"at"`
	Who     string    `json:"who"`
	Action  string    `json:"action"`
	Subject string    `json:"subject"` // a payment's id, a key's id, or the switches that changed
	Why     string    `json:"why"`
}

const recordAction = `INSERT INTO operator_action (at, who, why, action, subject) SELECT ledger_now(), $1, $2, $3, `

// CommitAction applies an operator's change and records it, both or neither.
// Like Commit, it returns ledger.ErrGuardLost if the payment changed first. It returns ErrFenced
// while the ledger is fenced, since the payment may have had a later life that is still to be imported.
func (s *Store) CommitAction(ctx context.Context, change payment.Change, who, why, action string) error {
	return s.with(ctx, func(c *session) error {
		commit := &changeCall{in: change}
		if err := c.send(statement("BEGIN"), unlessFenced(), commitStatement([]*changeCall{commit})); sqlState(err) == transactionRefused {
			return ErrFenced
		} else if err != nil {
			return err
		}
		if err := c.send(
			statement(recordAction+`$4 WHERE $5`, who, why, action, change.ID.String(), commit.err == nil),
			statement("COMMIT"),
		); err != nil {
			return err
		}
		return commit.err
	})
}

// IssueKey implements ledger.Admin. It works on the schema of every release.
func (s *Store) IssueKey(ctx context.Context, scope string, keyHash [32]byte, who, why string) error {
	return s.send(ctx, statement(`
		WITH made AS (INSERT INTO till_key (hash, scope, created_at) VALUES ($4, $5, ledger_now()) RETURNING id)
		`+recordAction+`id::text FROM made`, who, why, "create-key", keyHash[:], scope))
}

// IssueLabelledKey is IssueKey for a key with a label.
func (s *Store) IssueLabelledKey(ctx context.Context, scope, label string, keyHash [32]byte, who, why string) error {
	return s.send(ctx, statement(`
		WITH made AS (INSERT INTO till_key (hash, scope, label, created_at) VALUES ($4, $5, $6, ledger_now()) RETURNING id)
		`+recordAction+`id::text FROM made`, who, why, "create-key", keyHash[:], scope, label))
}

// LabelKey changes a till key's label.
func (s *Store) LabelKey(ctx context.Context, id int64, label, who, why string) error {
	return s.send(ctx, statement(`
		WITH labelled AS (UPDATE till_key SET label = $5 WHERE id = $4 AND label <> $5 RETURNING id)
		`+recordAction+`id::text FROM labelled`, who, why, "label-key", id, label))
}

// RevokeKey revokes a till key, or returns ledger.ErrNotFound if no live key has that id.
func (s *Store) RevokeKey(ctx context.Context, id int64, who, why string) error {
	found := ledger.ErrNotFound
	err := s.send(ctx, query(`
		WITH revoked AS (UPDATE till_key SET revoked_at = ledger_now() WHERE id = $4 AND revoked_at IS NULL RETURNING id)
		`+recordAction+`id::text FROM revoked RETURNING id`,
		[]any{who, why, "revoke-key", id}, []any{new(int64)}, func() { found = nil }))
	if err != nil {
		return err
	}
	return found
}

// barring picks the payments that bar their accounts from stand-in.
const barring = unpaidStandIn + ` AND NOT EXISTS (SELECT FROM standing s WHERE s.account = p.account AND s.lifted_at >= p.changed_at)`

// LiftBar forgives an account the stand-ins that are unpaid now, and records
// that under each of them. It returns ledger.ErrNotFound if none bars the account.
func (s *Store) LiftBar(ctx context.Context, account, who, why string) error {
	found := ledger.ErrNotFound
	err := s.send(ctx, query(`
		WITH debts AS (SELECT id FROM payment p WHERE account = $4 AND `+barring+`),
		lifted AS (
			INSERT INTO standing (account, lifted_at) SELECT $4, ledger_now() WHERE EXISTS (SELECT FROM debts)
			ON CONFLICT (account) DO UPDATE SET lifted_at = excluded.lifted_at
		)
		`+recordAction+`id::text FROM debts RETURNING id`,
		[]any{who, why, "lift-bar", account}, []any{nil}, func() { found = nil }))
	return cmp.Or(err, found)
}

// Actions lists the latest changes by operators, newest first. A subject keeps
// only those of one payment or key.
func (s *Store) Actions(ctx context.Context, subject string, limit int) (actions []Action, err error) {
	err = s.read(ctx, collect(&actions, `
		SELECT at, who, action, subject, why FROM (
			SELECT at, who, action, subject, why, id FROM operator_action WHERE $1 IN ('', subject)
			UNION ALL SELECT at, who, 'set-switches', changed, why, version FROM switch_change WHERE $1 = ''
		) trail ORDER BY at DESC, id DESC LIMIT $2`, subject, limit))
	return actions, err
}

// Closures lists the latest closings of work and write-offs, newest first.
func (s *Store) Closures(ctx context.Context, limit int) (actions []Action, err error) {
	err = s.read(ctx, collect(&actions,
		`SELECT at, who, action, subject, why FROM operator_action WHERE action IN ('close', 'write-off') ORDER BY id DESC LIMIT $1`, limit))
	return actions, err
}

// collect is a query whose columns are the fields of Row, in order.
func collect[Row any](into *[]Row, sql string, args ...any) *pgx.QueuedQuery {
	q := statement(sql, args...)
	q.Query(func(rows pgx.Rows) (err error) {
		*into, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Row])
		return err
	})
	return q
}
