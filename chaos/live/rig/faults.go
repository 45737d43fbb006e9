package rig

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"golang.org/x/sync/errgroup"

	"safeledger/chaos/live/link"
	"safeledger/scenarios"
)

// heal ends a fault.
type heal = func(context.Context) error

// blow does a fault to one instance, and returns what undoes it.
type blow func(*instance) (undo func() error, err error)

// Inject implements chaos.World.
func (w *World) Inject(ctx context.Context, f scenarios.Fault) (func(context.Context) error, error) {
	struck := w.instances
	if f.Instance < 0 || f.Instance > len(struck) {
		return nil, fmt.Errorf("%s: there is no instance %d, only %d", f.Kind, f.Instance, len(struck))
	} else if f.Instance > 0 {
		struck = struck[f.Instance-1 : f.Instance]
	}
	if err := w.ledger.can(f.Kind); err != nil {
		return nil, err
	}
	end, err := w.strike(ctx, f, struck)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Kind, err)
	}
	return func(ctx context.Context) error {
		if err := end(ctx); err != nil {
			return fmt.Errorf("heal %s: %w", f.Kind, err)
		}
		var recoveries errgroup.Group
		for _, in := range struck {
			recoveries.Go(func() error { return in.serve(ctx) })
		}
		return recoveries.Wait()
	}, nil
}

func (w *World) strike(ctx context.Context, f scenarios.Fault, struck []*instance) (heal, error) {
	switch f.Kind {
	case scenarios.LedgerRestart:
		return w.ledger.hold(ctx, &w.ledger.crashes)
	case scenarios.LedgerReadOnly:
		return w.ledger.hold(ctx, &w.ledger.readOnly)
	case scenarios.LedgerFailover:
		return w.ledger.failover(ctx, f.Stall, &w.site.Cleanup), nil
	}
	b := blowOf(f)
	if b == nil {
		return nil, errors.New("is not a fault that a world injects")
	}
	undos := make([]func() error, len(struck))
	var blows errgroup.Group
	for i, in := range struck {
		blows.Go(func() (err error) { undos[i], err = b(in); return err })
	}
	return func(context.Context) error { return all(undos) }, blows.Wait()
}

func blowOf(f scenarios.Fault) blow {
	toDatabase := func(h link.Harm) blow {
		return func(in *instance) (func() error, error) { return hurt(h, in.database...), nil }
	}
	return map[scenarios.Kind]blow{
		scenarios.LedgerLatency:    toDatabase(link.Harm{Delay: f.Delay}),
		scenarios.LedgerOutage:     toDatabase(link.Harm{Refuse: true}),
		scenarios.LedgerLoseAck:    toDatabase(link.Harm{LoseAcks: true}),
		scenarios.WalletOutage:     func(in *instance) (func() error, error) { return hurt(link.Harm{Refuse: true}, in.wallet), nil },
		scenarios.ServicePartition: func(in *instance) (func() error, error) { return hurt(link.Harm{BlackHole: true}, in.links...), nil },
		scenarios.ServiceKill:      func(in *instance) (func() error, error) { return in.stop(syscall.SIGKILL) },
		scenarios.ServiceRestart:   func(in *instance) (func() error, error) { return in.stop(syscall.SIGTERM) },
		scenarios.ServicePause:     (*instance).freeze,
	}[f.Kind]
}

func hurt(h link.Harm, links ...*link.Link) (undo func() error) {
	undos := make([]func() error, len(links))
	for i, l := range links {
		undos[i] = l.Hurt(h)
	}
	return func() error { return all(undos) }
}

func all(steps []func() error) (err error) {
	for _, step := range steps {
		err = errors.Join(err, step())
	}
	return err
}
