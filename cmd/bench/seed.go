package main

import (
	"crypto/md5"
	"encoding/hex"
	"fmt"
	"net/url"
	"strconv"

	"safeledger/chaos/live"
	"safeledger/internal/process"
	"safeledger/internal/scratchdb"
)

const accounts = 10_000

// ledger is a database of the service's or the peers', with its program.
type ledger struct {
	live.Deployment
	key string // of the tills
}

// seedPayments writes payments numbered from %[1]d to %[2]d as the service would
// have left them: ids in order of time, keys in no order, one delivered event each.
var seedPayments = seedPaymentsAt("now()")

// seedPaymentsAt is seedPayments with SQL for the time of payment number n.
func seedPaymentsAt(moment string) string {
	return `
WITH made AS (
	INSERT INTO payment (id, scope, idem_key, account, amount, currency, version, events,
		created_at, decided_at, changed_at, quiet_at, state, mode, wallet_id, queue, due_at, hold_expires_at)
	SELECT id, 'bench', md5(n::text), 'A' || n %% 10000, 1250, 'EUR', 1, 1, at, at, at, at, %[3]s
	FROM generate_series(%[1]d, %[2]d) n, LATERAL (SELECT lpad(to_hex(n), 32, '0')::uuid AS id, ` + moment + ` AS at) i
	RETURNING id, state
)
INSERT INTO outbox (payment_id, seq, at, delivered_at, type, from_state, to_state)
SELECT id, 1, now(), now(), 'PaymentApproved', 'PENDING', state FROM made;
INSERT INTO standing (account, currency, approved_at) SELECT 'A' || n, 'EUR', now() FROM generate_series(0, 9999) n ON CONFLICT DO NOTHING`
}

// The last columns of seedPayments.
const (
	debited = `'DEBITED', 'DIRECT_DEBIT', 'D' || id, '', NULL, NULL`
	held    = `'HELD', 'HOLD_CAPTURE', 'H' || id, 'work', now(), now() + interval '1 hour'`
)

// settledKey is the idempotency key of the nth seeded payment.
func settledKey(n int) string {
	sum := md5.Sum([]byte(strconv.Itoa(n)))
	return hex.EncodeToString(sum[:])
}

// template returns the database of this name, which is created and filled on first use and then kept
// for the whole run.
func (s *session) template(name, program string, fill func(*ledger) error) (l ledger, err error) {
	if l, ok := s.templates[name]; ok {
		return l, nil
	}
	l.Bin = program
	if l.DatabaseURL, _, err = s.server.NewDatabase(s.ctx); err != nil {
		return l, err
	}
	if err := fill(&l); err != nil {
		return l, err
	}
	s.templates[name] = l
	return l, scratchdb.Exec(s.ctx, l.DatabaseURL, "VACUUM (FREEZE, ANALYZE)")
}

func (s *session) seeded(purpose string, settled int) (ledger, error) {
	return s.template(fmt.Sprint(purpose, settled), s.ServiceBin, func(l *ledger) (err error) {
		if l.key, err = l.SetUp(s.ctx, "bench"); err != nil {
			return err
		}
		return scratchdb.Exec(s.ctx, l.DatabaseURL, fmt.Sprintf(seedPayments, 1, settled, debited))
	})
}

// ledger is the trial's own copy of a ledger with that many settled payments.
func (s *session) ledger(settled int, switches ...string) (ledger, error) {
	l, err := s.copyDatabase(s.seeded("copied", settled))
	if err == nil && len(switches) > 0 {
		err = l.SetSwitches(s.ctx, "benchmark", switches...)
	}
	return l, err
}

// peerLedger is the same for the peers.
func (s *session) peerLedger() (ledger, error) {
	program, err := process.Program(s.PeersBin, "bench-peers")
	if err != nil {
		return ledger{}, fmt.Errorf("%w (this one is built by `make bench`)", err)
	}
	return s.copyDatabase(s.template("peers", program, func(l *ledger) error {
		_, err := process.Output(s.ctx, program, l.peerEnv(), fmt.Sprint("-settled=", s.Settled), "setup")
		return err
	}))
}

func (l ledger) peerEnv() []string { return []string{"PEERS_DATABASE_URL=" + l.DatabaseURL} }

// copyDatabase copies l into a database that lasts as long as the trial. It passes an error through,
// so that it can wrap the call that returned l.
func (s *session) copyDatabase(l ledger, err error) (ledger, error) {
	if err != nil {
		return l, err
	}
	u, err := url.Parse(l.DatabaseURL)
	if err != nil {
		return l, err
	}
	source := u.Path[1:]
	u.Path = "/postgres"
	server := u.String()
	if err := scratchdb.Exec(s.ctx, server, "CREATE DATABASE trial TEMPLATE "+source); err != nil {
		return l, err
	}
	s.trialCleanup.Add(func() error {
		if s.ctx.Err() != nil {
			return nil // The whole server is about to go.
		}
		return scratchdb.Exec(s.ctx, server, "DROP DATABASE trial WITH (FORCE)")
	})
	u.Path = "/trial"
	l.DatabaseURL = u.String()
	// A copy has another lineage than its template, so the service would take it for a restored backup.
	return l, scratchdb.Exec(s.ctx, l.DatabaseURL, `DO $$ BEGIN
		IF to_regclass('fence') IS NOT NULL THEN UPDATE fence SET lineage = ledger_lineage(), place = ledger_place(); END IF;
	END $$`)
}
