package chaos

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"safeledger/invariants/history"
	"safeledger/scenarios"
)

// Every request shares these header values, which saves allocating them each time.
var (
	bearer   = []string{"Bearer " + tillKey}
	jsonType = []string{"application/json"}
)

// send makes one request, waits for its reply until the given time, and records both. An instance
// number past the last one wraps round to the first.
func (t *till) send(kind string, instance int, until history.Time, reversalID string) history.Exchange {
	e := history.Exchange{Kind: kind, Instance: 1 + (instance-1)%len(t.urls), SentAt: t.now()}
	ctx, cancel := context.WithDeadline(t.ctx, t.start.Add(until))
	defer cancel()
	if reply, err := t.world.Tills().RoundTrip(t.request(ctx, &e, until, reversalID)); err == nil {
		if body, err := io.ReadAll(io.LimitReader(reply.Body, MaxBody)); err == nil { // A reply that was cut short counts as no reply.
			e.Code, e.Body, e.Replayed = reply.StatusCode, string(body), reply.Header.Get("Idempotent-Replayed") == "true"
			readAnswer(&e, body)
		}
		_ = reply.Body.Close()
	}
	e.DoneAt = t.now()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.record.Exchanges = append(t.record.Exchanges, e)
	return e
}

// MaxBody bounds what the harness reads of a request or a reply.
const MaxBody = 1 << 20

func (t *till) request(ctx context.Context, e *history.Exchange, until history.Time, reversalID string) *http.Request {
	s, target := t.record, *t.urls[e.Instance-1]
	r := http.Request{Method: http.MethodGet, URL: &target, Header: http.Header{"Authorization": bearer}}
	post := func(path, body string) {
		r.Method, target.Path = http.MethodPost, path
		r.Body, r.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
		r.Header["Content-Type"], r.Header["Idempotency-Key"] = jsonType, []string{s.Key}
	}
	switch e.Kind {
	case history.Pay, history.PayChanged:
		amount := s.Amount
		deadline := until - e.SentAt
		if e.Kind == history.PayChanged {
			amount = amount%scenarios.MaxAmount + 1 // a different amount that is still valid
		}
		if s.Deadline > 0 {
			deadline = min(deadline, s.Deadline)
		}
		post("/v1/payments", `{"accountNo":"`+s.Account+`","amount":`+strconv.FormatInt(amount, 10)+`,"currency":"`+s.Currency+`"}`)
		r.Header["Request-Deadline-Ms"] = []string{strconv.FormatInt(int64(deadline/time.Millisecond), 10)}
	case history.Reverse:
		post("/v1/reversals", `{"originalIdempotencyKey":"`+s.Key+`"}`)
	case history.PaymentStatus:
		target.Path, target.RawQuery = "/v1/payments", "idempotencyKey="+s.Key
	case history.ReverseStatus:
		target.Path = "/v1/reversals/" + reversalID
	}
	return r.WithContext(ctx)
}

// readAnswer copies the id, status, reason and stand-in flag of a reply into e. It skips what it
// cannot read, and the judge then reports the missing field.
func readAnswer(e *history.Exchange, body []byte) {
	d := jx.GetDecoder()
	defer jx.PutDecoder(d)
	d.ResetBytes(body)
	_ = d.ObjBytes(func(d *jx.Decoder, name []byte) (err error) {
		var into *string
		switch string(name) {
		case "paymentId", "reversalId":
			into = &e.ID
		case "status", "code":
			into = &e.Status
		case "declineReason":
			into = &e.Reason
		case "standIn":
			e.StandIn, err = d.Bool()
			return err
		}
		if into == nil || d.Next() != jx.String {
			return d.Skip()
		}
		value, err := d.StrBytes()
		if at := strings.Index(e.Body, string(value)); at >= 0 {
			*into = e.Body[at : at+len(value)] // Sharing the body's memory saves a copy for every field of a large run.
		}
		return err
	})
}
