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

// busy is the number of connections where a trial does not vary it.
const busy = 128

const countDebited = "SELECT count(*) FROM payment WHERE state = 'DEBITED'"

func (b *bench) payments() (trials []trial) {
	for _, n := range b.Connections {
		peer, load := fmt.Sprint("pipelined/", n), loop{connections: n, next: newPayment}
		trials = append(trials,
			trial{name: peer, run: func(s *session) (figures, error) { return s.pipelined(load) }},
			trial{name: fmt.Sprint("safeledger/", n), against: peer, run: func(s *session) (figures, error) { return s.debitCopy(b.Settled, load) }})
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
	service, err := s.serve(l, promptWallet, wide)
	if err != nil {
		return nil, err
	}
	before, err := s.ask(service.db, countDebited)
	if err != nil {
		return nil, err
	}
	t, err := s.closed(service.target, load)
	if err != nil {
		return nil, err
	}
	return t.figures, errors.Join(s.confirm(service.db, countDebited, int(before)+t.done, t.failed), service.Stop())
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
	addr, err := s.listen(s.ctx, s.parts, l.Bin, l.peerEnv(), func(addr string) []string {
		return []string{"-listen=" + addr, "-wallet-url=" + s.stubURL + promptWallet, "pipelined"}
	})
	if err != nil {
		return nil, err
	}
	t, err := s.closed(target{addr, "none"}, load)
	if err != nil {
		return nil, err
	}
	return t.figures, s.confirm(db, "SELECT count(*) FROM sale WHERE phase = 'paid'", s.Settled+t.done, t.failed)
}

// history copies the small ledger for each round, so that it stays small. The
// large one is too large to copy. Each trial starts just after a checkpoint.
func (b *bench) history() []trial {
	return bySize([]int{b.Settled, b.History}, func(s *session, settled int) (figures, error) {
		l, err := s.seeded("history", settled)
		if settled == b.Settled {
			l, err = s.duplicate(l, err)
		}
		if err == nil {
			err = scratchdb.Exec(s.ctx, l.DatabaseURL, "CHECKPOINT")
		}
		if err != nil {
			return nil, err
		}
		return s.debit(l, loop{connections: busy, next: newPayment})
	})
}

func (b *bench) drain() []trial {
	return []trial{{name: "river", run: (*session).riverDrain}, {name: "safeledger", against: "river", run: (*session).serviceDrain}}
}

func (s *session) serviceDrain() (figures, error) {
	l, err := s.ledger(s.Settled)
	if err == nil {
		err = scratchdb.Exec(s.ctx, l.DatabaseURL, fmt.Sprintf(seedPayments, s.Settled+1, s.Settled+s.Captures, held)+"; ANALYZE")
	}
	if err != nil {
		return nil, err
	}
	service, err := s.serve(l, promptWallet, wide)
	if err != nil {
		return nil, err
	}
	return s.workOff(service.db, s.Captures, "SELECT FROM payment WHERE queue = 'work' ORDER BY due_at DESC", "SELECT at FROM outbox WHERE type = 'PaymentCaptured'")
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
	river, err := process.Launch(s.log, l.Bin, l.peerEnv(), "-wallet-url="+s.stubURL+promptWallet, "river")
	if err != nil {
		return nil, err
	}
	s.parts.Add(river.Stop)
	return s.workOff(db, s.Captures, "SELECT FROM sale WHERE phase = 'held' ORDER BY changed DESC", "SELECT at FROM event WHERE kind = 'captured'")
}

// workOff waits until the query left finds nothing. The query times then gives
// the time of each of the n commits, so neither start-up nor polling is counted.
func (s *session) workOff(db *pgx.Conn, n int, left, times string) (figures, error) {
	ctx, cancel := context.WithTimeout(s.ctx, time.Minute+time.Duration(n)*10*time.Millisecond)
	defer cancel()
	for more := true; more; {
		time.Sleep(250 * time.Millisecond)
		if err := db.QueryRow(ctx, "SELECT count(*) > 0 FROM ("+left+" LIMIT 1) one").Scan(&more); err != nil {
			return nil, s.log.Explain(fmt.Errorf("wait for the work to end: %w", err))
		}
	}
	done := " FROM (" + times + ") done(at)"
	if err := s.confirm(db, "SELECT count(*)"+done, n, 0); err != nil {
		return nil, err
	}
	// The clock starts at the first commit, so what that one carried is left out.
	perSecond, err := s.ask(db, "SELECT count(*) FILTER (WHERE at > first) / extract(epoch FROM nullif(max(at) - min(at), '0'))"+
		" FROM (SELECT at, min(at) OVER () AS first"+done+") timed")
	if err != nil {
		return nil, fmt.Errorf("time %d items, which must take more than one commit: %w", n, err)
	}
	return figures{rate: perSecond}, nil
}
