package wire

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/go-faster/jx"
)

// Reply is what a wallet answers. Its Route and Result decide which of the other fields are sent.
type Reply struct {
	Route  Route
	Result Result

	ID, Reference      string // of a debit, credit or hold
	Amount             int64
	Currency           string
	Status, ExpiresAt  string // of a hold
	Balance, Available int64  // of an account
	Detail             string // why a request is invalid
}

// DescribesMovement reports whether the reply is a success that shows a debit, credit or hold.
func (r *Reply) DescribesMovement() bool { return results[r.Result].status == 0 && r.ID != "" }

// Encode writes the reply's body, and returns its HTTP status.
func (r *Reply) Encode(e *jx.Encoder) (status int) {
	e.ObjStart()
	defer e.ObjEnd()
	switch refusal := results[r.Result]; {
	case refusal.status != 0:
		encodeString(e, "code", refusal.code)
		switch r.Result {
		case Duplicate:
			encodeString(e, r.Route.idField(), r.ID)
		case InvalidRequest:
			encodeString(e, "detail", r.Detail)
		}
		return refusal.status
	case r.Route == GetAccount:
		encodeInt(e, "balance", r.Balance)
		encodeInt(e, "available", r.Available)
		encodeString(e, "currency", r.Currency)
	case r.Route.isSearch():
		e.FieldStart("items")
		e.ArrStart()
		if r.Result == Found {
			e.Obj(r.encodeMovement)
		}
		e.ArrEnd()
	default:
		r.encodeMovement(e)
	}
	return r.Route.successStatus()
}

func (r *Reply) encodeMovement(e *jx.Encoder) {
	encodeString(e, r.Route.idField(), r.ID)
	encodeString(e, "reference", r.Reference)
	encodeInt(e, "amount", r.Amount)
	encodeString(e, "currency", r.Currency)
	if r.Route.IsV2() {
		encodeString(e, "status", r.Status)
		encodeString(e, "expiresAt", r.ExpiresAt)
	}
}

func (r Route) successStatus() int {
	if r == PostDebit || r == PostCredit || r == PostHold {
		return http.StatusCreated
	}
	return http.StatusOK
}

func (r Route) idField() string {
	switch {
	case r.IsV2():
		return "holdId"
	case r == PostCredit:
		return "creditId"
	}
	return "debitId"
}

func encodeString(e *jx.Encoder, name, value string) {
	e.FieldStart(name)
	e.Str(value)
}

func encodeInt(e *jx.Encoder, name string, value int64) {
	e.FieldStart(name)
	e.Int64(value)
}

// replyBody is a JSON object of a reply. Its fields are read by their exact names, and one of
// another type counts as absent, because a wallet may add any fields of its own.
type replyBody map[string]json.RawMessage

func field[V any](b replyBody, name string) (value V) {
	_ = json.Unmarshal(b[name], &value) // A failure leaves the zero value.
	return value
}

// ReadReply reads a wallet's reply to a request on the route. Every successful POST reads as
// Applied, because a replayed reply is the same as the first one.
func ReadReply(route Route, status int, text []byte) Reply {
	unknown := Reply{Route: route, Result: Unknown}
	if status == http.StatusTooManyRequests { // It needs no body.
		return Reply{Route: route, Result: RateLimited}
	}
	var body replyBody
	if json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &body) != nil {
		return unknown
	}
	items := field[[]replyBody](body, "items")
	switch {
	case status != route.successStatus():
		for result, refusal := range results {
			if refusal.status == status && refusal.code == field[string](body, "code") {
				return body.reply(route, Result(result))
			}
		}
		return unknown
	case route == GetAccount:
		return body.reply(route, Found)
	case route.isSearch() && items == nil:
		return unknown
	case route.isSearch() && len(items) == 0:
		return Reply{Route: route, Result: NotFound}
	case route.isSearch():
		body = items[0]
	}
	reply := body.reply(route, Applied)
	if route.Op() == OpLookup {
		reply.Result = Found
	}
	if reply.ID == "" {
		return unknown
	}
	return reply
}

func (b replyBody) reply(route Route, result Result) Reply {
	text := func(name string) string { return field[string](b, name) }
	return Reply{
		Route: route, Result: result, ID: text(route.idField()), Reference: text("reference"), Amount: field[int64](b, "amount"),
		Currency: strings.ToUpper(text("currency")), Status: text("status"), ExpiresAt: text("expiresAt"),
		Balance: field[int64](b, "balance"), Available: field[int64](b, "available"), Detail: text("detail"),
	}
}
