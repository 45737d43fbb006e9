package logs

import (
	"context"
	"log/slog"
	"regexp"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// causeEvery is how often one message is repeated with the same error.
	causeEvery = time.Minute
	// A message that has no error names a payment or a breaker. After a burst of such lines, one gets through every eventEvery.
	eventBurst, eventEvery = 50, 2 * time.Second
	// maxKinds bounds the kinds of line that are remembered.
	maxKinds = 1000
)

// incidental matches what differs between two reports of one cause: a port, a duration, or a long number such as a process id.
var incidental = regexp.MustCompile(`:\d+|\d{4,}|[\d.]+[nµm]?s\b`)

// calm is a handler that leaves out repeats. The next such line that it lets through says how many those were.
type calm struct {
	slog.Handler
	seen *kinds
}

type kinds struct {
	mu    sync.Mutex
	byKey map[string]*kind
}

type kind struct {
	pace    *rate.Limiter
	leftOut int
}

// Calm passes on to next all but the repeats of a line.
func Calm(next slog.Handler) slog.Handler { return calm{next, &kinds{byKey: map[string]*kind{}}} }

func (c calm) Handle(ctx context.Context, line slog.Record) error {
	var cause string
	line.Attrs(func(a slog.Attr) bool {
		if a.Key == "error" {
			cause = a.Value.String()
		}
		return cause == ""
	})
	leftOut, admitted := c.seen.admit(incidental.ReplaceAllLiteralString(line.Message+" "+cause, ""), cause != "")
	if !admitted {
		return nil
	}
	if leftOut > 0 {
		line = line.Clone()
		line.AddAttrs(slog.Int("repeatsLeftOut", leftOut))
	}
	return c.Handler.Handle(ctx, line)
}

func (k *kinds) admit(key string, hasCause bool) (leftOut int, admitted bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	this := k.byKey[key]
	if this == nil {
		if len(k.byKey) == maxKinds {
			clear(k.byKey)
		}
		this = &kind{pace: rate.NewLimiter(rate.Every(eventEvery), eventBurst)}
		if hasCause {
			this.pace = rate.NewLimiter(rate.Every(causeEvery), 1)
		}
		k.byKey[key] = this
	}
	if !this.pace.Allow() {
		this.leftOut++
		return 0, false
	}
	leftOut, this.leftOut = this.leftOut, 0
	return leftOut, true
}

func (c calm) WithAttrs(attrs []slog.Attr) slog.Handler {
	return calm{c.Handler.WithAttrs(attrs), c.seen}
}

func (c calm) WithGroup(name string) slog.Handler { return calm{c.Handler.WithGroup(name), c.seen} }
