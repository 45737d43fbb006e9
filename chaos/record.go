package chaos

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"safeledger/invariants/history"
	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// record completes the history.
func (r *run) record() {
	if _, isExternal := r.world.(External); isExternal {
		r.readWallet()
	} else {
		r.readLedgerAndWallet()
	}
	h := r.history
	h.Faults = r.faults.records
	for i := range h.Faults {
		if h.Faults[i].Forever {
			h.Faults[i].To = h.EndedAt
		}
	}
	for i := range h.Wallet.Journal {
		for _, fault := range h.Wallet.Journal[i].Faults {
			h.Faults[fault].Fired++
		}
	}
	r.recordHits()
	h.Notes = r.witness.takeNotes()
	r.neighbours.mu.Lock()
	defer r.neighbours.mu.Unlock()
	h.Posts, h.Deliveries = slices.Clip(r.neighbours.posts), slices.Clip(r.neighbours.deliveries)
	for i := range h.Deliveries {
		h.Deliveries[i].Body.Time -= r.scenario.ClockOffset()
	}
}

// readLedgerAndWallet copies both into the history. It reads the ledger first, so that the wallet's
// journal holds every movement that the ledger knows of.
func (r *run) readLedgerAndWallet() {
	h := r.history
	// An earlier reading is dropped first, because a large run has no memory for two.
	h.Ledger, h.Wallet = history.Ledger{}, history.Wallet{}
	expectedEvents := len(h.Sales) * 9 / 8 // a little over one for each sale
	r.failOnError("reading the ledger", r.retryLedger(func() (err error) {
		h.Ledger = history.Ledger{Payments: make([]history.Payment, 0, len(h.Sales)), Events: make([]history.Event, 0, expectedEvents)}
		return readLedger(r.ctx, r.world.Ledger(), ledger.Range{}, r.start.Add(r.scenario.ClockOffset()), &h.Ledger)
	}))
	r.readWallet()
}

func (r *run) readWallet() {
	var err error
	r.history.Wallet, err = r.world.Wallet().Books(r.ctx, r.start)
	r.failOnError("reading the wallet's books", err)
}

// ReadLedger copies part of a ledger into the history's terms, with times as offsets from origin.
func ReadLedger(ctx context.Context, store ledger.Admin, within ledger.Range, origin time.Time) (history.Ledger, error) {
	var l history.Ledger
	err := readLedger(ctx, store, within, origin, &l)
	return l, err
}

func readLedger(ctx context.Context, store ledger.Admin, within ledger.Range, origin time.Time, l *history.Ledger) error {
	origin = origin.Round(0) // This drops the monotonic reading, which stored times do not have.
	since := func(t time.Time) history.Time {
		if t.IsZero() {
			return 0
		}
		return t.Sub(origin)
	}
	// Events come in the order of their payments, so a cursor finds each one's payment.
	// The event then shares the text of that payment's id, which saves memory.
	paymentIDs := make([]uuid.UUID, 0, cap(l.Payments))
	cursor := 0
	return store.Export(ctx, within, ledger.Visitor{
		Payment: func(p *payment.Payment) {
			paymentIDs = append(paymentIDs, p.ID)
			l.Payments = append(l.Payments, history.Payment{
				ID: p.ID.String(), Scope: p.Scope, Key: p.Key, Account: p.Account, Amount: p.Amount, Currency: p.Currency, Mode: string(p.Mode),
				State: string(p.State), Reason: string(p.Reason), Limit: string(p.Limit), WalletID: p.WalletID, CreditID: p.CreditID,
				Exposure: string(p.Exposure), Drifted: p.Drifted, Queue: string(p.Queue),
				Attempts: int(p.Attempts), LastError: p.LastError, DueAt: since(p.DueAt),
				CreatedAt: since(p.CreatedAt), DecidedAt: since(p.DecidedAt), ChangedAt: since(p.ChangedAt), ReleasedAt: since(p.ReleasedAt),
			})
		},
		Event: func(e ledger.Event) {
			event := history.Event{Seq: int(e.Seq), At: since(e.At), Type: string(e.Type), From: string(e.From), To: string(e.To)}
			if ahead := slices.Index(paymentIDs[cursor:], e.PaymentID); ahead >= 0 {
				cursor += ahead
				event.PaymentID = l.Payments[cursor].ID
			} else {
				event.PaymentID = e.PaymentID.String()
			}
			l.Events = append(l.Events, event)
		},
		Reversal: func(r payment.Reversal, completed bool) {
			reversal := history.Reversal{ID: r.ID.String(), Key: r.Key, Completed: completed}
			if r.Answered() {
				reversal.PaymentID = r.PaymentID.String()
			}
			l.Reversals = append(l.Reversals, reversal)
		},
		Exposure: func(e ledger.Exposure) {
			l.Exposure = append(l.Exposure, history.Exposure{Currency: e.Currency, Account: e.Account, Amount: e.Amount, Count: int(e.Count), Approved: e.Approved})
		},
		Switches: func(c ledger.SwitchChange) {
			s := c.Switches
			l.Switches = append(l.Switches, history.SwitchChange{
				At: since(c.At), Who: c.Who, Why: c.Why, Changed: c.Changed, KillSwitch: s.KillSwitch, HoldPercent: int(s.HoldPercent),
				StandIn: s.StandIn, Currency: s.Currency, Floor: s.Floor, AccountCap: s.AccountCap, AccountCount: int(s.AccountCount), GlobalCap: s.GlobalCap,
			})
		},
	})
}
