package process

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Running is a started program: a Process, or a container.
type Running interface {
	Done() <-chan struct{}
	Signal(syscall.Signal) error
	Stop() error
}

// Exited reports whether the program has ended.
func Exited(r Running) bool {
	select {
	case <-r.Done():
		return true
	default:
		return false
	}
}

// Program is the absolute path of one of the project's binaries: the one that
// was given, or else name beside the running executable, or else on PATH.
func Program(given, name string) (string, error) {
	candidates := []string{given}
	if given == "" {
		self, _ := os.Executable()
		candidates = []string{filepath.Join(filepath.Dir(self), name), name}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return filepath.Abs(path)
		}
	}
	if given != "" {
		return "", fmt.Errorf("%s is not an executable file", given)
	}
	return "", fmt.Errorf("%s is neither beside this program nor on PATH; `make build` writes it to bin/", name)
}

// Command runs one of the project's binaries with env added. The user's own
// SAFELEDGER_ variables are left out: they could point it at real systems.
func Command(program string, env []string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "SAFELEDGER_") || strings.HasPrefix(v, "WALLETSIM_")
	}), env...)
	return cmd
}

// Launch starts a Command that writes to log.
func Launch(log Log, program string, env []string, args ...string) (*Process, error) {
	cmd := Command(program, env, args...)
	cmd.Stdout, cmd.Stderr = log.File, log.File
	return Start(cmd, syscall.SIGKILL)
}

// Output runs a Command to its end, and returns what it printed, even if it failed.
func Output(ctx context.Context, program string, env []string, args ...string) (string, error) {
	var out, stderr strings.Builder
	cmd := Command(program, env, args...)
	cmd.Stdout, cmd.Stderr = &out, &stderr
	p, err := Start(cmd, syscall.SIGKILL)
	if err != nil {
		return "", err
	}
	if err := p.Wait(ctx); err != nil {
		return strings.TrimSpace(out.String()), fmt.Errorf("%s %s: %w: %s", filepath.Base(program), args[0], err, strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSpace(out.String()), nil
}
