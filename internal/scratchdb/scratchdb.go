// Package scratchdb provides throwaway PostgreSQL databases with no manual step.
// It never touches a database that it did not create, and leaves nothing behind.
package scratchdb

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"safeledger/internal/process"
)

// ErrNotOurs is returned by Crash and Recover for a server that Start did not start.
var ErrNotOurs = errors.New("the PostgreSQL server is not the harness's own, so it is never stopped; run without a database URL")

// Options say where the server comes from.
type Options struct {
	// ServerURL names a server to use rather than starting one. Its user must
	// be allowed to create databases.
	ServerURL string
	// Durable turns fsync on. Off is for tests and the simulator; `safeledger serve` refuses it.
	Durable bool
	// LogDir receives postgres.log. If it is empty, the log is deleted with the server.
	LogDir string
	// Settings are further server settings, each as name=value.
	Settings []string
	// Image runs the server in a container of this Docker image. Without it,
	// Docker is used only where there are no local binaries.
	Image string
}

// Server hands out databases. It is safe for concurrent use.
type Server struct {
	url     *url.URL
	cleanup process.Cleanup

	mu      sync.Mutex
	cluster *Cluster // nil on someone else's server
}

// Start starts a server on loopback, or checks the one that the options name.
// ctx bounds the start only.
func Start(ctx context.Context, o Options) (_ *Server, err error) {
	s := &Server{}
	defer s.cleanup.CloseOnError(&err)
	if o.ServerURL == "" {
		err = s.startOwn(ctx, o)
	} else {
		err = s.useExisting(ctx, o.ServerURL)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Server) useExisting(ctx context.Context, serverURL string) (err error) {
	// The parser's own error would quote the password.
	if s.url, err = url.Parse(serverURL); err != nil || !strings.HasPrefix(s.url.Scheme, "postgres") {
		return errors.New("the database URL must look like postgres://USER:PASSWORD@HOST:PORT/DATABASE")
	}
	return Exec(ctx, s.url.String(), "SELECT 1")
}

// NewDatabase creates an empty database under a random name. drop removes it,
// connections and all; Close does that for any that remain.
func (s *Server) NewDatabase(ctx context.Context) (url string, drop func() error, err error) {
	name := "safeledger_scratch_" + strings.ToLower(rand.Text())
	// These statements ignore cancellation, because an interrupted CREATE could finish after
	// the DROP that should undo it.
	run := func(sql string) error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Minute)
		defer cancel()
		return Exec(ctx, s.url.String(), sql)
	}
	if err := run("CREATE DATABASE " + name + " TEMPLATE template0"); err != nil {
		return "", nil, err
	}
	drop = sync.OnceValue(func() error { return run("DROP DATABASE IF EXISTS " + name + " WITH (FORCE)") })
	if s.cluster == nil {
		s.cleanup.Add(drop)
	}
	database, query := *s.url, s.url.Query()
	query.Del("dbname")
	query.Del("database")
	database.Path, database.RawPath = "/"+name, ""
	database.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	return database.String(), drop, nil
}

// Crash stops the server at once, with no checkpoint and no orderly shutdown.
func (s *Server) Crash(context.Context) error { return s.withCluster((*Cluster).Crash) }

// Recover starts a crashed server on its old address, and returns once it has
// replayed its log.
func (s *Server) Recover(ctx context.Context) error {
	return s.withCluster(func(c *Cluster) error { return c.Start(ctx) })
}

func (s *Server) withCluster(do func(*Cluster) error) error {
	if s.cluster == nil {
		return ErrNotOurs
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return do(s.cluster)
}

// Close removes a server of our own, or our databases from someone else's.
func (s *Server) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cleanup.Close()
}

// Exec runs SQL on a connection of its own.
func Exec(ctx context.Context, url, sql string) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return fmt.Errorf("reach PostgreSQL: %w", err)
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, sql); err != nil {
		return fmt.Errorf("%s: %w", sql, err)
	}
	return nil
}
