package sim

import (
	"bytes"
	"context"
	"encoding/binary"
	"iter"
	"slices"
	"time"

	"github.com/google/uuid"

	"safeledger/chaos"
	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// store is the database as one process reaches it, through the faults.
type store struct{ *process }

// on is a write about one sale, which triggers can name.
func (s store) on(name, key string, id uuid.UUID) query {
	q := query{name: name, about: binary.BigEndian.Uint64(id[8:])}
	if s.triggers.armed && !s.dead.Load() {
		sale := chaos.SaleNumber(key)
		if key == "" {
			sale = s.triggers.saleIn(id.String())
		}
		q.strikes = s.triggers.count(s.process, sale, name)
	}
	return q
}

func (s store) Begin(ctx context.Context, in ledger.Intent) error {
	if s.triggers.armed {
		s.triggers.learn(in.ID.String(), in.Key)
	}
	return tell(ctx, s.process, s.on("begin", in.Key, in.ID), func(ctx context.Context, l wholeLedger) error { return l.Begin(ctx, in) })
}

func (s store) Load(ctx context.Context, ref ledger.Ref) (payment.Payment, error) {
	return ask(ctx, s.process, s.on("load", ref.Key, ref.ID), func(ctx context.Context, l wholeLedger) (payment.Payment, error) {
		return l.Load(ctx, ref)
	})
}

func (s store) Commit(ctx context.Context, c payment.Change) error {
	if s.triggers.armed {
		s.triggers.learn("holds/"+c.WalletID, c.Key)
	}
	return tell(ctx, s.process, s.on("commit", c.Key, c.ID), func(ctx context.Context, l wholeLedger) error { return l.Commit(ctx, c) })
}

func (s store) CommitStandIn(ctx context.Context, p payment.Payment, decide func(payment.Standing) payment.Change) (payment.Change, error) {
	return ask(ctx, s.process, s.on("commit", p.Key, p.ID), func(ctx context.Context, l wholeLedger) (payment.Change, error) {
		return l.CommitStandIn(ctx, p, decide)
	})
}

func (s store) SaveReversal(ctx context.Context, r payment.Reversal) (payment.Reversal, error) {
	return ask(ctx, s.process, query{name: "save-reversal"}, func(ctx context.Context, l wholeLedger) (payment.Reversal, error) {
		return l.SaveReversal(ctx, r)
	})
}

func (s store) Reversal(ctx context.Context, scope string, id uuid.UUID) (payment.Reversal, error) {
	return ask(ctx, s.process, query{name: "reversal", reads: true}, func(ctx context.Context, l wholeLedger) (payment.Reversal, error) {
		return l.Reversal(ctx, scope, id)
	})
}

// Claim yields each item at an instant of its own, so that its workers never start together.
func (s store) Claim(ctx context.Context, lease ledger.Lease) (iter.Seq[payment.Claim], error) {
	var claims []payment.Claim
	q := query{name: "claim"}
	if s.triggers.armed {
		q.found = func() (found []strikes) {
			for i := range claims {
				found = append(found, s.on("claim", claims[i].Key, claims[i].ID).strikes)
			}
			return found
		}
	}
	err := tell(ctx, s.process, q, func(ctx context.Context, l wholeLedger) error {
		all, err := l.Claim(ctx, lease)
		if err == nil {
			claims = slices.SortedFunc(all, func(a, b payment.Claim) int { return bytes.Compare(a.ID[:], b.ID[:]) })
		}
		return err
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

func (s store) Overdue(ctx context.Context, which ledger.Overdue, limit int) ([]payment.Payment, error) {
	return ask(ctx, s.process, query{name: "overdue", about: uint64(which), reads: true}, func(ctx context.Context, l wholeLedger) ([]payment.Payment, error) {
		return l.Overdue(ctx, which, limit)
	})
}

func (s store) Scope(ctx context.Context, keyHash [32]byte) (string, error) {
	return ask(ctx, s.process, query{name: "scope", reads: true}, func(ctx context.Context, l wholeLedger) (string, error) {
		return l.Scope(ctx, keyHash)
	})
}

func (s store) Sync(ctx context.Context, instance string, applied int64) (ledger.Routing, error) {
	return ask(ctx, s.process, query{name: "sync"}, func(ctx context.Context, l wholeLedger) (ledger.Routing, error) {
		return l.Sync(ctx, instance, applied)
	})
}

func (s store) Undelivered(ctx context.Context, lease ledger.RelayLease) ([]ledger.Notice, error) {
	return ask(ctx, s.process, query{name: "undelivered"}, func(ctx context.Context, l wholeLedger) ([]ledger.Notice, error) {
		return l.Undelivered(ctx, lease)
	})
}

func (s store) Relayed(ctx context.Context, report ledger.RelayReport) error {
	return tell(ctx, s.process, query{name: "delivered"}, func(ctx context.Context, l wholeLedger) error { return l.Relayed(ctx, report) })
}

func (s store) Prune(ctx context.Context, keep time.Duration, limit int) (int, error) {
	return ask(ctx, s.process, query{name: "prune"}, func(ctx context.Context, l wholeLedger) (int, error) {
		return l.Prune(ctx, keep, limit)
	})
}

func (s store) Stats(ctx context.Context) (ledger.Stats, error) {
	return ask(ctx, s.process, query{name: "stats", reads: true}, func(ctx context.Context, l wholeLedger) (ledger.Stats, error) {
		return l.Stats(ctx)
	})
}
