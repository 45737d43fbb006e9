package postgres

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"
)

// maxShared bounds the calls in one statement.
const maxShared = 512

// call is one caller's part in a shared statement.
type call[In, Out any] struct {
	ctx  context.Context
	in   In
	out  Out
	err  error
	done chan struct{}
}

// group lets concurrent callers share a statement. It sends whatever is
// waiting as soon as the last statement is done: there is no timer, and a lone
// call goes at once. The callers' own permits bound how many can wait.
type group[In, Out any] struct {
	// flush sets each call's out and err, or fails them all.
	flush func(context.Context, []*call[In, Out]) error

	mu      sync.Mutex
	waiting []*call[In, Out]
	running bool
}

func newGroup[In, Out any](flush func(context.Context, []*call[In, Out]) error) *group[In, Out] {
	return &group[In, Out]{flush: flush}
}

// do returns when the statement that carries in has committed, or at ctx's
// deadline. Leaving early disturbs nobody else.
func (g *group[In, Out]) do(ctx context.Context, in In) (Out, error) {
	c := &call[In, Out]{ctx: ctx, in: in, done: make(chan struct{})}
	g.mu.Lock()
	busy := g.running
	if g.running = true; busy {
		g.waiting = append(g.waiting, c)
	}
	g.mu.Unlock()
	if !busy {
		// A lone caller sends its own statement, which spares it two hand-overs
		// between goroutines. Those that came meanwhile go on even if it panics.
		defer func() {
			if calls := g.take(); len(calls) > 0 {
				go g.run(calls)
			}
		}()
		g.serve(ctx, []*call[In, Out]{c})
		return c.out, c.err
	}
	select {
	case <-c.done:
		return c.out, c.err
	case <-ctx.Done():
		var none Out
		return none, ctx.Err()
	}
}

func (g *group[In, Out]) run(calls []*call[In, Out]) {
	for ; len(calls) > 0; calls = g.take() {
		g.serve(context.Background(), calls)
	}
}

func (g *group[In, Out]) take() []*call[In, Out] {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waiting = slices.DeleteFunc(g.waiting, func(c *call[In, Out]) bool { return c.ctx.Err() != nil })
	n := min(len(g.waiting), maxShared)
	calls := g.waiting[:n:n]
	g.waiting, g.running = g.waiting[n:], n > 0
	return calls
}

func (g *group[In, Out]) serve(ctx context.Context, calls []*call[In, Out]) {
	err := g.flush(ctx, calls)
	if len(calls) > 1 && oneRowsFault(err) {
		go g.serveSingly(calls)
		return
	}
	for _, c := range calls {
		if err != nil {
			c.err = err
		}
		close(c.done)
	}
}

// serveSingly keeps one bad or locked row from failing its neighbours.
func (g *group[In, Out]) serveSingly(calls []*call[In, Out]) {
	var few errgroup.Group
	few.SetLimit(4)
	for i, c := range calls {
		if c.ctx.Err() == nil {
			few.Go(func() error { g.serve(c.ctx, calls[i:i+1]); return nil })
		}
	}
}

// oneRowsFault reports whether the server rolled back for a reason that may
// concern one row only: bad data, a constraint, a deadlock or a held lock.
func oneRowsFault(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.ContainsFunc([]string{"22", "23", "40", "54", "55P03"}, func(class string) bool {
		return strings.HasPrefix(pgErr.Code, class)
	})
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
