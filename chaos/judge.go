package chaos

import (
	"time"

	"safeledger/invariants"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
)

// Judge gives the verdict on a history whose run began at started, by the wall clock.
func Judge(h *history.History, started time.Time) verdict.Run {
	checks := invariants.Judge(h)
	return verdict.Run{
		Scenario: h.Scenario, World: h.World, Seed: h.Seed, Verdict: verdict.Of(checks), HistoryHash: h.Hash(), Checks: checks,
		Payments: len(h.Sales), SimulatedSeconds: h.EndedAt.Seconds(), WallSeconds: time.Since(started).Seconds(),
	}
}
