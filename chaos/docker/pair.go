package docker

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"safeledger/chaos/live"
	"safeledger/internal/container"
	"safeledger/internal/link"
	"safeledger/internal/process"
	"safeledger/internal/scratchdb"
)

// pair is a primary and its synchronous standby, which swap roles at each failover.
type pair struct {
	dockerSite
	password  string
	failovers sync.Mutex // one at a time

	mu               sync.Mutex
	primary, standby *node
	crashed          bool // by ledger.restart
}

// node is one of the two servers.
type node struct {
	scratchdb.Cluster
	address     address
	replication *link.Link // the link through which the other node replicates from this one
}

func (d dockerSite) startPair(ctx context.Context) (live.Database, error) {
	p := &pair{dockerSite: d, password: rand.Text(), primary: &node{}, standby: &node{}}
	database := live.Database{Crash: p.crash, Recover: p.recover, Failover: p.failover, Rejoin: p.rejoin, Lag: p.lag}
	for i, n := range []*node{p.primary, p.standby} {
		addr, err := p.assignAddress(ctx, n, "postgres-"+strconv.Itoa(i+1))
		if err != nil {
			return database, err
		}
		database.Addrs = append(database.Addrs, addr)
	}
	database.URL = p.url(strings.Join(database.Addrs, ","))
	if err := p.create(ctx, p.primary, ""); err != nil {
		return database, err
	}
	return database, p.rejoin(ctx)
}

func (p *pair) url(addr string) string { return scratchdb.SuperuserURL(addr, p.password).String() }

// assignAddress gives n its address, its log and its replication link.
func (p *pair) assignAddress(ctx context.Context, n *node, name string) (addr string, err error) {
	if n.address, err = p.newAddress(); err != nil {
		return "", err
	}
	addr = net.JoinHostPort(n.address.ip, strconv.Itoa(container.PostgresPort))
	n.URL = p.url(addr)
	if n.Log, err = p.site.Cleanup.Log(p.site.LogDir, name); err != nil {
		return "", err
	}
	if n.replication, err = link.Open(ctx, p.site.Host, addr); err != nil {
		return "", err
	}
	p.site.Cleanup.Add(n.replication.Close)
	return addr, nil
}

// create starts n on new data: empty, or a copy of the primary at primaryURL.
func (p *pair) create(ctx context.Context, n *node, primaryURL string) error {
	flags := scratchdb.Options{Durable: true, Settings: []string{"wal_retrieve_retry_interval=100ms", "wal_keep_size=256MB"}}.Flags()
	spec := container.Postgres(p.postgresImage, p.password, primaryURL, flags...)
	spec.Network, spec.Log = n.address.network, n.Log
	server, err := p.Create(spec)
	if err != nil {
		return err
	}
	n.Launch = server.Start
	return n.Start(ctx)
}

// rejoin gives the primary a synchronous standby, unless it has one or is down.
func (p *pair) rejoin(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.standby.Up() || p.crashed {
		return nil
	}
	// The copy is taken before the primary is told to wait for it, so once
	// promoted it commits without a standby until it is given one.
	if err := p.create(ctx, p.standby, p.url(p.primary.replication.Addr())); err != nil {
		return err
	}
	if err := p.awaitStandby(ctx, "state = 'streaming'"); err != nil {
		return err
	}
	if err := p.waitFor(ctx, "*"); err != nil {
		return err
	}
	return p.awaitStandby(ctx, caughtUp)
}

// waitFor names the standbys that the primary's commits wait for.
func (p *pair) waitFor(ctx context.Context, standbys string) error {
	return errors.Join(
		scratchdb.Exec(ctx, p.primary.URL, "ALTER SYSTEM SET synchronous_standby_names = '"+standbys+"'"),
		scratchdb.Exec(ctx, p.primary.URL, "SELECT pg_reload_conf()"),
	)
}

// caughtUp holds once the standby is synchronous and has also flushed what the primary committed
// before it began to wait for the standby.
const caughtUp = "sync_state = 'sync' AND flush_lsn >= pg_current_wal_flush_lsn()"

func (p *pair) awaitStandby(ctx context.Context, condition string) error {
	return p.standby.Log.Explain(process.Await(ctx, nil, func(ctx context.Context) error {
		return scratchdb.Exec(ctx, p.primary.URL,
			"DO $$ BEGIN ASSERT EXISTS (SELECT FROM pg_stat_replication WHERE "+condition+"), 'the standby lags'; END $$")
	}))
}

func (p *pair) crash(context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.crashed = true
	return p.primary.Crash()
}

func (p *pair) recover(ctx context.Context) error {
	p.mu.Lock()
	p.crashed = false
	err := p.primary.Start(ctx)
	p.mu.Unlock()
	if err != nil {
		return err
	}
	return p.rejoin(ctx)
}

// failover stalls replication, then crashes the primary and promotes the standby.
func (p *pair) failover(ctx context.Context, stall time.Duration, begun func()) error {
	p.failovers.Lock()
	defer p.failovers.Unlock()
	if err := p.rejoin(ctx); err != nil {
		return err
	}
	// Pausing the standby would not do: the log would wait in its socket, and a
	// commit that it never acknowledged would survive all the same.
	heal := p.primary.replication.Hurt(link.Harm{BlackHole: stall > 0})
	defer func() { _ = heal() }() // The link never stopped listening, so this cannot fail.
	begun()
	select {
	case <-time.After(stall):
	case <-ctx.Done():
		return ctx.Err()
	}
	return p.promote(ctx)
}

// lag makes replication asynchronous, and then stalls it.
func (p *pair) lag(ctx context.Context) (promote func(context.Context) error, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.waitFor(ctx, ""); err != nil {
		return nil, err
	}
	if err := p.awaitStandby(ctx, "sync_state = 'async'"); err != nil {
		return nil, err
	}
	heal := p.primary.replication.Hurt(link.Harm{BlackHole: true})
	return func(ctx context.Context) error { return errors.Join(p.promote(ctx), heal()) }, nil
}

// promote crashes the primary and promotes the standby.
func (p *pair) promote(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.standby.Up() {
		return errors.New("there is no standby to promote: the primary has been down since the last failover")
	}
	if err := p.primary.Crash(); err != nil {
		return err
	}
	p.primary, p.standby = p.standby, p.primary
	p.crashed = false
	return scratchdb.Exec(ctx, p.primary.URL, "DO $$ BEGIN ASSERT pg_promote(), 'the promotion timed out'; END $$")
}
