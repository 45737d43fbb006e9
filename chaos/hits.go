package chaos

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

// Witness collects what the worlds and the neighbours see of the faults and of the service's output.
type Witness struct {
	start *time.Time // of the run

	mu    sync.Mutex
	hits  []history.Hit
	flaws []history.Flaw
	notes []timedNote
}

// maxFlaws is how many flaws a history keeps. One is enough to fail it.
const maxFlaws = 100

// Hit records that a fault has acted on a call from since until now.
func (w *Witness) Hit(since time.Time, hit history.Hit) {
	hit.Window = history.Window{From: since.Sub(*w.start), To: time.Since(*w.start)}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hits = append(w.hits, hit)
}

// Flaw records that the service has sent or written something wrong.
func (w *Witness) Flaw(what string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.flaws) < maxFlaws {
		w.flaws = append(w.flaws, history.Flaw{At: time.Since(*w.start), What: what})
	}
}

// timedNote is a note by the clock. An instance makes its first ones before the run has a start to count from.
type timedNote struct {
	history.Note
	from, to time.Time
}

// TakesNotes reports whether there is room for another note.
func (w *Witness) TakesNotes() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.notes) < history.MaxNotes
}

// Note records what an instance logged or did.
func (w *Witness) Note(from, to time.Time, note history.Note) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.notes) < history.MaxNotes {
		w.notes = append(w.notes, timedNote{note, from, to})
	}
}

// takeNotes returns the notes by the run's clock.
func (w *Witness) takeNotes() []history.Note {
	w.mu.Lock()
	defer w.mu.Unlock()
	notes := slices.Grow([]history.Note(nil), len(w.notes))
	for _, n := range w.notes {
		n.Window = history.Window{From: n.from.Sub(*w.start), To: n.to.Sub(*w.start)}
		notes = append(notes, n.Note)
	}
	slices.SortStableFunc(notes, func(a, b history.Note) int { return cmp.Compare(a.To, b.To) })
	return notes
}

// Errand is what a till's request carries in its context, so that a simulated world can tell
// for whom the service makes a call.
type Errand struct {
	Sale   int
	Traced bool // The request had a valid trace context.
}

type errandKey struct{}

// ErrandOf is the errand that a call belongs to. It is zero for background work.
func ErrandOf(ctx context.Context) Errand {
	errand, _ := ctx.Value(errandKey{}).(Errand)
	return errand
}

// recordHits puts what the witness has seen into the history, and counts each hit as a strike of its fault.
func (r *run) recordHits() {
	h := r.history
	r.witness.mu.Lock()
	h.Hits, h.Flaws = slices.Clone(r.witness.hits), slices.Clone(r.witness.flaws)
	r.witness.mu.Unlock()
	for i, f := range h.Faults {
		if f.Kind.Can(fault.LosesCommits) { // Taking the copy hinders nothing.
			f.Window = history.Window{From: h.Recovery.CutAt, To: h.Recovery.ServingAt}
		}
		for instance := 1; instance <= h.Instances; instance++ {
			if r.faults.injected[i] && cmp.Or(f.Instance, instance) == instance && r.hitWholeInstance(f, instance) {
				h.Hits = append(h.Hits, history.Hit{Window: f.Window, Fault: i, Instance: instance, Call: history.CallAny, Delay: f.Delay})
			}
		}
	}
	slices.SortFunc(h.Hits, func(a, b history.Hit) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To), cmp.Compare(a.Fault, b.Fault), cmp.Compare(a.Instance, b.Instance),
			cmp.Compare(a.Call, b.Call), cmp.Compare(a.Sale, b.Sale), cmp.Compare(a.PaymentID, b.PaymentID))
	})
	for _, hit := range h.Hits {
		h.Faults[hit.Fault].Fired++
	}
}

// hitWholeInstance reports whether a fault counts as a hit on all of an instance's calls. One on its process
// always does. Real worlds cannot see single calls, so there one on a link does if the link was in use.
func (r *run) hitWholeInstance(f history.Fault, instance int) bool {
	h := r.history
	switch {
	case f.Kind.Target() == fault.Instance:
		return true
	case h.World == fault.Sim:
		return false
	case f.Kind.Target() == fault.Ledger && f.To-f.From >= r.settings.PollEvery: // The workers poll the database.
		return true
	}
	working := slices.ContainsFunc(h.Samples, func(s history.Sample) bool { return s.Backlog > 0 && f.Overlaps(s.At, s.At) })
	return working || slices.ContainsFunc(h.Sales, func(s history.Sale) bool {
		return slices.ContainsFunc(s.Exchanges, func(x history.Exchange) bool { return x.Instance == instance && f.Overlaps(x.SentAt, x.DoneAt) })
	})
}
