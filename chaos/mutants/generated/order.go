package generated

import (
	"cmp"
	"slices"
	"sync"
)

// catchCounts remembers which scenarios have caught edits, so that those are tried first. The order
// changes how soon an edit is caught and by which scenario, but not whether it is.
type catchCounts struct {
	mu     sync.Mutex
	counts map[catchKey]int
}

// catchKey is a scenario, and the file whose edits it caught. The empty file stands for all files.
type catchKey struct {
	scenario *baseline
	file     string
}

func (c *catchCounts) add(scenario *baseline, file string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts[catchKey{scenario, file}]++
	c.counts[catchKey{scenario, ""}]++
}

// sort puts first the scenarios that are cheapest for the catches that they have made.
func (c *catchCounts) sort(scenarios []*baseline, file string) {
	const sameFileWeight = 10
	c.mu.Lock()
	defer c.mu.Unlock()
	costPerCatch := func(s *baseline) float64 {
		return s.cpu.Seconds() / float64(1+c.counts[catchKey{s, ""}]+sameFileWeight*c.counts[catchKey{s, file}])
	}
	slices.SortFunc(scenarios, func(a, b *baseline) int { return cmp.Compare(costPerCatch(a), costPerCatch(b)) })
}
