package search_test

import (
	"maps"
	"reflect"
	"testing"

	"safeledger/chaos/search"
	"safeledger/chaos/sim"
	"safeledger/internal/testkit"
	"safeledger/invariants/verdict"
	"safeledger/scenarios"
)

func run(t *testing.T, o search.Options) search.Shard {
	t.Helper()
	o.Ledgers = make([]*sim.Postgres, 2)
	result, err := search.Run(t.Context(), o)
	if err != nil || result.Failure != nil {
		t.Fatal(err, result.Failure)
	}
	return search.Shard{Options: o, Tally: result.Tally}
}

func threeShards(t *testing.T, o search.Options) (shards []search.Shard) {
	t.Helper()
	for o.Shard, o.Shards = 1, 3; o.Shard <= o.Shards; o.Shard++ {
		shards = append(shards, run(t, o))
	}
	return shards
}

func TestShardsAddUpToTheWholeSearch(t *testing.T) {
	o := search.Options{Seed: 3, Runs: 20, Sample: true}
	sum, whole := search.Merge(threeShards(t, o)), run(t, o).Tally
	testkit.Equal(t, "the verdict", sum.Totals.Verdict, verdict.Pass)
	testkit.Equal(t, "the scenarios", sum.Scenarios, 20)
	testkit.Equal(t, "the digest", sum.Totals.HistoryHash, whole.Totals.HistoryHash)
	if !maps.Equal(sum.Reach, whole.Reach) || !reflect.DeepEqual(sum.Totals.Checks[:len(whole.Totals.Checks)], whole.Totals.Checks) {
		t.Errorf("the shards add up to %+v; the whole has %+v", sum, whole)
	}
}

func TestShardsThatAreNotOneWholeSearchNeverPass(t *testing.T) {
	s := threeShards(t, search.Options{Seed: 3, Runs: 6, Sample: true})
	otherSeed, otherBuild, failed := s[2], s[2], s[2]
	otherSeed.Seed, otherBuild.Build = 4, "v2"
	failed.Totals.Checks = []verdict.Check{{Name: "one-answer", Verdict: verdict.Fail}}
	for name, c := range map[string]struct {
		shards []search.Shard
		want   verdict.Verdict
	}{
		"one missing":                     {s[:2], verdict.Inconclusive},
		"one repeated":                    {append(s, s[0]), verdict.Inconclusive},
		"another seed":                    {[]search.Shard{s[0], s[1], otherSeed}, verdict.Inconclusive},
		"another build":                   {[]search.Shard{s[0], s[1], otherBuild}, verdict.Inconclusive},
		"one missing and one that failed": {[]search.Shard{s[0], failed}, verdict.Fail},
	} {
		testkit.Equal(t, name, search.Merge(c.shards).Totals.Verdict, c.want)
	}
}

func TestReachIsJudgedOnAWholeSearchAndNotOnOneShard(t *testing.T) {
	o := search.Options{Seed: 1, Runs: 3}
	shards := threeShards(t, o)
	testkit.Equal(t, "three scenarios", run(t, o).Totals.Verdict, verdict.Inconclusive)
	testkit.Equal(t, "one shard", shards[0].Totals.Verdict, verdict.Pass)
	testkit.Equal(t, "the merged shards", search.Merge(shards).Totals.Verdict, verdict.Inconclusive)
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
