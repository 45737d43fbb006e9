package sim

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"safeledger/invariants/history"
)

// maxSteps is how many calls of a run are recorded one by one. It covers every scenario that the search
// draws, and keeps a run of a million payments from spending its time and memory on them.
const maxSteps = 60_000

// trace records the calls of one process.
type trace struct {
	born  time.Time
	steps *atomic.Int64 // of the whole run
	ended atomic.Bool

	mu     sync.Mutex
	record history.Process
	// The steps are kept by pointer, since a call fills its own in when it returns.
	intents  []*history.Intent
	requests []*history.Request
	writes   []*history.Write
	claims   []*history.Claim
	scans    []*history.Scan
	syncs    []*history.Sync
	rounds   []*history.RelayRound
	reports  []*history.RelayReport
}

func (t *trace) age() history.Time { return time.Since(t.born) }

// recording reports whether a call that begins now is to be recorded.
func (t *trace) recording() bool { return !t.ended.Load() }

// step is a pointer to one of the history's kinds of step.
type step[T any] interface {
	*T
	Common() *history.Step
}

// begin adds a step that starts now to a list of the trace.
func begin[T any, S step[T]](t *trace, list *[]S, call, paymentID string, s S) S {
	*s.Common() = history.Step{Window: history.Window{From: t.age(), To: history.Never}, Call: call, PaymentID: paymentID}
	t.mu.Lock()
	defer t.mu.Unlock()
	*list = append(*list, s)
	return s
}

// finish notes that a step is over, and lets fill add what it returned. After the trace's end it does neither.
func (t *trace) finish(s *history.Step, outcome string, fill func()) {
	t.update(func() {
		s.To, s.Outcome = t.age(), outcome
		if fill != nil {
			fill()
		}
	})
	t.steps.Add(1)
}

func (t *trace) update(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.recording() {
		change()
	}
}

// end stops the recording. What happens at this very instant is left out, since its order is not fixed.
func (t *trace) end(whole bool) {
	t.update(func() {
		t.record.Until, t.record.Whole = t.age(), whole
		t.ended.Store(true)
	})
}

// process is the finished record, with its start counted from the run's.
func (t *trace) process(runStart time.Time) history.Process {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := t.record
	p.Started = t.born.Sub(runStart)
	p.Intents, p.Requests, p.Writes = settled(t.intents, p.Until), settled(t.requests, p.Until), settled(t.writes, p.Until)
	p.Claims, p.Scans, p.Syncs = settled(t.claims, p.Until), settled(t.scans, p.Until), settled(t.syncs, p.Until)
	p.Rounds, p.Reports = settled(t.rounds, p.Until), settled(t.reports, p.Until)
	p.Log = slices.DeleteFunc(p.Log, func(line history.LogLine) bool { return line.At >= p.Until })
	slices.SortFunc(p.Log, func(a, b history.LogLine) int {
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Message, b.Message), cmp.Compare(a.PaymentID, b.PaymentID))
	})
	return p
}

// settled copies the steps that began before a time, in an order that does not depend on which goroutine of an instant ran first.
func settled[T any, S step[T]](steps []S, until history.Time) []T {
	slices.SortFunc(steps, func(x, y S) int {
		a, b := x.Common(), y.Common()
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.PaymentID, b.PaymentID), cmp.Compare(a.Call, b.Call), cmp.Compare(a.To, b.To))
	})
	copies := slices.Grow([]T(nil), len(steps))
	for _, s := range steps {
		if s.Common().From < until {
			copies = append(copies, *s)
		}
	}
	return copies
}

// endTraces stops the recording of every process.
func (w *world) endTraces(whole bool) {
	w.state.Lock()
	defer w.state.Unlock()
	for _, t := range w.traces {
		t.end(whole)
	}
}

// Processes implements chaos.Tracer.
func (w *world) Processes(runStart time.Time) (processes []history.Process) {
	w.endTraces(true)
	for _, t := range w.traces {
		processes = append(processes, t.process(runStart))
	}
	slices.SortStableFunc(processes, func(a, b history.Process) int {
		return cmp.Or(cmp.Compare(a.Started, b.Started), cmp.Compare(a.Instance, b.Instance))
	})
	return processes
}
