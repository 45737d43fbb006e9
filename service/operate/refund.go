package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"safeledger/service/ledger"
	"safeledger/service/payment"
	"safeledger/service/resilience"
	"safeledger/service/statement"
	"safeledger/service/wallet"
)

// RefundScope is the scope of the payments that RefundDebit makes.
const RefundScope = "safeledger-reconcile"

// RefundResult is what became of one debit.
type RefundResult string

// The results.
const (
	RefundQueued      RefundResult = "queued"
	RefundWouldQueue  RefundResult = "would be queued"
	RefundAskedBefore RefundResult = "queued before"
	RefundRefused     RefundResult = "refused"
)

// accountNumber is what a till may send as one.
var accountNumber = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// CheckImported refuses a fenced ledger into which nothing has been imported yet. Every sale
// that it has lost would look like a debit with no payment, although its customer owes the money.
func (d Desk) CheckImported(ctx context.Context) error {
	fence, err := d.Store.Fence(ctx)
	if err != nil || !fence.Fenced {
		return err
	}
	if imported, err := d.Store.ImportedSince(ctx, fence.Since); imported || err != nil {
		return err
	}
	return errors.New("approved sales would be refunded too; run `safeledger recover import` first, or give --without-import if there are no events to import")
}

// RefundDebit has a worker return a debit or capture that has no payment, and gives the cause if it refuses. The debit
// becomes a declined payment whose id is its reference, so it can be asked for only once. The worker's credit has the
// reference of any refund that the lost payment had, so the wallet never pays a second one.
func (d Desk) RefundDebit(ctx context.Context, client *wallet.Client, debit statement.Row, dryRun bool, by Signature) (_ RefundResult, cause string, _ error) {
	if err := by.check(); err != nil {
		return "", "", err
	}
	if result, cause, err := d.refundOfKnown(ctx, debit, dryRun, by); result != "" || err != nil {
		return result, cause, err
	}
	switch {
	case !statement.CouldBeOurs(debit.ID):
		return RefundRefused, "the reference is another system's", nil
	case !accountNumber.MatchString(debit.Account) || debit.Amount <= 0:
		return RefundRefused, "no payment can have that account and amount", nil
	}
	p := payment.Payment{
		ID: debit.ID, Scope: RefundScope, Key: debit.ID.String(), Sale: debit.Sale, State: payment.Pending, Mode: payment.DirectDebit,
		CreatedAt: time.Unix(debit.ID.Time().UnixTime()),
	}
	if debit.Type == statement.Capture {
		p.Mode = payment.HoldCapture
	}
	shown := client.Find(ctx, resilience.Deadline{At: time.Now().Add(2 * lookupLimit)}, &p)
	switch {
	case shown.Code == wallet.Mismatch:
		return RefundRefused, "the wallet shows another amount or currency than the statement", nil
	case shown.Kind != wallet.Success:
		return "", "", fmt.Errorf("the wallet did not say whether it has %s (%s); run the command again", p.ID, cmp.Or(shown.Cause, shown.Code))
	case !shown.Found() || p.OnHold() && shown.Status != wallet.Captured:
		return RefundRefused, fmt.Sprintf("the wallet shows no such %s on that account", debit.Type), nil
	case dryRun:
		return RefundWouldQueue, "", nil
	}
	change := p.Abandon(payment.WalletTimeout)
	change.WalletID, change.WasCaptured = shown.ID, p.OnHold()
	if adopted, err := d.Store.Adopt(ctx, change, by.Who, by.Why, "refund"); err != nil {
		return "", "", fmt.Errorf("the ledger did not confirm the refund of %s; it is safe to run the command again: %w", p.ID, err)
	} else if adopted {
		return RefundQueued, "", nil
	}
	result, cause, err := d.refundOfKnown(ctx, debit, dryRun, by)
	return cmp.Or(result, RefundRefused), cause, err
}

// refundOfKnown has no result if the ledger has no payment with the debit's reference. A debit that landed
// after its payment's last audit gets one more, which finds it at the wallet and refunds it as drift.
func (d Desk) refundOfKnown(ctx context.Context, debit statement.Row, dryRun bool, by Signature) (_ RefundResult, cause string, _ error) {
	found, err := d.Store.Find(ctx, ledger.Ref{ID: debit.ID})
	switch {
	case err != nil || len(found) == 0:
		return "", "", err
	case found[0].Scope == RefundScope && found[0].Key == debit.ID.String():
		return RefundAskedBefore, "", nil
	case found[0].State == payment.Reversed && found[0].Queue == payment.QueueAudit:
		return RefundAskedBefore, "its payment's next audit refunds it", nil
	}
	if _, err := found[0].AuditAgain(); err == nil && dryRun {
		return RefundWouldQueue, "", nil
	} else if err == nil {
		return RefundQueued, "", d.commit(ctx, &found[0], "refund", (*payment.Payment).AuditAgain, by)
	}
	return RefundRefused, fmt.Sprintf("it has a payment, which is %s; `safeledger payments reverse` undoes a payment", found[0].State), nil
}
