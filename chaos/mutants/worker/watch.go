package worker

import (
	"fmt"
	"runtime/metrics"
	"time"

	"safeledger/internal/process"
)

const (
	watchEvery = 20 * time.Millisecond
	// idleLooks is how many looks in a row must find no goroutine able to run. A simulation never waits
	// for real time, so such a run has deadlocked. synctest does not notice that when a mutex is involved.
	idleLooks = 15
	// idleCPU is more than one look costs. The collector does not count as runnable, but it uses more than this.
	idleCPU          = 2 * time.Millisecond
	memoryLimitBytes = 2 << 30
)

// watch returns what work returns, or a reply of Stuck if work is stuck. In that case work is still
// running, and the parent ends the process. No limit here depends on the wall clock, so a busy machine
// does not make a run look stuck. It relies on GOMAXPROCS being 1: while it looks, nothing else runs.
func watch(cpuLimit time.Duration, work func() Reply) Reply {
	started := process.CPUTime()
	done := make(chan Reply, 1)
	go func() { done <- work() }()
	runnable, memory := 0, 1
	samples := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}, {Name: "/memory/classes/total:bytes"}}
	for idle := 0; idle < idleLooks; idle++ {
		previous := process.CPUTime()
		select {
		case reply := <-done:
			reply.CPU = process.CPUTime() - started
			return reply
		case <-time.After(watchEvery):
		}
		metrics.Read(samples)
		switch {
		case process.CPUTime()-started > cpuLimit:
			return Reply{Ending: Stuck, Detail: fmt.Sprintf("it was still running after %.1f s of CPU time", cpuLimit.Seconds())}
		case samples[memory].Value.Uint64() > memoryLimitBytes:
			return Reply{Ending: Stuck, Detail: fmt.Sprintf("it used more than %d MiB of memory", memoryLimitBytes>>20)}
		case samples[runnable].Value.Uint64() > 0 || process.CPUTime()-previous > idleCPU:
			idle = 0
		}
	}
	return Reply{Ending: Stuck, Detail: "deadlock: no goroutine can run"}
}
