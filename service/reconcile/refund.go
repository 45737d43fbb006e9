package reconcile

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"safeledger/service/operate"
	"safeledger/service/statement"
	"safeledger/service/wallet"
)

// Refund is what became of one debit.
type Refund struct {
	Reference uuid.UUID            `json:"reference"`
	Account   string               `json:"account"`
	Amount    operate.Money        `json:"amount"`
	Result    operate.RefundResult `json:"result"`
	Cause     string               `json:"cause"`
}

// Refunds counts all debits, and lists the first of them.
type Refunds struct {
	Queued       int      `json:"queued"`
	QueuedBefore int      `json:"queuedBefore"`
	Refused      int      `json:"refused"`
	Items        []Refund `json:"items"`
}

// Refunder returns the debits of a statement that have no payment. After an error, Done has what was done before it.
type Refunder struct {
	Desk   operate.Desk
	Wallet *wallet.Client
	By     operate.Signature
	DryRun bool
	Limit  int // This many debits are listed for each result.
	Done   Refunds
}

// All refunds every debit and capture of the period that has no payment.
func (f *Refunder) All(ctx context.Context, r Request) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r.Found = func(d Difference, row *statement.Row) {
		if d.Kind == NoPayment && takesMoney(row) && ctx.Err() == nil {
			if err := f.refund(ctx, row); err != nil {
				stop(err)
			}
		}
	}
	_, err := Compare(ctx, f.Desk.Store, r)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Named refunds the debits and captures that have these references. It refunds none unless the statement has them all.
func (f *Refunder) Named(ctx context.Context, r Request, references []uuid.UUID) error {
	debits := map[uuid.UUID]*statement.Row{}
	for _, id := range references {
		debits[id] = nil
	}
	if err := statement.Read(r.Statement, r.Format, func(row statement.Row) error {
		if first, named := debits[row.ID]; named && first == nil && takesMoney(&row) {
			debits[row.ID] = new(row)
		}
		return ctx.Err()
	}); err != nil {
		return fmt.Errorf("--statement: %w", err)
	}
	for _, id := range references {
		if debits[id] == nil {
			return fmt.Errorf("the statement has no debit or capture with the reference %s, so nothing was refunded", id)
		}
	}
	for _, id := range references {
		if err := f.refund(ctx, debits[id]); err != nil {
			return err
		}
	}
	return nil
}

func takesMoney(row *statement.Row) bool {
	return !row.Refund && (row.Type == statement.Debit || row.Type == statement.Capture)
}

func (f *Refunder) refund(ctx context.Context, debit *statement.Row) error {
	result, cause, err := f.Desk.RefundDebit(ctx, f.Wallet, *debit, f.DryRun, f.By)
	if err != nil {
		return err
	}
	counter := &f.Done.Queued
	switch result {
	case operate.RefundRefused:
		counter = &f.Done.Refused
	case operate.RefundAskedBefore:
		counter = &f.Done.QueuedBefore
	case operate.RefundQueued, operate.RefundWouldQueue:
	}
	if *counter++; *counter <= f.Limit {
		f.Done.Items = append(f.Done.Items, Refund{debit.ID, debit.Account, moneyOf(debit.Sale), result, cause})
	}
	return nil
}
