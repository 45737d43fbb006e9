package postgres

import (
	"runtime"
	"sync"
)

// Tuning and Statements let the benchmark explain what the store really sends.
const Tuning = tuning

var Statements = map[string]string{
	"sweeper":    `SELECT ` + paymentColumns + ` FROM payment p WHERE ` + overdueSQL[0] + ` LIMIT $1`,
	"reconciler": `SELECT ` + paymentColumns + ` FROM payment p WHERE ` + overdueSQL[1] + ` LIMIT $1`,
	"reaper":     `SELECT ` + paymentColumns + ` FROM payment p WHERE ` + overdueSQL[2] + ` LIMIT $1`,
	"claim":      claimSQL, "sync": syncSQL, "holds": backlogOfHoldsSQL, "open": openSQL, "flagged": flaggedSQL, "backlog": backlogSQL,
	"undelivered": undeliveredSQL, "prune": pruneSQL,
}

// ShareCommits, ShareBegins and ShareStandIns make n calls and have one statement carry them all.
func (s *Store) ShareCommits(n int, call func(i int))  { share(s.writes, n, call) }
func (s *Store) ShareBegins(n int, call func(i int))   { share(s.writes, n, call) }
func (s *Store) ShareStandIns(n int, call func(i int)) { share(s.standIns, n, call) }

func share[In, Out any](g *group[In, Out], n int, call func(i int)) {
	when := func(holds func() bool) {
		for g.mu.Lock(); !holds(); g.mu.Lock() {
			g.mu.Unlock()
			runtime.Gosched()
		}
		g.running = true
		g.mu.Unlock()
	}
	when(func() bool { return !g.running })
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() { call(i) })
	}
	when(func() bool { return len(g.waiting) == n })
	g.run(g.take())
	calls.Wait()
}
