// Command peers holds the two programs that the benchmarks compare with the service. One takes
// payments with plain pgx, and sends each transaction in one round trip. The other captures holds
// with the River job queue. Neither recovers from a failure as the service does.
//
// It is a module of its own, so that the main module does not depend on River.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"maps"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"
)

func main() {
	var (
		settled   = flag.Int("settled", 0, "setup: settled payments to start with")
		held      = flag.Int("held", 0, "hold: payments to queue for capture")
		listen    = flag.String("listen", "", "pipelined: address of the till API")
		walletURL = flag.String("wallet-url", "", "pipelined, river: base URL of the wallet")
	)
	flag.Parse()
	commands := map[string]func(context.Context) error{
		"setup":     func(ctx context.Context) error { return setUp(ctx, *settled) },
		"hold":      func(ctx context.Context) error { return queueCaptures(ctx, *held) },
		"pipelined": func(ctx context.Context) error { return servePayments(ctx, *listen, newWalletClient(*walletURL)) },
		"river":     func(ctx context.Context) error { return workCaptures(ctx, newWalletClient(*walletURL)) },
	}
	command, known := commands[flag.Arg(0)]
	if !known {
		log.Fatal("usage: PEERS_DATABASE_URL=URL bench-peers [FLAGS] setup|hold|pipelined|river")
	}
	if err := command(context.Background()); err != nil {
		log.Fatal(err)
	}
}

// setupPoolSize is the number of connections for the commands that only prepare the database.
const setupPoolSize = 2

// connect returns a pool that keeps size connections open, each with the given PostgreSQL settings.
func connect(ctx context.Context, size int32, settings map[string]string) (*pgxpool.Pool, error) {
	url := os.Getenv("PEERS_DATABASE_URL")
	if url == "" {
		return nil, errors.New("PEERS_DATABASE_URL must name a scratch database")
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config.MaxConns = size
	config.MinConns = size
	maps.Copy(config.ConnConfig.RuntimeParams, settings)
	return pgxpool.NewWithConfig(ctx, config)
}
