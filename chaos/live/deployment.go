package live

import (
	"context"

	"safeledger/internal/process"
	"safeledger/service/settings"
)

// Deployment is the service's binary together with the database that it works on. No link lies between them.
type Deployment struct{ Bin, DatabaseURL string }

// Env is the environment that names the database. In the environment, unlike in a flag, its password
// stays out of process listings.
func (d Deployment) Env() []string { return []string{"SAFELEDGER_DATABASE_URL=" + d.DatabaseURL} }

// Run runs a subcommand and returns what it printed.
func (d Deployment) Run(ctx context.Context, args ...string) (string, error) {
	return process.Output(ctx, d.Bin, d.Env(), args...)
}

// SetUp migrates an empty database, and returns a till key of the scope.
func (d Deployment) SetUp(ctx context.Context, scope string) (key string, err error) {
	if _, err := d.Run(ctx, "migrate"); err != nil {
		return "", err
	}
	return d.Run(ctx, "keys", "create", "--scope", scope)
}

// SetSwitches takes each change as NAME=VALUE.
func (d Deployment) SetSwitches(ctx context.Context, reason string, changes ...string) error {
	_, err := d.Run(ctx, append([]string{"switches", "set", "--reason", reason}, changes...)...)
	return err
}

// Server is a running `safeledger serve`.
type Server struct {
	*process.Process
	API, Ops string // host:port
}

// Serve starts an instance that lasts until cleanup is closed, and returns once
// it is ready. flags maps names to values; without "listen" it takes a free port.
func (d Deployment) Serve(ctx context.Context, cleanup *process.Cleanup, log process.Log, flags map[string]string) (server Server, err error) {
	args := []string{"serve"}
	for flag, addr := range map[string]*string{"listen": &server.API, "ops-listen": &server.Ops} {
		*addr = flags[flag]
		if *addr != "" {
			continue
		}
		port, err := cleanup.Port(ctx, process.Loopback)
		if err != nil {
			return server, err
		}
		*addr = port.Addr
		args = append(args, "--"+flag+"="+port.Addr)
	}
	if server.Process, err = process.Launch(log, d.Bin, d.Env(), append(args, settings.Args(flags)...)...); err != nil {
		return server, err
	}
	cleanup.Add(server.Stop)
	return server, log.Explain(process.Await(ctx, server.Done(), process.Answers("http://"+server.Ops+"/readyz")))
}
