// Package operate is what an operator can see and do without SQL. Each view is
// a value for Print. Each change is a rule of package payment, committed under
// the same guard as any other, together with its line in the audit trail.
package operate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"safeledger/service/ledger"
	"safeledger/service/ledger/postgres"
	"safeledger/service/payment"
)

// maxText bounds a name or a reason, in bytes.
const maxText = 2000

// Desk is an operator's access to one ledger.
type Desk struct{ Store *postgres.Store }

// Signature says who makes a change, and why.
type Signature struct{ Who, Why string }

func (s Signature) check() error {
	return errors.Join(checkText("--who", s.Who), checkText("--reason", s.Why))
}

func checkText(flag, text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return fmt.Errorf("%s must not be empty: it goes into the audit trail", flag)
	case len(text) > maxText || !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return fmt.Errorf("%s must be UTF-8 text of at most %d bytes", flag, maxText)
	}
	return nil
}

// find reads the one payment that ref names.
func (d Desk) find(ctx context.Context, ref ledger.Ref) (*payment.Payment, error) {
	found, err := d.Store.Find(ctx, ref)
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading the payment: %w", err)
	case len(found) == 0:
		return nil, fmt.Errorf("that payment is %w", ledger.ErrNotFound)
	case len(found) > 1:
		return nil, fmt.Errorf("%d scopes have used that key, among them %q and %q; name one with --scope", len(found), found[0].Scope, found[1].Scope)
	}
	return &found[0], nil
}

// rule is one of the operator's rules of package payment.
type rule func(*payment.Payment) (payment.Change, error)

func (d Desk) commit(ctx context.Context, p *payment.Payment, action string, apply rule, by Signature) error {
	change, err := apply(p)
	if err != nil {
		return err
	}
	switch err := d.Store.CommitAction(ctx, change, by.Who, by.Why, action); {
	case errors.Is(err, ledger.ErrGuardLost):
		return fmt.Errorf("nothing was done: %w; look at %s again", err, p.ID)
	case errors.Is(err, postgres.ErrFenced):
		return fmt.Errorf("nothing was done: %w, and no payment can be changed before `safeledger recover resume`", err)
	case err != nil:
		return fmt.Errorf("the ledger did not confirm the %s of %s; `safeledger audit` tells whether it was made: %w", action, p.ID, err)
	}
	return nil
}

// change applies a rule to one payment, and shows the payment afterwards.
func (d Desk) change(ctx context.Context, id uuid.UUID, action string, apply rule, by Signature) (History, error) {
	if err := by.check(); err != nil {
		return History{}, err
	}
	p, err := d.find(ctx, ledger.Ref{ID: id})
	if err == nil {
		err = d.commit(ctx, p, action, apply, by)
	}
	if err != nil {
		return History{}, err
	}
	return d.History(ctx, ledger.Ref{ID: id}, nil)
}

// Close ends a payment's DEAD work.
func (d Desk) Close(ctx context.Context, id uuid.UUID, by Signature) (History, error) {
	return d.change(ctx, id, "close", (*payment.Payment).Close, by)
}

// Lifted is the stand-ins that no longer bar their account.
type Lifted struct {
	Account  string `json:"account"`
	Forgiven List   `json:"forgiven"`
}

// LiftBar lets an account stand in again although it has not paid its earlier stand-ins.
func (d Desk) LiftBar(ctx context.Context, account string, by Signature) (Lifted, error) {
	if err := by.check(); err != nil {
		return Lifted{}, err
	}
	forgiven, err := d.list(ctx, postgres.Barring, maxActions, func(p *payment.Payment) string {
		if p.Account != account {
			return ""
		}
		return "unpaid"
	})
	if err == nil {
		err = d.Store.LiftBar(ctx, account, by.Who, by.Why)
	}
	if errors.Is(err, ledger.ErrNotFound) {
		err = errors.New("no unpaid stand-in bars that account; `safeledger exposure show` lists those that do")
	}
	return Lifted{account, forgiven}, err
}
