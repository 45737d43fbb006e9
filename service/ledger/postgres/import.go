package postgres

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// ErrNotFenced refuses an import into a ledger that is serving.
var ErrNotFenced = errors.New("the ledger is not fenced; if it has gone back unnoticed, run `safeledger recover fence` first")

// importBatch is how many events are in memory at once.
const importBatch = 5000

// Received is the events of one payment that a sink has, beside what the ledger has.
type Received struct {
	Events   []ledger.Notice  // in order of Seq and then of time, repeats included
	Stored   *payment.Payment // nil if the ledger lacks it
	KeyTaken bool             // Another payment has its key.
}

// Rebuilt is a payment as it is to be stored, and the events that brought it there.
type Rebuilt struct {
	payment.Payment
	Events []ledger.Event
}

// Import says how to rebuild payments from events.
type Import struct {
	Events iter.Seq2[ledger.Notice, error] // in any order
	// Rebuild is called once for each payment. It returns nil to leave the ledger as it is.
	Rebuild  func(Received) *Rebuilt
	Summary  func() string // for the audit trail, when all are rebuilt
	DryRun   bool
	Who, Why string
}

const receivedTable = `
CREATE TEMPORARY TABLE received (
	payment_id uuid, seq integer, at timestamptz, type text, from_state text, to_state text, scope text, idem_key text,
	account text, amount bigint, currency text, mode text, reason text, wallet_id text, credit_id text
) ON COMMIT DROP`

var receivedColumns = []string{
	"payment_id", "seq", "at", "type", "from_state", "to_state", "scope", "idem_key", "account", "amount", "currency", "mode", "reason", "wallet_id", "credit_id",
}

// receivedFields is where receivedColumns come from and go.
func receivedFields(n *ledger.Notice) []any {
	return eventTargets(&n.Event, &n.Scope, &n.Key, &n.Account, &n.Amount, &n.Currency, (*string)(&n.Mode), (*string)(&n.Reason), &n.WalletID, &n.CreditID)
}

// Import stores all that it rebuilds, or nothing. The server sorts the events, so
// their number is not bound by memory. From then on only an operator lifts the fence.
func (s *Store) Import(ctx context.Context, in Import) error {
	return s.recovering(ctx, func(tx pgx.Tx, f Fence) error {
		if !f.Fenced && !in.DryRun {
			return ErrNotFenced
		}
		if err := copyReceived(ctx, tx, in.Events); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `DECLARE sorted NO SCROLL CURSOR FOR SELECT * FROM received ORDER BY payment_id, seq, at`); err != nil {
			return err
		}
		var unfinished []Received // The last payment of a batch may have more events in the next.
		for more := true; more; {
			batch, fetched := unfinished, 0
			var n ledger.Notice
			rows, _ := tx.Query(ctx, fmt.Sprint("FETCH ", importBatch, " FROM sorted"), pgx.QueryExecModeDescribeExec) // ForEachRow returns its error.
			if _, err := pgx.ForEachRow(rows, receivedFields(&n), func() error {
				if fetched++; len(batch) == 0 || batch[len(batch)-1].Events[0].PaymentID != n.PaymentID {
					batch = append(batch, Received{})
				}
				batch[len(batch)-1].Events = append(batch[len(batch)-1].Events, n)
				return nil
			}); err != nil {
				return err
			}
			if more = fetched == importBatch; more {
				batch, unfinished = batch[:len(batch)-1], []Received{batch[len(batch)-1]}
			}
			if err := in.rebuildAll(ctx, tx, batch); err != nil {
				return err
			}
		}
		if in.DryRun {
			return nil
		}
		return sendOn(ctx, tx, raiseFence(in.Who, f.Cause), statement(recordAction+`$4`, in.Who, in.Why, "import", in.Summary()))
	})
}

func copyReceived(ctx context.Context, tx pgx.Tx, events iter.Seq2[ledger.Notice, error]) error {
	if _, err := tx.Exec(ctx, receivedTable); err != nil {
		return err
	}
	next, stop := iter.Pull2(events)
	defer stop()
	var unreadable error // The driver would pass it through the server, and bury it in that one's words.
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"received"}, receivedColumns, pgx.CopyFromFunc(func() ([]any, error) {
		n, err, more := next()
		if unreadable = err; !more || err != nil {
			return nil, nil
		}
		return receivedFields(&n), nil
	}))
	return errors.Join(unreadable, err)
}

