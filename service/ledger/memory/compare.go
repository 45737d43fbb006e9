package memory

import (
	"context"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// ExportedRows lists all that a store's export shows, in order, so that this store can be compared with the production one.
func ExportedRows(ctx context.Context, store ledger.Admin, within ledger.Range) (rows []any, err error) {
	err = store.Export(ctx, within, ledger.Visitor{
		Payment:  func(p *payment.Payment) { rows = append(rows, *p) },
		Event:    func(e ledger.Event) { rows = append(rows, e) },
		Reversal: func(r payment.Reversal, completed bool) { rows = append(rows, r, completed) },
		Exposure: func(e ledger.Exposure) { rows = append(rows, e) },
		Switches: func(c ledger.SwitchChange) { rows = append(rows, c) },
	})
	return rows, err
}
