package resilience

import (
	"bytes"
	"context"
	"errors"
	"io"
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
	URL      *url.URL
	Body     []byte
	Key      string // Idempotency-Key, if any
	Deadline Deadline
	Limit    time.Duration
	// Read takes the reply, and says whether it shows a healthy dependency.
	Read func(status int, body []byte) bool
}

type traceKey struct{}

// WithTrace makes the calls under ctx carry a W3C traceparent.
func WithTrace(ctx context.Context, traceparent string) context.Context {
	return context.WithValue(ctx, traceKey{}, traceparent)
}

// Do makes the call at most once.
func (d *Dependency) Do(ctx context.Context, c *Call) (Fate, time.Duration) {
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
	ctx, cancel := context.WithDeadline(ctx, start.Add(timeout))
	defer cancel()
	fate, healthy := d.exchange(ctx, c)
	took := time.Since(start)
	// One impatient till must not open the breaker for all.
	cutShort := fate != Answered && took >= timeout && timeout < c.Limit
	report(Result{Failed: !healthy, Took: took, Excluded: cutShort})
	if cutShort && fate == NotConnected {
		fate = NoTime
	}
	return fate, took
}

func (d *Dependency) exchange(ctx context.Context, c *Call) (fate Fate, healthy bool) {
	reply, err := d.Transport.RoundTrip(d.request(ctx, c))
	if errors.Is(err, ErrNotSent) {
		return NotConnected, false
	} else if err != nil {
		return Lost, false
	}
	defer reply.Body.Close()
	body, err := ReadBody(reply.Body, reply.ContentLength, maxReply)
	if err != nil {
		return Lost, false
	}
	return Answered, c.Read(reply.StatusCode, body)
}

var jsonType = []string{"application/json"}

func (d *Dependency) request(ctx context.Context, c *Call) *http.Request {
	header := http.Header{"X-Deadline": {c.Deadline.Header()}}
	for name, values := range d.Header {
		header[name] = values
	}
	if trace, ok := ctx.Value(traceKey{}).(string); ok {
		header["Traceparent"] = []string{trace}
	}
	if c.Key != "" {
		header["Idempotency-Key"] = []string{c.Key}
	}
	r := http.Request{Method: http.MethodGet, URL: c.URL, Header: header}
	if c.Body != nil {
		header["Content-Type"] = jsonType
		r.Method, r.Body, r.ContentLength = http.MethodPost, io.NopCloser(bytes.NewReader(c.Body)), int64(len(c.Body))
	}
	return r.WithContext(ctx)
}
