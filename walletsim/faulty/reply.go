package faulty

import (
	"bytes"
	"cmp"
	"math"
	"net/http"
	"slices"
	"strconv"

	"github.com/go-faster/jx"

	"safeledger/walletsim/internal/wire"
)

var (
	jsonType = []string{"application/json"}
	htmlType = []string{"text/html"}

	gatewayStatuses = [...]int{
		http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable,
		http.StatusGatewayTimeout, http.StatusFound,
	}
)

// Reply sends the true reply, or what the faults make of it. Half of the lost replies break the
// connection, by a panic with http.ErrAbortHandler. For the other half Reply returns false, and
// the handler must then stay silent until its caller leaves.
func (e *Effects) Reply(rw http.ResponseWriter, reply wire.Reply) (sent bool) {
	encoder := jx.GetEncoder()
	defer jx.PutEncoder(encoder)
	switch e.replyFault {
	case replyLost:
		if e.variant%2 == 0 {
			panic(http.ErrAbortHandler)
		}
		return false
	case replyReplaced:
		status := gatewayStatuses[e.variant%uint64(len(gatewayStatuses))]
		if status == http.StatusFound {
			rw.Header().Set("Location", "/maintenance")
		}
		rw.WriteHeader(status)
	case replyGarbled:
		e.garble(rw, encoder, reply)
	default:
		status := reply.Encode(encoder)
		if reply.Result == wire.RateLimited {
			rw.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(e.retryAfter.Seconds()))))
		}
		send(rw, status, jsonType, encoder.Bytes())
	}
	return true
}

// GarbledHeader tells an observer that a reply was garbled, and how a careful client must read it.
// Its value is Unreadable or Mismatching.
const (
	GarbledHeader = "Walletsim-Garbled"
	Unreadable    = "unreadable"
	Mismatching   = "mismatching" // It shows another movement under the request's reference.
)

// A garbling turns a true reply into one that a careful client must treat as ambiguous. None gives a
// well-formed wrong answer, against which no client has a defence.
type garbling struct {
	status int    // if not the true one
	body   string // if not the true one
	// alter changes a reply that describes a movement before it is written, and damage any reply after that.
	alter  func(*wire.Reply)
	damage func(body []byte) []byte
	reads  string // if not as Unreadable
}

// garblings suit any reply. Their order decides which one a seed picks.
var garblings = []garbling{
	{damage: func(body []byte) []byte { return body[:len(body)/2] }},
	{damage: func(body []byte) []byte { return append(body, "<!-- proxy -->"...) }},
	{body: "<html><body>Please sign in.</body></html>"},
	{body: `{"items":null}`},
	{status: http.StatusTeapot, body: "{}"},
	{status: http.StatusConflict, body: `{"code":"LEDGER_BUSY"}`},
	{status: http.StatusConflict, body: `{"code":"DUPLICATE_REFERENCE"}`},
	{status: http.StatusUnprocessableEntity, body: `{"code":"REFERENCE_REUSED"}`, reads: Mismatching},
	{status: http.StatusInternalServerError, body: `{"code":"INSUFFICIENT_FUNDS"}`},
	{status: http.StatusBadGateway, body: `{"code":"UNAVAILABLE"}`},
}

// movementGarblings also suit a reply that describes a movement.
var movementGarblings = append(slices.Clone(garblings),
	garbling{alter: func(r *wire.Reply) { r.Reference += "~" }},
	garbling{alter: func(r *wire.Reply) { r.ID = "" }},
	garbling{alter: func(r *wire.Reply) { r.Amount++ }, reads: Mismatching},
	garbling{alter: func(r *wire.Reply) { r.Currency = "XTS" }, reads: Mismatching},
	garbling{alter: ifHold(func(r *wire.Reply) { r.Status = "PENDING" })},
	garbling{alter: ifHold(func(r *wire.Reply) { r.ExpiresAt = "tomorrow" })},
	garbling{damage: func(body []byte) []byte { return bytes.Replace(body, []byte(`"amount"`), []byte(`"value"`), 1) }},
)

// ifHold leaves a debit or a credit without its id instead.
func ifHold(alter func(*wire.Reply)) func(*wire.Reply) {
	return func(r *wire.Reply) {
		if r.Route.IsV2() {
			alter(r)
		} else {
			r.ID = ""
		}
	}
}

func (e *Effects) garble(rw http.ResponseWriter, encoder *jx.Encoder, reply wire.Reply) {
	choices := garblings
	if reply.DescribesMovement() {
		choices = movementGarblings
	}
	g := choices[e.variant%uint64(len(choices))]
	if g.alter != nil {
		g.alter(&reply)
	}
	status, body := reply.Encode(encoder), encoder.Bytes()
	if g.damage != nil {
		body = g.damage(body)
	} else if g.body != "" {
		body = []byte(g.body)
	}
	contentType := jsonType
	if body[0] == '<' {
		contentType = htmlType
	}
	rw.Header().Set(GarbledHeader, cmp.Or(g.reads, Unreadable))
	send(rw, cmp.Or(g.status, status), contentType, body)
}

func send(rw http.ResponseWriter, status int, contentType []string, body []byte) {
	rw.Header()["Content-Type"] = contentType
	rw.WriteHeader(status)
	_, _ = rw.Write(body) // This fails only if the caller has gone.
}
