package live

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"

	"safeledger/internal/process"
)

// The pool is smaller than the instances' own, so that they do share sessions.
const pgBouncerConfig = `[databases]
* = host=%s port=%d

[pgbouncer]
listen_addr = %s
listen_port = %d
unix_socket_dir =
auth_type = %s
auth_file = users
pool_mode = transaction
default_pool_size = 6
max_client_conn = 1000
server_login_retry = 1
`

func startPgBouncer(ctx context.Context, server *pgconn.Config, site *Site) (addr string, err error) {
	program, err := process.LookPath("pgbouncer")
	if err != nil {
		return "", err
	}
	home, err := process.NewHome("pgbouncer")
	if err != nil {
		return "", err
	}
	site.Cleanup.Add(home.Remove)
	port, err := site.Cleanup.Port(ctx, process.Loopback)
	if err != nil {
		return "", err
	}
	log, err := site.Cleanup.Log(site.LogDir, "pgbouncer")
	if err != nil {
		return "", err
	}
	auth := "scram-sha-256"
	if server.Password == "" {
		auth = "trust"
	}
	quote := func(s string) string { return `"` + strings.ReplaceAll(s, `"`, `""`) + `"` }
	if err := errors.Join(
		home.WriteFile("users", quote(server.User)+" "+quote(server.Password)+"\n"),
		home.WriteFile("pgbouncer.ini", fmt.Sprintf(pgBouncerConfig, server.Host, server.Port, process.Loopback, port.Number, auth)),
	); err != nil {
		return "", err
	}
	pooler, err := home.Start(log, syscall.SIGKILL, program, "pgbouncer.ini")
	if err != nil {
		return "", err
	}
	site.Cleanup.Add(pooler.Stop)
	return port.Addr, log.Explain(process.Await(ctx, pooler.Done(), process.Accepts(port.Addr)))
}
