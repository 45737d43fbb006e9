package ledgertest

import (
	"math/rand/v2"
	"time"

	"safeledger/internal/testkit"
	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// Scope is that of every payment made here.
const Scope = "shop"

// Intent is a new payment of EUR 25.00 from account A.
func Intent(key string, mode payment.Mode) ledger.Intent {
	return ledger.Intent{QuietAfter: 30 * time.Second, DueAfter: 12 * time.Second, Payment: payment.Payment{
		ID: payment.NewID(time.Now(), rand.Uint64), Scope: Scope, Key: key, Sale: payment.Sale{Account: "A", Amount: 2500, Currency: "EUR"},
		State: payment.Pending, Queue: payment.QueuePending, Mode: mode,
	}}
}

// Step is one change in a payment's life.
type Step func(*payment.Payment) payment.Change

// The usual steps.
var (
	Approve Step = func(p *payment.Payment) payment.Change { return p.Approve("w-"+p.Key, anHour) }
	Abandon Step = func(p *payment.Payment) payment.Change { return p.Abandon(payment.WalletTimeout) }
	StandIn Step = func(p *payment.Payment) payment.Change { return p.StandIn(GoodStanding(p.Currency), time.Hour) }
	Reverse Step = func(p *payment.Payment) payment.Change { c, _, _ := p.Reverse(); return c }
	Die     Step = func(p *payment.Payment) payment.Change {
		return p.Retry(payment.Failure{Cause: "ACCOUNT_BLOCKED", Sent: true, Permanent: true}, Retries, 0)
	}
	NotFound Step = func(p *payment.Payment) payment.Change {
		return (&payment.Claim{Payment: *p, WasQuiet: true}).NotFound("", Audits)
	}
	// startCapture does to one payment what Store.Claim would do to all that are due.
	startCapture Step = func(p *payment.Payment) payment.Change {
		c := payment.Change{Payment: *p, From: p.State}
		c.State = payment.Capturing
		return c
	}
)

// Live stores an intent and takes it through steps.
func (l *Ledger) Live(in ledger.Intent, steps ...Step) payment.Payment {
	l.t.Helper()
	testkit.Must(l.t, l.Store.Begin(l.t.Context(), in))
	for _, step := range steps {
		p := l.Load(in.Key)
		testkit.Must(l.t, l.Store.Commit(l.t.Context(), step(&p)))
	}
	return l.Load(in.Key)
}

// Load reads the payment under a key.
func (l *Ledger) Load(key string) payment.Payment {
	l.t.Helper()
	p, err := l.Store.Load(l.t.Context(), ledger.Ref{Scope: Scope, Key: key})
	testkit.Must(l.t, err)
	return p
}

// Seed stores a payment in every state and queue, and returns them by key.
func (l *Ledger) Seed() map[string]payment.Payment {
	l.t.Helper()
	seeded := map[string]payment.Payment{}
	add := func(key string, mode payment.Mode, steps ...Step) { seeded[key] = l.Live(Intent(key, mode), steps...) }
	const debit, hold = payment.DirectDebit, payment.HoldCapture
	undo := func(p *payment.Payment) payment.Change { return p.Undo("c-" + p.Key) }
	add("pending", debit)
	add("debited", debit, Approve)
	add("declined", debit, func(p *payment.Payment) payment.Change { return p.Decline(payment.InsufficientFunds) })
	add("held", hold, Approve)
	add("capturing", hold, Approve, startCapture)
	add("captured", hold, Approve, startCapture, (*payment.Payment).Capture)
	add("capture-failed", hold, Approve, (*payment.Payment).FailCapture)
	add("dead-capture", hold, Approve, startCapture, Die)
	add("stand-in", debit, StandIn)
	add("dead-stand-in", debit, StandIn, Die)
	add("unrecovered", debit, StandIn, NotFound)
	add("timed-out", debit, Abandon)
	add("dead-refund", debit, Approve, Reverse, Die)
	add("refunded", debit, Approve, Reverse, undo)
	add("absent", debit, Abandon, NotFound)
	add("drifted", debit, Abandon, NotFound, func(p *payment.Payment) payment.Change { return p.Drift("w-late") }, undo)
	seeded["tombstone"] = l.Live(ledger.Intent{Payment: payment.Tombstone(payment.NewID(time.Now(), rand.Uint64), Scope, "tombstone")})
	return seeded
}
