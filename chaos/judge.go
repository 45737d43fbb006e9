package chaos

import (
	"time"

	"safeledger/invariants"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
)

// Judge gives the verdict on a history whose run began at started, by the wall clock. more is any checks that were made beside it.
func Judge(h *history.History, started time.Time, more ...verdict.Check) verdict.Run {
	checks := append(invariants.Judge(h), more...)
	return verdict.Run{
		Scenario: h.Scenario, World: h.World, Seed: h.Seed, Verdict: verdict.Of(checks), HistoryHash: h.Hash(), Checks: checks,
		Payments: len(h.Sales), SimulatedSeconds: h.EndedAt.Seconds(), WallSeconds: time.Since(started).Seconds(),
	}
}
