package sim_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"safeledger/chaos"
	"safeledger/chaos/search"
	"safeledger/chaos/sim"
	"safeledger/internal/testkit"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func embedded(t *testing.T) []*scenarios.Scenario {
	t.Helper()
	catalogue, err := scenarios.Catalogue()
	regressions, regressionsErr := scenarios.Regressions()
	if err := errors.Join(err, regressionsErr); err != nil {
		t.Fatal(err)
	}
	return slices.Concat(catalogue, regressions)
}

func TestEveryFaultHasAScenarioInEachOfItsWorlds(t *testing.T) {
	all := embedded(t)
	for _, kind := range fault.Definitions() {
		for _, world := range kind.Worlds {
			if !slices.ContainsFunc(all, func(s *scenarios.Scenario) bool {
				return s.RunsIn(world) == nil && slices.ContainsFunc(s.Faults, func(f scenarios.Fault) bool { return f.Kind == kind.Kind })
			}) {
				t.Errorf("no scenario has %s in the %s world", kind.Kind, world)
			}
		}
	}
}

const digestLine = "digest of the histories: "

// The test runs itself again as two child processes at once, which print a digest instead.
func TestGeneratedScenariosRepeatExactlyInOtherProcesses(t *testing.T) {
	if os.Getenv("SIM_TEST_CHILD") != "" {
		result, err := search.Run(t.Context(), search.Options{Seed: 7, Runs: 150, Ledgers: make([]*sim.Postgres, 2), Sample: true})
		if err != nil || result.Totals.Verdict != verdict.Pass {
			t.Fatal(err, result.Totals)
		}
		t.Log(digestLine + result.Totals.HistoryHash)
		return
	}
	digests := make(chan string)
	for _, procs := range []string{"1", "8"} {
		go func() {
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
			child.Env = append(os.Environ(), "SIM_TEST_CHILD=1", "GOMAXPROCS="+procs)
			output, err := child.CombinedOutput()
			_, rest, found := strings.Cut(string(output), digestLine)
			if err != nil || !found {
				t.Errorf("%v\n%s", err, output)
			}
			digest, _, _ := strings.Cut(rest, "\n")
			digests <- digest
		}()
	}
	if one, other := <-digests, <-digests; one != other {
		t.Errorf("one process got %s, the other %s", one, other)
	}
}

// The history's hash covers the seed itself, so this compares what the seed decides.
func TestAnotherSeedDrawsOtherSalesAndStrikesOtherCalls(t *testing.T) {
	s := parse(t, "{duration: 4s, traffic: {rate: 10}, faults: [{fault: wallet.unavailable, share: 30%}]}")
	drawn := func() (amounts []int64, declined []bool) {
		for _, p := range passed(t, s).Ledger.Payments {
			amounts, declined = append(amounts, p.Amount), append(declined, p.Reason != "")
		}
		return amounts, declined
	}
	amounts, declined := drawn()
	s.Seed++
	if otherAmounts, otherDeclined := drawn(); slices.Equal(amounts, otherAmounts) || slices.Equal(declined, otherDeclined) {
		t.Errorf("both seeds gave the amounts %v, or the declines %v", amounts, declined)
	}
}

func TestBothLedgersGiveTheSameHistory(t *testing.T) {
	ledger, err := sim.OpenPostgres(t.Context(), testkit.Database(t))
	if err != nil {
		t.Fatal(err)
	}
	defer ledger.Close()
	sample := slices.DeleteFunc(embedded(t), func(s *scenarios.Scenario) bool {
		return !slices.Contains([]string{"reversal-races-posting", "outage-past-ttl", "sink-outage", "landing-beyond-window"}, s.Name)
	})
	for number := range 15 {
		s, err := search.Scenario(7, number)
		if err != nil {
			t.Fatal(err)
		}
		sample = append(sample, s)
	}
	for _, s := range sample {
		if memory, sql := judged(t, s, sim.Options{}), judged(t, s, sim.Options{Ledger: ledger}); memory.HistoryHash != sql.HistoryHash {
			t.Errorf("the ledgers differ on\n%s", s.YAML())
		}
	}
}

func TestACancelledRunStopsAndGivesNoHistory(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := parse(t, "duration: 1h\ntraffic: {rate: 10}\nfaults: [{at: 1s, fault: service.pause}]")
	if h, err := sim.Run(ctx, s, sim.Options{}); h != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got a history (%t) and %v", h != nil, err)
	}
}

// passed runs a scenario, and wants no check to fail.
func passed(t *testing.T, s *scenarios.Scenario) *history.History {
	t.Helper()
	h, err := sim.Run(t.Context(), s, sim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, check := range chaos.Judge(h, time.Now()).Checks {
		if check.Verdict == verdict.Fail {
			t.Errorf("%+v", check)
		}
	}
	return h
}
