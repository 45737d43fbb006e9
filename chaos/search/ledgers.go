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

// CompareLedgers adds the check LedgersAgree to the verdict on h, which is the history of s under o. It
// does nothing if that run was on the in-memory ledger.
func CompareLedgers(ctx context.Context, s *scenarios.Scenario, o sim.Options, h *history.History, run *verdict.Run) error {
	if o.Ledger == nil {
		return nil
	}
	o.Ledger, o.Notes = nil, false
	inMemory, err := sim.Run(ctx, s, o)
	if err != nil {
		return err
	}
	run.Checks = append(run.Checks, compareHistories(h, inMemory))
	run.Verdict = verdict.Of(run.Checks)
	return nil
}

func compareHistories(onPostgres, inMemory *history.History) verdict.Check {
	check := verdict.Check{Name: LedgersAgree, Verdict: verdict.Pass, Examined: 1}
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
