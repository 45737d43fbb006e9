package scratchdb

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/url"

	"safeledger/internal/container"
	"safeledger/internal/process"
)

// Cluster is a PostgreSQL server of our own, whose data outlasts a crash. It is
// not safe for concurrent use.
type Cluster struct {
	URL    string
	Log    process.Log
	Launch func() (process.Running, error)
	server process.Running
}

// Up reports whether the server was started and not crashed since.
func (c *Cluster) Up() bool { return c.server != nil }

// Start returns once the server accepts connections.
func (c *Cluster) Start(ctx context.Context) error {
	if !c.Up() {
		server, err := c.Launch()
		if err != nil {
			return err
		}
		c.server = server
	}
	return c.Log.Explain(process.Await(ctx, c.server.Done(), func(ctx context.Context) error { return Exec(ctx, c.URL, "SELECT 1") }))
}

// Crash stops the server with no checkpoint.
func (c *Cluster) Crash() error {
	if !c.Up() {
		return nil
	}
	defer func() { c.server = nil }()
	return c.server.Stop()
}

// SuperuserURL is the URL with which the superuser connects to a server of our own at addr.
func SuperuserURL(addr, password string) *url.URL {
	return &url.URL{Scheme: "postgres", User: url.UserPassword("postgres", password), Host: addr, Path: "/postgres", RawQuery: "sslmode=disable"}
}

// clusterConfig is what a cluster is built from, here or in a container.
type clusterConfig struct {
	home     process.Home
	port     process.Port
	log      process.Log
	password string
	flags    []string // of postgres
}

// startOwn starts a new cluster: with this machine's binaries if it has them and no image was asked
// for, and otherwise in a container.
func (s *Server) startOwn(ctx context.Context, o Options) (err error) {
	// Without a password, any user of this machine would be a superuser here.
	cfg := clusterConfig{password: rand.Text(), flags: o.Flags()}
	if cfg.home, err = process.NewHome("postgres"); err != nil {
		return err
	}
	s.cleanup.Add(cfg.home.Remove)
	if cfg.port, err = s.cleanup.Port(ctx, process.Loopback); err != nil {
		return err
	}
	if cfg.log, err = s.cleanup.Log(cmp.Or(o.LogDir, cfg.home.Dir), "postgres"); err != nil {
		return err
	}
	s.url = SuperuserURL(cfg.port.Addr, cfg.password)
	s.cluster = &Cluster{URL: s.url.String(), Log: cfg.log}

	bin, binariesErr := Binaries(ctx)
	if binariesErr == nil && o.Image == "" {
		s.cluster.Launch, err = cfg.prepareLocal(ctx, bin)
	} else {
		s.cluster.Launch, err = cfg.prepareContainer(ctx, o.Image, &s.cleanup)
		if err != nil && o.Image == "" {
			err = fmt.Errorf("%w (Docker could not stand in: %w)", binariesErr, err)
		}
	}
	if err != nil {
		return err
	}
	s.cleanup.Add(s.cluster.Crash)
	return s.cluster.Start(ctx)
}

// prepareContainer creates a container for the cluster, and returns the function that starts it.
func (cfg clusterConfig) prepareContainer(ctx context.Context, image string, cleanup *process.Cleanup) (func() (process.Running, error), error) {
	group, err := container.Open(ctx)
	if err != nil {
		return nil, err
	}
	cleanup.Add(group.Close)
	if image, err = group.PostgresImage(image); err != nil {
		return nil, err
	}
	spec := container.Postgres(image, cfg.password, "", cfg.flags...)
	spec.Log, spec.Publish = cfg.log, map[int]int{container.PostgresPort: cfg.port.Number}
	server, err := group.Create(spec)
	if err != nil {
		return nil, err
	}
	return server.Start, nil
}

// Flags are the options as arguments of postgres.
func (o Options) Flags() []string {
	settings := []string{"max_connections=300", "unix_socket_directories="}
	if !o.Durable {
		settings = append(settings, "fsync=off", "full_page_writes=off")
	}
	var flags []string
	for _, setting := range append(settings, o.Settings...) {
		flags = append(flags, "-c", setting)
	}
	return flags
}
