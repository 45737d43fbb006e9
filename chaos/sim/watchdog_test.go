package sim

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"
)

// waitForMutex returns work that stops virtual time until the test ends.
func waitForMutex(t *testing.T) func() error {
	var mu sync.Mutex
	mu.Lock()
	t.Cleanup(mu.Unlock)
	return func() error {
		mu.Lock()
		defer mu.Unlock()
		return nil
	}
}

func TestARunThatWaitsForAMutexIsStuckAndShowsWhere(t *testing.T) {
	err := (&watchdog{patience: lookEvery}).guard(t.Context(), waitForMutex(t))
	if !errors.Is(err, ErrStuck) {
		t.Fatalf("got %v", err)
	}
	if _, blocking, _ := strings.Cut(err.Error(), "keep virtual time from moving"); !strings.Contains(blocking, "waitForMutex") {
		t.Errorf("the blocking goroutine is not named: %v", err)
	}
}

func TestARunInWhichAllWaitForEverIsStuck(t *testing.T) {
	if err := (&watchdog{patience: time.Hour}).guard(t.Context(), func() error { select {} }); !errors.Is(err, ErrStuck) {
		t.Errorf("got %v", err)
	}
}

func TestAStuckRunCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := (&watchdog{patience: time.Hour}).guard(ctx, waitForMutex(t)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestARunMayOutlastThePatienceWhileItMakesProgress(t *testing.T) {
	const looksToOutlast = 3
	dog := &watchdog{patience: 2 * lookEvery}
	err := dog.guard(t.Context(), func() error {
		for range looksToOutlast {
			for dog.noteProgress(); dog.progressed.Load(); { // Each look clears the note.
				time.Sleep(time.Second)
			}
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestAStarvedRunIsChargedOnlyForTheCPUThatItGot(t *testing.T) {
	if starved, blocked := usableTime(time.Millisecond, true), usableTime(time.Millisecond, false); starved != time.Millisecond || blocked != lookEvery {
		t.Errorf("a starved run was charged %s, and a blocked one %s", starved, blocked)
	}
}
