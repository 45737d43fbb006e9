package sim

import (
	"context"
	"time"

	"safeledger/invariants/history"
	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// This file has the part of tracedStore that the periodic jobs call.

var scanCalls = [...]string{ledger.StaleRequests: history.ScanStale, ledger.DeadWork: history.ScanDead, ledger.ExpiredHolds: history.ScanExpired}

func (s tracedStore) Overdue(ctx context.Context, which ledger.Overdue, limit int) ([]payment.Payment, error) {
	t := s.trace
	if !t.recording() {
		return s.store.Overdue(ctx, which, limit)
	}
	scan := begin(t, &t.scans, scanCalls[which], "", &history.Scan{})
	found, err := s.store.Overdue(ctx, which, limit)
	t.finish(&scan.Step, outcomeOf(err), func() {
		scan.Full = len(found) == limit
		for i := range found {
			scan.Items = append(scan.Items, itemOf(&found[i]))
		}
	})
	return found, err
}

func (s tracedStore) Prune(ctx context.Context, keep time.Duration, limit int) (int, error) {
	t := s.trace
	if !t.recording() {
		return s.store.Prune(ctx, keep, limit)
	}
	scan := begin(t, &t.scans, history.CallPrune, "", &history.Scan{})
	pruned, err := s.store.Prune(ctx, keep, limit)
	t.finish(&scan.Step, outcomeOf(err), func() { scan.Full = pruned == limit })
	return pruned, err
}

func (s tracedStore) Sync(ctx context.Context, instance string, applied int64) (ledger.Routing, error) {
	t := s.trace
	if !t.recording() {
		return s.store.Sync(ctx, instance, applied)
	}
	state, since := s.service.TillsBreaker()
	read := begin(t, &t.syncs, history.CallSync, "", &history.Sync{BreakerState: int(state), BreakerFor: since})
	r, err := s.store.Sync(ctx, instance, applied)
	t.finish(&read.Step, outcomeOf(err), func() {
		read.KillSwitch, read.StandIn, read.HoldPercent = r.Switches.KillSwitch, r.Switches.StandIn, int(r.Switches.HoldPercent)
		read.Waiting, read.Stuck = r.Backlog.Waiting, r.Backlog.Stuck
	})
	return r, err
}

func relayedItem(e ledger.Event, failures int32, wait time.Duration) history.RelayedItem {
	return history.RelayedItem{PaymentID: e.PaymentID.String(), Seq: int(e.Seq), Failures: int(failures), Wait: wait}
}

func (s tracedStore) Undelivered(ctx context.Context, lease ledger.RelayLease) ([]ledger.Notice, error) {
	t := s.trace
	if !t.recording() {
		return s.store.Undelivered(ctx, lease)
	}
	round := begin(t, &t.rounds, history.CallUndelivered, "", &history.RelayRound{})
	notices, err := s.store.Undelivered(ctx, lease)
	t.finish(&round.Step, outcomeOf(err), func() {
		round.Full = len(notices) >= lease.Fresh
		for _, n := range notices {
			round.Events = append(round.Events, relayedItem(n.Event, n.Attempts, n.Wait))
		}
	})
	return notices, err
}

func (s tracedStore) Relayed(ctx context.Context, report ledger.RelayReport) error {
	t := s.trace
	if !t.recording() {
		return s.store.Relayed(ctx, report)
	}
	told := &history.RelayReport{Yield: report.Yield, Pause: report.Pause}
	for _, e := range report.Delivered {
		told.Delivered = append(told.Delivered, relayedItem(e, 0, 0))
	}
	for _, d := range report.Deferred {
		told.Deferred = append(told.Deferred, relayedItem(d.Event, int32(min(1, len(d.Failure))), d.Wait))
	}
	begin(t, &t.reports, history.CallDelivered, "", told)
	err := s.store.Relayed(ctx, report)
	t.finish(&told.Step, outcomeOf(err), nil)
	return err
}