var (
	storedSQL = `SELECT ` + paymentColumns + `, n FROM unnest($1::uuid[]) WITH ORDINALITY AS c(id, n), LATERAL (SELECT * FROM payment WHERE id = c.id OFFSET 0) p`
	takenSQL  = `SELECT n FROM unnest($1::uuid[], $2::text[], $3::text[]) WITH ORDINALITY AS c(id, scope, idem_key, n)
		WHERE (SELECT id FROM payment WHERE idem_key = c.idem_key AND scope = c.scope) <> c.id`
)

func (in *Import) rebuildAll(ctx context.Context, tx pgx.Tx, batch []Received) error {
	ids := mapSlice(batch, func(r Received) [16]byte { return r.Events[0].PaymentID })
	var p payment.Payment
	var n int
	err := sendOn(ctx, tx,
		query(storedSQL, []any{ids}, paymentTargets(&p, &n), func() { batch[n-1].Stored = new(p) }),
		query(takenSQL, []any{
			ids, mapSlice(batch, func(r Received) string { return r.Events[0].Scope }), mapSlice(batch, func(r Received) string { return r.Events[0].Key }),
		}, []any{&n}, func() { batch[n-1].KeyTaken = true }))
	if err != nil {
		return err
	}
	var rebuilt []*Rebuilt
	var events []ledger.Event
	keys := map[[2]string]bool{}
	for _, r := range batch {
		key := [2]string{r.Events[0].Scope, r.Events[0].Key}
		r.KeyTaken = r.KeyTaken || keys[key]
		if made := in.Rebuild(r); made != nil {
			rebuilt, events, keys[key] = append(rebuilt, made), append(events, made.Events...), true
		}
	}
	if in.DryRun || len(rebuilt) == 0 {
		return nil
	}
	return sendOn(ctx, tx, statement(storeRebuiltSQL, rebuiltArrays.arguments(rebuilt)...), statement(storeEventsSQL,
		mapSlice(events, func(e ledger.Event) [16]byte { return e.PaymentID }), mapSlice(events, func(e ledger.Event) int32 { return e.Seq }),
		mapSlice(events, func(e ledger.Event) time.Time { return e.At }), mapSlice(events, func(e ledger.Event) string { return string(e.Type) }),
		mapSlice(events, func(e ledger.Event) string { return string(e.From) }), mapSlice(events, func(e ledger.Event) string { return string(e.To) })))
}

var rebuiltArrays = rowArrays[Rebuilt]{
	paymentOf: func(r *Rebuilt) *payment.Payment { return &r.Payment },
	fields:    mapSlice(paymentFields, func(f paymentField) array[payment.Payment] { return f.array }),
}

// storeRebuiltSQL replaces whole rows. It moves the stand-in counters by the difference that
// this makes, and ends the standing of the accounts that the wallet has refused.
var storeRebuiltSQL = `
WITH made AS MATERIALIZED (
	SELECT c.*, coalesce((SELECT exposure FROM payment WHERE id = c.id), '') AS former_exposure FROM ` + rebuiltArrays.table() + `
), stored AS (
	INSERT INTO payment (` + listFields("NAME", byLedger) + `) SELECT ` + listFields("NAME", byLedger) + ` FROM made
	ON CONFLICT (id) DO UPDATE SET ` + listFields("NAME = excluded.NAME", byLedger) + `
), counted AS (
	INSERT INTO exposure AS e (currency, account, amount, count, approved)
	SELECT currency, counter, sum(amount * delta), sum(delta), sum(amount * (former_exposure = '')::integer)
	FROM made, unnest(ARRAY['', account]) AS counter, LATERAL (SELECT (exposure = 'OPEN')::integer - (former_exposure = 'OPEN')::integer AS delta) d
	WHERE exposure <> former_exposure GROUP BY counter, currency
	ON CONFLICT (account, currency) DO UPDATE SET
		amount = e.amount + excluded.amount, count = e.count + excluded.count, approved = e.approved + excluded.approved
)
SELECT note_standing(account, NULL, NULL, max(decided_at)) FROM made
WHERE reason IN ('INSUFFICIENT_FUNDS', 'ACCOUNT_BLOCKED', 'ACCOUNT_NOT_FOUND') GROUP BY account`

// The sink has these events, so they count as delivered.
const storeEventsSQL = `
INSERT INTO outbox (payment_id, seq, at, type, from_state, to_state, delivered_at)
SELECT *, ledger_now() FROM unnest($1::uuid[], $2::integer[], $3::timestamptz[], $4::text[], $5::text[], $6::text[])
ON CONFLICT DO NOTHING`
