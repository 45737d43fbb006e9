package postgres

import (
	"context"
	"crypto/rand"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/singleflight"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// probeLimit is how long a payment's two commits may take between them.
const probeLimit = 2 * time.Second

// roomForMore is how many payments must fit before a disk that was full counts as having room. One may fit into a gap in a page.
const roomForMore = 500

// probe is the state of Ready.
type probe struct {
	flight      singleflight.Group
	diskWasFull atomic.Bool
}

// Ready is nil if a payment could commit now. It writes and decides a made-up
// payment, takes that back, and commits the transaction that is left, which has
// to reach the disk and the standby as any other does.
func (s *Store) Ready() error {
	_, err, _ := s.probe.flight.Do("", func() (any, error) {
		payments := 1
		if s.probe.diskWasFull.Load() {
			payments = roomForMore
		}
		err := s.rehearse(payments)
		if err == nil && payments == roomForMore {
			s.probe.diskWasFull.Store(false)
		}
		return nil, err
	})
	return err
}

func (s *Store) rehearse(payments int) error {
	var intents []*intentCall
	var changes []*changeCall
	for range payments {
		p := payment.Payment{
			ID: uuid.Must(uuid.NewV7()), Key: rand.Text(), State: payment.Pending, Queue: payment.QueuePending, Mode: payment.DirectDebit,
			Sale: payment.Sale{Account: "-", Amount: 1, Currency: "XXX"}, // No scope is empty, and no account is named so.
		}
		intents = append(intents, &intentCall{in: ledger.Intent{Payment: p}})
		changes = append(changes, &changeCall{in: p.Decline(payment.WalletUnavailable)})
	}
	ctx, cancel := context.WithTimeout(context.Background(), probeLimit)
	defer cancel()
	return s.send(ctx, statement("BEGIN"), statement("SAVEPOINT rehearsal"), beginStatement(intents), commitStatement(changes),
		statement("ROLLBACK TO rehearsal"), statement("COMMIT"))
}
