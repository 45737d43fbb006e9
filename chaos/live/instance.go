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

// instance is one `safeledger serve` through all its lives. Faults overlap, so
// it counts those that hold it down or frozen.
type instance struct {
	place      Place
	log        process.Log
	env, args  []string
	links      []*link.Link // all of them
	till       *link.Link
	wallet     *link.Link
	database   []*link.Link
	ledgerHurt func() bool

	mu           sync.Mutex
	down, frozen int
	removed      bool
	life         *life // nil before the first
	death        error // of a life that ended unbidden
}

// life is one run of the program.
type life struct {
	process.Running
	dismissed bool // it was told to stop
	served    bool // it has been ready
	hindered  bool // a fault struck before it was ready, so it may give up
}

func (in *instance) opsURL() string { return "http://" + in.place.Ops }

// reachable goes by the till link, which only a partition hurts.
func (in *instance) reachable() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.down == 0 && in.frozen == 0 && !in.till.Impassable()
}

// stop sends SIGKILL or SIGTERM, and holds the instance down until release.
func (in *instance) stop(sig syscall.Signal) (release func() error, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.noteDeath()
	// A second SIGTERM could cut the drain short.
	if sig == syscall.SIGKILL || !in.life.dismissed {
		err = in.life.Signal(sig)
	}
	in.down++
	in.life.dismissed = true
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
	if in.frozen++; in.frozen == 1 {
		err = in.life.Signal(syscall.SIGSTOP)
	}
	return func() error {
		in.mu.Lock()
		defer in.mu.Unlock()
		if in.frozen--; in.frozen > 0 {
			return nil
		}
		return in.life.Signal(syscall.SIGCONT)
	}, err
}

// serve starts the instance if it should run, and returns once it is ready. If
// another fault stands in the way it returns at once, and leaves the rest to
// that fault's heal.
func (in *instance) serve(ctx context.Context) error {
	var fatal error
	err := process.Await(ctx, nil, func(ctx context.Context) error {
		var due *life
		if due, fatal = in.revive(); due == nil {
			return nil
		}
		if err := process.Answers(in.opsURL() + "/readyz")(ctx); err != nil {
			return err
		}
		in.mu.Lock()
		defer in.mu.Unlock()
		if due.dismissed {
			return errors.New("still draining")
		}
		due.served = true
		return nil
	})
	return errors.Join(fatal, in.log.Explain(err))
}

// revive starts a new life if one is due, and returns the life to wait for, if any.
func (in *instance) revive() (*life, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.noteDeath(); in.death != nil || in.removed || in.down > 0 || in.frozen > 0 {
		return nil, in.death
	}
	if in.life == nil || process.Exited(in.life) && in.life.mayEnd() {
		running, err := in.place.Start(in.env, in.args)
		if err != nil {
			return nil, err
		}
		in.life = &life{Running: running}
	}
	if !in.life.dismissed && (in.ledgerHurt() || slices.ContainsFunc(in.database, (*link.Link).Impassable)) {
		in.life.hindered = true
		return nil, nil
	}
	return in.life, nil
}

func (l *life) mayEnd() bool { return l.dismissed || l.hindered && !l.served }

// noteDeath keeps a crash of the service's own from passing for one of ours.
func (in *instance) noteDeath() {
	if in.death == nil && in.life != nil && process.Exited(in.life) && !in.life.mayEnd() {
		in.death = in.log.Explain(errors.New("exited by itself"))
	}
}

func (in *instance) died() error {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.noteDeath()
	return in.death
}

func (in *instance) remove() error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.removed = true; in.life == nil {
		return nil
	}
	in.life.dismissed = true
	return in.life.Stop()
}
