package memory

import (
	"encoding/binary"
	"time"

	"github.com/google/uuid"

	"safeledger/service/payment"
)

// row is a payment and its events. One with no open work is packed into a third
// of the room, with no pointers for the collector to follow: that is what lets
// a million-payment run fit in memory.
type row struct {
	id     uuid.UUID
	open   *payment.Payment
	packed string
	events []event
}

// fields lists every field of p that is packed, by kind.
func fields(p *payment.Payment) ([14]*string, [5]*int32, [4]*bool, [7]*time.Time) {
	return [...]*string{
			&p.Scope, &p.Key, &p.Account, &p.Currency, (*string)(&p.State), (*string)(&p.Mode), (*string)(&p.Reason), (*string)(&p.Limit),
			&p.WalletID, &p.CreditID, &p.EndedHoldID, (*string)(&p.Exposure), (*string)(&p.Queue), &p.LastError,
		},
		[...]*int32{&p.Version, &p.Events, &p.Closures, &p.Audits, &p.Attempts},
		[...]*bool{&p.Absent, &p.Drifted, &p.WasCaptured, &p.CollectionAsked},
		[...]*time.Time{&p.CreatedAt, &p.DecidedAt, &p.ChangedAt, &p.DueAt, &p.QuietAt, &p.HoldExpiresAt, &p.ReleasedAt}
}

// write stores p, which must not be changed afterwards except through r.open.
func (r *row) write(p *payment.Payment) {
	if r.open, r.packed = p, ""; p.Queue != payment.NoQueue {
		return
	}
	texts, counts, flags, times := fields(p)
	b := binary.AppendUvarint(make([]byte, 0, 256), uint64(p.Amount))
	for _, text := range texts {
		b = append(binary.AppendUvarint(b, uint64(len(*text))), *text...)
	}
	for _, count := range counts {
		b = binary.AppendUvarint(b, uint64(*count))
	}
	for _, flag := range flags {
		if b = append(b, 0); *flag {
			b[len(b)-1] = 1
		}
	}
	for _, t := range times {
		if t.IsZero() {
			b = append(b, 0)
		} else {
			b = binary.AppendUvarint(b, uint64(t.UnixMicro()))
		}
	}
	r.open, r.packed = nil, string(b)
}

// read is a copy of the payment.
func (r *row) read() payment.Payment {
	if r.open != nil {
		return *r.open
	}
	rest := r.packed
	number := func() uint64 {
		n, size := binary.Uvarint([]byte(rest[:min(len(rest), binary.MaxVarintLen64)]))
		rest = rest[size:]
		return n
	}
	p := payment.Payment{ID: r.id}
	p.Amount = int64(number())
	texts, counts, flags, times := fields(&p)
	for _, text := range texts {
		size := number()
		*text, rest = rest[:size], rest[size:]
	}
	for _, count := range counts {
		*count = int32(number())
	}
	for _, flag := range flags {
		*flag = number() == 1
	}
	for _, t := range times {
		if micros := number(); micros != 0 {
			*t = time.UnixMicro(int64(micros))
		}
	}
	return p
}
