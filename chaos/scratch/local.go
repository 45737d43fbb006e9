package scratch

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"safeledger/chaos/scratch/child"
)

// local is a cluster run from this machine's binaries.
type local struct {
	plan
	bin    string
	server *child.Process // nil while crashed
}

func newLocal(ctx context.Context, bin string, p plan, cleanup *child.Cleanup) (cluster, error) {
	if err := p.home.WriteFile("password", p.password); err != nil {
		return nil, err
	}
	initdb, err := p.home.Start(p.log, syscall.SIGTERM, filepath.Join(bin, "initdb"), "--pgdata=data", "--username=postgres",
		"--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync")
	if err != nil {
		return nil, err
	}
	if err := initdb.Wait(ctx); err != nil {
		return nil, p.log.Explain(fmt.Errorf("initdb: %w", err))
	}
	l := &local{plan: p, bin: bin}
	cleanup.Add(func() error { return l.crash(ctx) })
	return l, nil
}

func (l *local) start(ctx context.Context) (err error) {
	if l.server == nil {
		args := append([]string{"-D", "data", "-h", child.Loopback, "-p", strconv.Itoa(l.port.Number)}, l.flags...)
		// SIGQUIT is PostgreSQL's immediate stop. SIGKILL would orphan its
		// backends and its shared memory.
		if l.server, err = l.home.Start(l.log, syscall.SIGQUIT, filepath.Join(l.bin, "postgres"), args...); err != nil {
			return err
		}
	}
	return l.log.Explain(child.Await(ctx, l.server.Done(), l.ready))
}

func (l *local) crash(context.Context) error {
	server := l.server
	if server == nil {
		return nil
	}
	l.server = nil
	return server.Stop()
}

// usualFolders hold the server on Debian, Red Hat and macOS, off PATH.
var usualFolders = []string{
	"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/local/pgsql/bin",
	"/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

// Binaries finds the folder of initdb and postgres. Its error gives the command
// that installs them.
func Binaries(ctx context.Context) (string, error) {
	var folders []string
	if initdb, err := exec.LookPath("initdb"); err == nil {
		folders = append(folders, filepath.Dir(initdb))
	}
	if out, err := exec.CommandContext(ctx, "pg_config", "--bindir").Output(); err == nil {
		folders = append(folders, strings.TrimSpace(string(out)))
	}
	for _, pattern := range usualFolders {
		versions, _ := filepath.Glob(pattern)
		slices.Reverse(versions)
		folders = append(folders, versions...)
	}
	for _, dir := range folders {
		// Client-only packages have the folder, and sometimes initdb, but no server.
		if _, err := exec.LookPath(filepath.Join(dir, "postgres")); err == nil {
			return dir, nil
		}
	}
	install := "sudo apt-get install postgresql"
	if runtime.GOOS == "darwin" {
		install = "brew install postgresql@17"
	}
	return "", fmt.Errorf("PostgreSQL's server binaries are missing; install them with `%s`", install)
}
