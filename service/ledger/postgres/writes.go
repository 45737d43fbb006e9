package postgres

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// write is one of three kinds of call, which share a transaction: several in
// flight would each be less full, and would queue for the same disk.
type write struct {
	intent   *intentCall
	reversal *reversalCall
	change   *changeCall
}

func (w *write) subject() subject {
	switch {
	case w.intent != nil:
		return subject{scope: w.intent.in.Scope, key: w.intent.in.Key}
	case w.reversal != nil:
		return subject{scope: w.reversal.in.Scope, key: w.reversal.in.Key}
	}
	return subject{account: w.change.in.Account}
}

// Begin implements ledger.Store.
func (s *Store) Begin(ctx context.Context, in ledger.Intent) error {
	c := &intentCall{in: in}
	if _, err := s.writes.do(ctx, write{intent: c}); err != nil {
		return err
	}
	return c.err
}

// SaveReversal implements ledger.Store.
func (s *Store) SaveReversal(ctx context.Context, r payment.Reversal) (payment.Reversal, error) {
	c := &reversalCall{in: r}
	if _, err := s.writes.do(ctx, write{reversal: c}); err != nil {
		return payment.Reversal{}, err
	}
	return c.out, nil
}

// Commit implements ledger.Store.
func (s *Store) Commit(ctx context.Context, change payment.Change) error {
	c := &changeCall{in: change}
	if _, err := s.writes.do(ctx, write{change: c}); err != nil {
		return err
	}
	return c.err
}

// writeAll takes payments' keys, then reversals' keys, and then locks payments.
// No transaction waits for an earlier kind while it holds a later one, so there is no cycle.
func (s *Store) writeAll(ctx context.Context, calls []*call[write, struct{}]) error {
	var intents []*intentCall
	var reversals []*reversalCall
	var changes []*changeCall
	for _, c := range calls {
		switch {
		case c.in.intent != nil:
			intents = append(intents, c.in.intent)
		case c.in.reversal != nil:
			reversals = append(reversals, c.in.reversal)
		default:
			changes = append(changes, c.in.change)
		}
	}
	statements := make([]*pgx.QueuedQuery, 0, 3)
	if len(intents) > 0 {
		statements = append(statements, beginStatement(intents))
	}
	if len(reversals) > 0 {
		statements = append(statements, reversalStatement(reversals))
	}
	if len(changes) > 0 {
		statements = append(statements, commitStatement(changes))
	}
	note := func(m *marks) {
		m.noteWrite(cmp.Or(intentsMark(intents), changesMark(changes), reversalsMark(reversals)))
	}
	return s.sendNoting(ctx, note, statements...)
}

// intentsMark is the mark of one of the calls that were stored, if any was. So are the next two.
func intentsMark(calls []*intentCall) mark {
	for _, c := range calls {
		if c.err == nil {
			return mark{c.in.ID, 0}
		}
	}
	return mark{}
}

func changesMark(calls []*changeCall) mark {
	for _, c := range calls {
		if c.err == nil {
			return mark{c.in.ID, c.in.Version + 1}
		}
	}
	return mark{}
}

// A reversal that was only repeated is an old row, and would push newer marks out.
func reversalsMark(calls []*reversalCall) mark {
	for _, c := range calls {
		switch {
		case c.out.ID != c.in.ID:
		case c.out.Answered():
			return mark{c.out.ID, 1}
		default:
			return mark{c.out.ID, 0}
		}
	}
	return mark{}
}
