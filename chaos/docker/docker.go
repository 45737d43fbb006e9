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
	// at once need one each. If it is empty, the logs are deleted with the world.
	LogDir string
}

// Builder builds docker worlds. Each is a *live.World.
func Builder(o Options) chaos.Builder {
	return live.BuilderOn(o.ServiceBin, o.WalletBin, o.LogDir, o.setUpSite)
}

// dockerSite is the Docker side of one world.
type dockerSite struct {
	*container.Group
	site          *live.Site
	postgresImage string
}

func (o Options) setUpSite(ctx context.Context, site *live.Site) (err error) {
	d := dockerSite{site: site}
	if d.Group, err = container.Open(ctx); err != nil {
		return err
	}
	site.Cleanup.Add(d.Close)
	if d.postgresImage, err = d.PostgresImage(o.PostgresImage); err != nil {
		return err
	}
	if site.Host, err = d.Network(); err != nil {
		return err
	}
	site.NewSlot = d.newSlot
	var steps errgroup.Group
	steps.Go(func() error { return d.Image(site.Binaries) })
	steps.Go(func() (err error) { site.Database, err = d.startPair(ctx); return err })
	return steps.Wait()
}

// address is an IP address on the private network. An idle container holds it, so that it stays the
// same when the program there restarts, and refuses connections while that program is down.
type address struct{ ip, network string }

func (d dockerSite) newAddress() (address, error) {
	holder, err := d.Create(container.Spec{Image: d.postgresImage, User: "postgres", Command: []string{"sleep", "infinity"}, Network: d.Name})
	if err != nil {
		return address{}, err
	}
	if _, err := holder.Start(); err != nil {
		return address{}, err
	}
	ip, err := holder.IP()
	return address{ip, holder.Network()}, err
}

func (d dockerSite) newSlot(_ context.Context, program string, log process.Log) (live.Slot, error) {
	addr, err := d.newAddress()
	start := func(env, args []string) (process.Running, error) {
		c, err := d.Create(container.Spec{
			Image: d.Name, Command: append([]string{"/" + program}, args...), Env: env, Network: addr.network, Log: log,
			// Only the harness's own user can read its folder.
			Share: d.site.Dir, User: fmt.Sprint(os.Getuid()),
		})
		if err != nil {
			return nil, err
		}
		return c.Start()
	}
	return live.Slot{API: net.JoinHostPort(addr.ip, "8080"), Ops: net.JoinHostPort(addr.ip, "9090"), Start: start}, err
}
