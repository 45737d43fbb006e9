package faulty

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"safeledger/walletsim/internal/wire"
)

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
	{body: `[]`},
	{body: `{"items":[1]}`},
	{body: `{"items":{}}`},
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
	garbling{damage: func(body []byte) []byte {
		return bytes.Replace(body, []byte(`,"currency"`), []byte(`.5,"currency"`), 1)
	}},
	garbling{alter: func(r *wire.Reply) { r.ID = ".." }},
	garbling{alter: func(r *wire.Reply) { r.ID += "\x00" }},
	garbling{alter: func(r *wire.Reply) { r.ID += "\xff" }},
	garbling{alter: func(r *wire.Reply) { r.ID += strings.Repeat("0", 255) }},
)

// garblingsOf lists the replies that would be in order for another call than this one.
func garblingsOf(reply wire.Reply) (wrong []garbling) {
	route := reply.Route
	refusal := func(code string) {
		wrong = append(wrong, garbling{status: http.StatusConflict, body: `{"code":` + code + `}`})
	}
	if route != wire.PostDebit && route != wire.PostHold {
		refusal(`"INSUFFICIENT_FUNDS"`)
	}
	if route != wire.PostDebit && route != wire.PostCredit {
		refusal(`"DUPLICATE_REFERENCE","debitId":"1","holdId":"1"`)
	}
	if route != wire.PostCapture && route != wire.PostRelease {
		refusal(`"HOLD_NOT_ACTIVE"`)
	}
	if !reply.DescribesMovement() {
		return wrong
	}
	if route.NamesHold() {
		wrong = append(wrong, garbling{alter: func(r *wire.Reply) { r.ID += "~" }})
	}
	switch route {
	case wire.GetDebits, wire.GetHolds: // It lists the movement twice.
		return append(wrong, garbling{damage: func(body []byte) []byte {
			item := body[len(`{"items":[`) : len(body)-len(`]}`)]
			return fmt.Appendf(nil, `{"items":[%s,%s]}`, item, item)
		}})
	case wire.PostHold, wire.PostRelease:
		wrong = append(wrong, garbling{alter: func(r *wire.Reply) { r.Status = "CAPTURED" }})
	case wire.PostCapture:
		wrong = append(wrong, garbling{alter: func(r *wire.Reply) { r.Status = "HELD" }})
	default:
	}
	return append(wrong, garbling{body: `{"items":[]}`})
}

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
	choices = slices.Concat(choices, garblingsOf(reply))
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
