package invariants

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"safeledger/invariants/history"
)

// refusalOf is the problem that each form of improper request must get. Any other form is a BAD_REQUEST.
var refusalOf = map[string]string{
	"no-credentials": "UNAUTHORIZED", "wrong-credentials": "UNAUTHORIZED", "huge-body": "TOO_LARGE", "wrong-method": "METHOD_NOT_ALLOWED",
	"reversal-key-reused": "KEY_REUSED", "unknown-path": "NOT_FOUND", "unknown-id": "NOT_FOUND", "malformed-id": "NOT_FOUND",
	"unknown-key": "NOT_FOUND", "unknown-reversal": "NOT_FOUND", "malformed-reversal": "NOT_FOUND", "reverse-unknown-id": "NOT_FOUND",
	"reverse-malformed-id": "NOT_FOUND", "stranger-reads": "NOT_FOUND", "stranger-reverses": "NOT_FOUND", "stranger-reads-reversal": "NOT_FOUND",
}

// detailOf has, for the forms that share the code BAD_REQUEST, words by which the problem's detail names their cause.
var detailOf = map[string]string{
	"no-key": "Idempotency-Key", "two-keys": "more than once", "empty-key": "1 to 255", "long-key": "1 to 255", "key-quoted-twice": "twice",
	"unprintable-key": "ASCII", "tab-in-key": "ASCII", "delete-in-key": "ASCII", "not-json": "must be application/json", "no-content-type": "must be application/json",
	"cut-short": "bad JSON", "stalled-body": "could not be read", "zero-amount": "amount", "negative-amount": "amount", "huge-amount": "greater than",
	"fractional-amount": "whole number", "exponent-amount": "whole number", "wrapping-amount": "whole number", "text-amount": "bad JSON",
	"repeated-field": "more than once", "unknown-field": "tip", "many-fields": "unexpected field", "number-account": "accountNo", "bad-account": "accountNo",
	"old-currency": "ISO 4217", "lookup-empty-key": "idempotencyKey", "reverse-nothing": "exactly one", "reverse-both": "exactly one",
	"reverse-empty-key": "originalIdempotencyKey", "reverse-under-bad-key": "Idempotency-Key",
}

// longestProblem is more than any problem needs. A longer one repeats its request.
const longestProblem = 1000

// revocationLag is how long a revoked key may go on working.
const revocationLag = 5 * time.Second

func (e *evidence) wronglyRefused(x *history.Exchange) string {
	allowed := []string{cmp.Or(refusalOf[x.Form], "BAD_REQUEST")}
	if x.Form == "revoked-key" { // It asks for a payment that does not exist.
		revoked := history.Window{From: atRest, To: atRest}
		if at := slices.IndexFunc(e.Commands, func(c history.Command) bool { return c.Scope != "" }); at >= 0 {
			revoked = e.Commands[at].Window
		}
		switch allowed = []string{"NOT_FOUND", "UNAUTHORIZED"}; {
		case x.DoneAt < revoked.From:
			allowed = allowed[:1]
		case x.SentAt > revoked.To+revocationLag:
			allowed = allowed[1:]
		}
	}
	if words := detailOf[x.Form]; x.Status == allowed[0] && !strings.Contains(x.Body, words) {
		return fmt.Sprintf("the improper request %q got %s, which does not name the cause: %s", x.Form, x.Body, words)
	} else if len(x.Body) > longestProblem {
		return fmt.Sprintf("the improper request %q got a problem of %d bytes", x.Form, len(x.Body))
	}
	if !slices.Contains(allowed, x.Status) {
		return fmt.Sprintf("the improper request %q got %d %s, not %s", x.Form, x.Code, x.Status, allowed[0])
	}
	return ""
}
