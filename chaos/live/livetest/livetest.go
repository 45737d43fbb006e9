// Package livetest is for tests that need the project's real binaries. Their
// package's TestMain must call scratchtest.Main.
package livetest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"safeledger/chaos"
	"safeledger/chaos/live/rig"
	"safeledger/chaos/scratch/child"
	"safeledger/chaos/scratch/scratchtest"
)

var build = sync.OnceValues(func() (string, error) {
	dir, remove, err := child.TempDir("", "bin")
	if err != nil {
		return "", err
	}
	scratchtest.AtExit(remove)
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-buildvcs=false", "-o", dir, "safeledger/cmd/"+rig.Service, "safeledger/cmd/"+rig.Wallet)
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
	return filepath.Join(dir, rig.Service), filepath.Join(dir, rig.Wallet)
}

// Watch is a live or docker builder that shows each world to see once it is
// built, for its OpsURL and DatabaseURL.
func Watch(builder chaos.Builder, see func(*rig.World)) chaos.Builder {
	return func(ctx context.Context, stage chaos.Stage) (chaos.World, error) {
		w, err := builder(ctx, stage)
		if err == nil {
			see(w.(*rig.World))
		}
		return w, err
	}
}
