package sim

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios"
)

// Rehearse runs s on the in-memory ledger, makes the same calls on o.Ledger, and reports whether each got
// the same answer there. If so, a run on o.Ledger has the history that is returned. This is several times
// quicker than such a run, because it leaves out the calls that only repeat a question.
func Rehearse(ctx context.Context, s *scenarios.Scenario, o Options) (h *history.History, agreed bool, err error) {
	if o.Announce != nil {
		defer o.Announce(s, true)()
	}
	calls := &transcript{}
	if h, err = Run(ctx, s, Options{Notes: o.Notes, transcript: calls}); err != nil {
		return nil, false, err
	}
	if err := o.Ledger.reset(ctx, nil); err != nil {
		return nil, false, err
	}
	for _, call := range calls.withoutRepeats() {
		if _, timeless := call.question.(lookup); !timeless {
			if err := o.Ledger.setClock(ctx, call.at); err != nil {
				return nil, false, err
			}
		}
		if !call.agrees(o.Ledger.store) {
			return h, false, nil
		}
	}
	return h, true, nil
}

// transcript is the calls that a run has made on its store, in the order of their effect.
type transcript struct {
	now func() time.Time // by the database's clock

	mu    sync.Mutex
	calls []storeCall
}

type storeCall struct {
	at time.Time
	// question is nil for a call that changed the ledger or found work. Other calls that ask the same have equal questions.
	question any
	// agrees makes the call on another store, and reports whether that gives the same answer.
	agrees func(fullStore) bool
}

// transcribe makes a call on a store, and adds it to t.
func transcribe[T any](t *transcript, store fullStore, ask asking[T], call func(context.Context, fullStore) (T, error)) (T, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	answer, err := call(context.Background(), store)
	made := storeCall{at: t.now(), agrees: func(other fullStore) bool {
		otherAnswer, otherErr := call(context.Background(), other)
		if err != nil && otherErr != nil {
			return errors.Is(otherErr, err) || otherErr.Error() == err.Error()
		}
		return err == nil && otherErr == nil && reflect.DeepEqual(answer, otherAnswer)
	}}
	if ask != nil {
		made.question = ask(answer, err)
	}
	t.calls = append(t.calls, made)
	return answer, err
}

// asking gives the question of a call that has been answered. It is nil for a call that is always repeated on the other store.
type asking[T any] func(answer T, err error) (question any)

// always is the asking of a read whose answer may depend on the time.
func always[T any](question any) asking[T] { return func(T, error) any { return question } }

// lookup is the question of a read of one row, which does not depend on the time. It includes the answer.
type lookup struct{ of, answer any }

// lookupOf is the asking of such a read.
func lookupOf[T comparable](row any) asking[T] {
	return func(answer T, _ error) any { return lookup{row, answer} }
}

// ifEmpty is the asking of a poll, which is only a question while it finds nothing.
func ifEmpty[Item any](question func() any) asking[[]Item] {
	return func(found []Item, err error) any {
		if err != nil || len(found) > 0 {
			return nil
		}
		return question()
	}
}

// renewal is the question of a poll that also takes or renews a lease, within one part of the lease's length.
type renewal struct {
	holder string
	part   int64
}

// withoutRepeats keeps the first of each lookup and, between two changes of the ledger, the last call of
// each other question: whatever was due at an earlier call is still due then. The first of a renewal is
// kept too, since it may take the lease.
func (t *transcript) withoutRepeats() (kept []storeCall) {
	repeated := make([]bool, len(t.calls))
	made, latest := map[any]bool{}, map[any]int{}
	for i, call := range t.calls {
		switch call.question.(type) {
		case nil:
			clear(latest)
			continue
		case lookup:
			repeated[i], made[call.question] = made[call.question], true
			continue
		case renewal:
			if !made[call.question] {
				made[call.question] = true
				continue
			}
		}
		if before, asked := latest[call.question]; asked {
			repeated[before] = true
		}
		latest[call.question] = i
	}
	for i, call := range t.calls {
		if !repeated[i] {
			kept = append(kept, call)
		}
	}
	return kept
}
