package scratchdb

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

	"safeledger/internal/process"
)

// prepareLocal makes a cluster with this machine's binaries, and returns what launches it.
func (cfg clusterConfig) prepareLocal(ctx context.Context, bin string) (func() (process.Running, error), error) {
	if err := cfg.home.WriteFile("password", cfg.password); err != nil {
		return nil, err
	}
	initdb, err := cfg.home.Start(cfg.log, syscall.SIGTERM, filepath.Join(bin, "initdb"), "--pgdata=data", "--username=postgres",
		"--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync")
	if err != nil {
		return nil, err
	}
	if err := initdb.Wait(ctx); err != nil {
		return nil, cfg.log.Explain(fmt.Errorf("initdb: %w", err))
	}
	args := append([]string{"-D", "data", "-h", process.Loopback, "-p", strconv.Itoa(cfg.port.Number)}, cfg.flags...)
	return func() (process.Running, error) {
		// SIGQUIT is PostgreSQL's immediate stop. SIGKILL would orphan its
		// backends and its shared memory.
		return cfg.home.Start(cfg.log, syscall.SIGQUIT, filepath.Join(bin, "postgres"), args...)
	}, nil
}

// usualFolders are where Debian, Red Hat and macOS install the server, outside PATH.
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
		if target, err := filepath.EvalSymlinks(initdb); err == nil { // The clients are beside the link's target.
			folders = append(folders, filepath.Dir(target))
		}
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
