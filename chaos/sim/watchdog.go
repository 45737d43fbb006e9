package sim

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	ownprocess "safeledger/internal/process"
)

const (
	// patience is how long a run may go without progress, not counting the time for which the machine
	// kept it waiting.
	patience = 20 * time.Second
	// lookEvery is how often the watchdog looks at a run.
	lookEvery = 250 * time.Millisecond
	// maxStackBytes bounds the stacks that are read from a stuck process.
	maxStackBytes = 4 << 20
)

// ErrStuck means that a simulation could not go on. Virtual time moves only when every goroutine
// sleeps or waits on a channel, so one that spins or waits for a mutex stops it.
var ErrStuck = errors.New("the simulation is stuck")

// watchdog ends the wait for a run that makes no progress. It works in real time, outside the bubble.
type watchdog struct {
	patience   time.Duration
	progressed atomic.Bool // since the last look
}

func (w *watchdog) noteProgress() { w.progressed.Store(true) }

// guard runs work in a bubble and returns its error. A goroutine cannot be killed, so guard abandons
// work that is stuck, or that makes no progress after ctx has ended.
func (w *watchdog) guard(ctx context.Context, work func() error) error {
	ended := make(chan error, 1)
	go func() { ended <- inBubble(work) }()
	looks := time.NewTicker(lookEvery)
	defer looks.Stop()
	var wasted time.Duration // the time that the run could have used since its last progress
	for cpuBefore := ownprocess.CPUTime(); wasted < w.patience; {
		select {
		case err := <-ended:
			return err
		case <-looks.C:
		}
		cpuNow := ownprocess.CPUTime()
		switch {
		case w.progressed.Swap(false):
			wasted = 0
		case ctx.Err() != nil:
			return ctx.Err()
		default:
			wasted += usableTime(cpuNow-cpuBefore, othersWantCPU())
		}
		cpuBefore = cpuNow
	}
	return stuck(fmt.Sprintf("virtual time has stood still for %s, as when the service spins or holds a mutex across a call", w.patience))
}

// usableTime is how much of the time between two looks counts against a run. A process that has work
// to do is charged only for the CPU time that it was given, so a starved machine makes no run look
// stuck. A process that has nothing to do is charged for all of it.
func usableTime(cpuGiven time.Duration, wantsCPU bool) time.Duration {
	if wantsCPU {
		return min(cpuGiven, lookEvery)
	}
	return lookEvery
}

// othersWantCPU reports whether any goroutine but the caller is running or ready to run.
func othersWantCPU() bool {
	counts := []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(counts)
	return counts[0].Value.Uint64()+counts[1].Value.Uint64() > 1
}

// inBubble runs work in a new bubble. A panic in the bubble ends the process, because it happens on
// another goroutine. The only one that arrives here is synctest's own, when all goroutines wait for ever.
func inBubble(work func() error) (err error) {
	defer func() {
		if deadlock := recover(); deadlock != nil {
			err = stuck(fmt.Sprint(deadlock))
		}
	}()
	synctest.Test(testingT(), func(*testing.T) { err = work() })
	return err
}

// stuck returns ErrStuck with the stacks of the goroutines in bubbles. Those that keep virtual time
// from moving come last, so that they are still on the screen when the command ends.
func stuck(why string) error {
	dump := make([]byte, maxStackBytes)
	var waiting, blocking strings.Builder
	for stack := range strings.SplitSeq(string(dump[:runtime.Stack(dump, true)]), "\n\n") {
		switch header, _, _ := strings.Cut(stack, "\n"); {
		case strings.Contains(header, "(durable)"):
			waiting.WriteString(stack + "\n\n")
		case strings.Contains(header, "synctest bubble"):
			blocking.WriteString(stack + "\n\n")
		}
	}
	return fmt.Errorf("%w: %s\n\nThe goroutines that wait for virtual time or for each other:\n\n%sThe goroutines that keep virtual time from moving:\n\n%s",
		ErrStuck, why, &waiting, &blocking)
}
