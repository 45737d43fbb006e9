package sim

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"safeledger/chaos"
	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// store is the database as one process reaches it, through the faults.
type store struct{ *process }

// saleQuery is a query that concerns one sale, so that a trigger can name it.
func (s store) saleQuery(ctx context.Context, name string, id uuid.UUID) query {
	q := query{name: name, payment: id, subject: binary.BigEndian.Uint64(id[8:])} // the random half of the id
	if s.triggers.enabled && !s.dead.Load() {
		q.triggered = s.triggers.count(s.process, cmp.Or(chaos.ErrandOf(ctx).Sale, s.triggers.saleIn(id.String())), name)
	}
	return q
}

func (s store) Begin(ctx context.Context, in ledger.Intent) error {
	if s.triggers.enabled {
		s.triggers.noteID(in.ID.String(), chaos.ErrandOf(ctx).Sale)
	}
	ifTaken := func(_ struct{}, err error) any {
		if err == nil {
			return nil
		}
		return lookup{of: [...]string{in.Scope, in.Key}}
	}
	return sendCommand(ctx, s.process, s.saleQuery(ctx, "begin", in.ID), ifTaken, func(ctx context.Context, l fullStore) error { return l.Begin(ctx, in) })
}

func (s store) Load(ctx context.Context, ref ledger.Ref) (payment.Payment, error) {
	return sendQuery(ctx, s.process, s.saleQuery(ctx, "load", ref.ID), lookupOf[payment.Payment](ref), func(ctx context.Context, l fullStore) (payment.Payment, error) {
		return l.Load(ctx, ref)
	})
}

func (s store) Commit(ctx context.Context, c payment.Change) error {
	if s.triggers.enabled {
		s.triggers.noteID("holds/"+c.WalletID, s.triggers.saleIn(c.ID.String()))
	}
	since := time.Now()
	err := sendCommand(ctx, s.process, s.saleQuery(ctx, "commit", c.ID), nil, func(ctx context.Context, l fullStore) error { return l.Commit(ctx, c) })
	s.noteCommit(since, &c, err)
	return err
}

func (s store) CommitStandIn(ctx context.Context, p payment.Payment, decide func(payment.Standing) payment.Change) (payment.Change, error) {
	since := time.Now()
	c, err := sendQuery(ctx, s.process, s.saleQuery(ctx, "commit", p.ID), nil, func(ctx context.Context, l fullStore) (payment.Change, error) {
		c, err := l.CommitStandIn(ctx, p, decide)
		if s.options.transcript != nil {
			clear(c.Origin[:]) // It names the store's own functions, so two stores' answers would differ.
		}
		return c, err
	})
	s.noteCommit(since, &c, err)
	return c, err
}

func (s store) SaveReversal(ctx context.Context, r payment.Reversal) (payment.Reversal, error) {
	return sendQuery(ctx, s.process, query{name: "save-reversal"}, nil, func(ctx context.Context, l fullStore) (payment.Reversal, error) {
		return l.SaveReversal(ctx, r)
	})
}

type reversalRef struct {
	scope string
	id    uuid.UUID
}

func (s store) Reversal(ctx context.Context, scope string, id uuid.UUID) (payment.Reversal, error) {
	return sendQuery(ctx, s.process, query{name: "reversal", readOnly: true}, lookupOf[payment.Reversal](reversalRef{scope, id}), func(ctx context.Context, l fullStore) (payment.Reversal, error) {
		return l.Reversal(ctx, scope, id)
	})
}

// Claim yields each item at an instant of its own, so that its workers never start together.
func (s store) Claim(ctx context.Context, lease ledger.Lease) (iter.Seq[payment.Claim], error) {
	q := query{name: "claim"}
	if s.triggers.enabled {
		q.found = func(answer any) (found []triggered) {
			for _, claim := range answer.([]payment.Claim) {
				found = append(found, s.saleQuery(ctx, "claim", claim.ID).triggered)
			}
			return found
		}
	}
	ask := ifEmpty[payment.Claim](func() any { return lanesOf(lease) })
	claims, err := sendQuery(ctx, s.process, q, ask, func(ctx context.Context, l fullStore) ([]payment.Claim, error) {
		all, err := l.Claim(ctx, lease)
		if err != nil {
			return nil, err
		}
		return slices.SortedFunc(all, func(a, b payment.Claim) int { return bytes.Compare(a.ID[:], b.ID[:]) }), nil
	})
	return func(yield func(payment.Claim) bool) {
		for i := range claims {
			if !yield(claims[i]) {
				return
			}
			s.step(s.callID(s.instance, "next claim", 0))
		}
	}, err
}

// lanesOf names the work that a claim asks for, in whatever order.
func lanesOf(lease ledger.Lease) string {
	var lanes []string
	for _, lane := range lease.Lanes {
		lanes = append(lanes, string(lane.Lane)+" "+strings.Join(lane.Skip, " "))
	}
	slices.Sort(lanes)
	return strings.Join(lanes, ",")
}

func (s store) Overdue(ctx context.Context, which ledger.Overdue, limit int) ([]payment.Payment, error) {
	ask := ifEmpty[payment.Payment](func() any { return which })
	return sendQuery(ctx, s.process, query{name: "overdue", subject: uint64(which), readOnly: true}, ask, func(ctx context.Context, l fullStore) ([]payment.Payment, error) {
		return l.Overdue(ctx, which, limit)
	})
}

func (s store) Scope(ctx context.Context, keyHash [32]byte) (string, error) {
	return sendQuery(ctx, s.process, query{name: "scope", readOnly: true}, lookupOf[string](keyHash), func(ctx context.Context, l fullStore) (string, error) {
		return l.Scope(ctx, keyHash)
	})
}

func (s store) Sync(ctx context.Context, instance string, applied int64) (ledger.Routing, error) {
	return sendQuery(ctx, s.process, query{name: "sync"}, always[ledger.Routing]("sync "+instance), func(ctx context.Context, l fullStore) (ledger.Routing, error) {
		return l.Sync(ctx, instance, applied)
	})
}

func (s store) Undelivered(ctx context.Context, lease ledger.RelayLease) ([]ledger.Notice, error) {
	const partsOfLease = 3
	ask := ifEmpty[ledger.Notice](func() any { return renewal{lease.Holder, time.Now().UnixNano() / int64(lease.For/partsOfLease)} })
	return sendQuery(ctx, s.process, query{name: "undelivered"}, ask, func(ctx context.Context, l fullStore) ([]ledger.Notice, error) {
		return l.Undelivered(ctx, lease)
	})
}

func (s store) Relayed(ctx context.Context, report ledger.RelayReport) error {
	return sendCommand(ctx, s.process, query{name: "delivered"}, nil, func(ctx context.Context, l fullStore) error { return l.Relayed(ctx, report) })
}

func (s store) Prune(ctx context.Context, keep time.Duration, limit int) (int, error) {
	return sendQuery(ctx, s.process, query{name: "prune"}, nil, func(ctx context.Context, l fullStore) (int, error) {
		return l.Prune(ctx, keep, limit)
	})
}

func (s store) Stats(ctx context.Context) (ledger.Stats, error) {
	return sendQuery(ctx, s.process, query{name: "stats", readOnly: true}, always[ledger.Stats]("stats"), func(ctx context.Context, l fullStore) (ledger.Stats, error) {
		return l.Stats(ctx)
	})
}
