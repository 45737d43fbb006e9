package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"safeledger/internal/process"
	"safeledger/internal/scratchdb"
)

// defaultConnections is the number of connections where a trial does not vary it.
const defaultConnections = 128

// These count the approvals in the service's ledger, and in the peer's.
const (
	countDebited = "SELECT count(*) FROM payment WHERE state = 'DEBITED'"
	countPaid    = "SELECT count(*) FROM sale WHERE phase = 'paid'"
)

func (b *bench) payments() (trials []trial) {
	for _, n := range b.Connections {
		peer := fmt.Sprint("pipelined/", n)
		load := loop{connections: n, next: newPayment}
		trials = append(trials,
			trial{name: peer, run: func(s *session) (figures, error) { return s.pipelined(load) }},
			trial{name: fmt.Sprint("safeledger/", n), baseline: peer, run: func(s *session) (figures, error) { return s.debitCopy(b.Settled, load) }})
	}
	return trials
}

func (s *session) debitCopy(settled int, load loop) (figures, error) {
	l, err := s.ledger(settled)
	if err != nil {
		return nil, err
	}
	return s.debit(l, load)
}

// debit runs a closed loop of new payments, and finds each approval in the ledger.
func (s *session) debit(l ledger, load loop) (figures, error) {
	service, err := s.serve(l, fastWallet, widePermits)
	if err != nil {
		return nil, err
	}
	before, err := s.queryNumber(service.db, countDebited)
	if err != nil {
		return nil, err
	}
	t, err := s.closedLoop(service.target, load)
	if err != nil {
		return nil, err
	}
	return t.figures, errors.Join(s.confirmCount(service.db, countDebited, int(before)+t.done, t.failed), service.Stop())
}

func (s *session) pipelined(load loop) (figures, error) {
	l, err := s.peerLedger()
	if err != nil {
		return nil, err
	}
	db, err := s.connect(l)
	if err != nil {
		return nil, err
	}
	peer, err := s.servePeer(l, fastWallet)
	if err != nil {
		return nil, err
	}
	t, err := s.closedLoop(peer, load)
	if err != nil {
		return nil, err
	}
	return t.figures, s.confirmCount(db, countPaid, s.Settled+t.done, t.failed)
}

func (s *session) servePeer(l ledger, wallet string) (target, error) {
	addr, err := s.listen(s.ctx, s.trialCleanup, l.Bin, l.peerEnv(), func(addr string) []string {
		return []string{"-listen=" + addr, "-wallet-url=" + s.stubURL + wallet, "pipelined"}
	})
	return target{addr, "none"}, err
}

// history copies the small ledger for each round, so that it stays small. The
// large one is too large to copy. Each trial starts just after a checkpoint.
func (b *bench) history() []trial {
	return bySize([]int{b.Settled, b.History}, func(s *session, settled int) (figures, error) {
		l, err := s.seeded("history", settled)
		if settled == b.Settled {
			l, err = s.copyDatabase(l, err)
		}
		if err == nil {
			err = scratchdb.Exec(s.ctx, l.DatabaseURL, "CHECKPOINT")
		}
		if err != nil {
			return nil, err
		}
		return s.debit(l, loop{connections: defaultConnections, next: newPayment})
	})
}

func (b *bench) drain() []trial {
	return []trial{{name: "river", run: (*session).riverDrain}, {name: "safeledger", baseline: "river", run: (*session).serviceDrain}}
}

func (s *session) serviceDrain() (figures, error) {
	l, err := s.ledger(s.Settled)
	if err == nil {
		err = scratchdb.Exec(s.ctx, l.DatabaseURL, fmt.Sprintf(seedPayments, s.Settled+1, s.Settled+s.Captures, held)+"; ANALYZE")
	}
	if err != nil {
		return nil, err
	}
	service, err := s.serve(l, fastWallet, widePermits)
	if err != nil {
		return nil, err
	}
	return s.timeDrain(service.db, s.Captures, "SELECT FROM payment WHERE queue = 'work' ORDER BY due_at DESC", "SELECT at FROM outbox WHERE type = 'PaymentCaptured'")
}

func (s *session) riverDrain() (figures, error) {
	l, err := s.peerLedger()
	if err != nil {
		return nil, err
	}
	if _, err := process.Output(s.ctx, l.Bin, l.peerEnv(), fmt.Sprint("-held=", s.Captures), "hold"); err != nil {
		return nil, err
	}
	db, err := s.connect(l)
	if err == nil {
		_, err = db.Exec(s.ctx, "ANALYZE")
	}
	if err != nil {
		return nil, err
	}
	river, err := process.Launch(s.log, l.Bin, l.peerEnv(), "-wallet-url="+s.stubURL+fastWallet, "river")
	if err != nil {
		return nil, err
	}
	s.trialCleanup.Add(river.Stop)
	return s.timeDrain(db, s.Captures, "SELECT FROM sale WHERE phase = 'held' ORDER BY changed DESC", "SELECT at FROM event WHERE kind = 'captured'")
}

// timeDrain measures how fast n items of queued work are done. It waits until the query left finds no
// row. The query times then gives the time of each item's commit, so neither start-up nor polling is
// counted.
func (s *session) timeDrain(db *pgx.Conn, n int, left, times string) (figures, error) {
	const timeoutPerItem, pollEvery = 10 * time.Millisecond, 250 * time.Millisecond
	ctx, cancel := context.WithTimeout(s.ctx, time.Minute+time.Duration(n)*timeoutPerItem)
	defer cancel()
	for more := true; more; {
		time.Sleep(pollEvery)
		if err := db.QueryRow(ctx, "SELECT count(*) > 0 FROM ("+left+" LIMIT 1) one").Scan(&more); err != nil {
			return nil, s.log.Explain(fmt.Errorf("wait for the work to end: %w", err))
		}
	}
	done := " FROM (" + times + ") done(at)"
	if err := s.confirmCount(db, "SELECT count(*)"+done, n, 0); err != nil {
		return nil, err
	}
	// The clock starts at the first commit, so what that one carried is left out.
	perSecond, err := s.queryNumber(db, "SELECT count(*) FILTER (WHERE at > first) / extract(epoch FROM nullif(max(at) - min(at), '0'))"+
		" FROM (SELECT at, min(at) OVER () AS first"+done+") timed")
	if err != nil {
		return nil, fmt.Errorf("time %d items, which must take more than one commit: %w", n, err)
	}
	return figures{rate: perSecond}, nil
}
