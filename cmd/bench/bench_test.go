package main

import (
	"os"
	"strings"
	"testing"
	"time"

	"safeledger/internal/scratchdb"
	"safeledger/internal/testkit"
)

func TestMain(m *testing.M) {
	// The bench starts its own executable as the stub.
	if len(os.Args) == 2 && strings.HasPrefix(os.Args[1], "--stub=") {
		main()
	}
	testkit.Main(m)
}

// The seeds are written in SQL, so nothing else notices when the schema moves on.
func TestTheServiceTakesSeededPaymentsForItsOwn(t *testing.T) {
	if _, err := scratchdb.Binaries(t.Context()); err != nil {
		testkit.PostgresImage(t)
	}
	b := &bench{options: options{Out: t.TempDir(), Rounds: 1, Window: time.Second, Settled: 100, Sizes: []int{100}, Captures: 500}}
	b.ServiceBin, _ = testkit.Binaries(t)
	defer b.cleanup.Close()
	if err := b.start(t.Context()); err != nil {
		t.Fatal(err)
	}
	results, err := b.interleave(t.Context(), "seeds", append(b.replays(), trial{name: "drain", run: (*session).serviceDrain}))
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range results {
		if r.Median[rate] <= 0 {
			t.Errorf("%s did no work: %s", r.Trial, r.Median)
		}
	}
}

func TestRoundsAlternateAndGiveMedians(t *testing.T) {
	var order string
	scripted := func(name, baseline string, rates ...float64) trial {
		return trial{name: name, baseline: baseline, run: func(*session) (f figures, _ error) {
			order, f, rates = order+name, figures{rate: rates[0]}, rates[1:]
			return f, nil
		}}
	}
	b := &bench{options: options{Rounds: 3}}
	results, err := b.interleave(t.Context(), "m", []trial{scripted("a", "", 9, 1, 2), scripted("b", "a", 6, 100, 5)})
	if err != nil || order != "abbaab" || results[1].Median.String() != "per_s=6.00 times_a=3.00" {
		t.Errorf("ran %s and gave %v, %v", order, results, err)
	}
}
