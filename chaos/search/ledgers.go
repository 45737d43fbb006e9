package search

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"safeledger/chaos/sim"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/scenarios"
)

// LedgersAgree is the check that a scenario has the same history on the production SQL as on the
// in-memory ledger. Most of a search runs in memory, and says something of production only if it holds.
const LedgersAgree = "ledgers-agree"

// agreement is LedgersAgree as a check that has passed.
var agreement = verdict.Check{Name: LedgersAgree, Verdict: verdict.Pass, Examined: 1}

// Simulate runs s and, if that was on the production SQL, also returns the check LedgersAgree. Unless whole is
// set, the SQL is given only the calls of an in-memory run, and runs the scenario itself if it answers one differently.
func Simulate(ctx context.Context, s *scenarios.Scenario, o sim.Options, whole bool) (*history.History, []verdict.Check, error) {
	if o.Ledger != nil && !whole {
		if h, agreed, err := sim.Rehearse(ctx, s, o); agreed || err != nil {
			return h, []verdict.Check{agreement}, err
		}
	}
	h, err := sim.Run(ctx, s, o)
	if err != nil || o.Ledger == nil {
		return h, nil, err
	}
	inMemory, err := sim.Run(ctx, s, sim.Options{Announce: o.Announce})
	if err != nil {
		return nil, nil, err
	}
	return h, []verdict.Check{compareHistories(h, inMemory)}, nil
}

func compareHistories(onPostgres, inMemory *history.History) verdict.Check {
	check := agreement
	if onPostgres.Hash() == inMemory.Hash() {
		return check
	}
	var parts []string
	for field := range reflect.TypeFor[history.History]().Fields() {
		if hashOfPart(onPostgres, field) != hashOfPart(inMemory, field) {
			parts = append(parts, field.Name)
		}
	}
	check.Verdict, check.Violated = verdict.Fail, 1
	check.Violations = []verdict.Violation{{Message: fmt.Sprintf(
		"the production SQL and the in-memory ledger give histories that differ in: %s", strings.Join(parts, ", "))}}
	return check
}

// hashOfPart is the hash of a history that has only this field of h.
func hashOfPart(h *history.History, field reflect.StructField) string {
	var part history.History
	reflect.ValueOf(&part).Elem().FieldByIndex(field.Index).Set(reflect.ValueOf(h).Elem().FieldByIndex(field.Index))
	return part.Hash()
}
