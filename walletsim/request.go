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
	line
	fate
	route  route
	holdID string // of a call that names its hold by id
	key    string
	ttl    time.Duration
	flaw   string // why it is invalid

	due     time.Duration // when its next step is
	written *line         // its place in the journal, once it has ended

	// What the reply needs besides the line, as it was at the moment of the effect.
	hold               *hold
	status             holdStatus
	balance, available int64
}

// parse returns nil for a request that is not of the wallet API.
func (w *Wallet) parse(r *http.Request) *call {
	for i, shape := range routes {
		rest, hasPrefix := strings.CutPrefix(r.URL.Path, shape.prefix)
		subject, hasSuffix := strings.CutSuffix(rest, shape.suffix)
		if !hasPrefix || !hasSuffix || r.Method != shape.method || subject == "" || len(subject) > maxName ||
			strings.Contains(subject, "/") || w.config.V1Only && route(i) >= postHold {
			continue
		}
		c := &call{route: route(i), line: line{op: shape.op}}
		if shape.prefix == "/v2/holds/" {
			c.holdID = subject
		} else if c.account = w.accounts[subject]; c.account == nil { // the map never changes
			c.account = &account{Account: Account{No: subject}, missing: true}
		}
		if c.flaw = c.read(r); c.flaw != "" {
			c.preempted, c.reference, c.currency = invalidRequest, "", ""
		}
		return c
	}
	return nil
}

// read fills in the call, and says what is wrong with it.
func (c *call) read(r *http.Request) (flaw string) {
	if r.Method == http.MethodPost {
		if flaw := c.readBody(r.Body); flaw != "" {
			return flaw
		}
		if c.route >= postHold {
			if c.key = r.Header.Get("Idempotency-Key"); c.key == "" || len(c.key) > maxName {
				return "the Idempotency-Key header must have 1 to 255 bytes"
			}
		}
	} else if c.route == getDebits || c.route == getHolds {
		c.reference = r.URL.Query().Get("reference")
	}
	switch {
	case c.holdID != "" || c.route == getAccount:
	case c.reference == "" || len(c.reference) > maxName || !utf8.ValidString(c.reference):
		return "reference must have 1 to 255 bytes of UTF-8"
	case c.op == opLookup:
	case c.amount < 1 || c.amount > maxAmount:
		return "amount must be from 1 to 999999999999"
	case !isCurrency(c.currency):
		return "currency must be three capital letters"
	case c.op == opHold && c.ttl == 0:
		return "ttlSeconds must be from 1 to 31536000"
	}
	return ""
}

// reader is the scratch space for one body.
type reader struct {
	limit   io.LimitedReader
	body    bytes.Buffer
	decoder jx.Decoder
}

var readers = sync.Pool{New: func() any { return new(reader) }}

func (c *call) readBody(body io.Reader) (flaw string) {
	if body == nil {
		body = http.NoBody
	}
	r := readers.Get().(*reader)
	defer readers.Put(r)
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
		if c.currency = c.account.Currency; c.currency != string(currency) { // share the account's string
			c.currency = string(currency)
		}
	case "ttlSeconds":
		var seconds int64
		if seconds, err = wholeNumber(d); seconds >= 1 && seconds <= maxTTL {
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
