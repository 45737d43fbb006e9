package sim_test

import (
	"testing"
	"time"

	"safeledger/chaos"
	"safeledger/chaos/search"
	"safeledger/chaos/sim"
	"safeledger/invariants/verdict"
	"safeledger/scenarios"
)

// Run these with -cpu 1. Each includes judging and hashing the history.
func BenchmarkHour(b *testing.B) {
	const hour = "duration: 1h\ninstances: 2\naccounts: {count: 1000, balance: 100000000}\ntraffic: {rate: 10, reversals: 5%}\n"
	for _, variant := range []struct{ name, more string }{
		{"debits", ""},
		{"everything", "with: [fraud, notify, sink]\nswitches: {rollout.hold-capture-percent: 50}\nlegacy: {rate: 1}"},
	} {
		b.Run(variant.name, func(b *testing.B) {
			s := parse(b, hour+variant.more)
			for b.Loop() {
				if run := judged(b, s, sim.Options{}); run.Verdict != verdict.Pass {
					b.Fatal(run.Checks)
				}
			}
			b.ReportMetric(float64(b.N)*time.Hour.Seconds()/b.Elapsed().Seconds(), "x-real-time")
		})
	}
}

func BenchmarkSearch(b *testing.B) {
	result, err := search.Run(b.Context(), search.Options{Seed: 1, Runs: b.N, Ledgers: make([]*sim.Postgres, 1), Sample: true})
	if err != nil || result.Failure != nil {
		b.Fatal(err, result.Failure)
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "scenarios/s")
}

func parse(t testing.TB, text string) *scenarios.Scenario {
	t.Helper()
	s, err := scenarios.Parse("test.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func judged(t testing.TB, s *scenarios.Scenario, o sim.Options) verdict.Run {
	t.Helper()
	h, err := sim.Run(t.Context(), s, o)
	if err != nil {
		t.Fatal(err)
	}
	return chaos.Judge(h, time.Now())
}
