// Command peers is what the service is measured against: payments written by
// hand on pgx with each commit pipelined, and captures worked off by River. They
// do the happy path only. It is a module of its own to keep River out of the main one.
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
		settled = flag.Int("settled", 0, "setup: settled payments to start with")
		held    = flag.Int("held", 0, "hold: payments to queue for capture")
		listen  = flag.String("listen", "", "pipelined: address of the till API")
		wallet  = flag.String("wallet-url", "", "pipelined, river: base URL of the wallet")
	)
	flag.Parse()
	jobs := map[string]func(context.Context) error{
		"setup":     func(ctx context.Context) error { return setUp(ctx, *settled) },
		"hold":      func(ctx context.Context) error { return queueCaptures(ctx, *held) },
		"pipelined": func(ctx context.Context) error { return servePayments(ctx, *listen, newWallet(*wallet)) },
		"river":     func(ctx context.Context) error { return workCaptures(ctx, newWallet(*wallet)) },
	}
	job, known := jobs[flag.Arg(0)]
	if !known {
		log.Fatal("usage: PEERS_DATABASE_URL=URL bench-peers [FLAGS] setup|hold|pipelined|river")
	}
	if err := job(context.Background()); err != nil {
		log.Fatal(err)
	}
}

// connect keeps size connections open, with these session settings.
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
