package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"safeledger/internal/process"
	"safeledger/internal/testkit"
	"safeledger/service/ledger/ledgertest"
)

// The test binary doubles as the program, so these tests run the real main in
// a real process with no second build, and under the race detector when they are.
const beProgram = "TEST_AS_SAFELEDGER"

func TestMain(m *testing.M) {
	if os.Getenv(beProgram) != "" {
		main()
		return
	}
	testkit.Main(m)
}

// operator runs commands against one ledger.
type operator struct {
	*ledgertest.Ledger
	t *testing.T
}

func newOperator(t *testing.T) operator {
	t.Parallel()
	return operator{ledgertest.At(t, testkit.DurableDatabase(t)), t}
}

func (o operator) command(env []string, args ...string) *exec.Cmd {
	program, err := os.Executable()
	testkit.Must(o.t, err)
	return process.Command(program, append([]string{beProgram + "=1", "GORACE=atexit_sleep_ms=0", "SAFELEDGER_DATABASE_URL=" + o.URL}, env...), args...)
}

func (o operator) try(args ...string) (stdout, stderr string, err error) {
	var out, errOut bytes.Buffer
	cmd := o.command(nil, args...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	err = cmd.Run()
	return out.String(), errOut.String(), err
}

func (o operator) run(args ...string) string {
	o.t.Helper()
	stdout, stderr, err := o.try(args...)
	if err != nil || stderr != "" {
		o.t.Fatalf("%q: %v: %s", args, err, stderr)
	}
	return stdout
}

// refused wants a failure that names its cause, and returns the message.
func (o operator) refused(cause string, args ...string) string {
	o.t.Helper()
	stdout, stderr, err := o.try(args...)
	if err == nil || stdout != "" || !strings.Contains(stderr, cause) {
		o.t.Errorf("%q: got %v, %q and %q; want a refusal that says %q", args, err, stdout, stderr, cause)
	}
	return stderr
}

func view[V any](o operator, args ...string) (v V) {
	o.t.Helper()
	testkit.Must(o.t, json.Unmarshal([]byte(o.run(append(args, "--json")...)), &v))
	return v
}

// wantLines wants each line in text, however wide its columns are.
func wantLines(t *testing.T, text string, lines ...string) {
	t.Helper()
	squeezed := strings.Join(strings.Fields(text), " ")
	for _, line := range lines {
		if !strings.Contains(squeezed, line) {
			t.Errorf("no %q in:\n%s", line, text)
		}
	}
}
