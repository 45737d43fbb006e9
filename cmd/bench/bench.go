package main

import (
	"context"
	"fmt"
	"maps"
	"os"

	"github.com/jackc/pgx/v5"

	"safeledger/chaos/live"
	"safeledger/internal/process"
	"safeledger/internal/scratchdb"
)

// bench is what all trials share: the server, the stub and the seeded ledgers.
type bench struct {
	options
	cleanup   process.Cleanup
	server    *scratchdb.Server
	stubURL   string
	log       process.Log
	templates map[string]ledger
}

// serverSettings keep checkpoints and a cold cache out of the trials. In one trial and not in another,
// they would be noise.
var serverSettings = []string{"shared_buffers=1GB", "max_wal_size=8GB", "checkpoint_timeout=30min"}

func (b *bench) start(ctx context.Context) (err error) {
	b.templates = map[string]ledger{}
	if b.ServiceBin, err = process.Program(b.ServiceBin, "safeledger"); err != nil {
		return err
	}
	if b.log, err = b.cleanup.Log(b.Out, "programs"); err != nil {
		return err
	}
	if b.server, err = scratchdb.Start(ctx, scratchdb.Options{Durable: true, Settings: serverSettings, LogDir: b.Out}); err != nil {
		return err
	}
	b.cleanup.Add(b.server.Close)
	self, err := os.Executable()
	if err != nil {
		return err
	}
	addr, err := b.listen(ctx, &b.cleanup, self, nil, func(addr string) []string { return []string{"--stub=" + addr} })
	b.stubURL = "http://" + addr
	return err
}

// listen starts a server on a free port, and returns once it accepts connections.
func (b *bench) listen(ctx context.Context, trialCleanup *process.Cleanup, program string, env []string, args func(addr string) []string) (string, error) {
	port, err := trialCleanup.Port(ctx, process.Loopback)
	if err != nil {
		return "", err
	}
	server, err := process.Launch(b.log, program, env, args(port.Addr)...)
	if err != nil {
		return "", err
	}
	trialCleanup.Add(server.Stop)
	return port.Addr, b.log.Explain(process.Await(ctx, server.Done(), process.Accepts(port.Addr)))
}

// session is one run of one trial. trialCleanup stops what the trial started.
type session struct {
	*bench
	ctx          context.Context
	trialCleanup *process.Cleanup
}

// service is an instance under test, and a connection to its ledger.
type service struct {
	live.Server
	target
	db *pgx.Conn
}

// widePermits lets the service admit the whole load of a closed loop. Every other setting keeps its
// default.
var widePermits = map[string]string{"decision-permits": "256", "async-permits": "128"}

func (s *session) serve(l ledger, wallet string, flags ...map[string]string) (service, error) {
	all := map[string]string{"wallet-url": s.stubURL + wallet}
	for _, some := range flags {
		maps.Copy(all, some)
	}
	db, err := s.connect(l)
	if err != nil {
		return service{}, err
	}
	in, err := l.Serve(s.ctx, s.trialCleanup, s.log, all)
	return service{in, target{in.API, l.key}, db}, err
}

func (s *session) connect(l ledger) (*pgx.Conn, error) {
	db, err := pgx.Connect(s.ctx, l.DatabaseURL)
	if err == nil {
		s.trialCleanup.Add(func() error { return db.Close(context.Background()) })
	}
	return db, err
}

// queryNumber runs a query for one number.
func (s *session) queryNumber(db *pgx.Conn, sql string) (n float64, err error) {
	err = db.QueryRow(s.ctx, "SELECT ("+sql+")::float8").Scan(&n)
	return n, err
}

// confirmCount keeps a trial from counting work that is not in the ledger. The query count must give
// want, plus at most one for each failed call, which may or may not have left a row.
func (s *session) confirmCount(db *pgx.Conn, count string, want, failed int) error {
	got, err := s.queryNumber(db, count)
	if err == nil && (int(got) < want || int(got) > want+failed) {
		err = fmt.Errorf("%s gives %.0f, and should give %d", count, got, want)
	}
	return err
}
