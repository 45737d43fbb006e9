package operate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"safeledger/service/ledger"
	"safeledger/service/ledger/postgres"
	"safeledger/service/payment"
)

// WriteOff frees the caps of an unrecovered stand-in.
func (d Desk) WriteOff(ctx context.Context, id uuid.UUID, by Signature) (History, error) {
	return d.change(ctx, id, "write-off", (*payment.Payment).WriteOff, by)
}

// WriteOffs says which stand-ins to write off.
type WriteOffs struct {
	Filter
	Period // of the sales
	Limit  int
	DryRun bool
}

// WrittenOff is what was written off, or in a dry run would be.
type WrittenOff struct {
	DryRun     bool `json:"dryRun"`
	Matched    int  `json:"matched"`
	MovedOn    int  `json:"movedOn"` // changed before their turn came
	WrittenOff List `json:"writtenOff"`
}

func (p Period) has(at time.Time) bool {
	return !at.Before(p.From) && (p.To.IsZero() || at.Before(p.To))
}

// WriteOffAll writes off the stand-ins that the filter picks and that nothing is recovering,
// oldest first. With an error, the result still tells what was done before it.
func (d Desk) WriteOffAll(ctx context.Context, w WriteOffs, by Signature) (WrittenOff, error) {
	result := WrittenOff{DryRun: w.DryRun}
	if err := by.check(); err != nil && !w.DryRun {
		return result, err
	}
	var picked []payment.Payment
	matched, unmatched := 0, slices.Clone(w.IDs)
	err := d.Store.List(ctx, postgres.Exposed, func(p *payment.Payment) {
		if _, refused := p.WriteOff(); refused == nil && w.picks(p) && w.has(p.CreatedAt) {
			unmatched = slices.DeleteFunc(unmatched, func(id uuid.UUID) bool { return id == p.ID })
			if matched++; matched <= w.Limit {
				picked = append(picked, *p)
			}
		}
	})
	if err != nil {
		return result, err
	} else if len(unmatched) > 0 {
		return result, fmt.Errorf("nothing was done: payment %s is not an unrecovered stand-in that the filters pick; see `safeledger exposure show`", unmatched[0])
	}
	done := newTally(w.Limit)
	for i := 0; i < len(picked) && err == nil; i++ {
		if !w.DryRun {
			err = d.commit(ctx, &picked[i], "write-off", (*payment.Payment).WriteOff, by)
		}
		if err == nil {
			done.add("written off", &picked[i])
		} else if errors.Is(err, ledger.ErrGuardLost) {
			result.MovedOn, err = result.MovedOn+1, nil
		}
	}
	result.Matched, result.WrittenOff = matched, done.list()
	return result, err
}
