package resilience

import (
	"context"
	"sync"
	"time"
)

// Limit is a context with a deadline that sets no timer until somebody waits on
// Done. Much that takes a context reads only its Deadline and Err.
type Limit struct {
	parent context.Context
	at     time.Time

	mu        sync.Mutex
	timed     context.Context // once it is needed
	stop      context.CancelFunc
	cancelled bool
}

// Until is context.WithDeadline. The caller must call Cancel.
func Until(parent context.Context, at time.Time) *Limit {
	if earlier, set := parent.Deadline(); set && earlier.Before(at) {
		at = earlier
	}
	return &Limit{parent: parent, at: at}
}

// Deadline implements context.Context.
func (l *Limit) Deadline() (time.Time, bool) { return l.at, true }

// Done implements context.Context.
func (l *Limit) Done() <-chan struct{} { return l.current(true).Done() }

// Err implements context.Context.
func (l *Limit) Err() error { return l.current(!time.Now().Before(l.at)).Err() }

// Value implements context.Context.
func (l *Limit) Value(key any) any { return l.current(false).Value(key) }

// current is the context that answers for l: its parent, for as long as that will do.
func (l *Limit) current(needsTimer bool) context.Context {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timed == nil {
		if !needsTimer && !l.cancelled {
			return l.parent
		}
		if l.timed, l.stop = context.WithDeadline(l.parent, l.at); l.cancelled {
			l.stop()
		}
	}
	return l.timed
}

// Cancel ends the context.
func (l *Limit) Cancel() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cancelled = true; l.stop != nil {
		l.stop()
	}
}
