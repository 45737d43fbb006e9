package search

import (
	"fmt"
	"strings"

	"safeledger/invariants/verdict"
)

// Shard is what one shard of a search saves, so that it can be merged with the others.
type Shard struct {
	Build string `json:"build"` // the version of ledgerlab, since a seed means the same only within one
	Options
	Tally
}

// Merge judges one or more shards as the search that they make up. Its check "shards" is inconclusive
// unless they are all the shards of one search, each once.
func Merge(shards []Shard) Tally {
	o := shards[0].Options
	sum := newTally(o)
	for _, shard := range shards {
		sum.add(shard.Totals, fmt.Sprintf("in shard %d, ", shard.Shard))
		sum.Scenarios += shard.Scenarios
		sum.Totals.WallSeconds += shard.Totals.WallSeconds
		for key, count := range shard.Reach {
			sum.Reach[key] += count
		}
	}
	sum.Totals.Checks = append(sum.Totals.Checks, checkShards(shards))
	sum.conclude(!o.Sample)
	return sum
}

func checkShards(shards []Shard) verdict.Check {
	first := shards[0]
	var problems []string
	given := map[int]int{}
	for _, shard := range shards {
		given[shard.Shard]++
		if shard.search() != first.search() {
			problems = append(problems, fmt.Sprintf("shard %d is of another search (%s) than shard %d (%s)", shard.Shard, shard.search(), first.Shard, first.search()))
		}
	}
	for number := 1; number <= first.Shards; number++ {
		if given[number] == 0 {
			problems = append(problems, fmt.Sprintf("shard %d of %d is missing", number, first.Shards))
		} else if given[number] > 1 {
			problems = append(problems, fmt.Sprintf("shard %d was given %d times", number, given[number]))
		}
	}
	check := verdict.Check{Name: "shards", Verdict: verdict.Pass, Examined: len(shards), Note: "each shard was given once"}
	if len(problems) > 0 {
		check.Verdict, check.Note = verdict.Inconclusive, strings.Join(problems, "; ")
	}
	return check
}

// search describes all that the shards of one search have in common.
func (s Shard) search() string {
	return fmt.Sprintf("%s, seed %d, %d shards, runs %d, for %s, sample %t, large %t, only %q, build %s",
		s.Name(), s.Seed, s.Shards, s.Runs, s.For, s.Sample, s.Large, s.Only, s.Build)
}
