package live_test

import (
	"net/http"
	"slices"
	"testing"

	"safeledger/chaos"
	"safeledger/chaos/live"
	"safeledger/internal/testkit"
	"safeledger/invariants"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// judged runs a scenario of the catalogue, which must pass with payments approved after its first fault.
func judged(t *testing.T, name, world string, build chaos.Builder) *history.History {
	t.Helper()
	s, err := scenarios.Load(name)
	testkit.Must(t, err)
	h, err := chaos.Run(t.Context(), s, world, build)
	testkit.Must(t, err)
	for _, check := range invariants.Judge(h) {
		// Other tests share the cores here, so a check may be inconclusive, and speed is the gate's to judge.
		if check.Verdict == verdict.Fail && !invariants.IsObjective(check.Name) || check.Name == invariants.FaultsFired && check.Verdict != verdict.Pass {
			t.Errorf("%+v", check)
		}
	}
	var since history.Time
	if len(h.Faults) > 0 {
		since = h.Faults[0].From + s.Faults[0].Stall
	}
	for _, sale := range h.Sales {
		if d := sale.Decision(); d != nil && d.Status == "APPROVED" && sale.PlannedAt > since {
			return h
		}
	}
	// On a busy machine a promotion can outlast the traffic. The tills' repeats at rest then show that the service is back.
	if len(h.Faults) > 0 && h.Faults[0].To > s.Duration && slices.ContainsFunc(h.Sales, func(sale history.Sale) bool {
		return slices.ContainsFunc(sale.Exchanges, func(x history.Exchange) bool { return x.Status == "APPROVED" && x.SentAt > h.Faults[0].To })
	}) {
		return h
	}
	t.Errorf("none of %d sales was approved after %s", len(h.Sales), since)
	return h
}

// The judged runs start no other worlds beside their own group: a starved
// service declines payments for no cause that the judge could know.

func TestContainersLoseNoAcknowledgedPayment(t *testing.T) {
	room := make(chan struct{}, 2) // Each world has two databases, and more than two worlds starve a small machine.
	for _, name := range []string{"ledger-failover", "stalled-standby", "service-partition", "lossy-failover"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			room <- struct{}{}
			defer func() { <-room }()
			judged(t, name, fault.Docker, containers(t))
		})
	}
}

func TestProcessesKeepTheMoneyAndTheAnswers(t *testing.T) {
	for _, name := range []string{"baseline", "kill-mid-request"} {
		t.Run(name+" through PgBouncer", func(t *testing.T) {
			t.Parallel()
			judged(t, name, fault.Live, processes(t, live.Options{PgBouncer: true}))
		})
	}
	t.Run("restored-backup", func(t *testing.T) {
		t.Parallel()
		if h := judged(t, "restored-backup", fault.Live, processes(t, live.Options{})); len(h.Recovery.Lost) == 0 {
			t.Error("the restore lost nothing")
		}
	})
	t.Run("rolling-restart", func(t *testing.T) {
		t.Parallel()
		turnedAway := 0
		for _, sale := range judged(t, "rolling-restart", fault.Live, processes(t, live.Options{})).Sales {
			broke, taken := firstRequest(sale)
			if broke {
				turnedAway++
			}
			if broke && taken {
				t.Errorf("the answer to %s was lost: %+v", sale.Key, sale.Exchanges)
			}
		}
		if turnedAway == 0 {
			t.Error("no till met an instance that was restarting")
		}
	})
}

// firstRequest reports whether a sale's first request broke before its till gave
// up, and whether the service had taken it on: then the repeat got a replay or a 409.
func firstRequest(sale history.Sale) (broke, taken bool) {
	for _, e := range sale.Exchanges {
		switch {
		case e.Kind != history.Pay || e.DoneAt >= sale.PlannedAt+history.Patience:
			return broke, false
		case e.Code != 0:
			return broke, e.Replayed || e.Code == http.StatusConflict
		}
		broke = true
	}
	return broke, false
}
