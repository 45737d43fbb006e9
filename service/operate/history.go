package operate

import (
	"context"
	"strings"
	"time"

	"github.com/google/uuid"

	"safeledger/service/ledger"
	"safeledger/service/ledger/postgres"
	"safeledger/service/payment"
	"safeledger/service/resilience"
	"safeledger/service/wallet"
)

// maxActions bounds the operator actions shown for one payment.
const maxActions = 1000

// History is one payment as the ledger and the wallet each know it.
type History struct {
	Payment Detail            `json:"payment"`
	Wallet  WalletView        `json:"wallet"`
	Events  []Event           `json:"events"`
	Actions []postgres.Action `json:"actions"`
}

// Detail is a payment's row.
type Detail struct {
	ID            uuid.UUID        `json:"id"`
	Scope         string           `json:"scope"`
	Key           string           `json:"key"`
	Account       string           `json:"account"`
	Amount        Money            `json:"amount"`
	Mode          payment.Mode     `json:"mode"`
	State         payment.State    `json:"state"`
	DeclineReason payment.Reason   `json:"declineReason"`
	MissedLimit   payment.Limit    `json:"missedStandInLimit"`
	Exposure      payment.Exposure `json:"exposure"`
	Drifted       bool             `json:"drifted"`
	WalletID      string           `json:"walletId"`
	CreditID      string           `json:"creditId"`
	Work          string           `json:"work"`
	Queue         payment.Queue    `json:"queue"`
	Attempts      int32            `json:"attempts"`
	LastError     string           `json:"lastError"`
	CreatedAt     time.Time        `json:"createdAt"`
	QuietAt       time.Time        `json:"quietAt"`
	DueAt         time.Time        `json:"dueAt,omitzero"`
	HoldExpiresAt time.Time        `json:"holdExpiresAt,omitzero"`
}

// WalletView is what the wallet's lookup shows under the payment's reference.
// The wallet has no lookup of credits.
type WalletView struct {
	Shows     string    `json:"shows"` // debit, hold, nothing, unknown or "not asked"
	ID        string    `json:"id,omitzero"`
	Status    string    `json:"holdStatus,omitzero"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	Error     string    `json:"error,omitzero"`
}

// Event is one published step.
type Event struct {
	Seq  int32             `json:"seq"`
	At   time.Time         `json:"at"`
	Type payment.EventType `json:"type"`
	From payment.State     `json:"from"`
	To   payment.State     `json:"to"`
}

// History reads one payment, and with a client asks the wallet about it too.
func (d Desk) History(ctx context.Context, ref ledger.Ref, client *wallet.Client) (History, error) {
	p, err := d.find(ctx, ref)
	if err != nil {
		return History{}, err
	}
	h := History{Wallet: look(ctx, client, p), Events: []Event{}, Payment: Detail{
		ID: p.ID, Scope: p.Scope, Key: p.Key, Account: p.Account, Amount: Money{p.Amount, p.Currency}, Mode: p.Mode, State: p.State,
		DeclineReason: p.Reason, MissedLimit: p.Limit, Exposure: p.Exposure, Drifted: p.Drifted, WalletID: p.WalletID, CreditID: p.CreditID,
		Work: p.Work(), Queue: p.Queue, Attempts: p.Attempts, LastError: p.LastError,
		CreatedAt: p.CreatedAt, QuietAt: p.QuietAt, DueAt: p.DueAt, HoldExpiresAt: p.HoldExpiresAt,
	}}
	events, err := d.Store.Events(ctx, p.ID)
	if err != nil {
		return h, err
	}
	for _, e := range events {
		h.Events = append(h.Events, Event{e.Seq, e.At, e.Type, e.From, e.To})
	}
	h.Actions, err = d.Store.Actions(ctx, p.ID.String(), maxActions)
	return h, err
}

func look(ctx context.Context, client *wallet.Client, p *payment.Payment) WalletView {
	if client == nil || p.Tombstone() {
		return WalletView{Shows: "not asked"}
	}
	switch out := client.Find(ctx, resilience.Deadline{At: time.Now().Add(2 * client.Look)}, p.AtWallet()); {
	case out.Kind != wallet.Success:
		return WalletView{Shows: "unknown", Error: strings.TrimSuffix(out.Code+": "+out.Cause, ": ")}
	case !out.Found():
		return WalletView{Shows: "nothing"}
	case p.OnHold():
		return WalletView{Shows: "hold", ID: out.ID, Status: out.Status, ExpiresAt: out.ExpiresAt}
	default:
		return WalletView{Shows: "debit", ID: out.ID}
	}
}
