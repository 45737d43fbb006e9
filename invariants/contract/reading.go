package contract

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

// This file reads a reply as the service does: no more strictly, and no less. It shares no code
// with the service, so a test gives both the same replies.

// fields are the members of a JSON object. Their names match exactly, letter case included.
type fields map[string]json.RawMessage

func parseFields(text []byte) (f fields, ok bool) {
	ok = json.Valid(text) && f.UnmarshalJSON(text) == nil
	return f, ok
}

// UnmarshalJSON keeps the last member of each name, except that only a string replaces a string.
func (f *fields) UnmarshalJSON(text []byte) error {
	*f = fields{}
	return jx.DecodeBytes(text).Obj(func(d *jx.Decoder, name string) error {
		isText := d.Next() == jx.String
		value, err := d.Raw()
		if isText || name == "amount" || !bytes.HasPrefix((*f)[name], []byte(`"`)) {
			(*f)[name] = bytes.Clone(bytes.TrimSpace(value))
		}
		return err
	})
}

// text is empty for a field that is missing or of another type.
func (f fields) text(name string) (text string) {
	_ = json.Unmarshal(f[name], &text)
	return text
}

func (f fields) whole(name string) (int64, bool) {
	number, err := strconv.ParseInt(string(f[name]), 10, 64)
	return number, err == nil
}

func (o op) idField() string { return string(o.creator()) + "Id" }

func (o op) successStatus() int {
	if o.creates() {
		return http.StatusCreated
	}
	return http.StatusOK
}

// parseReply sets x.got to the fields that the API defines for this reply. It returns why the
// service could not read the reply, or "".
func (x *exchange) parseReply(status int, body []byte) (unreadable string) {
	x.got.status = status
	f, isObject := parseFields(bytes.TrimPrefix(body, []byte("\uFEFF")))
	switch {
	case len(body) >= maxReplyBytes && !isObject:
		return "its body is over 64 KiB"
	case status/100 == 2 && status != x.op.successStatus():
		x.parseMovement(f) // Restoring can use the id of a hold.
		return fmt.Sprintf("a success has status %d, not %d", status, x.op.successStatus())
	case !isObject:
		return fmt.Sprintf("the body of a %d is not a JSON object", status)
	case status/100 != 2:
		return x.parseRefusal(f)
	case x.op == readFunds:
		var hasBalance, hasAvailable bool
		x.got.balance, hasBalance = f.whole("balance")
		x.got.available, hasAvailable = f.whole("available")
		if x.got.currency = strings.ToUpper(f.text("currency")); !hasBalance || !hasAvailable || x.got.currency == "" {
			return `it lacks a whole "balance", a whole "available" or a "currency"`
		}
		return ""
	case !x.op.searches():
		return x.parseMovement(f)
	}
	var items []fields
	if json.Unmarshal(f["items"], &items) != nil || items == nil {
		return `"items" is missing, or is not a list of objects`
	}
	if x.got.items = len(items); len(items) == 0 {
		return ""
	}
	return x.parseMovement(items[0])
}

func (x *exchange) parseRefusal(f fields) (unreadable string) {
	code := f.text("code")
	if statusOf[code] != x.got.status {
		return fmt.Sprintf("the API has no refusal with status %d and code %.40q", x.got.status, code)
	}
	if x.got.code = code; code != duplicate || x.op != debit && x.op != credit {
		return ""
	}
	x.got.id = f.text(x.op.idField())
	return x.checkID()
}

func (x *exchange) parseMovement(f fields) (unreadable string) {
	var hasAmount bool
	x.got.amount, hasAmount = f.whole("amount")
	x.got.id, x.got.reference, x.got.currency = f.text(x.op.idField()), f.text("reference"), strings.ToUpper(f.text("currency"))
	if x.op.creator() == hold {
		var err error
		x.got.state = f.text("status")
		if x.expiresAt, err = time.Parse(time.RFC3339, f.text("expiresAt")); err != nil {
			unreadable = `"expiresAt" is missing, or is not an RFC 3339 time`
		} else if !slices.Contains([]string{held, captured, released, expired}, x.got.state) {
			unreadable = fmt.Sprintf(`a hold's "status" is %.40q`, x.got.state)
		}
	}
	if !hasAmount {
		unreadable = `"amount" is missing, or is not written as a whole number`
	}
	return cmp.Or(x.checkID(), unreadable)
}

// checkID accepts an id that the service's ledger can store, and a URL can carry.
func (x *exchange) checkID() (unreadable string) {
	id := x.got.id
	if strings.Trim(id, ".") == "" || len(id) > maxNameBytes || strings.ContainsRune(id, utf8.RuneError) || strings.ContainsFunc(id, unicode.IsControl) {
		return fmt.Sprintf("%q is missing, or is not a string of 1 to 255 bytes of plain text", x.op.idField())
	}
	return ""
}

// reading is what the service concludes from a reply.
type reading string

const (
	readAsSuccess     reading = "success"
	readAsRejected    reading = "rejected"
	readAsUnavailable reading = "unavailable"
	readAsAmbiguous   reading = "ambiguous"
)

// The refusals that the service expects of each call besides INVALID_REQUEST, and the statuses
// that it accepts in a successful POST.
var (
	expectedRefusals = map[op][]string{
		debit:   {insufficientFunds, accountBlocked, accountNotFound, currencyMismatch},
		hold:    {insufficientFunds, accountBlocked, accountNotFound, currencyMismatch},
		credit:  {accountBlocked, accountNotFound, currencyMismatch},
		capture: {notActive, holdNotFound}, release: {notActive, holdNotFound}, readHold: {holdNotFound},
	}
	expectedStates = map[op][]string{hold: {held}, capture: {captured}, release: {released, expired}}
)

func (x exchange) reading() reading {
	got := x.got
	switch states := expectedStates[x.op]; {
	case x.turnedAway():
		return readAsUnavailable
	case x.unclear():
		return readAsAmbiguous
	case got.code == invalidRequest || slices.Contains(expectedRefusals[x.op], got.code):
		return readAsRejected
	case got.code == duplicate && got.id != "", got.code == "" && x.op.searches() && got.items == 0, x.op == readFunds:
		return readAsSuccess
	case got.code != "" || got.items > 1 || states != nil && !slices.Contains(states, got.state),
		got.reference != x.reference || got.amount != x.amount || got.currency != x.currency,
		x.op.namesHold() && got.id != x.holdID:
		return readAsAmbiguous
	}
	return readAsSuccess
}
