package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/alecthomas/kong"

	"safeledger/chaos/sandbox"
	"safeledger/internal/process"
)

func init() {
	commands = append(commands, kong.DynamicCommand("sandbox", "Start a database, a wallet and the service to try a till against.", "", &sandboxCommand{}))
}

type sandboxCommand struct {
	Listen      string `default:"127.0.0.1:8080" help:"Address of the till API."`
	ServiceBin  string `placeholder:"FILE" help:"The safeledger binary (default: beside ledgerlab, then on PATH)."`
	DatabaseURL string `name:"database-url" placeholder:"URL" help:"Make a scratch database on this server instead of starting one."`
}

func (*sandboxCommand) Help() string {
	return `It prints a curl line that makes a payment, and an account for each outcome. Nothing is kept.

Example:

  ledgerlab sandbox --listen 127.0.0.1:8181`
}

func (c *sandboxCommand) Run(ctx context.Context) error {
	service, err := process.Program(c.ServiceBin, "safeledger")
	if err != nil {
		return badInput(err)
	}
	probe, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Listen)
	if err != nil {
		return badInput(fmt.Errorf("%w; choose another address with --listen", err))
	}
	// With port 0, the address is known only now.
	host, _, _ := net.SplitHostPort(c.Listen)
	_, port, _ := net.SplitHostPort(probe.Addr().String())
	if err := probe.Close(); err != nil {
		return err
	}
	s, err := sandbox.Start(ctx, sandbox.Options{ServiceBin: service, Listen: net.JoinHostPort(cmp.Or(host, process.Loopback), port), DatabaseURL: c.DatabaseURL})
	if err != nil {
		return err
	}
	if err = s.Describe(os.Stdout); err == nil {
		err = s.Wait(ctx)
	}
	return errors.Join(err, s.Close())
}
