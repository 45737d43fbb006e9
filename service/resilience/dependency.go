package resilience

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"
)

// maxReply bounds what is read of a reply. A longer one is cut, and so unreadable.
const maxReply = 64 << 10

// Fate is how far a call got.
type Fate int

// The fates. The first four are certain: nothing was sent.
const (
	NoTime       Fate = iota // the deadline was spent
	Busy                     // our own bulkhead was full
	BreakerOpen              // the breaker refused it
	NotConnected             // no connection could be had
	Lost                     // it may have been sent, and no whole reply came
	Answered
)

// Dependency is another service, called within a deadline and behind its own bulkhead.
type Dependency struct {
	// Transport is used directly. An http.Client would follow a redirect, and
	// turn a POST into a GET that answers 200.
	Transport http.RoundTripper
	Header    http.Header // sent with every call
	Bulkhead  Bulkhead
	Breaker   *Breaker // optional
}

// Call is one request. With a Body it is a POST.
type Call struct {
	URL      url.URL
	Body     []byte
	Key      string // Idempotency-Key, if any
	Deadline Deadline
	Limit    time.Duration
}

type traceKey struct{}

// WithTrace makes the calls under ctx carry a W3C traceparent.
func WithTrace(ctx context.Context, traceparent string) context.Context {
	return context.WithValue(ctx, traceKey{}, traceparent)
}

// Do makes the call at most once. It lends the reply to read, which says whether that shows a healthy dependency.
func (d *Dependency) Do(ctx context.Context, c *Call, read func(status int, body []byte) bool) (Fate, time.Duration) {
	timeout := c.Deadline.TimeoutFor(c.Limit)
	if timeout == 0 {
		return NoTime, 0
	}
	start := time.Now()
	if !d.Bulkhead.TryAcquire() {
		return Busy, 0
	}
	defer d.Bulkhead.Release()
	report := func(Result) {}
	if d.Breaker != nil {
		var admitted bool
		if report, admitted = d.Breaker.Allow(); !admitted {
			return BreakerOpen, 0
		}
	}
	limit := Until(ctx, start.Add(timeout))
	defer limit.Cancel()
	fate, healthy := d.exchange(limit, c, read)
	took := time.Since(start)
	// One impatient till must not open the breaker for all.
	cutShort := fate != Answered && took >= timeout && timeout < c.Limit
	report(Result{Failed: !healthy, Took: took, Excluded: cutShort})
	if cutShort && fate == NotConnected {
		fate = NoTime
	}
	return fate, took
}

func (d *Dependency) exchange(ctx context.Context, c *Call, read func(int, []byte) bool) (fate Fate, healthy bool) {
	request := d.request(ctx, c)
	defer request.Free()
	reply, err := d.Transport.RoundTrip(&request.Request)
	if errors.Is(err, ErrNotSent) {
		return NotConnected, false
	} else if err != nil {
		return Lost, false
	}
	defer reply.Body.Close()
	if ReadBody(reply.Body, maxReply, func(body []byte) { healthy = read(reply.StatusCode, body) }) != nil {
		return Lost, false
	}
	return Answered, healthy
}

var jsonType = []string{"application/json"}

func (d *Dependency) request(ctx context.Context, c *Call) *Request {
	r := NewRequest(ctx, &c.URL, d.Header, c.Body)
	r.Header["X-Deadline"] = []string{c.Deadline.Header()}
	if trace, ok := ctx.Value(traceKey{}).(string); ok {
		r.Header["Traceparent"] = []string{trace}
	}
	if c.Key != "" {
		r.Header["Idempotency-Key"] = []string{c.Key}
	}
	if c.Body != nil {
		r.Header["Content-Type"] = jsonType
	}
	return r
}
