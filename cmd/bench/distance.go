package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"time"

	"safeledger/internal/link"
	"safeledger/internal/process"
	"safeledger/internal/scratchdb"
)

// At a distance, the database is a round trip away, each commit waits for a standby, and the wallet takes farWalletLatency.
const (
	databaseRoundTrip = 2 * time.Millisecond
	farConnections    = 512
	farRate           = 200 // sales a second, open loop
)

// farLoad puts a load on a server, and says how many sales it had approved and how many failed.
type farLoad func(*session, target) (loopResult, error)

func (b *bench) distance() (trials []trial) {
	names := []string{fmt.Sprint(farConnections), fmt.Sprint(farRate, "-a-second")}
	for i, load := range []farLoad{(*session).flatOut, (*session).steadily} {
		peer := "pipelined/" + names[i]
		trials = append(trials,
			trial{name: peer, run: func(s *session) (figures, error) { return s.farPeer(load) }},
			trial{name: "safeledger/" + names[i], baseline: peer, run: func(s *session) (figures, error) { return s.farService(load) }})
	}
	return trials
}

func (s *session) flatOut(t target) (loopResult, error) {
	return s.closedLoop(t, loop{connections: farConnections, next: newPayment})
}

// steadily leaves the warm-up out of its times.
func (s *session) steadily(t target) (r loopResult, _ error) {
	warmUp := s.Window / 5
	var took []time.Duration
	for _, o := range s.openLoop(t, step{farRate, warmUp + s.Window}) {
		if !o.approved {
			r.failed++
		} else if r.done++; o.planned >= warmUp {
			took = append(took, o.took)
		}
	}
	if len(took) == 0 {
		return r, s.log.Explain(errors.New("the load did not get its answers"))
	}
	r.figures = timings(took, s.Window, r.failed)
	return r, nil
}

func (s *session) farService(load farLoad) (figures, error) {
	l, err := s.ledger(s.Settled)
	return s.far(l, err, countDebited, load, func(l ledger) (target, error) {
		service, err := s.serve(l, farWallet, widePermits, map[string]string{"decision-permits": fmt.Sprint(farConnections)})
		return service.target, err
	})
}

func (s *session) farPeer(load farLoad) (figures, error) {
	l, err := s.peerLedger()
	return s.far(l, err, countPaid, load, func(l ledger) (target, error) { return s.servePeer(l, farWallet) })
}

// far moves a ledger away, starts a server on it, loads that, and finds each approval in the ledger.
func (s *session) far(l ledger, err error, countApproved string, load farLoad, serve func(ledger) (target, error)) (figures, error) {
	if err != nil {
		return nil, err
	}
	db, err := s.connect(l)
	if err != nil {
		return nil, err
	}
	if err := s.addStandby(l.DatabaseURL); err != nil {
		return nil, fmt.Errorf("adding a synchronous standby: %w", err)
	}
	if l.DatabaseURL, err = s.delayed(l.DatabaseURL); err != nil {
		return nil, err
	}
	server, err := serve(l)
	if err != nil {
		return nil, err
	}
	r, err := load(s, server)
	if err != nil {
		return nil, err
	}
	return r.figures, s.confirmCount(db, countApproved, s.Settled+r.done, r.failed)
}

// delayed is the database's URL through a link that adds databaseRoundTrip.
func (s *session) delayed(database string) (string, error) {
	address, err := url.Parse(database)
	if err != nil {
		return "", err
	}
	between, err := link.Open(s.ctx, process.Loopback, address.Host)
	if err != nil {
		return "", err
	}
	s.trialCleanup.Add(between.Close)
	between.Hurt(link.Harm{Delay: databaseRoundTrip})
	address.Host = between.Addr()
	return address.String(), nil
}

// addStandby has every commit wait until pg_receivewal has flushed it too. That is all that a commit
// waits for with a real standby, and it spares the shared cores the work of replaying the log.
func (s *session) addStandby(database string) error {
	bin, err := scratchdb.Binaries(s.ctx)
	if err != nil {
		return err
	}
	dir, err := s.trialCleanup.TempDir("standby")
	if err != nil {
		return err
	}
	standby, err := process.Launch(s.log, filepath.Join(bin, "pg_receivewal"), nil, "--synchronous", "--directory="+dir, "--dbname="+database)
	if err != nil {
		return err
	}
	s.trialCleanup.Add(standby.Stop)
	waitFor := func(ctx context.Context, standbys string) error {
		return errors.Join(
			scratchdb.Exec(ctx, database, "ALTER SYSTEM SET synchronous_standby_names = '"+standbys+"'"), scratchdb.Exec(ctx, database, "SELECT pg_reload_conf()"))
	}
	s.trialCleanup.Add(func() error { return waitFor(context.Background(), "") })
	if err := waitFor(s.ctx, "*"); err != nil {
		return err
	}
	return s.log.Explain(process.Await(s.ctx, standby.Done(), func(ctx context.Context) error {
		return scratchdb.Exec(ctx, database, `DO $$ BEGIN ASSERT EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync'); END $$`)
	}))
}
