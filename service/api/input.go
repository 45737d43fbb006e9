package api

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/go-faster/jx"
	"github.com/google/uuid"

	"safeledger/service/api/till"
	"safeledger/service/ledger"
)

const (
	maxBody   = 16 << 10
	maxKey    = 255
	maxDigits = 18 // more could wrap round in the generated decoder
)

// readID treats what cannot be an id of ours as one that we do not have.
func readID(text string) (uuid.UUID, error) {
	id, err := uuid.Parse(text)
	if err != nil {
		return id, ledger.ErrNotFound
	}
	return id, nil
}

// readKey reads an idempotency key the same way wherever it is given, so that
// a reversal finds the payment however the till spelt its header.
func readKey(name, text string) (string, error) {
	key := strings.Trim(text, " ")
	if quoted(key) {
		key = strings.Trim(unescape.Replace(key[1:len(key)-1]), " ")
	}
	switch {
	case key == "" || len(key) > maxKey:
		return "", badRequest("%s must have 1 to %d characters, not %d", name, maxKey, len(key))
	case strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }):
		return "", badRequest("%s must be printable ASCII", name)
	case quoted(key):
		return "", badRequest("%s is quoted twice", name)
	}
	return key, nil
}

var unescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`)

func quoted(s string) bool { return len(s) >= 2 && s[0] == '"' && s[len(s)-1] == '"' }

// readBody refuses what the generated decoder would let through. The refusal
// comes from reading the result, and so only after authentication.
func readBody(r *http.Request) io.Reader {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	switch {
	case err != nil:
		err = badRequest("the body could not be read in time, or was cut short")
	case len(body) > maxBody:
		err = refusal{till.ProblemCodeTOOLARGE, "the body is over 16 KiB"}
	case len(r.Header["Idempotency-Key"]) > 1:
		err = badRequest("Idempotency-Key is given more than once")
	default:
		body = bytes.TrimPrefix(body, []byte("\uFEFF"))
		err = checkFields(body)
	}
	if err != nil {
		return refusedBody{err}
	}
	return bytes.NewReader(body)
}

type refusedBody struct{ err error }

func (b refusedBody) Read([]byte) (int, error) { return 0, b.err }

func checkFields(body []byte) (refused error) {
	names := make([]string, 0, 4)
	d := jx.GetDecoder()
	defer jx.PutDecoder(d)
	d.ResetBytes(body)
	// Bad syntax, and more fields than any body has, are the generated decoder's to report.
	_ = d.Obj(func(d *jx.Decoder, name string) error {
		number := d.Next() == jx.Number
		value, err := d.Raw()
		switch value = bytes.TrimSpace(value); {
		case err != nil || len(names) == cap(names):
			return io.EOF
		case slices.Contains(names, name):
			refused = badRequest("field %q is given more than once", name)
		case number && name == "amount" && (len(value) > maxDigits || bytes.ContainsAny(value, ".eE")):
			refused = badRequest("amount must be a whole number of minor units, from 1 to 999999999999")
		}
		names = append(names, name)
		return refused
	})
	return refused
}
