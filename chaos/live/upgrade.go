package live

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"safeledger/internal/process"
	"safeledger/invariants/history"
	"safeledger/scenarios"
)

// ErrPrevious marks a failure of the previous release's binary, which is no verdict on the candidate.
var ErrPrevious = errors.New("the previous binary could not run")

// refusesNewerSchema is in what every release says of a schema that is too new for it.
const refusesNewerSchema = "run a newer safeledger"

// rollout moves a world between the previous release and the candidate.
type rollout struct {
	mu       sync.Mutex // Instances are deployed one at a time.
	migrated bool
	record   history.Upgrade
}

// previousRelease is how an instance runs the previous binary. That has a log of its own, so that
// nothing in it is held against the candidate.
type previousRelease struct {
	bin string
	log process.Log
}

// startOnPrevious makes an instance that has not yet started begin on the previous release.
func (w *World) startOnPrevious(in *instance, name string) error {
	log, err := w.site.Cleanup.Log(filepath.Join(w.site.LogDir, "previous"), name)
	in.previous, in.onPrevious = previousRelease{w.site.previousBin(), log}, true
	return err
}

// upgrade migrates the ledger, unless that has been done, and then moves the targets to the candidate.
func upgrade(ctx context.Context, w *World, _ scenarios.Fault, targets []*instance) (heal, error) {
	w.rollout.mu.Lock()
	defer w.rollout.mu.Unlock()
	if !w.rollout.migrated {
		if err := w.ledger.migrate(ctx, w.site.Binaries[Service]); err != nil {
			return nil, err
		}
		w.rollout.migrated = true
	}
	return redeploy(ctx, targets, false)
}

// rollBack moves the targets to the previous release, and leaves the schema as it is. If that release
// cannot use the schema, they are only restarted.
func rollBack(ctx context.Context, w *World, _ scenarios.Fault, targets []*instance) (heal, error) {
	w.rollout.mu.Lock()
	defer w.rollout.mu.Unlock()
	_, err := Deployment{Bin: w.site.previousBin(), DatabaseURL: w.ledger.harnessURL}.Run(ctx, "switches", "show")
	switch {
	case err == nil:
		return redeploy(ctx, targets, true)
	case strings.Contains(err.Error(), refusesNewerSchema):
		w.rollout.record.Refusal = err.Error()
		return redeploy(ctx, targets, false)
	}
	return nil, fmt.Errorf("%w on the new schema: %w", ErrPrevious, err)
}

// redeploy restarts each target in turn on one of the two binaries.
func redeploy(ctx context.Context, targets []*instance, onPrevious bool) (heal, error) {
	for _, in := range targets {
		release, err := in.stop(syscall.SIGTERM)
		in.mu.Lock()
		in.onPrevious = onPrevious
		in.mu.Unlock()
		if err := errors.Join(err, release(), in.ensureReady(ctx)); err != nil {
			return nil, err
		}
	}
	return func(context.Context) error { return nil }, nil
}

// operatorsBin is the binary that an operator has at hand: the previous one while every instance runs that.
func (w *World) operatorsBin() string {
	if slices.ContainsFunc(w.instances, func(in *instance) bool { return !in.runsPrevious() }) {
		return w.site.Binaries[Service]
	}
	return w.site.previousBin()
}

// Upgrade implements chaos.Upgrader.
func (w *World) Upgrade() history.Upgrade {
	w.rollout.mu.Lock()
	defer w.rollout.mu.Unlock()
	record := w.rollout.record
	record.FromPrevious = w.site.Binaries[Previous] != ""
	return record
}

// launch starts the binary that the instance should now run.
func (in *instance) launch() (process.Running, error) {
	if in.onPrevious {
		return process.Launch(in.previous.log, in.previous.bin, in.env, in.args...)
	}
	return in.slot.Start(in.env, in.args)
}

// runsPrevious reports whether the instance's latest start was of the previous release.
func (in *instance) runsPrevious() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.current != nil && in.current.previous
}

// explain adds to err, if there is one, the end of the log of the binary that it is about.
func (in *instance) explain(err error, previous bool) error {
	if err != nil && previous {
		return fmt.Errorf("%w: %w", ErrPrevious, in.previous.log.Explain(err))
	}
	return in.log.Explain(err)
}
