package resilience

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// maxReply bounds what is read of a reply. A longer one is cut, and so unreadable.
const maxReply = 64 << 10

// Fate is how far a call got.
type Fate int

// The fates. Those before Lost are certain: nothing was sent.
const (
	NoTime       Fate = iota // The deadline was spent.
	Busy                     // Our own bulkhead was full.
	BreakerOpen              // The breaker refused the call.
	Paused                   // An earlier 429 asked us to wait.
	NotConnected             // No connection could be had.
	Lost                     // It may have been sent, and no whole reply came.
	RateLimited              // The reply was a 429.
	Answered
)

// Health is what a reply shows about the dependency that gave it.
type Health int

// The kinds of health.
const (
	Failing Health = iota
	Healthy
	Unrevealed // The reply is about the request, and counts neither way.
)

// Dependency is another service, called within a deadline and behind its own bulkhead.
type Dependency struct {
	Endpoint
	// Transport is used directly. An http.Client would follow a redirect, and
	// turn a POST into a GET that answers 200.
	Transport http.RoundTripper
	Bulkhead  *Bulkhead
}

// Credentialed is a Transport whose credentials may be on their way.
type Credentialed interface {
	// AwaitCredentials returns when a request could be sent, when waiting is of no use, or after patience.
	AwaitCredentials(ctx context.Context, patience time.Duration)
}

// Call is one request. With a Body it is a POST.
type Call struct {
	Claimant
	Path, Query string // added to the endpoint's
	Body        []byte
	Key         string // the Idempotency-Key, if any
	Deadline    Deadline
	Limit       time.Duration // the call's own timeout
	Gate        *Gate         // optional
}

// Ending is how a call ended.
type Ending struct {
	Fate       Fate
	Took       time.Duration
	Status     int           // of the reply, if there was one
	RetryAfter time.Duration // how long the dependency asks us to wait
	Err        error         // why there was no reply, if the network says
}

// Cause says, for an operator, why a call that was attempted gave nothing usable.
func (e Ending) Cause() string {
	if e.Err != nil {
		return e.Err.Error()
	}
	return fmt.Sprintf("it answered %d %s", e.Status, http.StatusText(e.Status))
}

// Trace is W3C trace context.
type Trace struct{ Parent, State string }

type traceKey struct{}

// WithTrace makes the calls under ctx carry trace.
func WithTrace(ctx context.Context, trace Trace) context.Context {
	return context.WithValue(ctx, traceKey{}, trace)
}

// Do makes the call at most once, and gives any reply but a 429 to read.
func (d *Dependency) Do(ctx context.Context, c *Call, read func(status int, body []byte) Health) Ending {
	if c.Deadline.TimeoutFor(c.Limit) == 0 {
		return Ending{Fate: NoTime}
	}
	report := func(Result) {}
	if c.Gate != nil {
		if left := c.Gate.pausedFor(c.Account); left > 0 {
			return Ending{Fate: Paused, RetryAfter: left}
		}
		var admitted bool
		if report, admitted = c.Gate.Allow(c.Account); !admitted {
			return Ending{Fate: BreakerOpen}
		}
	}
	// Only spare time is spent on a token. A call that was left less than its whole timeout could end ambiguous for that.
	if transport, ok := d.Transport.(Credentialed); ok {
		transport.AwaitCredentials(ctx, c.Deadline.TimeoutFor(2*c.Limit)-c.Limit)
	}
	// Whoever holds a permit gives it back within about one timeout. Half of the time is kept for the call.
	if !d.Bulkhead.Acquire(c.Claimant, c.Deadline.TimeoutFor(2*c.Limit)/2) {
		report(Result{Excluded: true})
		return Ending{Fate: Busy}
	}
	defer d.Bulkhead.Release(c.Claimant)
	ending, result := d.attempt(ctx, c, read)
	report(result)
	if ending.Fate == RateLimited && c.Gate != nil {
		c.Gate.pause(c.Account, ending.RetryAfter)
	}
	return ending
}

// attempt makes a call that has been admitted, and says what the breaker should make of it.
func (d *Dependency) attempt(ctx context.Context, c *Call, read func(int, []byte) Health) (Ending, Result) {
	start, timeout := time.Now(), c.Deadline.TimeoutFor(c.Limit)
	if timeout == 0 {
		return Ending{Fate: NoTime}, Result{Excluded: true}
	}
	ctx, cancel := context.WithDeadline(ctx, start.Add(timeout))
	defer cancel()
	ending, health := d.exchange(ctx, c, read)
	ending.Took = time.Since(start)
	// One impatient till must not open the breaker for all.
	cutShort := ending.Err != nil && ending.Took >= timeout && timeout < c.Limit
	if cutShort && ending.Fate == NotConnected {
		ending.Fate = NoTime
	}
	return ending, Result{Failed: health == Failing, Took: ending.Took, Excluded: cutShort || health == Unrevealed}
}

func (d *Dependency) exchange(ctx context.Context, c *Call, read func(int, []byte) Health) (Ending, Health) {
	reply, err := d.Transport.RoundTrip(d.request(ctx, c))
	if errors.Is(err, ErrNotSent) {
		return Ending{Fate: NotConnected, Err: err}, Failing
	} else if err != nil {
		return Ending{Fate: Lost, Err: err}, Failing
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxReply))
	ending := Ending{Fate: Answered, Status: reply.StatusCode}
	if reply.StatusCode >= http.StatusBadRequest {
		ending.RetryAfter = RetryAfter(reply.Header)
	}
	switch {
	case reply.StatusCode == http.StatusTooManyRequests:
		ending.Fate = RateLimited
		return ending, Unrevealed
	case err != nil:
		return Ending{Fate: Lost, Err: err}, Failing
	}
	return ending, read(reply.StatusCode, bytes.TrimPrefix(body, []byte("\uFEFF")))
}

func (d *Dependency) request(ctx context.Context, c *Call) *http.Request {
	r := d.Request(ctx, c.Path, c.Query, c.Body)
	set := func(name, value string) {
		if value != "" {
			r.Header.Set(name, value)
		}
	}
	trace, _ := ctx.Value(traceKey{}).(Trace)
	set("X-Deadline", c.Deadline.Header())
	set("Traceparent", trace.Parent)
	set("Tracestate", trace.State)
	set("Idempotency-Key", c.Key)
	if c.Body != nil {
		set("Content-Type", "application/json")
	}
	return r
}
