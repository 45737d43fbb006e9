package walletsim

import (
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/go-faster/jx"
)

var (
	jsonType = []string{"application/json"}
	htmlType = []string{"text/html"}

	gatewayStatuses = [...]int{
		http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable,
		http.StatusGatewayTimeout, http.StatusFound,
	}
)

func (w *Wallet) reply(rw http.ResponseWriter, c *call) {
	e := jx.GetEncoder()
	defer jx.PutEncoder(e)
	switch c.replyFault {
	case replyReplaced:
		status := gatewayStatuses[c.variant%uint64(len(gatewayStatuses))]
		if status == http.StatusFound {
			rw.Header().Set("Location", "/maintenance")
		}
		rw.WriteHeader(status)
	case replyGarbled:
		w.garble(rw, e, *c)
	default:
		status := w.encode(e, c)
		if c.result == rateLimited {
			rw.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(c.retryAfter.Seconds()))))
		}
		send(rw, status, jsonType, e.Bytes())
	}
}

// The ways to garble a reply. Their order decides which one a seed picks.
const (
	truncatedBody = iota
	htmlBody
	unlistedStatus
	unlistedCode
	otherReference // This and otherAmount need a reply that describes a movement.
	otherAmount
	garbleForms // how many there are
)

// garble sends a reply that a careful client must treat as ambiguous. It never
// sends a well-formed wrong answer, against which no client has a defence.
func (w *Wallet) garble(rw http.ResponseWriter, e *jx.Encoder, c call) {
	form := c.variant % otherReference // one of the forms before otherReference
	if describesMovement := results[c.result].status == 0 && c.id != ""; describesMovement {
		form = c.variant % garbleForms
	}
	if form == otherAmount && c.op != opLookup {
		c.amount++
	} else if form >= otherReference {
		// A lookup gets another reference instead of another amount, because
		// another amount would be a credible report of a reused reference.
		c.reference += "~"
	}
	status := w.encode(e, &c)
	switch body := e.Bytes(); form {
	case truncatedBody:
		send(rw, status, jsonType, body[:len(body)/2])
	case htmlBody:
		send(rw, status, htmlType, []byte("<html><body>Please sign in.</body></html>"))
	case unlistedStatus:
		send(rw, http.StatusTeapot, jsonType, []byte("{}"))
	case unlistedCode:
		send(rw, http.StatusConflict, jsonType, []byte(`{"code":"LEDGER_BUSY"}`))
	default:
		send(rw, status, jsonType, body)
	}
}

func send(rw http.ResponseWriter, status int, contentType []string, body []byte) {
	rw.Header()["Content-Type"] = contentType
	rw.WriteHeader(status)
	_, _ = rw.Write(body) // this fails only if the caller has gone
}

// encode writes the true reply to a call, and returns its status.
func (w *Wallet) encode(e *jx.Encoder, c *call) (status int) {
	e.ObjStart()
	defer e.ObjEnd()
	switch refusal := results[c.result]; {
	case refusal.status != 0:
		encodeString(e, "code", refusal.code)
		switch c.result {
		case duplicate:
			encodeString(e, c.idField(), c.id)
		case invalidRequest:
			encodeString(e, "detail", c.invalidReason)
		}
		return refusal.status
	case c.route == getAccount:
		encodeInt(e, "balance", c.balance)
		encodeInt(e, "available", c.available)
		encodeString(e, "currency", c.currency)
	case c.route == getDebits || c.route == getHolds:
		e.FieldStart("items")
		e.ArrStart()
		if c.result == found {
			e.Obj(func(e *jx.Encoder) { w.encodeMovement(e, c) })
		}
		e.ArrEnd()
	default:
		w.encodeMovement(e, c)
		if c.holdID == "" {
			return http.StatusCreated
		}
	}
	return http.StatusOK
}

func (w *Wallet) encodeMovement(e *jx.Encoder, c *call) {
	encodeString(e, c.idField(), c.id)
	encodeString(e, "reference", c.reference)
	encodeInt(e, "amount", c.amount)
	encodeString(e, "currency", c.currency)
	if c.hold != nil {
		encodeString(e, "status", statusNames[c.status])
		encodeString(e, "expiresAt", w.start.Add(c.hold.expiresAt).UTC().Format(time.RFC3339Nano))
	}
}

func (c *call) idField() string {
	switch {
	case c.route.isV2():
		return "holdId"
	case c.route == postCredit:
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
