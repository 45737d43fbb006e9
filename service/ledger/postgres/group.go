package postgres

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxShared bounds the calls in one statement.
	maxShared = 512
	// maxOvertaken bounds a group's statements that are still out after another has started.
	maxOvertaken = 2
	// lightLoad is the number of calls in the average statement below which sharing saves too little to wait for.
	lightLoad = 3
	// leastPatience is the shortest time after which a statement, or a lock, counts as stuck.
	leastPatience = 40 * time.Millisecond
)

// pace is how long shared statements usually take.
type pace struct{ usual atomic.Int64 }

// note keeps a moving average. A note that is lost in a race does no harm.
func (p *pace) note(took time.Duration) {
	const memory = 16
	usual := p.usual.Load()
	// One statement that was stuck must not make the store patient with the next.
	took = min(took, p.patience())
	p.usual.Store(usual + (int64(took)-usual)/memory)
}

// patience is how long a statement may take before it counts as stuck.
func (p *pace) patience() time.Duration { return max(leastPatience, 4*time.Duration(p.usual.Load())) }

// call is one caller's part in a shared statement.
type call[In, Out any] struct {
	ctx   context.Context
	in    In
	out   Out
	err   error
	alone bool // The statement failed for what may be one row's fault, so the caller is to try by itself.
	done  chan struct{}
}

// group lets concurrent callers share a statement. It sends whatever is waiting
// as soon as the last statement is done, so a lone call goes at once. If that
// statement is stuck, on a lock or a silent connection, those who wait overtake
// it on another connection. Under a light load a call overtakes at once, which
// spares it a round trip to a distant database. The callers' own permits bound how many can wait.
type group[In, Out any] struct {
	// flush sets each call's out and err, or fails them all.
	flush     func(context.Context, []*call[In, Out]) error
	subjectOf func(*In) subject
	pace      *pace
	locked    lockedRows
	serial    bool // Its statements all take one lock, so none gains by overtaking another that is not stuck.

	mu        sync.Mutex
	waiting   []*call[In, Out]
	latest    *flight // the statement that those waiting follow; nil if there is none
	overtaken int
	usualSize float64 // a moving average of the calls in a statement
}

// flight is one statement under way.
type flight struct {
	started time.Time
	stuck   *time.Timer // set once somebody waits behind it
}

func newGroup[In, Out any](flush func(context.Context, []*call[In, Out]) error, subjectOf func(*In) subject, p *pace, apart chan struct{}) *group[In, Out] {
	return &group[In, Out]{flush: flush, subjectOf: subjectOf, pace: p, locked: lockedRows{apart: apart}}
}

// do returns when the statement that carries in has committed, or at ctx's
// deadline. Leaving early disturbs nobody else.
func (g *group[In, Out]) do(ctx context.Context, in In) (Out, error) {
	c := &call[In, Out]{ctx: ctx, in: in, done: make(chan struct{})}
	about := g.subjectOf(&c.in)
	if !g.locked.has(about) {
		if err := g.share(c); err != nil {
			var none Out
			return none, err
		} else if !c.alone {
			return c.out, c.err
		}
	}
	err := g.locked.tryApart(ctx, about, func() error { return g.flush(ctx, []*call[In, Out]{c}) })
	return c.out, cmp.Or(err, c.err)
}

// share returns nil when c has its result, and otherwise why its caller left.
func (g *group[In, Out]) share(c *call[In, Out]) error {
	g.mu.Lock()
	overtakes := g.latest != nil && g.usualSize < lightLoad && len(g.waiting) == 0 && g.overtaken < maxOvertaken && !g.serial
	if overtakes {
		g.overtaken++
	}
	if g.latest == nil || overtakes {
		// A lone caller sends its own statement. Those that came meanwhile go on even if it panics.
		f := g.takeOff(1)
		g.mu.Unlock()
		defer g.land(f)
		g.serve(c.ctx, []*call[In, Out]{c})
		return nil
	}
	g.waiting = append(g.waiting, c)
	g.watchLatest()
	g.mu.Unlock()
	select {
	case <-c.done:
		return nil
	case <-c.ctx.Done():
		return c.ctx.Err()
	}
}

// takeOff notes the start of a statement for so many calls. The caller holds mu.
func (g *group[In, Out]) takeOff(calls int) *flight {
	const memory = 8
	g.usualSize += (float64(calls) - g.usualSize) / memory
	g.latest = &flight{started: time.Now()}
	return g.latest
}

// watchLatest arranges for those waiting to overtake the latest statement if it gets stuck.
func (g *group[In, Out]) watchLatest() {
	f := g.latest
	if f.stuck != nil || len(g.waiting) == 0 {
		return
	}
	f.stuck = time.AfterFunc(g.pace.patience()-time.Since(f.started), func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if f.stuck = nil; g.latest == f && g.overtaken < maxOvertaken {
			g.overtaken++
			g.sendWaiting()
		}
	})
}

// land notes the end of a statement, and sends the next unless another has overtaken it.
func (g *group[In, Out]) land(f *flight) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if f.stuck != nil {
		f.stuck.Stop()
	}
	if g.latest == f {
		g.sendWaiting()
	} else if g.overtaken--; g.latest != nil {
		g.watchLatest()
	}
}

// sendWaiting starts a statement for those waiting, if any still are. The caller holds mu.
func (g *group[In, Out]) sendWaiting() {
	g.waiting = slices.DeleteFunc(g.waiting, func(c *call[In, Out]) bool { return c.ctx.Err() != nil })
	n := min(len(g.waiting), maxShared)
	if n == 0 {
		g.latest = nil
		return
	}
	calls, f := g.waiting[:n:n], g.takeOff(n)
	g.waiting = g.waiting[n:]
	g.watchLatest()
	go func() {
		defer g.land(f)
		g.serve(context.Background(), calls)
	}()
}

func (g *group[In, Out]) serve(ctx context.Context, calls []*call[In, Out]) {
	start := time.Now()
	err := g.flush(ctx, calls)
	if err == nil {
		g.pace.note(time.Since(start))
	}
	// The server rolled back for a reason that may concern one row only.
	oneRowsFault := hasState(err, transactionRollback, lockNotAvailable) || len(calls) > 1 && hasState(err, dataException, constraintViolation, programLimit)
	for _, c := range calls {
		c.err, c.alone = cmp.Or(err, c.err), oneRowsFault
		if c.alone {
			c.err = nil
		}
		close(c.done)
	}
}

// inputs is what the calls ask for.
func inputs[In, Out any](calls []*call[In, Out]) []*In {
	return mapSlice(calls, func(c *call[In, Out]) *In { return &c.in })
}

// column is one array argument of a shared statement.
func column[In, Out, V any](calls []*call[In, Out], field func(*In) V) []V {
	return mapSlice(inputs(calls), field)
}

// presume sets the error of every call that the statement will not return a row for.
func presume[In, Out any](calls []*call[In, Out], err error) {
	for _, c := range calls {
		c.err = err
	}
}
