// Package docker is the world of containers: the service, the wallet, a primary
// and a synchronous standby, on a private network. It needs a Docker daemon on
// this Linux host, because the harness and the containers dial each other.
package docker

import (
	"context"
	"fmt"
	"net"
	"os"

	"golang.org/x/sync/errgroup"

	"safeledger/chaos"
	"safeledger/chaos/live"
	"safeledger/internal/container"
	"safeledger/internal/process"
)

// Options say what the world is made of. The zero value works after `make build postgres-image`.
type Options struct {
	// ServiceBin and WalletBin are static Linux binaries. They default to
	// safeledger and walletsim beside the running executable, and then on PATH.
	ServiceBin, WalletBin string
	// PostgresImage defaults to LEDGERLAB_POSTGRES_IMAGE, and then to the image
	// of `make postgres-image`. It is never pulled.
	PostgresImage string
	// LogDir receives the containers' logs under fixed names, so worlds that run
	// at once need one each. Empty: the logs go with the world.
	LogDir string
}

// Builder builds docker worlds. Each is a *live.World.
func Builder(o Options) chaos.Builder {
	return live.BuilderOn(o.ServiceBin, o.WalletBin, o.LogDir, o.furnish)
}

// harbour is the Docker side of one world.
type harbour struct {
	*container.Yard
	site          *live.Site
	postgresImage string
}

func (o Options) furnish(ctx context.Context, site *live.Site) (err error) {
	h := harbour{site: site}
	if h.Yard, err = container.Open(ctx); err != nil {
		return err
	}
	site.Cleanup.Add(h.Close)
	if h.postgresImage, err = h.PostgresImage(o.PostgresImage); err != nil {
		return err
	}
	if site.Host, err = h.Network(); err != nil {
		return err
	}
	site.Place = h.place
	var steps errgroup.Group
	steps.Go(func() error { return h.Image(site.Binaries) })
	steps.Go(func() (err error) { site.Database, err = h.startPair(ctx); return err })
	return steps.Wait()
}

// berth is an address on the private network. An idle container holds it, so
// that it outlasts the program there, and refuses connections while that is dead.
type berth struct{ ip, network string }

func (h harbour) newBerth() (berth, error) {
	holder, err := h.Create(container.Spec{Image: h.postgresImage, User: "postgres", Command: []string{"sleep", "infinity"}, Network: h.Name})
	if err != nil {
		return berth{}, err
	}
	if _, err := holder.Start(); err != nil {
		return berth{}, err
	}
	ip, err := holder.IP()
	return berth{ip, holder.Network()}, err
}

func (h harbour) place(_ context.Context, program string, log process.Log) (live.Place, error) {
	b, err := h.newBerth()
	start := func(env, args []string) (process.Running, error) {
		c, err := h.Create(container.Spec{
			Image: h.Name, Command: append([]string{"/" + program}, args...), Env: env, Network: b.network, Log: log,
			// Only the harness's own user can read its folder.
			Share: h.site.Dir, User: fmt.Sprint(os.Getuid()),
		})
		if err != nil {
			return nil, err
		}
		return c.Start()
	}
	return live.Place{API: net.JoinHostPort(b.ip, "8080"), Ops: net.JoinHostPort(b.ip, "9090"), Start: start}, err
}
