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
	switch c.harm {
	case replaced:
		status := gatewayStatuses[c.luck%uint64(len(gatewayStatuses))]
		if status == http.StatusFound {
			rw.Header().Set("Location", "/maintenance")
		}
		rw.WriteHeader(status)
	case garbled:
		w.garble(rw, e, *c)
	default:
		status := w.encode(e, c)
		if c.result == rateLimited {
			rw.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(c.retryAfter.Seconds()))))
		}
		send(rw, status, jsonType, e.Bytes())
	}
}

// garble sends what a careful client must refuse to believe. It never sends a
// well-formed wrong answer, against which no client has a defence.
func (w *Wallet) garble(rw http.ResponseWriter, e *jx.Encoder, c call) {
	const truncated, html, oddStatus, oddCode, otherReference, otherAmount = 0, 1, 2, 3, 4, 5
	form := c.luck % otherReference
	if results[c.result].status == 0 && c.id != "" {
		form = c.luck % (otherAmount + 1)
	}
	if form == otherAmount && c.op != opLookup {
		c.amount++
	} else if form >= otherReference {
		// A lookup's other amount would be a credible report of a reused reference.
		c.reference += "~"
	}
	status := w.encode(e, &c)
	switch body := e.Bytes(); form {
	case truncated:
		send(rw, status, jsonType, body[:len(body)/2])
	case html:
		send(rw, status, htmlType, []byte("<html><body>Please sign in.</body></html>"))
	case oddStatus:
		send(rw, http.StatusTeapot, jsonType, []byte("{}"))
	case oddCode:
		send(rw, http.StatusConflict, jsonType, []byte(`{"code":"LEDGER_BUSY"}`))
	default:
		send(rw, status, jsonType, body)
	}
}

func send(rw http.ResponseWriter, status int, contentType []string, body []byte) {
	rw.Header()["Content-Type"] = contentType
	rw.WriteHeader(status)
	_, _ = rw.Write(body) // a caller that has gone needs no telling
}

// encode writes the true reply to a call, and returns its status.
func (w *Wallet) encode(e *jx.Encoder, c *call) (status int) {
	e.ObjStart()
	defer e.ObjEnd()
	switch refusal := results[c.result]; {
	case refusal.status != 0:
		text(e, "code", refusal.code)
		switch c.result {
		case duplicate:
			text(e, c.idField(), c.id)
		case invalidRequest:
			text(e, "detail", c.flaw)
		}
		return refusal.status
	case c.route == getAccount:
		number(e, "balance", c.balance)
		number(e, "available", c.available)
		text(e, "currency", c.currency)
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
	text(e, c.idField(), c.id)
	text(e, "reference", c.reference)
	number(e, "amount", c.amount)
	text(e, "currency", c.currency)
	if c.hold != nil {
		text(e, "status", statusNames[c.status])
		text(e, "expiresAt", w.start.Add(c.hold.expiresAt).UTC().Format(time.RFC3339Nano))
	}
}

func (c *call) idField() string {
	switch {
	case c.route >= postHold:
		return "holdId"
	case c.route == postCredit:
		return "creditId"
	}
	return "debitId"
}

func text(e *jx.Encoder, name, value string) {
	e.FieldStart(name)
	e.Str(value)
}

func number(e *jx.Encoder, name string, value int64) {
	e.FieldStart(name)
	e.Int64(value)
}
