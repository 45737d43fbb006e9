package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"safeledger/internal/process"
)

var build = sync.OnceValues(func() (string, error) {
	dir, remove, err := process.TempDir("", "bin")
	if err != nil {
		return "", err
	}
	cleanup.Add(remove)
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-buildvcs=false", "-o", dir, "safeledger/cmd/safeledger", "safeledger/cmd/walletsim")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the binaries: %w\n%s", err, out)
	}
	return dir, nil
})

// Binaries builds static safeledger and walletsim, once for each test binary.
func Binaries(t testing.TB) (service, wallet string) {
	t.Helper()
	dir, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, "safeledger"), filepath.Join(dir, "walletsim")
}
