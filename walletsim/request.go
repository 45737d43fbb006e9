package walletsim

import (
	"bytes"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

type route uint8

const (
	postDebit route = iota
	postCredit
	getDebits
	getAccount
	postHold // this one and the rest are v2
	postCapture
	postRelease
	getHolds
	getHold
)

func (r route) isV2() bool { return r >= postHold }

// routes is matched by hand, because ServeMux alone would cost as much as the rest of a debit.
var routes = [...]struct {
	method, prefix, suffix string
	op                     op
}{
	postDebit:   {http.MethodPost, "/v1/accounts/", "/debits", opDebit},
	postCredit:  {http.MethodPost, "/v1/accounts/", "/credits", opCredit},
	getDebits:   {http.MethodGet, "/v1/accounts/", "/debits", opLookup},
	getAccount:  {http.MethodGet, "/v1/accounts/", "", opLookup},
	postHold:    {http.MethodPost, "/v2/accounts/", "/holds", opHold},
	postCapture: {http.MethodPost, "/v2/holds/", "/capture", opCapture},
	postRelease: {http.MethodPost, "/v2/holds/", "/release", opRelease},
	getHolds:    {http.MethodGet, "/v2/accounts/", "/holds", opLookup},
	getHold:     {http.MethodGet, "/v2/holds/", "", opLookup},
}

// call is one API request, from its receipt to its reply.
type call struct {
	journalLine
	faultEffects
	route         route
	holdID        string // of a call that names its hold by id
	key           string
	ttl           time.Duration
	invalidReason string // empty if the request is valid

	due       time.Duration // when its next step runs, if it is postponed
	journaled *journalLine  // its place in the journal, once it has ended

	// The rest is what the reply needs besides the journal line, as it was at the moment of the
	// effect.
	hold               *hold
	status             holdStatus
	balance, available int64
}

// parse returns nil for a request that is not of the wallet API.
func (w *Wallet) parse(r *http.Request) *call {
	for i, shape := range routes {
		rest, hasPrefix := strings.CutPrefix(r.URL.Path, shape.prefix)
		subject, hasSuffix := strings.CutSuffix(rest, shape.suffix)
		if !hasPrefix || !hasSuffix || r.Method != shape.method || subject == "" || len(subject) > maxNameBytes ||
			strings.Contains(subject, "/") || w.config.V1Only && route(i).isV2() {
			continue
		}
		c := &call{route: route(i), journalLine: journalLine{op: shape.op}}
		if shape.prefix == "/v2/holds/" {
			c.holdID = subject
		} else {
			c.account = w.accountOrPlaceholder(subject)
		}
		c.invalidReason = c.read(r)
		if c.invalidReason != "" {
			c.forcedResult = invalidRequest
			c.reference, c.currency = "", ""
		}
		return c
	}
	return nil
}

// accountOrPlaceholder needs no lock, because the map of accounts never changes.
func (w *Wallet) accountOrPlaceholder(no string) *account {
	if a := w.accounts[no]; a != nil {
		return a
	}
	return &account{Account: Account{No: no}, missing: true}
}

// read fills in the call from the request. It returns why the request is invalid, or "".
func (c *call) read(r *http.Request) (invalidReason string) {
	if r.Method == http.MethodPost {
		if invalidReason := c.readBody(r.Body); invalidReason != "" {
			return invalidReason
		}
		if c.route.isV2() {
			c.key = r.Header.Get("Idempotency-Key")
			if c.key == "" || len(c.key) > maxNameBytes {
				return "the Idempotency-Key header must have 1 to 255 bytes"
			}
		}
	} else if c.route == getDebits || c.route == getHolds {
		c.reference = r.URL.Query().Get("reference")
	}
	switch {
	case c.holdID != "" || c.route == getAccount: // These have no fields to check.
	case c.reference == "" || len(c.reference) > maxNameBytes || !utf8.ValidString(c.reference):
		return "reference must have 1 to 255 bytes of UTF-8"
	case c.op == opLookup: // A lookup has only a reference.
	case c.amount < 1 || c.amount > maxAmount:
		return "amount must be from 1 to 999999999999"
	case !isCurrency(c.currency):
		return "currency must be three capital letters"
	case c.op == opHold && c.ttl == 0:
		return "ttlSeconds must be from 1 to 31536000"
	}
	return ""
}

// bodyReader is the scratch space for reading one body. It is pooled to save allocations on
// every request.
type bodyReader struct {
	limit   io.LimitedReader
	body    bytes.Buffer
	decoder jx.Decoder
}

var bodyReaders = sync.Pool{New: func() any { return new(bodyReader) }}

func (c *call) readBody(body io.Reader) (invalidReason string) {
	if body == nil {
		body = http.NoBody
	}
	r := bodyReaders.Get().(*bodyReader)
	defer bodyReaders.Put(r)
	r.limit = io.LimitedReader{R: body, N: maxBodyBytes + 1}
	r.body.Reset()
	if _, err := r.body.ReadFrom(&r.limit); err != nil || r.limit.N == 0 {
		return "the body is incomplete, or over 16 KiB"
	}
	r.decoder.ResetBytes(r.body.Bytes())
	if err := r.decoder.ObjBytes(c.readField); err != nil {
		return "the body is not the JSON object expected: " + err.Error()
	}
	if r.decoder.Skip() != io.EOF { //nolint:errorlint // a wrapped EOF is a truncated second value
		return "the body goes on after its JSON object"
	}
	return ""
}

func (c *call) readField(d *jx.Decoder, name []byte) (err error) {
	if c.holdID != "" {
		return d.Skip()
	}
	switch string(name) {
	case "reference":
		c.reference, err = d.Str()
	case "amount":
		c.amount, err = wholeNumber(d)
	case "currency":
		var currency []byte
		currency, err = d.StrBytes()
		// Reuse the account's string where it is equal, to save an allocation for each journal line.
		c.currency = c.account.Currency
		if c.currency != string(currency) {
			c.currency = string(currency)
		}
	case "ttlSeconds":
		var seconds int64
		seconds, err = wholeNumber(d)
		if seconds >= 1 && seconds <= maxTTLSeconds {
			c.ttl = time.Duration(seconds) * time.Second
		}
	default:
		err = d.Skip()
	}
	return err
}

// wholeNumber does not use jx's Int64, which lets some overflows wrap around.
func wholeNumber(d *jx.Decoder) (int64, error) {
	raw, err := d.Raw()
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(string(bytes.TrimSpace(raw)), 10, 64)
}
