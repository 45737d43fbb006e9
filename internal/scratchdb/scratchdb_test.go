package scratchdb_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"safeledger/internal/process"
	"safeledger/internal/scratchdb"
	"safeledger/internal/testkit"
)

func TestMain(m *testing.M) {
	if os.Getenv("SCRATCH_TEST_HARNESS") != "" {
		playHarness()
	}
	testkit.Main(m)
}

// playHarness starts a server, prints its URL and waits to be killed.
func playHarness() {
	s, err := scratchdb.Start(context.Background(), scratchdb.Options{})
	if err != nil {
		panic(err)
	}
	url, _, err := s.NewDatabase(context.Background())
	if err != nil {
		panic(err)
	}
	fmt.Println(url)
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(1)
}

func ask(t *testing.T, url, sql string) (answer string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	testkit.Must(t, err)
	defer conn.Close(t.Context())
	testkit.Must(t, conn.QueryRow(t.Context(), sql).Scan(&answer))
	return answer
}

func start(t *testing.T, o scratchdb.Options) (*scratchdb.Server, string) {
	t.Helper()
	s, err := scratchdb.Start(t.Context(), o)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, s.Close()) })
	url, _, err := s.NewDatabase(t.Context())
	testkit.Must(t, err)
	return s, url
}

func needBinaries(t *testing.T) {
	t.Helper()
	if _, err := scratchdb.Binaries(t.Context()); err != nil {
		testkit.Missing(t, err)
	}
}

func survivesCrash(t *testing.T, s *scratchdb.Server, url string) {
	t.Helper()
	testkit.Must(t, scratchdb.Exec(t.Context(), url, "CREATE TABLE kept AS SELECT 'row' AS v; CREATE UNLOGGED TABLE lost AS SELECT 1"))
	testkit.Must(t, s.Crash(t.Context()))
	if scratchdb.Exec(t.Context(), url, "SELECT 1") == nil {
		t.Fatal("a crashed server answered")
	}
	testkit.Must(t, s.Recover(t.Context()))
	// Only crash recovery empties an unlogged table.
	if got := ask(t, url, "SELECT concat_ws(' ', v, (SELECT count(*) FROM lost), current_setting('fsync')) FROM kept"); got != "row 0 on" {
		t.Errorf("committed row, unlogged rows and fsync = %q", got)
	}
}

func TestCommitsSurviveACrashAndCloseLeavesNothing(t *testing.T) {
	t.Parallel()
	needBinaries(t)
	s, url := start(t, scratchdb.Options{Durable: true})
	survivesCrash(t, s, url)
	dir := ask(t, url, "SHOW data_directory")
	testkit.Must(t, s.Close())
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("%s is still there: %v", dir, err)
	}
}

func TestSomeoneElsesServerIsLeftAsItWas(t *testing.T) {
	t.Parallel()
	theirs := testkit.Database(t)
	s, ours := start(t, scratchdb.Options{ServerURL: theirs + "&dbname=" + ask(t, theirs, "SELECT current_database()")})
	testkit.Must(t, scratchdb.Exec(t.Context(), ours, "CREATE TABLE ours ()"))
	name := ask(t, ours, "SELECT current_database()")
	if err := s.Crash(t.Context()); !errors.Is(err, scratchdb.ErrNotOurs) {
		t.Errorf("Crash = %v", err)
	}
	testkit.Must(t, s.Close())
	if got := ask(t, theirs, "SELECT concat(to_regclass('ours'), (SELECT datname FROM pg_database WHERE datname = '"+name+"'))"); got != "" {
		t.Errorf("left behind: %s", got)
	}
}

func TestABadServerURLIsRefusedWithoutQuotingIt(t *testing.T) {
	for _, url := range []string{"host=127.0.0.1 password=hunter2", "postgres://me:hunter2@127.0.0.1:port/x"} {
		_, err := scratchdb.Start(t.Context(), scratchdb.Options{ServerURL: url})
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Start(%q) = %v", url, err)
		}
	}
}

func TestAKilledHarnessLeavesNoServerAndNoFolder(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux signals the children of a killed process")
	}
	t.Parallel()
	needBinaries(t)
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), "SCRATCH_TEST_HARNESS=1"), os.Stderr
	_, err := cmd.StdinPipe()
	testkit.Must(t, err)
	out, err := cmd.StdoutPipe()
	testkit.Must(t, err)
	harness, err := process.Start(cmd, syscall.SIGKILL)
	testkit.Must(t, err)
	url, _, err := bufio.NewReader(out).ReadLine()
	testkit.Must(t, err)
	dir := ask(t, string(url), "SHOW data_directory")
	pid := ask(t, string(url), `SELECT split_part(pg_read_file('postmaster.pid'), E'\n', 1)`)

	testkit.Must(t, harness.Stop())
	testkit.Must(t, process.Await(t.Context(), nil, func(context.Context) error {
		if _, err := os.Stat(dir); err == nil {
			return errors.New("the folder is still there")
		}
		// A zombie, which nobody may be there to reap, has no command line.
		if line, _ := os.ReadFile("/proc/" + pid + "/cmdline"); len(line) > 0 {
			return errors.New("the server still runs")
		}
		return nil
	}))
}

func TestCommitsSurviveACrashInAContainer(t *testing.T) {
	t.Parallel()
	s, url := start(t, scratchdb.Options{Durable: true, Image: testkit.PostgresImage(t)})
	survivesCrash(t, s, url)
	testkit.Must(t, s.Close())
	if scratchdb.Exec(t.Context(), url, "SELECT 1") == nil {
		t.Error("the server still answers after Close")
	}
}

func TestAMissingImageIsNamedAndNotPulled(t *testing.T) {
	testkit.PostgresImage(t)
	_, err := scratchdb.Start(t.Context(), scratchdb.Options{Image: "safeledger-absent:local"})
	if err == nil || !strings.Contains(err.Error(), "make postgres-image") {
		t.Errorf("Start = %v", err)
	}
}
