package main

import (
	"context"
	"log/slog"
	"os"
	"runtime/debug"

	"safeledger/service/ledger/postgres"
	"safeledger/service/server"
	"safeledger/service/settings"
)

type migrateCommand struct{ database }

func (migrateCommand) Help() string {
	return "Example:\n\n\tsafeledger migrate --database-url postgres://ledger@127.0.0.1/ledger"
}

func (c *migrateCommand) Run(ctx context.Context) error { return postgres.Migrate(ctx, c.DatabaseURL) }

type serveCommand struct {
	database
	settings.Wiring
	settings.Settings
}

func (*serveCommand) Help() string {
	return "Example:\n\n\tsafeledger serve --database-url postgres://ledger@127.0.0.1/ledger --wallet-url http://127.0.0.1:8081"
}

func (c *serveCommand) Run(ctx context.Context) error {
	var level slog.Level
	if err := level.UnmarshalText([]byte(c.LogLevel)); err != nil {
		return err
	}
	// The live heap is a few megabytes, which by default would be collected dozens of times a second.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
	log := slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	return server.Serve(ctx, c.DatabaseURL, c.Wiring, c.Settings, log)
}
