package wire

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

// These limits on a request are all far above real use.
const (
	MaxAmount     = 999_999_999_999
	MaxBodyBytes  = 16 << 10
	maxTTLSeconds = 365 * 24 * 60 * 60 // a year
	maxNameBytes  = 255                // of a reference or key
)

// Request is what a caller asked for.
type Request struct {
	Route           Route
	Account, HoldID string // The path gives one of the two.
	Key             string
	Reference       string
	Amount          int64
	Currency        string
	TTL             time.Duration
	InvalidReason   string // empty if the request is valid
}

// ReadRequest reads r, and consumes its body. ofAPI is false if r matches no route. An invalid
// request has no Reference or Currency, because they could be of any length.
func ReadRequest(r *http.Request) (q Request, ofAPI bool) {
	route, subject, ofAPI := match(r)
	if !ofAPI {
		return q, false
	}
	q.Route = route
	if route.NamesHold() {
		q.HoldID = subject
	} else {
		q.Account = subject
	}
	if q.InvalidReason = q.read(r); q.InvalidReason != "" {
		q.Reference, q.Currency = "", ""
	}
	return q, true
}

// read fills in the fields that are not in the path. It returns why the request is invalid, or "".
func (q *Request) read(r *http.Request) (invalidReason string) {
	if r.Method == http.MethodPost {
		if invalidReason := q.readBody(r.Body); invalidReason != "" {
			return invalidReason
		}
		if q.Route.IsV2() {
			q.Key = r.Header.Get("Idempotency-Key")
			if q.Key == "" || len(q.Key) > maxNameBytes {
				return "the Idempotency-Key header must have 1 to 255 bytes"
			}
		}
	} else if q.Route.isSearch() {
		q.Reference = r.URL.Query().Get("reference")
	}
	switch {
	case q.HoldID != "" || q.Route == GetAccount: // These have no fields to check.
	case q.Reference == "" || len(q.Reference) > maxNameBytes || !utf8.ValidString(q.Reference):
		return "reference must have 1 to 255 bytes of UTF-8"
	case q.Route.Op() == OpLookup: // A lookup has only a reference.
	case q.Amount < 1 || q.Amount > MaxAmount:
		return "amount must be from 1 to 999999999999"
	case !IsCurrency(q.Currency):
		return "currency must be three capital letters"
	case q.Route.Op() == OpHold && q.TTL == 0:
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

func (q *Request) readBody(body io.Reader) (invalidReason string) {
	if body == nil {
		body = http.NoBody
	}
	r := bodyReaders.Get().(*bodyReader)
	defer bodyReaders.Put(r)
	r.limit = io.LimitedReader{R: body, N: MaxBodyBytes + 1}
	r.body.Reset()
	if _, err := r.body.ReadFrom(&r.limit); err != nil || r.limit.N == 0 {
		return "the body is incomplete, or over 16 KiB"
	}
	r.decoder.ResetBytes(r.body.Bytes())
	if err := r.decoder.ObjBytes(q.readField); err != nil {
		return "the body is not the JSON object expected: " + err.Error()
	}
	if r.decoder.Skip() != io.EOF { //nolint:errorlint // a wrapped EOF is a truncated second value
		return "the body goes on after its JSON object"
	}
	return ""
}

func (q *Request) readField(d *jx.Decoder, name []byte) (err error) {
	if q.HoldID != "" {
		return d.Skip()
	}
	switch string(name) {
	case "reference":
		q.Reference, err = d.Str()
	case "amount":
		q.Amount, err = wholeNumber(d)
	case "currency":
		q.Currency, err = d.Str()
	case "ttlSeconds":
		var seconds int64
		seconds, err = wholeNumber(d)
		if seconds >= 1 && seconds <= maxTTLSeconds {
			q.TTL = time.Duration(seconds) * time.Second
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

// IsCurrency reports whether s is three capital letters.
func IsCurrency(s string) bool {
	return len(s) == 3 && !strings.ContainsFunc(s, func(r rune) bool { return r < 'A' || r > 'Z' })
}
