// Package testkit gives tests real parts, such as a PostgreSQL database each
// and the programs that they need, and the few assertions that they share.
package testkit

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"safeledger/internal/container"
	"safeledger/internal/process"
	"safeledger/internal/scratchdb"
)

var (
	cleanup                    process.Cleanup
	quickServer, durableServer = onFirstUse(scratchdb.Options{}), onFirstUse(scratchdb.Options{Durable: true})
)

// onFirstUse returns a function that starts a server on its first call, and gives the same one after
// that.
func onFirstUse(o scratchdb.Options) func() (*scratchdb.Server, error) {
	return sync.OnceValues(func() (*scratchdb.Server, error) {
		s, err := scratchdb.Start(context.Background(), o)
		if err == nil {
			cleanup.Add(s.Close)
		}
		return s, err
	})
}

// Main is for TestMain. It runs the tests, stops the cluster and exits.
func Main(m *testing.M) {
	code := m.Run()
	if err := cleanup.Close(); err != nil {
		fmt.Fprintln(os.Stderr, "testkit:", err)
		code = max(code, 1)
	}
	os.Exit(code)
}

// Database returns the URL of an empty database, dropped when the test ends.
// The first call starts the test binary's cluster, so it must not come from
// inside a synctest bubble.
func Database(t testing.TB) string {
	t.Helper()
	return databaseOn(t, quickServer)
}

// DurableDatabase is a Database on a cluster with fsync on, as `safeledger serve` demands.
func DurableDatabase(t testing.TB) string {
	t.Helper()
	return databaseOn(t, durableServer)
}

func databaseOn(t testing.TB, server func() (*scratchdb.Server, error)) string {
	t.Helper()
	s, err := server()
	if err != nil {
		if _, binariesErr := scratchdb.Binaries(t.Context()); binariesErr != nil {
			Missing(t, err)
		}
		t.Fatal(err)
	}
	url, drop, err := s.NewDatabase(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := drop(); err != nil {
			t.Error(err)
		}
	})
	return url
}

// Need returns the path of a program, or ends the test as Missing does.
func Need(t testing.TB, binary string) string {
	t.Helper()
	path, err := process.LookPath(binary)
	if err != nil {
		Missing(t, err)
	}
	return path
}

// PostgresImage returns the name of the PostgreSQL image, or ends the test as
// Missing does when there is no such image or no Docker daemon.
func PostgresImage(t testing.TB) string {
	t.Helper()
	group, err := container.Open(t.Context())
	if err != nil {
		Missing(t, err)
	}
	defer group.Close()
	image, err := group.PostgresImage("")
	if err != nil {
		Missing(t, err)
	}
	return image
}

// Missing skips a test that lacks a real part, or fails it when CI is set.
func Missing(t testing.TB, why error) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI must run this test: %v", why)
	}
	// A skip's own message shows only under -v.
	fmt.Fprintf(os.Stderr, "SKIPPED %s: %v\n", t.Name(), why)
	t.Skip(why)
}
