package worker

import (
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"safeledger/internal/testkit"
)

func TestADeadlockAndAnEndlessLoopAreBothStuck(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	release := make(chan Reply)
	defer close(release)
	if reply := watch(time.Minute, func() Reply { return <-release }); reply.Ending != Stuck || !strings.Contains(reply.Detail, "deadlock") {
		t.Errorf("a deadlock gave %+v", reply)
	}
	var stop atomic.Bool
	defer stop.Store(true)
	spin := func() Reply {
		for !stop.Load() {
			runtime.Gosched()
		}
		return Reply{}
	}
	if reply := watch(2*idleLooks*watchEvery, spin); reply.Ending != Stuck || !strings.Contains(reply.Detail, "CPU time") {
		t.Errorf("an endless loop gave %+v", reply)
	}
}

func TestOnlyACrashOfTheProgramItselfIsACatch(t *testing.T) {
	for output, want := range map[string]Ending{
		"--- FAIL: sim\npanic: runtime error: index out of range": Panicked,
		"fatal error: sync: unlock of unlocked mutex":             Panicked,
		"panic: deadlock: all goroutines in bubble are blocked":   Stuck,
		"": NoVerdict, // Something else killed it.
	} {
		testkit.Equal(t, output, explainExit(nil, output).Ending, want)
	}
}
