package chaos

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios"
)

// ask is one request that a till is about to make.
type ask struct {
	kind, form  string
	instance    int          // A number past the last instance wraps round to the first.
	until       history.Time // when the till stops waiting
	id          string       // of the payment or the reversal, for a request that names one
	reversalKey string       // if it is not the sale's key
}

// draft is a request in the making.
type draft struct {
	method, path, query, body string
	header                    http.Header
	traced                    bool
	stalls                    bool // Its body is a stalledBody.
}

// The forms of a request that all mean the same. A till with quirks draws one each time.
const (
	quotedKey     = "quoted-key"
	lowerCurrency = "lower-currency"
	looseJSON     = "loose-json"
	longestBody   = "longest-body"
	clockDeadline = "clock-deadline"
	junkHeaders   = "junk-headers"
	traced        = "traced"
	nullID        = "null-id"
	byID          = "by-id"
)

var spellings = map[string][]string{
	history.Pay:           {"", quotedKey, lowerCurrency, looseJSON, longestBody, clockDeadline, junkHeaders, traced},
	history.PayChanged:    {"amount", "account", "currency"},
	history.Reverse:       {"", quotedKey, nullID},
	history.PaymentStatus: {"", quotedKey, byID},
}

// The trace context of a traced request.
const (
	TraceParent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
)

// TraceState is as long as a service must pass on. A till may send more entries after it.
var TraceState = "till=1,shop=" + strings.Repeat("2", 500)

// Every request shares this header value, which saves allocating it each time.
var jsonType = []string{"application/json"}

// write turns what a till asks into a request.
func (t *till) write(a ask) draft {
	d := draft{method: http.MethodGet, header: http.Header{"Authorization": t.credentials(t.plan.Scope)}}
	key := t.record.Key
	if a.form == quotedKey {
		key = strconv.Quote(" " + key + " ")
	}
	switch a.kind {
	case history.Pay, history.PayChanged:
		d.post("/v1/payments", key, t.saleBody(a))
		if t.addDeadline(&d, a); a.form == longestBody {
			d.body = padded(d.body, maxRequestBody)
		}
	case history.Reverse:
		target := `{"originalIdempotencyKey":` + strconv.Quote(key) + `}`
		switch a.form {
		case nullID:
			target = `{"paymentId":null,` + target[1:]
		case byID:
			target = `{"paymentId":"` + a.id + `"}`
		}
		d.post("/v1/reversals", cmp.Or(a.reversalKey, key), target)
	case history.PaymentStatus:
		if d.path = "/v1/payments/" + a.id; a.form != byID {
			d.path, d.query = "/v1/payments", "idempotencyKey="+url.QueryEscape(key)
		}
	case history.ReverseStatus:
		d.path = "/v1/reversals/" + a.id
	case history.Improper:
		improper[a.form](&d, t, a.id)
		if a.reversalKey != "" {
			d.header.Set("Idempotency-Key", a.reversalKey)
		}
	}
	return d
}

// maxRequestBody is the till API's limit on a body, in bytes.
const maxRequestBody = 16 << 10

// padded is a body with spaces before it, so that it has a length.
func padded(body string, length int) string { return strings.Repeat(" ", length-len(body)) + body }

func (d *draft) post(path, key, body string) {
	d.method, d.path, d.body = http.MethodPost, path, body
	d.header["Content-Type"], d.header["Idempotency-Key"] = jsonType, []string{key}
}

func (t *till) saleBody(a ask) string {
	account, amount, currency := t.record.Account, t.record.Amount, t.record.Currency
	switch {
	case a.form == lowerCurrency:
		currency = strings.ToLower(currency)
	case a.form == looseJSON:
		return fmt.Sprintf("\uFEFF {\r\n\t\"currency\": %q, \"amount\" : %d , \"accountNo\": %q }\n", currency, amount, account)
	case a.form == "account":
		account = strings.ToLower(account)
	case a.form == "currency" && currency == "CHF":
		currency = "SEK"
	case a.form == "currency":
		currency = "CHF"
	case a.kind == history.PayChanged:
		amount = amount%scenarios.MaxAmount + 1 // a different amount that is still valid
	}
	return `{"accountNo":"` + account + `","amount":` + strconv.FormatInt(amount, 10) + `,"currency":"` + currency + `"}`
}

func (t *till) addDeadline(d *draft, a ask) {
	wait := a.until - t.now()
	if t.record.Deadline > 0 {
		wait = min(wait, t.record.Deadline)
	}
	d.header["Request-Deadline-Ms"] = []string{strconv.FormatInt(wait.Milliseconds(), 10)}
	switch a.form {
	case clockDeadline: // The earlier of two deadlines wins.
		millis := time.Now().Add(wait).UnixMilli()
		d.header.Set("X-Deadline", fmt.Sprintf("%d.%03d", millis/1000, millis%1000))
		d.header.Set("Request-Deadline-Ms", "60000")
	case junkHeaders:
		junk := []string{"soon", "NaN", "-Inf", "1e999"}
		d.header.Set("X-Deadline", junk[t.plan.number%len(junk)])
		d.header.Set("Traceparent", "not a trace")
		d.header.Set("Tracestate", strings.Repeat("x", 600))
	case traced:
		d.traced = true
		d.header.Set("Traceparent", TraceParent)
		d.header["Tracestate"] = append(strings.Split(TraceState, ","), "more=3")[:2+t.plan.number%2]
	}
}
