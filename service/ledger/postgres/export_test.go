package postgres

import (
	"runtime"
	"sync"
	"time"
)

// Tuning and Statements let the benchmark explain what the store really sends.
var Tuning = pinTransaction

var Statements = map[string]string{
	"sweeper":    `SELECT ` + paymentColumns + ` FROM payment p WHERE ` + overdueSQL[0] + ` LIMIT $1`,
	"reconciler": `SELECT ` + paymentColumns + ` FROM payment p WHERE ` + overdueSQL[1] + ` LIMIT $1`,
	"reaper":     `SELECT ` + paymentColumns + ` FROM payment p WHERE ` + overdueSQL[2] + ` LIMIT $1`,
	"claim":      claimSQL, "sync": syncSQL, "holds": backlogOfHoldsSQL, "open": openSQL, "flagged": flaggedSQL, "backlog": backlogSQL,
	"undelivered": undeliveredSQL, "prune": pruneSQL, "deferred": deferredSQL, "closed": closedSQL,
}

// ShareCommits, ShareBegins and ShareStandIns make n calls and have one statement carry them all.
func (s *Store) ShareCommits(n int, call func(i int))  { share(s.writes, n, call) }
func (s *Store) ShareBegins(n int, call func(i int))   { share(s.writes, n, call) }
func (s *Store) ShareStandIns(n int, call func(i int)) { share(s.standIns, n, call) }

// share holds the calls behind a statement that is never sent, and that none may overtake.
func share[In, Out any](g *group[In, Out], n int, call func(i int)) {
	when := func(holds func() bool, then func()) {
		for g.mu.Lock(); !holds(); g.mu.Lock() {
			g.mu.Unlock()
			runtime.Gosched()
		}
		then()
		g.mu.Unlock()
	}
	ahead := &flight{stuck: time.NewTimer(time.Hour)}
	when(func() bool { return g.latest == nil }, func() { g.latest, g.usualSize = ahead, maxShared })
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() { call(i) })
	}
	when(func() bool { return len(g.waiting) == n }, func() {})
	g.land(ahead)
	calls.Wait()
}
