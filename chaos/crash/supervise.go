// Package crash turns a panic of the service into a finding. A panic on a background goroutine cannot
// be recovered, so a command does its work in a child copy of itself. The child tells its supervisor
// which scenarios it is simulating, and after a crash the supervisor replays them in further children.
package crash

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"

	"safeledger/scenarios"
)

// childVariable is set in the environment of a supervised child.
const childVariable = "LEDGERLAB_SUPERVISED"

// The child's descriptors for the pipes that join it to its supervisor.
const (
	notesFD    = 3 + iota // The child writes notes here.
	traceFD               // Go's runtime writes the child's trace here.
	lifelineFD            // Nothing is written here. It closes when the supervisor dies.
)

// note is one message from the child. It has one of Began, Ended and Database.
type note struct {
	Began    int `json:",omitempty"` // the number of the run that Suspect describes
	Suspect  Suspect
	Ended    int    `json:",omitempty"`
	Database string `json:",omitempty"`
}

// Suspect is a simulation that was under way at a crash.
type Suspect struct {
	Scenario   string // as YAML
	OnPostgres bool
}

// Parse returns the suspect's scenario.
func (s Suspect) Parse() (*scenarios.Scenario, error) {
	return scenarios.Parse("suspect.yaml", []byte(s.Scenario))
}

// Outcome is how a supervised child ended.
type Outcome struct {
	ExitCode  int       // -1 if a signal killed it
	Trace     Trace     // empty unless it crashed
	Suspects  []Suspect // oldest first
	Databases []string  // the URLs of the scratch databases that it made
}

// Crashed reports whether the child ended without choosing its exit code.
func (o Outcome) Crashed() bool { return o.Trace != "" || o.ExitCode < 0 }

// Supervise runs this program again with the same arguments, and waits for it. When ctx ends, the child
// is sent SIGTERM, so that it cleans up.
func Supervise(ctx context.Context) (Outcome, error) {
	self, err := os.Executable()
	notes, childNotes, notesErr := os.Pipe()
	trace, childTrace, traceErr := os.Pipe()
	childLifeline, lifeline, lifelineErr := os.Pipe()
	defer closeAll(notes, trace, lifeline)
	child := exec.CommandContext(ctx, self, os.Args[1:]...)
	child.Cancel = func() error { return child.Process.Signal(syscall.SIGTERM) }
	child.Env = append(os.Environ(), childVariable+"=1")
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	child.ExtraFiles = []*os.File{childNotes, childTrace, childLifeline}
	if err = errors.Join(err, notesErr, traceErr, lifelineErr); err == nil {
		err = child.Start()
	}
	closeAll(child.ExtraFiles...)
	if err != nil {
		return Outcome{}, fmt.Errorf("starting the process that does the work: %w", err)
	}
	var outcome Outcome
	var reading sync.WaitGroup
	reading.Go(func() { outcome.Suspects, outcome.Databases = readNotes(notes) })
	text, err := io.ReadAll(trace)
	reading.Wait()
	_ = child.Wait() // The exit code says how it ended.
	outcome.ExitCode, outcome.Trace = child.ProcessState.ExitCode(), Trace(text)
	return outcome, err
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// readNotes reads until the child has gone. A crash may cut the last note short, which does no harm,
// because a run starts only after its note has been written.
func readNotes(from io.Reader) (suspects []Suspect, databases []string) {
	running := map[int]Suspect{}
	for decoder := json.NewDecoder(from); ; {
		var n note
		if decoder.Decode(&n) != nil {
			break
		}
		switch {
		case n.Began != 0:
			running[n.Began] = n.Suspect
		case n.Ended != 0:
			delete(running, n.Ended)
		default:
			databases = append(databases, n.Database)
		}
	}
	for _, number := range slices.Sorted(maps.Keys(running)) {
		suspects = append(suspects, running[number])
	}
	return suspects, databases
}
