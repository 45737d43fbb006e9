package sim

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"safeledger/invariants/history"
	"safeledger/service/resilience"
	"safeledger/walletsim/faulty"
)

// visit is a till's request while a traced process has it in hand.
type visit struct {
	pays     bool
	arrived  history.Time
	patience time.Duration
	intent   *history.Intent // once it has made one
}

type visitKey struct{}

// visitOf is nil for background work.
func visitOf(ctx context.Context) *visit {
	v, _ := ctx.Value(visitKey{}).(*visit)
	return v
}

// answer runs the service's handler on a till's request.
func (p *process) answer(r *http.Request) *http.Response {
	t := p.trace
	if !t.recording() {
		return serve(p.service.Handler, r)
	}
	v := &visit{pays: r.Method == http.MethodPost && r.URL.Path == "/v1/payments", arrived: t.age(), patience: patienceOf(r.Header)}
	reply := serve(p.service.Handler, r.WithContext(context.WithValue(r.Context(), visitKey{}, v)))
	t.update(func() {
		if v.intent != nil {
			v.intent.Answered = t.age()
		}
		if reply.StatusCode == http.StatusServiceUnavailable && bytes.Contains(reply.Body.(*recorder).Bytes(), []byte("OUTCOME_UNKNOWN")) {
			t.record.Doubts = append(t.record.Doubts, t.age())
		}
	})
	return reply
}

// patienceOf is the earlier of the two deadlines that the harness's tills can send.
func patienceOf(header http.Header) time.Duration {
	millis, _ := strconv.Atoi(header.Get("Request-Deadline-Ms"))
	patience := time.Duration(millis) * time.Millisecond
	if at, err := strconv.ParseInt(strings.Replace(header.Get("X-Deadline"), ".", "", 1), 10, 64); err == nil {
		patience = min(patience, time.Until(time.UnixMilli(at)))
	}
	return patience
}

// traceRequest records a call to the wallet or to a neighbour, which send makes.
func (p *process) traceRequest(call string, r *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
	if p.noting() {
		return p.noteRequest(call, r, func() (*http.Response, error) { return p.recordRequest(call, r, send) })
	}
	return p.recordRequest(call, r, send)
}

func (p *process) recordRequest(call string, r *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
	t := p.trace
	if !t.recording() {
		return send()
	}
	text := requestText(r)
	request := &history.Request{Timeout: timeLeft(r.Context(), history.Never), Seq: eventSeqIn(text)}
	begin(t, &t.requests, call, paymentIDIn(text), request)
	reply, err := send()
	seen := outcomeSeen(call, reply, err)
	t.finish(&request.Step, seen.Outcome, func() {
		request.Status, request.RetryAfter, request.HoldStatus, request.HoldLeft = seen.Status, seen.RetryAfter, seen.HoldStatus, seen.HoldLeft
	})
	return reply, err
}

// requestText is the parts of a request that can name a payment.
func requestText(r *http.Request) string {
	return r.URL.RawQuery + " " + r.Header.Get("Idempotency-Key") + " " + string(peek(r))
}

// eventSeqIn is 0 unless a request's text is an event.
func eventSeqIn(text string) (seq int) {
	if _, rest, isEvent := strings.Cut(text, `"seq":`); isEvent {
		digits, _, _ := strings.Cut(rest, ",")
		seq, _ = strconv.Atoi(digits)
	}
	return seq
}

// outcomeSeen is what the service has learnt from a call.
func outcomeSeen(call string, reply *http.Response, err error) history.Request {
	seen := history.Request{Step: history.Step{Call: call, Outcome: history.NoReply}}
	if errors.Is(err, resilience.ErrNotSent) {
		seen.Outcome = history.NotSent
	} else if err == nil {
		readReply(reply, &seen)
	}
	return seen
}

// paymentIDIn finds the first UUID in a request's text.
func paymentIDIn(text string) string {
	const length = 36
	for at := 0; at+length <= len(text); at++ {
		if text[at+8] == '-' && text[at+13] == '-' && text[at+18] == '-' && text[at+23] == '-' {
			return strings.Clone(text[at : at+length])
		}
	}
	return ""
}

// readReply notes what one of the harness's own servers has said. It relies on how they write their replies.
func readReply(reply *http.Response, seen *history.Request) {
	body, whole := reply.Body.(*recorder)
	if !whole {
		return
	}
	seen.Status, seen.RetryAfter = reply.StatusCode, retryAfterOf(reply.Header)
	var said replyFields
	_ = said.read(jx.DecodeBytes(body.Bytes())) // What cannot be read stays empty.
	garbled := reply.Header.Get(faulty.GarbledHeader)
	switch {
	case seen.Call == history.CallFraud:
		seen.Outcome = map[string]string{"true": "", "false": history.Rejected}[said.allow]
		if reply.StatusCode != http.StatusOK || said.allow != "true" && said.allow != "false" {
			seen.Outcome = history.Failed
		}
	case garbled == faulty.Mismatching:
		seen.Outcome = history.Mismatch
	case garbled != "":
		seen.Outcome = history.Failed
	case reply.StatusCode/100 != 2 && said.code != "DUPLICATE_REFERENCE":
		seen.Outcome = cmp.Or(said.code, history.Failed)
	case seen.Call == history.OpLookup && !said.movement:
		seen.Outcome = history.Absent
	default:
		seen.Outcome, seen.HoldStatus = "", said.status
		if expiry, err := time.Parse(time.RFC3339, said.expiresAt); err == nil {
			seen.HoldLeft = time.Until(expiry)
		}
	}
}

type replyFields struct {
	code, status, expiresAt, allow string
	movement                       bool
}

func (f *replyFields) read(d *jx.Decoder) error {
	return d.ObjBytes(func(d *jx.Decoder, name []byte) (err error) {
		switch string(name) {
		case "items":
			return d.Arr(f.read)
		case "code":
			f.code, err = d.Str()
		case "status":
			f.status, err = d.Str()
		case "expiresAt":
			f.expiresAt, err = d.Str()
		case "allow":
			var value jx.Raw
			value, err = d.Raw()
			f.allow = value.String()
		default:
			f.movement = f.movement || string(name) == "reference"
			err = d.Skip()
		}
		return err
	})
}

func retryAfterOf(header http.Header) time.Duration {
	if header["Date"] == nil {
		seconds, _ := strconv.Atoi(header.Get("Retry-After"))
		return time.Duration(seconds) * time.Second
	}
	sent, _ := http.ParseTime(header.Get("Date"))
	until, _ := http.ParseTime(header.Get("Retry-After"))
	return until.Sub(sent)
}
