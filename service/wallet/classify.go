package wallet

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

// The operations, as metrics and logs name them.
const (
	OpDebit   = "debit"
	OpHold    = "hold"
	OpLookup  = "lookup"
	OpCredit  = "credit"
	OpCapture = "capture"
	OpRelease = "release"
)

// Operations lists them all.
var Operations = []string{OpDebit, OpHold, OpLookup, OpCredit, OpCapture, OpRelease}

const holdNotFound = "HOLD_NOT_FOUND"

// operation lists the replies that one call may get. Any other is Ambiguous.
type operation struct {
	name     string
	success  int
	list     bool     // the body is {"items": [...]}
	id       string   // the field that names the movement
	statuses []string // that a hold may show
	refusals []string
}

var (
	anyStatus   = []string{Held, Captured, Released, Expired}
	saleRefused = []string{"INSUFFICIENT_FUNDS", "ACCOUNT_BLOCKED", "ACCOUNT_NOT_FOUND", "CURRENCY_MISMATCH"}
	holdRefused = []string{"HOLD_NOT_ACTIVE", holdNotFound}

	debit     = operation{name: OpDebit, success: http.StatusCreated, id: "debitId", refusals: saleRefused}
	credit    = operation{name: OpCredit, success: http.StatusCreated, id: "creditId", refusals: saleRefused[1:]}
	hold      = operation{name: OpHold, success: http.StatusCreated, id: "holdId", statuses: []string{Held}, refusals: saleRefused}
	capture   = operation{name: OpCapture, success: http.StatusOK, id: "holdId", statuses: []string{Captured}, refusals: holdRefused}
	release   = operation{name: OpRelease, success: http.StatusOK, id: "holdId", statuses: []string{Released, Expired}, refusals: holdRefused}
	findDebit = operation{name: OpLookup, success: http.StatusOK, list: true, id: "debitId"}
	findHold  = operation{name: OpLookup, success: http.StatusOK, list: true, id: "holdId", statuses: anyStatus}
	getHold   = operation{name: OpLookup, success: http.StatusOK, id: "holdId", statuses: anyStatus, refusals: holdRefused[1:]}
)

// statusOf is the HTTP status that each code comes with.
var statusOf = map[string]int{
	"INSUFFICIENT_FUNDS": 409, "DUPLICATE_REFERENCE": 409, "HOLD_NOT_ACTIVE": 409, Mismatch: 422, "CURRENCY_MISMATCH": 422,
	"ACCOUNT_NOT_FOUND": 404, holdNotFound: 404, "ACCOUNT_BLOCKED": 423, "UNAVAILABLE": 503, InvalidRequest: 400,
}

// maxID bounds a wallet's id for a movement.
const maxID = 255

var unreadable = Outcome{Kind: Ambiguous, Code: "UNREADABLE_REPLY"}

func (r *request) classify(status int, body []byte) Outcome {
	var got reply
	d := jx.GetDecoder()
	defer jx.PutDecoder(d)
	if d.ResetBytes(body); !jx.Valid(body) || got.read(d, r.op.id, r.op.list && status == r.op.success) != nil {
		return unreadable
	}
	if status == r.op.success {
		switch {
		case !r.op.list:
			return r.match(&got)
		case got.hasItems && len(got.items) == 0:
			return Outcome{Kind: Success}
		case len(got.items) == 1:
			return r.match(&got.items[0])
		}
		return unreadable
	}
	switch code := got.code; {
	case statusOf[code] != status:
		return unreadable
	case code == "UNAVAILABLE":
		return Outcome{Kind: Unavailable, Code: code}
	case code == Mismatch:
		return Outcome{Kind: Ambiguous, Code: code}
	case code == "DUPLICATE_REFERENCE" && (r.op == &debit || r.op == &credit) && usable(got.id):
		return Outcome{Kind: Success, ID: got.id}
	case code == InvalidRequest || slices.Contains(r.op.refusals, code):
		return Outcome{Kind: Rejected, Code: code}
	}
	return unreadable
}

// match accepts a movement only if it is this payment's in every respect.
func (r *request) match(got *reply) Outcome {
	if !usable(got.id) || !got.hasAmount || got.reference != r.reference || r.holdID != "" && got.id != r.holdID {
		return unreadable
	}
	if got.amount != r.payment.Amount || !strings.EqualFold(got.currency, r.payment.Currency) {
		return Outcome{Kind: Ambiguous, Code: Mismatch}
	}
	out := Outcome{Kind: Success, ID: got.id, Status: got.status}
	if r.op.statuses != nil {
		var err error
		if out.ExpiresAt, err = time.Parse(time.RFC3339, got.expiresAt); err != nil || !slices.Contains(r.op.statuses, got.status) {
			return unreadable
		}
	}
	return out
}

// usable reports whether the ledger can store id, and a URL can carry it.
func usable(id string) bool {
	return strings.Trim(id, ".") != "" && len(id) <= maxID && utf8.ValidString(id) && !strings.ContainsFunc(id, unicode.IsControl)
}

// reply is the union of the wallet's bodies.
type reply struct {
	id, reference, currency, status, expiresAt, code string
	amount                                           int64
	hasAmount, hasItems                              bool
	items                                            []reply
}

// read skips a field that is unknown or of another type. A refusal may carry
// any extra fields, and one in the form of RFC 9457 has a number for its "status".
func (r *reply) read(d *jx.Decoder, idField string, list bool) error {
	return d.ObjBytes(func(d *jx.Decoder, name []byte) (err error) {
		var text *string
		switch string(name) {
		case idField:
			text = &r.id
		case "reference":
			text = &r.reference
		case "currency":
			text = &r.currency
		case "status":
			text = &r.status
		case "expiresAt":
			text = &r.expiresAt
		case "code":
			text = &r.code
		case "amount":
			// strconv refuses a number that does not fit, where the decoder could let it wrap round.
			raw, err := d.Raw()
			amount, notWhole := strconv.ParseInt(strings.TrimSpace(string(raw)), 10, 64)
			r.amount, r.hasAmount = amount, notWhole == nil
			return err
		case "items":
			if r.hasItems = list && d.Next() == jx.Array; r.hasItems {
				return d.Arr(func(d *jx.Decoder) error {
					r.items = append(r.items, reply{})
					return r.items[len(r.items)-1].read(d, idField, false)
				})
			}
		}
		if text == nil || d.Next() != jx.String {
			return d.Skip()
		}
		*text, err = d.Str()
		return err
	})
}
