package live

import (
	"context"
	"errors"
	"slices"
	"sync"
	"syscall"

	"safeledger/internal/link"
	"safeledger/internal/process"
)

// instance is one `safeledger serve`, across all its restarts. Faults overlap, so it counts those that
// keep it down or frozen.
type instance struct {
	slot           Slot
	log            process.Log
	env, args      []string
	links          []*link.Link // all of them
	till           *link.Link
	wallet         *link.Link
	neighbours     *link.Link
	database       []*link.Link
	databaseFaulty func() bool
	previous       previousRelease

	mu           sync.Mutex
	down, frozen int
	removed      bool
	onPrevious   bool       // The next start is of the previous release.
	current      *execution // nil before the first start
	exitErr      error      // set if the process exited unexpectedly
}

// execution is the program from one start until it exits.
type execution struct {
	process.Running
	previous      bool // it is of the previous release
	stopRequested bool // it was told to stop
	wasReady      bool // it has been ready
	startBlocked  bool // a fault blocked its database, so it may exit if it has never been ready
}

func (in *instance) opsURL() string { return "http://" + in.slot.Ops }

// reachable reports whether the instance runs and is not partitioned. It looks at the till link,
// because a partition is the only fault that acts on that link.
func (in *instance) reachable() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.down == 0 && in.frozen == 0 && !in.till.Impassable()
}

// stop sends SIGKILL or SIGTERM, and holds the instance down until release.
func (in *instance) stop(sig syscall.Signal) (release func() error, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.noteUnexpectedExit()
	// A second SIGTERM could cut the drain short.
	if sig == syscall.SIGKILL || !in.current.stopRequested {
		err = in.current.Signal(sig)
	}
	in.down++
	in.current.stopRequested = true
	return func() error {
		in.mu.Lock()
		defer in.mu.Unlock()
		in.down--
		return nil
	}, err
}

// freeze stops the instance where it stands until thaw.
func (in *instance) freeze() (thaw func() error, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.frozen++
	if in.frozen == 1 {
		err = in.current.Signal(syscall.SIGSTOP)
	}
	return func() error {
		in.mu.Lock()
		defer in.mu.Unlock()
		in.frozen--
		if in.frozen > 0 {
			return nil
		}
		return in.current.Signal(syscall.SIGCONT)
	}, err
}

// ensureReady starts the instance if it should run, and returns once it is ready. If
// another fault stands in the way it returns at once, and leaves the rest to
// that fault's heal.
func (in *instance) ensureReady(ctx context.Context) error {
	var fatal error // ends the wait at once, whereas Await retries after any error
	err := process.Await(ctx, nil, func(ctx context.Context) error {
		var awaited *execution
		if awaited, fatal = in.startIfDue(); awaited == nil {
			return nil
		}
		if err := process.Answers(in.opsURL() + "/readyz")(ctx); err != nil {
			return err
		}
		in.mu.Lock()
		defer in.mu.Unlock()
		if awaited.stopRequested {
			return errors.New("still draining")
		}
		awaited.wasReady = true
		return nil
	})
	return errors.Join(fatal, in.explain(err, in.runsPrevious()))
}

// startIfDue starts the program if it should run and does not. It returns the execution whose readiness to
// wait for, or nil if a fault is in the way.
func (in *instance) startIfDue() (*execution, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.noteUnexpectedExit()
	if in.exitErr != nil || in.removed || in.down > 0 || in.frozen > 0 {
		return nil, in.exitErr
	}
	if in.current == nil || process.Exited(in.current) && in.current.mayExit() {
		running, err := in.launch()
		if err != nil {
			return nil, err
		}
		in.current = &execution{Running: running, previous: in.onPrevious}
	}
	if !in.current.stopRequested && (in.databaseFaulty() || slices.ContainsFunc(in.database, (*link.Link).Impassable)) {
		in.current.startBlocked = true
		return nil, nil
	}
	return in.current, nil
}

// mayExit reports whether the harness has given the program a reason to exit.
func (e *execution) mayExit() bool { return e.stopRequested || e.startBlocked && !e.wasReady }

// noteUnexpectedExit records an exit that no fault explains, so that a real crash of the service is not
// mistaken for an injected one.
func (in *instance) noteUnexpectedExit() {
	if in.exitErr == nil && in.current != nil && process.Exited(in.current) && !in.current.mayExit() {
		in.exitErr = in.explain(errors.New("exited by itself"), in.current.previous)
	}
}

func (in *instance) unexpectedExit() error {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.noteUnexpectedExit()
	return in.exitErr
}

func (in *instance) remove() error {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.removed = true
	if in.current == nil {
		return nil
	}
	in.current.stopRequested = true
	return in.current.Stop()
}
