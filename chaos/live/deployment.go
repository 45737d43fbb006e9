package live

import (
	"context"

	"safeledger/internal/process"
	"safeledger/service/settings"
)

// Deployment is the service's binary together with the database that it works on. Nothing lies between them.
type Deployment struct{ Bin, DatabaseURL string }

// Env is the environment that names the database. There, unlike in a flag, its
// password stays out of process listings.
func (l Deployment) Env() []string { return []string{"SAFELEDGER_DATABASE_URL=" + l.DatabaseURL} }

// Run runs a subcommand and returns what it printed.
func (l Deployment) Run(ctx context.Context, args ...string) (string, error) {
	return process.Output(ctx, l.Bin, l.Env(), args...)
}

// SetUp migrates an empty database, and returns a till key of the scope.
func (l Deployment) SetUp(ctx context.Context, scope string) (key string, err error) {
	if _, err := l.Run(ctx, "migrate"); err != nil {
		return "", err
	}
	return l.Run(ctx, "keys", "create", "--scope", scope)
}

// SetSwitches takes each change as NAME=VALUE.
func (l Deployment) SetSwitches(ctx context.Context, reason string, changes ...string) error {
	_, err := l.Run(ctx, append([]string{"switches", "set", "--reason", reason}, changes...)...)
	return err
}

// Server is a running `safeledger serve`.
type Server struct {
	*process.Process
	API, Ops string // host:port
}

// Serve starts an instance that lasts until cleanup is closed, and returns once
// it is ready. Flags go by name; without "listen" it takes a free port.
func (l Deployment) Serve(ctx context.Context, cleanup *process.Cleanup, log process.Log, flags map[string]string) (in Server, err error) {
	args := []string{"serve"}
	for flag, addr := range map[string]*string{"listen": &in.API, "ops-listen": &in.Ops} {
		if *addr = flags[flag]; *addr == "" {
			port, err := cleanup.Port(ctx, process.Loopback)
			if err != nil {
				return in, err
			}
			*addr, args = port.Addr, append(args, "--"+flag+"="+port.Addr)
		}
	}
	if in.Process, err = process.Launch(log, l.Bin, l.Env(), append(args, settings.Args(flags)...)...); err != nil {
		return in, err
	}
	cleanup.Add(in.Stop)
	return in, log.Explain(process.Await(ctx, in.Done(), process.Answers("http://"+in.Ops+"/readyz")))
}
