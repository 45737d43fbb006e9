// Package live is the world of real processes: PostgreSQL, the wallet and the
// service's own binary, with toxiproxy on every link and real signals.
package live

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"safeledger/chaos"
	"safeledger/internal/process"
	"safeledger/internal/scratchdb"
)

// Options say what the world is made of. The zero value works beside `make build`'s binaries.
type Options struct {
	// ServiceBin and WalletBin default to safeledger and walletsim beside the
	// running executable, and then on PATH.
	ServiceBin, WalletBin string
	// PreviousBin is the release on which a scenario that upgrades begins. Empty: ServiceBin.
	PreviousBin string
	// DatabaseURL names a server to make a scratch database on. Empty: a durable
	// cluster of the world's own.
	DatabaseURL string
	// PgBouncer puts PgBouncer, in transaction mode, before the database.
	PgBouncer bool
	// LogDir receives the processes' logs under fixed names, so worlds that run
	// at once need one each. If it is empty, the logs are deleted with the world.
	LogDir string
	// OwnWallet, if set, takes the place of the simulated wallet.
	OwnWallet OwnWallet
}

// Builder builds live worlds. Each is a *World.
func Builder(o Options) chaos.Builder {
	if o.OwnWallet != nil {
		return builderOf(map[string]string{Service: o.ServiceBin}, o.LogDir, o.setUpSite)
	}
	return BuilderOn(o.ServiceBin, o.WalletBin, o.LogDir, o.setUpSite)
}

func (o Options) setUpSite(ctx context.Context, site *Site) (err error) {
	site.Host, site.OwnWallet = process.Loopback, o.OwnWallet
	if o.PreviousBin != "" {
		if site.Binaries[Previous], err = process.Program(o.PreviousBin, Previous); err != nil {
			return err
		}
	}
	site.NewSlot = func(ctx context.Context, program string, log process.Log) (Slot, error) {
		api, err := site.Cleanup.Port(ctx, site.Host)
		if err != nil {
			return Slot{}, err
		}
		ops, err := site.Cleanup.Port(ctx, site.Host)
		return Slot{API: api.Addr, Ops: ops.Addr, Start: func(env, args []string) (process.Running, error) {
			return process.Launch(log, site.Binaries[program], env, args...)
		}}, err
	}

	server, err := scratchdb.Start(ctx, scratchdb.Options{ServerURL: o.DatabaseURL, Durable: true, LogDir: site.LogDir})
	if err != nil {
		return err
	}
	site.Cleanup.Add(server.Close)
	database := &site.Database
	if o.DatabaseURL == "" {
		database.Crash, database.Recover = server.Crash, server.Recover
	}
	if database.URL, _, err = server.NewDatabase(ctx); err != nil {
		return err
	}
	config, err := pgconn.ParseConfig(database.URL)
	if err != nil {
		return fmt.Errorf("read the database URL: %w", err)
	}
	if network, _ := pgconn.NetworkAddress(config.Host, config.Port); network != "tcp" {
		return errors.New("the live world puts a proxy before the database, so its URL must name a TCP host, not a socket")
	}
	addr := net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))
	database.Pooled = o.PgBouncer
	if o.PgBouncer {
		addr, err = startPgBouncer(ctx, config, site)
	}
	database.Addrs = []string{addr}
	return err
}
