package main

import (
	"context"
	"io"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"

	"safeledger/service/ledger/postgres"
	"safeledger/service/logs"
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

func (c *serveCommand) Run(ctx context.Context, parser *kong.Kong) error {
	var level slog.Level
	if err := level.UnmarshalText([]byte(c.LogLevel)); err != nil {
		return err
	}
	// The live heap is a few megabytes, which by default would be collected dozens of times a second.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
	signal.Ignore(syscall.SIGPIPE) // By default a process ends when its standard error has lost its reader.
	log.SetOutput(io.Discard)      // net/http would write there what a peer sent unasked, and wait for the reader.
	lines := logs.NewQueue(os.Stderr)
	logger := slog.New(logs.Calm(slog.NewJSONHandler(lines, &slog.HandlerOptions{Level: level, AddSource: true, ReplaceAttr: logs.ShortSource})))
	if stray := strayVariables(flagVariables(parser.Model.Node)); len(stray) > 0 {
		logger.Warn("these environment variables set nothing; check their spelling", "variables", stray)
	}
	err := server.Serve(ctx, c.DatabaseURL, c.Wiring, c.Settings, server.Log{Logger: logger, Lost: lines.Lost})
	if written := lines.Flush(); !written && err != nil {
		os.Exit(1) // Printing the error would wait for a reader that is stuck.
	}
	return err
}
