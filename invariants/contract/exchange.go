package contract

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// op is an operationId of the OpenAPI files, or a step that is not a request: pause waits for
// a time, and expiry waits for a hold to expire.
type op string

const (
	readFunds op = "getAccount"
	debit     op = "debit"
	findDebit op = "findDebits"
	credit    op = "credit"
	hold      op = "hold"
	findHold  op = "findHolds"
	readHold  op = "getHold"
	capture   op = "capture"
	release   op = "release"

	pause  op = "pause"
	expiry op = "expiry"
)

// The API's codes and statuses.
const (
	insufficientFunds = "INSUFFICIENT_FUNDS"
	duplicate         = "DUPLICATE_REFERENCE"
	reused            = "REFERENCE_REUSED"
	currencyMismatch  = "CURRENCY_MISMATCH"
	notActive         = "HOLD_NOT_ACTIVE"

	held     = "HELD"
	captured = "CAPTURED"
	released = "RELEASED"
	expired  = "EXPIRED"
)

// request is one call. One that names a hold by id also carries its reference and amount.
type request struct {
	op                              op
	account, reference, key, holdID string
	amount                          int64
	currency                        string
	ttl                             time.Duration
}

func (q request) path() string {
	v1, v2, byID := "/v1/accounts/"+q.account, "/v2/accounts/"+q.account, "/v2/holds/"+url.PathEscape(q.holdID)
	query := "?reference=" + url.QueryEscape(q.reference)
	return map[op]string{
		readFunds: v1, debit: v1 + "/debits", findDebit: v1 + "/debits" + query, credit: v1 + "/credits",
		hold: v2 + "/holds", findHold: v2 + "/holds" + query, readHold: byID, capture: byID + "/capture", release: byID + "/release",
	}[q.op]
}

// creates reports whether the request makes a new debit, credit or hold.
func (q request) creates() bool { return q.op == debit || q.op == credit || q.op == hold }

func (q request) method() string {
	if q.creates() || q.op == capture || q.op == release {
		return http.MethodPost
	}
	return http.MethodGet
}

func (q request) body() []byte {
	if q.method() == http.MethodGet {
		return nil
	}
	fields := map[string]any{}
	if q.creates() {
		fields["reference"], fields["amount"], fields["currency"] = q.reference, q.amount, q.currency
	}
	if q.op == hold {
		fields["ttlSeconds"] = int64(q.ttl.Seconds())
	}
	body, _ := json.Marshal(fields) // strings and numbers cannot fail
	return body
}

// outcome is the part of a reply that the contracts speak of. Two replies that mean the same
// have equal outcomes, so == compares them.
type outcome struct {
	status              int
	code                string
	items               int // of a lookup; the first one fills the fields below
	id, state           string
	reference, currency string
	amount              int64
	balance, available  int64
}

func (o outcome) funds() string {
	return fmt.Sprintf("balance %d, available %d", o.balance, o.available)
}

// exchange is a request and what came of it.
type exchange struct {
	request
	sent, answered time.Time
	got            outcome
	roundedExpiry  bool   // expiresAt is in whole seconds
	reply          string // the status and body, redacted and safe to print
	problem        string // why the reply says nothing about any contract
	schemaError    string // how the reply departs from the OpenAPI files
	stage          int    // which stage of the trial sent it, from 1
	racing         bool   // whether its stage had other requests
}

// unclear reports whether the reply cannot be relied on to say what the request did.
func (x exchange) unclear() bool { return x.problem != "" || x.schemaError != "" }

// rejected reports a problem after which the request has certainly moved nothing, and which
// asking again will not cure.
func (x exchange) rejected() bool {
	return x.problem != "" && x.got.status/100 == 4 && x.got.status != http.StatusRequestTimeout && x.got.status != http.StatusTooManyRequests
}

type wireReply struct {
	Code, Status, Reference, Currency    string
	DebitID, CreditID, HoldID, ExpiresAt string
	Amount, Balance, Available           int64
	Items                                []wireReply
}

// parseReply keeps only the fields that the API defines for this reply, since a wallet may add others.
func (x *exchange) parseReply(status int, body []byte) {
	var w wireReply
	_ = json.Unmarshal(body, &w) // schemaMismatch reports a malformed body.
	x.got.status = status
	if status/100 == 2 && (x.op == findDebit || x.op == findHold) {
		x.got.items = len(w.Items)
		if len(w.Items) == 0 {
			return
		}
		w = w.Items[0]
	}
	id := map[op]string{debit: w.DebitID, findDebit: w.DebitID, credit: w.CreditID}
	switch _, v1 := id[x.op]; {
	case status/100 != 2:
		x.got.code = w.Code
		if w.Code == duplicate {
			x.got.id = id[x.op]
		}
	case x.op == readFunds:
		x.got.balance, x.got.available, x.got.currency = w.Balance, w.Available, w.Currency
	default:
		x.got.id, x.got.reference, x.got.amount, x.got.currency = id[x.op], w.Reference, w.Amount, w.Currency
		if !v1 {
			expiresAt, _ := time.Parse(time.RFC3339, w.ExpiresAt) // schemaMismatch reports a malformed time.
			x.got.id, x.got.state = w.HoldID, w.Status
			x.roundedExpiry = expiresAt.Nanosecond() == 0
		}
	}
}

// describe puts an outcome of the request into a few words.
func (q request) describe(o outcome) string {
	switch {
	case o.status/100 != 2:
		return strings.TrimSpace(fmt.Sprint(o.status, " ", o.code, " ", o.id))
	case q.op == readFunds:
		return o.funds()
	case o.items > 1:
		return fmt.Sprint(o.items, " items")
	case o.items == 0 && (q.op == findDebit || q.op == findHold):
		return "an empty list"
	}
	return strings.TrimSpace(fmt.Sprintf("%d %s for %d %s under %s %s", o.status, cmp.Or(o.id, "with a new id"), o.amount, o.currency, o.reference, o.state))
}
