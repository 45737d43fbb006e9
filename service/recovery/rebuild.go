package recovery

import (
	"cmp"
	"errors"
	"time"

	"safeledger/service/ledger"
	"safeledger/service/ledger/postgres"
	"safeledger/service/payment"
)

// The ways in which events can contradict the ledger or each other. Such a payment is left as the ledger has it.
var (
	errKeyTaken     = errors.New("another payment has its idempotency key")
	errOtherSale    = errors.New("its events and the ledger do not all describe the same sale")
	errOtherAnswer  = errors.New("its events and the ledger do not all give the same decision")
	errOtherHistory = errors.New("two of its events have the same id and tell of different changes")
)

// Rules are the settings of `serve` that a rebuilt payment's work depends on.
type Rules struct {
	HoldTTL    time.Duration
	FirstAudit time.Duration
}

// Rebuild is a payment after those of its events that the ledger lacks, and nil if it lacks none.
// Each event names the whole sale and the state that it led to, so earlier ones may be missing.
func (rules Rules) Rebuild(r postgres.Received) (*postgres.Rebuilt, error) {
	events, err := distinct(r.Events)
	if err != nil {
		return nil, err
	}
	first := events[0]
	made := postgres.Rebuilt{Payment: payment.Payment{
		ID: first.PaymentID, Scope: first.Scope, Key: first.Key, Sale: first.Sale, State: payment.Pending, CreatedAt: createdAt(first.Event),
	}}
	p := &made.Payment
	if r.Stored != nil {
		*p = *r.Stored
	} else if r.KeyTaken {
		return nil, errKeyTaken
	}
	for _, e := range events {
		switch {
		case e.Sale != p.Sale || e.Scope != p.Scope || e.Key != p.Key:
			return nil, errOtherSale
		case p.State != payment.Pending && (e.Reason != p.Reason || e.Mode != p.Mode):
			return nil, errOtherAnswer
		case e.Seq > p.Events:
			rules.apply(p, &e)
			made.Events = append(made.Events, e.Event)
		}
	}
	if len(made.Events) == 0 {
		return nil, nil
	}
	p.Version += postgres.VersionLeap
	rules.queueWork(p)
	return &made, nil
}

// distinct drops the repeats among events that are in order of Seq. An earlier release
// announced no wallet ids, so of two renderings the one that has them is kept.
func distinct(events []ledger.Notice) (kept []ledger.Notice, err error) {
	for _, e := range events {
		if len(kept) == 0 || kept[len(kept)-1].Seq != e.Seq {
			kept = append(kept, e)
			continue
		}
		last := &kept[len(kept)-1]
		if e.Type != last.Type || e.To != last.To || e.Sale != last.Sale || e.Reason != last.Reason || e.Scope != last.Scope || e.Key != last.Key {
			return nil, errOtherHistory
		}
		last.Movements = cmp.Or(last.Movements, e.Movements)
	}
	return kept, nil
}

// createdAt is the time in a payment's id, which is when its request arrived.
func createdAt(first ledger.Event) time.Time {
	if arrived := time.Unix(first.PaymentID.Time().UnixTime()); first.PaymentID.Version() == 7 && arrived.Before(first.At) {
		return arrived
	}
	return first.At
}

// unknownHold stands for the id of a hold that no event has named.
const unknownHold = "unknown"

// apply does to a payment what the change that published e did.
func (rules Rules) apply(p *payment.Payment, e *ledger.Notice) {
	if e.From == payment.Reversed && p.State != payment.Reversed { // The event of that closure is missing.
		p.Closures++
	}
	if e.Type == payment.EventCollected || e.Type == payment.EventRecovered && e.From == payment.StandInUnrecovered || e.From == payment.CaptureFailed && e.To == payment.Captured {
		p.CollectionAsked = true
	}
	if e.From == payment.CaptureFailed && e.To == payment.Debited {
		p.EndedHoldID, p.WalletID = cmp.Or(p.EndedHoldID, p.WalletID, unknownHold), ""
	}
	p.State, p.Mode, p.Reason, p.Events = e.To, e.Mode, e.Reason, e.Seq
	p.DecidedAt, p.ChangedAt, p.QuietAt = cmp.Or(p.DecidedAt, e.At), e.At, later(p.QuietAt, e.At)
	p.WalletID, p.CreditID = cmp.Or(e.WalletID, p.WalletID), cmp.Or(e.CreditID, p.CreditID)
	if p.Mode == payment.HoldCapture {
		p.WasCaptured = p.WasCaptured || e.From == payment.Captured || e.From == payment.Debited || p.CreditID != "" ||
			e.To == payment.ReversalPending && p.EndedHoldID != ""
	}
	if p.Mode == payment.StandIn {
		p.Exposure = cmp.Or(p.Exposure, payment.ExposureOpen)
	}
	if p.Exposure == payment.ExposureOpen && (e.To == payment.Debited || e.To == payment.Reversed || e.From == payment.Debited || e.From == payment.Reversed) {
		p.Exposure, p.ReleasedAt = payment.ExposureReleased, e.At
	}
	switch {
	case e.Type == payment.EventDrift:
		p.Absent, p.Drifted = false, true
	case e.To == payment.Held:
		p.HoldExpiresAt = e.At.Add(rules.HoldTTL)
	case e.To == payment.Debited:
		p.Absent = false
	case e.To == payment.StandInUnrecovered:
		p.Absent = true
	case e.To == payment.Reversed:
		p.Closures++
		// An approved debit or hold was there, even if its event is of a release that did not name it.
		p.Absent = p.WalletID == "" && (p.Reason != "" || p.Mode == payment.StandIn)
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// queueWork gives a payment the work that its state needs. Wallet calls can be repeated, so it may have been done already.
func (rules Rules) queueWork(p *payment.Payment) {
	p.Queue, p.DueAt, p.Attempts, p.Audits, p.LastError = payment.NoQueue, time.Time{}, 0, 0, ""
	switch {
	case p.State == payment.Held || p.State == payment.StandInApproved || p.State == payment.ReversalPending:
		p.Queue, p.DueAt = payment.QueueWork, p.ChangedAt
	case p.Absent:
		p.Queue, p.DueAt = payment.QueueAudit, p.ChangedAt.Add(rules.FirstAudit)
	}
}
