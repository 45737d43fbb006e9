package live

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"golang.org/x/sync/errgroup"

	"safeledger/internal/link"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// heal ends a fault.
type heal = func(context.Context) error

// action is how the live and docker worlds carry out one kind of fault. targets are the instances that
// the fault strikes.
type action func(ctx context.Context, w *World, f scenarios.Fault, targets []*instance) (heal, error)

// actions has a row for every kind of fault that a world injects.
var actions = map[fault.Kind]action{
	fault.WalletOutage:        onLinks(walletLink, link.Harm{Refuse: true}),
	fault.NeighboursOutage:    onLinks(neighbourLink, link.Harm{Refuse: true}),
	fault.LedgerLatency:       onLinks(databaseLinks, link.Harm{}),
	fault.LedgerOutage:        onLinks(databaseLinks, link.Harm{Refuse: true}),
	fault.LedgerLoseAck:       onLinks(databaseLinks, link.Harm{LoseAcks: true}),
	fault.LedgerSilence:       onLinks(databaseLinks, link.Harm{BlackHole: true}),
	fault.LedgerReadOnly:      makeReadOnly,
	fault.LedgerRestart:       crashDatabase,
	fault.LedgerFailover:      failOver,
	fault.LedgerRestore:       goBackTo(dump),
	fault.LedgerLossyFailover: goBackTo(laggingStandby),
	fault.ServiceKill:         onInstances(stopWith(syscall.SIGKILL)),
	fault.ServicePause:        onInstances((*instance).freeze),
	fault.ServiceRestart:      onInstances(stopWith(syscall.SIGTERM)),
	fault.ServiceUpgrade:      upgrade,
	fault.ServiceRollback:     rollBack,
	fault.ServiceDisconnect:   onLinks(outgoingLinks, link.Harm{Refuse: true}),
	fault.ServicePartition:    onLinks(everyLink, link.Harm{BlackHole: true}),
}

// Inject implements chaos.World.
func (w *World) Inject(ctx context.Context, _ int, f scenarios.Fault) (func(context.Context) error, error) {
	targets := w.instances
	if f.Instance < 0 || f.Instance > len(targets) {
		return nil, fmt.Errorf("%s: there is no instance %d, only %d", f.Kind, f.Instance, len(targets))
	}
	if f.Instance > 0 {
		targets = targets[f.Instance-1 : f.Instance]
	}
	if err := w.ledger.supports(f.Kind); err != nil {
		return nil, err
	}
	act, known := actions[f.Kind]
	if !known {
		return nil, fmt.Errorf("%s: is not a fault that a world injects", f.Kind)
	}
	end, err := act(ctx, w, f, targets)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Kind, err)
	}
	return func(ctx context.Context) error {
		if err := end(ctx); err != nil {
			return fmt.Errorf("heal %s: %w", f.Kind, err)
		}
		var recoveries errgroup.Group
		for _, in := range targets {
			recoveries.Go(func() error { return in.ensureReady(ctx) })
		}
		return recoveries.Wait()
	}, nil
}

func makeReadOnly(ctx context.Context, w *World, _ scenarios.Fault, _ []*instance) (heal, error) {
	return w.ledger.addFault(ctx, &w.ledger.readOnly)
}

func crashDatabase(ctx context.Context, w *World, _ scenarios.Fault, _ []*instance) (heal, error) {
	return w.ledger.addFault(ctx, &w.ledger.crashes)
}

func failOver(ctx context.Context, w *World, f scenarios.Fault, _ []*instance) (heal, error) {
	return w.ledger.failover(ctx, f.Stall, &w.site.Cleanup), nil
}

// onInstances does one thing to all the targets at once.
func onInstances(do func(*instance) (undo func() error, err error)) action {
	return func(_ context.Context, _ *World, _ scenarios.Fault, targets []*instance) (heal, error) {
		undos := make([]func() error, len(targets))
		var doing errgroup.Group
		for i, in := range targets {
			doing.Go(func() (err error) { undos[i], err = do(in); return err })
		}
		return func(context.Context) error { return runAll(undos) }, doing.Wait()
	}
}

func stopWith(sig syscall.Signal) func(*instance) (func() error, error) {
	return func(in *instance) (func() error, error) { return in.stop(sig) }
}

// onLinks harms some links of each target, and slows them by the fault's delay if it has one.
func onLinks(links func(*instance) []*link.Link, harm link.Harm) action {
	return func(_ context.Context, _ *World, f scenarios.Fault, targets []*instance) (heal, error) {
		delayed := harm
		delayed.Delay = f.Delay
		var undos []func() error
		for _, in := range targets {
			for _, l := range links(in) {
				undos = append(undos, l.Hurt(delayed))
			}
		}
		return func(context.Context) error { return runAll(undos) }, nil
	}
}

func walletLink(in *instance) []*link.Link    { return []*link.Link{in.wallet} }
func neighbourLink(in *instance) []*link.Link { return []*link.Link{in.neighbours} }
func databaseLinks(in *instance) []*link.Link { return in.database }
func outgoingLinks(in *instance) []*link.Link { return append(walletLink(in), in.database...) }
func everyLink(in *instance) []*link.Link     { return in.links }

func runAll(steps []func() error) (err error) {
	for _, step := range steps {
		err = errors.Join(err, step())
	}
	return err
}
