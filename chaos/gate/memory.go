package gate

import (
	"os"
	"runtime/debug"
)

// ballast keeps a search, whose live heap is tiny, from collecting it hundreds
// of times a second. It is never touched, so it takes no real memory.
var ballast = make([]byte, 48<<20)

// limitMemory has the collector work harder, rather than double a large run's
// heap. The limit is soft, and grows with the jobs.
func limitMemory(jobs []Job) {
	// A movement is a sale, a legacy debit or a top-up.
	const bytesPerMovement, minMovements = 1800, 1e6
	movements := 0.0
	for _, job := range jobs {
		movements += job.Movements()
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(max(movements, minMovements)*bytesPerMovement) + int64(len(ballast)))
	}
}

// collectLessOften trades memory for speed during a search, whose runs leave nothing but garbage.
func collectLessOften() (undo func()) {
	const percent = 400
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	limitMemory(nil)
	before := debug.SetGCPercent(percent)
	return func() { debug.SetGCPercent(before) }
}
