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

// op is an operationId of the OpenAPI files, or a step that is not a request.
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

	pause   op = "pause"   // waits, and sends nothing meanwhile
	expiry  op = "expiry"  // waits for a hold to expire
	block   op = "block"   // blocks the account
	unblock op = "unblock" // lifts the block
)

// routes give what comes before and after the account number or hold id in each call's path.
var routes = map[op]struct{ prefix, suffix string }{
	readFunds: {"/v1/accounts/", ""},
	debit:     {"/v1/accounts/", "/debits"},
	findDebit: {"/v1/accounts/", "/debits"},
	credit:    {"/v1/accounts/", "/credits"},
	hold:      {"/v2/accounts/", "/holds"},
	findHold:  {"/v2/accounts/", "/holds"},
	readHold:  {"/v2/holds/", ""},
	capture:   {"/v2/holds/", "/capture"},
	release:   {"/v2/holds/", "/release"},
}

// creates reports whether the call makes a new debit, credit or hold.
func (o op) creates() bool   { return o == debit || o == credit || o == hold }
func (o op) moves() bool     { return o.creates() || o == capture || o == release }
func (o op) searches() bool  { return o == findDebit || o == findHold }
func (o op) namesHold() bool { return o == readHold || o == capture || o == release }

// creator is the call that makes the kind of movement which this call is about.
func (o op) creator() op {
	switch {
	case o == findDebit:
		return debit
	case o == findHold || o.namesHold():
		return hold
	}
	return o
}

func (o op) method() string {
	if o.moves() {
		return http.MethodPost
	}
	return http.MethodGet
}

// The API's codes and statuses.
const (
	insufficientFunds = "INSUFFICIENT_FUNDS"
	duplicate         = "DUPLICATE_REFERENCE"
	reused            = "REFERENCE_REUSED"
	currencyMismatch  = "CURRENCY_MISMATCH"
	notActive         = "HOLD_NOT_ACTIVE"
	accountNotFound   = "ACCOUNT_NOT_FOUND"
	holdNotFound      = "HOLD_NOT_FOUND"
	accountBlocked    = "ACCOUNT_BLOCKED"
	invalidRequest    = "INVALID_REQUEST"
	unavailable       = "UNAVAILABLE"

	held     = "HELD"
	captured = "CAPTURED"
	released = "RELEASED"
	expired  = "EXPIRED"
)

// statusOf is the HTTP status that each code comes with.
var statusOf = map[string]int{
	invalidRequest: http.StatusBadRequest, accountNotFound: http.StatusNotFound, holdNotFound: http.StatusNotFound,
	insufficientFunds: http.StatusConflict, duplicate: http.StatusConflict, notActive: http.StatusConflict,
	reused: http.StatusUnprocessableEntity, currencyMismatch: http.StatusUnprocessableEntity,
	accountBlocked: http.StatusLocked, unavailable: http.StatusServiceUnavailable,
}

// request is one call. One that names a hold by id also carries its reference and amount.
type request struct {
	op                              op
	account, reference, key, holdID string
	amount                          int64
	currency                        string
	ttl                             time.Duration
	patience                        time.Duration // from sending to its X-Deadline; default: tillPatience
	unsure                          bool          // an earlier copy may have taken effect
}

func (q request) path() string {
	route, name := routes[q.op], q.account
	if q.op.namesHold() {
		name = url.PathEscape(q.holdID)
	}
	path := route.prefix + name + route.suffix
	if q.op.searches() {
		path += "?reference=" + url.QueryEscape(q.reference)
	}
	return path
}

func (q request) call() string { return q.op.method() + " " + q.path() }

func (q request) body() []byte {
	if !q.op.moves() {
		return nil
	}
	fields := map[string]any{}
	if q.op.creates() {
		fields["reference"], fields["amount"], fields["currency"] = q.reference, q.amount, q.currency
	}
	if q.op == hold {
		fields["ttlSeconds"] = int64(q.ttl.Seconds())
	}
	body, _ := json.Marshal(fields) // strings and numbers cannot fail
	return body
}

// lookup is the call that shows what the request did. A credit has none.
func (q request) lookup() (request, bool) {
	o, has := map[op]op{debit: findDebit, hold: findHold, capture: readHold, release: readHold}[q.op]
	return request{op: o, account: q.account, reference: q.reference, holdID: q.holdID, amount: q.amount, currency: q.currency}, has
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

func refusal(code string) outcome { return outcome{status: statusOf[code], code: code} }

func (o outcome) funds() Funds { return Funds{o.balance, o.available, o.currency} }

// exchange is a request and what came of it.
type exchange struct {
	request
	sent, answered time.Time
	got            outcome
	expiresAt      time.Time
	reply          string    // the status and body, redacted and safe to print
	problem        string    // what kept the wallet from answering: the network, a gateway, its load or our credentials
	unreadable     string    // why the service could not read the answer
	stage          int       // which stage of the trial sent it, from 1
	racing         bool      // whether its stage had other lanes
	since          time.Time // when the first copy that may have taken effect was sent
}

// isAnswer reports whether the reply is a success or a refusal that the contracts can judge.
func (x exchange) isAnswer() bool { return x.problem == "" && x.unreadable == "" }

// unclear reports whether the reply leaves the caller without what it asked to know.
func (x exchange) unclear() bool { return !x.isAnswer() || x.op == readFunds && x.got.code != "" }

func (x exchange) whyUnclear() string {
	switch {
	case x.problem != "":
		return x.problem
	case x.unreadable != "":
		return fmt.Sprintf("the reply to %s cannot be read: %s", x.call(), x.unreadable)
	}
	return fmt.Sprintf("the wallet answered %s with %s", x.call(), x.reply)
}

// turnedAway reports a 429 or the wallet's own UNAVAILABLE, which promise that nothing moved.
func (x exchange) turnedAway() bool {
	return x.got.status == http.StatusTooManyRequests || x.got == refusal(unavailable)
}

func (x exchange) credentialsRefused() bool {
	status := x.got.status
	return status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusProxyAuthRequired
}

// mayHaveMoved reports whether the request may take effect although the reply does not say so.
func (x exchange) mayHaveMoved() bool {
	return x.op.moves() && x.unclear() && !x.turnedAway() && !x.credentialsRefused()
}

// describe puts an outcome of the request into a few words.
func (q request) describe(o outcome) string {
	switch {
	case o.status/100 != 2:
		return strings.TrimSpace(fmt.Sprint(o.status, " ", o.code, " ", o.id))
	case q.op == readFunds:
		return o.funds().String()
	case o.items > 1:
		return fmt.Sprint(o.items, " items")
	case o.items == 0 && q.op.searches():
		return "an empty list"
	}
	return strings.TrimSpace(fmt.Sprintf("%d %s for %d %s under %s %s", o.status, cmp.Or(o.id, "with a new id"), o.amount, o.currency, o.reference, o.state))
}
