// Package plain runs the service's binary with nothing between it and its
// peers, for the sandbox and the benchmarks.
package plain

import (
	"context"

	"safeledger/chaos/scratch/child"
	"safeledger/service/settings"
)

// Ledger is the binary together with the database that it works on.
type Ledger struct{ Bin, DatabaseURL string }

// Env is the environment that names the database. There, unlike in a flag, its
// password stays out of process listings.
func (l Ledger) Env() []string { return []string{"SAFELEDGER_DATABASE_URL=" + l.DatabaseURL} }

// Run runs a subcommand and returns what it printed.
func (l Ledger) Run(ctx context.Context, args ...string) (string, error) {
	return child.Output(ctx, l.Bin, l.Env(), args...)
}

// SetUp migrates an empty database, and returns a till key of the scope.
func (l Ledger) SetUp(ctx context.Context, scope string) (key string, err error) {
	if _, err := l.Run(ctx, "migrate"); err != nil {
		return "", err
	}
	return l.Run(ctx, "keys", "create", "--scope", scope)
}

// SetSwitches takes each change as NAME=VALUE.
func (l Ledger) SetSwitches(ctx context.Context, reason string, changes ...string) error {
	_, err := l.Run(ctx, append([]string{"switches", "set", "--reason", reason}, changes...)...)
	return err
}

// Instance is a running `safeledger serve`.
type Instance struct {
	*child.Process
	API, Ops string // host:port
}

// Serve starts an instance that lasts until cleanup is closed, and returns once
// it is ready. Flags go by name; without "listen" it takes a free port.
func (l Ledger) Serve(ctx context.Context, cleanup *child.Cleanup, log child.Log, flags map[string]string) (in Instance, err error) {
	args := []string{"serve"}
	for flag, addr := range map[string]*string{"listen": &in.API, "ops-listen": &in.Ops} {
		if *addr = flags[flag]; *addr == "" {
			port, err := cleanup.Port(ctx, child.Loopback)
			if err != nil {
				return in, err
			}
			*addr, args = port.Addr, append(args, "--"+flag+"="+port.Addr)
		}
	}
	if in.Process, err = child.Launch(log, l.Bin, l.Env(), append(args, settings.Args(flags)...)...); err != nil {
		return in, err
	}
	cleanup.Add(in.Stop)
	return in, log.Explain(child.Await(ctx, in.Done(), child.Answers("http://"+in.Ops+"/readyz")))
}
