package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// write is one of a payment's two commits. Both kinds share a transaction: two
// in flight would each be half as full, and would queue for the same disk.
type write struct {
	intent *intentCall
	change *changeCall
}

// Begin implements ledger.Store.
func (s *Store) Begin(ctx context.Context, in ledger.Intent) error {
	c := &intentCall{in: in}
	if _, err := s.writes.do(ctx, write{intent: c}); err != nil {
		return err
	}
	return c.err
}

// Commit implements ledger.Store.
func (s *Store) Commit(ctx context.Context, change payment.Change) error {
	c := &changeCall{in: change}
	if _, err := s.writes.do(ctx, write{change: c}); err != nil {
		return err
	}
	return c.err
}

// writeAll takes keys before it locks rows. A transaction that holds a row
// then never waits for a key, so the two orders cannot form a cycle.
func (s *Store) writeAll(ctx context.Context, calls []*call[write, struct{}]) error {
	var intents []*intentCall
	var changes []*changeCall
	for _, c := range calls {
		if c.in.intent != nil {
			intents = append(intents, c.in.intent)
		} else {
			changes = append(changes, c.in.change)
		}
	}
	statements := make([]*pgx.QueuedQuery, 0, 2)
	if len(intents) > 0 {
		statements = append(statements, beginStatement(intents))
	}
	if len(changes) > 0 {
		statements = append(statements, commitStatement(changes))
	}
	return s.send(ctx, statements...)
}
