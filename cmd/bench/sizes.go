package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"

	"safeledger/internal/scratchdb"
)

// bySize runs one trial on ledgers of each size, and compares it with the first.
func bySize(sizes []int, run func(s *session, settled int) (figures, error)) []trial {
	trials := make([]trial, len(sizes))
	for i, settled := range sizes {
		trials[i] = trial{name: fmt.Sprint(settled), run: func(s *session) (figures, error) { return run(s, settled) }}
		if i > 0 {
			trials[i].baseline = trials[0].name
		}
	}
	return trials
}

// requests is a kind of call to time in a closed loop.
type requests struct {
	wallet          string
	switches        []string
	next            func(n, settled int) call
	consumesPayment bool   // each call uses up one settled payment
	countSQL        string // counts the rows that the calls leave, one each; empty if they must leave no payment
}

func (b *bench) timeRequests(r requests) []trial {
	return bySize(b.Sizes, func(s *session, settled int) (figures, error) {
		l, err := s.ledger(settled, r.switches...)
		if err != nil {
			return nil, err
		}
		service, err := s.serve(l, r.wallet, widePermits)
		if err != nil {
			return nil, err
		}
		load := loop{connections: defaultConnections, next: func(n int) call { return r.next(n, settled) }}
		if r.consumesPayment {
			load.limit = settled
		}
		t, err := s.closedLoop(service.target, load)
		if err != nil {
			return nil, err
		}
		if r.countSQL == "" {
			return t.figures, s.confirmCount(service.db, "SELECT count(*) FROM payment", settled, 0)
		}
		return t.figures, s.confirmCount(service.db, r.countSQL, t.done, t.failed)
	})
}

func (b *bench) replays() []trial {
	return b.timeRequests(requests{wallet: fastWallet, next: func(_, settled int) call {
		n := 1 + rand.IntN(settled)
		return payment(settledKey(n), n%accounts)
	}})
}

func (b *bench) statusReads() []trial {
	return b.timeRequests(requests{wallet: fastWallet, next: func(_, settled int) call {
		return call{methodAndPath: "GET /v1/payments?idempotencyKey=" + settledKey(1+rand.IntN(settled)), status: http.StatusOK, wantText: `"APPROVED"`}
	}})
}

// reversals are timed to their acknowledgement, while the workers refund them.
func (b *bench) reversals() []trial {
	return b.timeRequests(requests{wallet: fastWallet, consumesPayment: true, countSQL: "SELECT count(*) FROM payment WHERE state LIKE 'REVERS%'",
		next: func(n, _ int) call {
			return call{"POST /v1/reversals", freshKey(), `{"originalIdempotencyKey":"` + settledKey(n) + `"}`, http.StatusAccepted, `"reversalId"`}
		}})
}

func (b *bench) standIns() []trial {
	return b.timeRequests(requests{wallet: downWallet, countSQL: "SELECT count(*) FROM payment WHERE mode = 'STAND_IN'",
		switches: []string{"standin.enabled=true", "standin.currency=EUR", "standin.floor=5000",
			"standin.account-cap=1000000000", "standin.account-count=1000000", "standin.global-cap=1000000000000"},
		next: func(n, _ int) call { return newPayment(n) }})
}

func (b *bench) hotAccount() []trial {
	return bySize(b.Sizes, func(s *session, settled int) (figures, error) {
		return s.debitCopy(settled, loop{connections: defaultConnections, next: func(int) call { return payment(freshKey(), 1) }})
	})
}

func (b *bench) relay() []trial {
	return bySize(b.Sizes, func(s *session, settled int) (figures, error) {
		waiting := settled / 10
		l, err := s.ledger(settled)
		if err == nil {
			err = scratchdb.Exec(s.ctx, l.DatabaseURL, fmt.Sprintf("UPDATE outbox SET delivered_at = NULL WHERE position > %d; ANALYZE outbox", settled-waiting))
		}
		if err != nil {
			return nil, err
		}
		service, err := s.serve(l, fastWallet, map[string]string{"outbox-url": s.stubURL + sink})
		if err != nil {
			return nil, err
		}
		return s.timeDrain(service.db, waiting, "SELECT FROM outbox WHERE delivered_at IS NULL ORDER BY position DESC",
			"SELECT delivered_at FROM outbox WHERE delivered_at > at")
	})
}
