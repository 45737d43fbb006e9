package crash

import (
	"encoding/json"
	"io"
	"os"
	"runtime/debug"
	"sync"
	"syscall"

	"safeledger/scenarios"
)

// Supervisor is the parent process as its child sees it. A nil Supervisor ignores what it is told.
type Supervisor struct {
	mu    sync.Mutex
	notes *json.Encoder
	runs  int
}

// FindSupervisor returns nil unless Supervise started this process. Call it once, before starting any
// other process.
func FindSupervisor() (*Supervisor, error) {
	if os.Getenv(childVariable) == "" {
		return nil, nil
	}
	// A server that inherited a pipe would keep it open after a crash, and the supervisor would wait.
	for _, fd := range []int{notesFD, traceFD, lifelineFD} {
		syscall.CloseOnExec(fd)
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(lifelineFD, "lifeline"))
		_ = syscall.Kill(os.Getpid(), syscall.SIGTERM)
	}()
	if err := debug.SetCrashOutput(os.NewFile(traceFD, "trace"), debug.CrashOptions{}); err != nil {
		return nil, err
	}
	return &Supervisor{notes: json.NewEncoder(os.NewFile(notesFD, "notes"))}, os.Unsetenv(childVariable)
}

// Announce tells the supervisor of a simulation. It is meant for sim.Options.Announce.
func (s *Supervisor) Announce(scenario *scenarios.Scenario, onPostgres bool) (ended func()) {
	if s == nil {
		return func() {}
	}
	s.mu.Lock()
	s.runs++
	number := s.runs
	s.mu.Unlock()
	s.send(note{Began: number, Suspect: Suspect{string(scenario.YAML()), onPostgres}})
	return func() { s.send(note{Ended: number}) }
}

// NoteDatabase tells the supervisor of a scratch database, which a crash would leave behind.
func (s *Supervisor) NoteDatabase(url string) {
	if s != nil {
		s.send(note{Database: url})
	}
}

func (s *Supervisor) send(n note) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.notes.Encode(n) // It fails only if the supervisor has died, and then the lifeline ends this process.
}
