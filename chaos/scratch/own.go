package scratch

import (
	"context"
	"crypto/rand"
	"net/url"

	"safeledger/chaos/scratch/child"
)

// plan is what both kinds of cluster are built from.
type plan struct {
	home     child.Home
	port     child.Port
	log      child.Log
	password string
	flags    []string // of postgres
	ready    func(context.Context) error
}

// SuperuserURL is the way into a server of our own at addr.
func SuperuserURL(addr, password string) *url.URL {
	return &url.URL{Scheme: "postgres", User: url.UserPassword("postgres", password), Host: addr, Path: "/postgres", RawQuery: "sslmode=disable"}
}

func (s *Server) own(ctx context.Context, o Options) (err error) {
	// Without a password, any user of this machine would be a superuser here.
	p := plan{password: rand.Text(), flags: serverFlags(o)}
	if p.home, err = child.NewHome("postgres"); err != nil {
		return err
	}
	s.cleanup.Add(p.home.Remove)
	if p.port, err = child.ReservePort(ctx, child.Loopback); err != nil {
		return err
	}
	s.cleanup.Add(p.port.Release)
	if o.LogDir == "" {
		o.LogDir = p.home.Dir
	}
	if p.log, err = child.OpenLog(o.LogDir, "postgres"); err != nil {
		return err
	}
	s.cleanup.Add(p.log.Close)
	s.url = SuperuserURL(p.port.Addr, p.password)
	p.ready = func(ctx context.Context) error { return Exec(ctx, s.url.String(), "SELECT 1") }

	bin, err := Binaries(ctx)
	if err != nil {
		return err
	}
	if s.cluster, err = newLocal(ctx, bin, p, &s.cleanup); err != nil {
		return err
	}
	return s.cluster.start(ctx)
}

func serverFlags(o Options) []string {
	// Shared memory in files goes with the folder, however the server ends.
	settings := []string{"max_connections=300", "unix_socket_directories=", "dynamic_shared_memory_type=mmap"}
	if !o.Durable {
		settings = append(settings, "fsync=off", "full_page_writes=off")
	}
	var flags []string
	for _, setting := range append(settings, o.Settings...) {
		flags = append(flags, "-c", setting)
	}
	return flags
}
