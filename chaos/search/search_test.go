package search_test

import (
	"encoding/hex"
	"reflect"
	"testing"

	"safeledger/chaos/search"
	"safeledger/chaos/sim"
	"safeledger/invariants/verdict"
	"safeledger/scenarios"
)

func run(t *testing.T, o search.Options) search.Result {
	t.Helper()
	o.Ledgers = make([]*sim.Postgres, 2)
	result, err := search.Run(t.Context(), o)
	if err != nil || result.Failure != nil {
		t.Fatal(err, result.Failure)
	}
	return result
}

func TestShardsSplitASearchWithoutGapOrOverlap(t *testing.T) {
	var digest [32]byte
	runs := 0
	for shard := 1; shard <= 3; shard++ {
		part := run(t, search.Options{Seed: 3, Runs: 20, Shard: shard, Shards: 3})
		hash, _ := hex.DecodeString(part.Totals.HistoryHash)
		for i := range hash {
			digest[i] ^= hash[i]
		}
		runs += part.Runs
	}
	if whole := run(t, search.Options{Seed: 3, Runs: 20}); runs != 20 || whole.Totals.HistoryHash != hex.EncodeToString(digest[:]) {
		t.Errorf("the shards ran %d scenarios with digest %x; the whole has %s", runs, digest, whole.Totals.HistoryHash)
	}
}

func TestASearchThatMissesAPathIsInconclusive(t *testing.T) {
	if v := run(t, search.Options{Seed: 1, Runs: 3}).Totals.Verdict; v != verdict.Inconclusive {
		t.Errorf("three scenarios gave %s", v)
	}
}

func TestAGeneratedScenarioIsTheSameOnceSaved(t *testing.T) {
	for number := range 200 {
		s, err := search.Scenario(5, number)
		if err != nil {
			t.Fatal(err)
		}
		if saved, err := scenarios.Parse("saved.yaml", s.YAML()); err != nil || !reflect.DeepEqual(saved, s) {
			t.Fatalf("%v\n%s", err, s.YAML())
		}
	}
}

// The service is right here. The scenario fails by expecting no drift.
func TestShrinkingKeepsOnlyTheGuiltySaleAndFault(t *testing.T) {
	s, err := scenarios.Parse("noisy.yaml", []byte(`
duration: 10s
instances: 3
with: [fraud, sink]
legacy: {rate: 2}
service: {settle-window: 2s, audit-after: 10s}
sales: [{at: 1s, amount: 100, reverse: 1s}, {at: 2s, amount: 200, double: true}, {at: 3250ms, amount: 300, instance: 3}, {at: 4s, amount: 400}]
faults:
  - {at: 1s, for: 1s, fault: service.kill, instance: 2}
  - {on: {sale: 1, call: credit}, fault: wallet.lose-reply}
  - {on: {sale: 3, call: debit}, fault: wallet.late-landing, delay: 8s}
expect: {drift: none}`))
	if err != nil {
		t.Fatal(err)
	}
	shrunk, err := search.Shrink(t.Context(), s, "drift-honest", sim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if len(shrunk.Sales) != 1 || shrunk.Sales[0].Amount != 300 || len(shrunk.Faults) != 1 || shrunk.Faults[0].On.Sale != 1 || shrunk.Instances != 1 || shrunk.With != nil {
		t.Errorf("shrunk to\n%s", shrunk.YAML())
	}
}
