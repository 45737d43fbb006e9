package crash

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"safeledger/chaos/sim"
	"safeledger/scenarios"
)

// ReplayCommand is the hidden subcommand with which this program must call ServeReplays.
const ReplayCommand = "replay-for-supervisor"

// request asks for one simulation.
type request struct {
	Scenario    string // as YAML
	DatabaseURL string // empty for the in-memory ledger; the same in every request
}

// Replayer simulates scenarios one at a time in a child process, which it replaces after each crash.
// The zero value uses the in-memory ledger.
type Replayer struct {
	DatabaseURL string // a scratch database, if the production SQL is to run

	child    *exec.Cmd // nil while there is none
	requests io.WriteCloser
	replies  io.Reader
	stderr   strings.Builder
}

// Replay simulates s, and returns the trace if that crashes.
func (r *Replayer) Replay(ctx context.Context, s *scenarios.Scenario) (Trace, error) {
	if r.child == nil {
		if err := r.start(ctx); err != nil {
			return "", fmt.Errorf("starting a process for replays: %w", err)
		}
	}
	if json.NewEncoder(r.requests).Encode(request{string(s.YAML()), r.DatabaseURL}) == nil {
		if _, err := io.ReadFull(r.replies, make([]byte, 1)); err == nil {
			return "", nil
		}
	}
	const goCrashExitCode = 2
	if exitCode := r.Close(); exitCode != goCrashExitCode {
		return "", errors.Join(ctx.Err(), fmt.Errorf("a replay ended with exit code %d: %s", exitCode, &r.stderr))
	}
	return Trace(r.stderr.String()), nil
}

func (r *Replayer) start(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.CommandContext(ctx, self, ReplayCommand)
	r.stderr.Reset()
	child.Stderr = &r.stderr
	if r.requests, err = child.StdinPipe(); err != nil {
		return err
	}
	if r.replies, err = child.StdoutPipe(); err != nil {
		return err
	}
	if err := child.Start(); err != nil {
		return err
	}
	r.child = child
	return nil
}

// Close ends the child, if there is one, and returns its exit code.
func (r *Replayer) Close() (exitCode int) {
	if r.child == nil {
		return 0
	}
	defer func() { r.child = nil }()
	_ = r.requests.Close()
	_ = r.child.Wait() // The exit code says how it ended.
	return r.child.ProcessState.ExitCode()
}

// ServeReplays is the child's side of a Replayer. It writes one byte for each simulation that it
// survives.
func ServeReplays(ctx context.Context, requests io.Reader, replies io.Writer) error {
	var options sim.Options
	for decoder := json.NewDecoder(requests); decoder.More(); {
		var asked request
		if err := decoder.Decode(&asked); err != nil {
			return err
		}
		s, err := scenarios.Parse("replay.yaml", []byte(asked.Scenario))
		if err == nil && asked.DatabaseURL != "" && options.Ledger == nil {
			options.Ledger, err = sim.OpenPostgres(ctx, asked.DatabaseURL)
		}
		if err != nil {
			return err
		}
		// A run that fails in any other way has not crashed, and leaves this process fit for the next.
		if _, err := sim.Run(ctx, s, options); errors.Is(err, sim.ErrStuck) {
			return err
		}
		if _, err := fmt.Fprintln(replies); err != nil {
			return err
		}
	}
	return nil
}
