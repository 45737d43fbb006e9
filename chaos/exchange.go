package chaos

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/go-faster/jx"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

// send makes one request, waits for its reply, and records both.
func (t *till) send(a ask) history.Exchange {
	if onlySimulated[a.form] && t.history.World != fault.Sim {
		return history.Exchange{}
	}
	if forms := spellings[a.kind]; a.form == "" && forms != nil && t.scenario.Tills.Quirks {
		if a.form = t.choose(forms); a.form == byID && a.id == "" {
			a.form = ""
		}
	}
	e := history.Exchange{Kind: a.kind, Form: a.form, ReversalKey: a.reversalKey, Instance: 1 + (a.instance-1)%len(t.urls), SentAt: t.now()}
	d := t.write(a)
	ctx, cancel := context.WithDeadline(context.WithValue(t.ctx, errandKey{}, Errand{t.plan.number, d.traced}), t.start.Add(a.until))
	defer cancel()
	target := *t.urls[e.Instance-1]
	target.Path, target.RawQuery = target.Path+d.path, d.query
	request := http.Request{Method: d.method, URL: &target, Header: d.header}
	if d.body != "" {
		request.Body, request.ContentLength = io.NopCloser(strings.NewReader(d.body)), int64(len(d.body))
	}
	if d.stalls {
		request.Body = io.NopCloser(stalledReader{})
	}
	if reply, err := t.world.Tills().RoundTrip(request.WithContext(ctx)); err == nil {
		if body, err := io.ReadAll(io.LimitReader(reply.Body, MaxBody)); err == nil { // A reply that was cut short counts as no reply.
			e.Code, e.Body, e.Replayed = reply.StatusCode, string(body), reply.Header.Get("Idempotent-Replayed") == "true"
			e.Headers = definedHeaders(reply.Header)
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

// definedHeaders is a reply's headers as Exchange.Headers keeps them.
func definedHeaders(header http.Header) (lines string) {
	if contentType := header.Get("Content-Type"); !strings.HasPrefix(contentType, "application/json") {
		lines = "Content-Type: " + cmp.Or(contentType, "none") + "\n"
	}
	for _, name := range [...]string{"Retry-After", "Notified", "Www-Authenticate", "Allow"} {
		for _, value := range header[name] {
			lines += name + ": " + value + "\n"
		}
	}
	return lines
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
