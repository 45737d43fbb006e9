package gate

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"safeledger/internal/testkit"
)

func TestOnlyARunThatCrowdingSpoiltIsRepeatedAndAtLastAlone(t *testing.T) {
	var mu sync.Mutex
	tries, triesAlone := map[string]int{}, map[string]int{}
	jobs := []Job{{Argument: "calm"}, {Argument: "spoilt once"}, {Argument: "always spoilt"}, {Argument: "calm too"}}
	err := thinOut(t.Context(), jobs, 4, func(_ context.Context, job Job, _ int, crowded bool) error {
		mu.Lock()
		defer mu.Unlock()
		tries[job.Argument]++
		if !crowded {
			triesAlone[job.Argument]++
		} else if job.Argument == "always spoilt" || job.Argument == "spoilt once" && tries[job.Argument] == 1 {
			return errCrowded
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	testkit.Equal(t, "tries", fmt.Sprint(tries), "map[always spoilt:3 calm:1 calm too:1 spoilt once:2]")
	testkit.Equal(t, "tries alone", fmt.Sprint(triesAlone), "map[always spoilt:1]")
}

func TestAnErrorOfTheHarnessIsNotRepeated(t *testing.T) {
	broken, tries := errors.New("no database"), 0
	err := thinOut(t.Context(), make([]Job, 1), 4, func(context.Context, Job, int, bool) error { tries++; return broken })
	if !errors.Is(err, broken) || tries != 1 {
		t.Errorf("got %v after %d tries", err, tries)
	}
}
